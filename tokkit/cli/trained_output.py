"""Where a trained tokenizer goes, so that a wrong choice of format costs no training run."""

import itertools
import os
import re
import warnings
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import tokkit
from tokkit.cli.paths import add_companions
from tokkit.contracts.format import WriteRequest, Written
from tokkit.errors import ConfigError, TokkitError, UnsupportedError
from tokkit.storage import writing
from tokkit.support.bundled import fixture_path

_OWN_FORMAT = "tokkit"
_MINIATURE_WORDS = 1000
_MINIATURE_IDS = 320  # room for 256 bytes, the letters and some pieces
_MINIATURE_MERGES = 20
_TOKEN_LISTS = ("special_tokens", "whole_tokens")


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
    if not finishing and format.name == _OWN_FORMAT:
        return
    finishing = finishing or {}
    spec = alike = _miniature(algorithm, settings)
    if finishing and not spec:  # an option may need the real texts, but these need only the tokens
        spec = _miniature(algorithm, {name: settings.get(name, ()) for name in _TOKEN_LISTS})
    if not spec:
        return
    with warnings.catch_warnings(action="ignore"):  # the real run gives them
        spec = tokkit.Tokenizer(spec).with_settings(**finishing).spec
        if alike:
            written = format.write(WriteRequest(spec=spec, path=target, is_folder=is_folder))
            add_companions(written.files, target)
        if finishing and (again := _read_back(spec, format.name, "" if is_folder else target.name)):
            _require_kept(finishing, spec, again, target)


def _read_back(spec: tokkit.Spec, format: str, file_name: str) -> tokkit.Spec | None:
    with TemporaryDirectory() as folder, suppress(TokkitError):
        written = writing.save(spec, path := Path(folder, file_name), format)
        return tokkit.load(path, format=format, **written.load_options or {}).spec
    return None


def _require_kept(
    finishing: Mapping[str, Any], spec: tokkit.Spec, again: tokkit.Spec, target: Path
) -> None:
    """A format warns of a template that it drops, but not of these."""
    roles = finishing.get("roles", {})
    lost = [role for role, token in roles.items() if token and again.roles.get(role) != token]
    if "pair_template" in finishing and again.template.pair != spec.template.pair:
        lost.append("pair template")
    if "chat_template" in finishing and not again.metadata.get("chat_template"):
        lost.append("chat template")
    if lost:
        raise ConfigError(
            f"{target.name} has no place for the {', '.join(lost)}. Write a .tokkit file, or a "
            "folder with --format huggingface."
        )


def _miniature(algorithm: str, settings: Mapping[str, Any]) -> tokkit.Spec | None:
    """Trained on plain words. If that fails, the real run has the last word."""
    text = fixture_path("corpus.txt").read_text(encoding="utf-8")
    texts = [" ".join(re.findall("[a-z]+", text)[:_MINIATURE_WORDS])]
    small = {**settings, "progress": False, "threads": 1}
    small.pop("min_frequency", None)
    if small.get("merges"):
        small["merges"] = min(small["merges"], _MINIATURE_MERGES)
    for size in _MINIATURE_IDS + sum(len(small.get(name, ())) for name in _TOKEN_LISTS), None:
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
