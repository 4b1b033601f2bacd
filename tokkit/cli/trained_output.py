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
    output: str | Path,
    name: str | None,
    algorithm: str,
    settings: Mapping[str, Any],
    *,
    finishing: Mapping[str, Any] | None = None,
) -> None:
    """Refuse now a file that could not be written, or a format that could not hold the result.

    `settings` are keywords of `tokkit.train`, and `finishing` of `with_settings`. Only a writer
    knows what it can hold, so it is shown a miniature with the same settings.
    """
    format, target, is_folder = writing.destination(output, name)
    if (finishing or format.name != _OWN_FORMAT) and (spec := _miniature(algorithm, settings)):
        with warnings.catch_warnings(action="ignore"):  # the real run gives them
            spec = tokkit.Tokenizer(spec).with_settings(**finishing or {}).spec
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


def finished(
    tokenizer: tokkit.Tokenizer, finishing: Mapping[str, Any], output: str | Path, name: str | None
) -> tokkit.Tokenizer:
    """It with these settings. If they do not fit, keep what was learned in a new .tokkit file."""
    try:
        return tokenizer.with_settings(**finishing) if finishing else tokenizer
    except TokkitError as error:
        raise type(error)(f"{error} {_keep(tokenizer, output, name)}") from None


def save_trained(tokenizer: tokkit.Tokenizer, output: str | Path, name: str | None) -> Written:
    """Save it. If the format refuses what was learned, keep that in a new .tokkit file."""
    try:
        return writing.save(tokenizer.spec, output, name)
    except UnsupportedError as error:
        raise UnsupportedError(f"{error} {_keep(tokenizer, output, name)}") from None


def _keep(tokenizer: tokkit.Tokenizer, output: str | Path, name: str | None) -> str:
    target = writing.destination(output, name)[1]
    endings = itertools.chain([""], (f"-{number}" for number in itertools.count(2)))
    paths = (target.with_name(f"{target.stem}{ending}.tokkit") for ending in endings)
    kept = next(path for path in paths if not os.path.lexists(path))
    tokenizer.save(kept)
    return f"The trained tokenizer is kept in {kept}."
