"""Where a trained tokenizer goes, so that a wrong choice of format costs no training run."""

import itertools
import os
import re
import warnings
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import tokkit
from tokkit.cli.paths import add_companions
from tokkit.contracts.format import WriteRequest, Written
from tokkit.errors import TokkitError, UnsupportedError
from tokkit.storage import writing
from tokkit.support.bundled import fixture_path

_OWN_FORMAT = "tokkit"
_MINIATURE_WORDS = 1000
_MINIATURE_IDS = 320  # room for 256 bytes, the letters and some pieces
_MINIATURE_MERGES = 20


def check_trained_output(
    output: str | Path, name: str | None, algorithm: str, settings: Mapping[str, Any]
) -> None:
    """Refuse now a file that could not be written, or a format that could not hold the result.

    `settings` are keywords of `tokkit.train`. Only a writer knows what it can hold, so it is shown
    a miniature with the same settings.
    """
    format, target, is_folder = writing.destination(output, name)
    if format.name != _OWN_FORMAT and (spec := _miniature(algorithm, settings)):
        written = format.write(WriteRequest(spec=spec, path=target, is_folder=is_folder))
        add_companions(written.files, target)


def _miniature(algorithm: str, settings: Mapping[str, Any]) -> tokkit.Spec | None:
    """Trained on plain words. If that fails, the real run has the last word."""
    text = fixture_path("corpus.txt").read_text(encoding="utf-8")
    texts = [" ".join(re.findall("[a-z]+", text)[:_MINIATURE_WORDS])]
    small = {**settings, "progress": False, "threads": 1}
    small.pop("min_frequency", None)
    if small.get("merges"):
        small["merges"] = min(small["merges"], _MINIATURE_MERGES)
    for size in _MINIATURE_IDS + len(small.get("special_tokens", ())), None:
        with suppress(TokkitError), warnings.catch_warnings(action="ignore"):
            return tokkit.train(algorithm, texts, vocab_size=size, **small).spec
    return None


def save_trained(tokenizer: tokkit.Tokenizer, output: str | Path, name: str | None) -> Written:
    """Save it. If the format refuses what was learned, keep that in a new .tokkit file."""
    try:
        return writing.save(tokenizer.spec, output, name)
    except UnsupportedError as error:
        target = writing.destination(output, name)[1]
        endings = itertools.chain([""], (f"-{number}" for number in itertools.count(2)))
        paths = (target.with_name(f"{target.stem}{ending}.tokkit") for ending in endings)
        kept = next(path for path in paths if not os.path.lexists(path))
        tokenizer.save(kept)
        raise UnsupportedError(f"{error} The trained tokenizer is kept in {kept}.") from None
