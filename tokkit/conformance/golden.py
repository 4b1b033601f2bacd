"""Golden files: ids recorded once, and verified after every upgrade."""

import hashlib
import json
import os
from array import array
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from tokkit.conformance.causes.describing import describe
from tokkit.conformance.causes.grouping import Group, Verdict
from tokkit.conformance.checks.agreement import with_special
from tokkit.conformance.harness.outcomes import (
    PLAIN,
    SPECIAL,
    TEMPLATE,
    Raised,
    disagreements,
    encode_all,
    keywords,
)
from tokkit.conformance.harness.sides import Origin, version_of
from tokkit.conformance.probes.feeding import BATCH_CHARACTERS
from tokkit.conformance.reports.report import Cause, Result, Where, result_of
from tokkit.contracts.check import Finding, StageName
from tokkit.errors import Argument, ConfigError, FormatError, Message
from tokkit.records import Record
from tokkit.spec import Spec
from tokkit.stages.unigram import Unigram
from tokkit.support.arguments import batches, checked_texts
from tokkit.support.files import as_path, check_version, read_json, writable, write_files
from tokkit.support.limits import MAX_TOKENIZER_FILE_BYTES
from tokkit.support.version import __version__
from tokkit.tokenizer import Tokenizer

VERSION = 1
_KIND = "tokkit golden ids"
_MODES = {"plain": PLAIN, "special": SPECIAL, "template": TEMPLATE}
_TEMPLATE_TEXTS = 20
_REFUSED = "refused"
_WHERE = Where(check="golden", subject="spec", scope="spec")
_SECTIONS: dict[StageName, str] = {
    "added_tokens": "added_tokens",
    "normalizer": "normalizers",
    "splitter": "splitters",
    "model": "model",
}


@dataclass(frozen=True)
class Golden(Record):
    """The content of a golden file."""

    tokkit: str
    backend: str
    library: str
    fingerprint: str
    digests: tuple[tuple[str, str], ...]
    """A hash of each part of the spec, which tells what has changed."""
    cases: tuple[tuple[Literal["plain", "special", "template"], str, tuple[int, ...] | None], ...]
    """How each text was encoded, the text, and its ids; None if it was refused."""

    def validate(self) -> None:
        if not self.cases:
            raise ConfigError("It holds no case.")


def _digests(spec: Spec) -> dict[str, str]:
    data = spec.to_json(defaults=False)
    parts: dict[str, Any] = {stage: data[section] for stage, section in _SECTIONS.items()}
    parts["pieces"] = spec.pieces
    if spec.model.merge_pairs is not None:
        parts["merges"] = spec.model.merge_pairs
    if isinstance(spec.model, Unigram):
        parts["scores"] = array("f", spec.model.scores).tolist()
    return {
        name: hashlib.sha256(json.dumps(part).encode()).hexdigest()[:16]
        for name, part in parts.items()
    }


class Recorder:
    """Collects the ids of texts, and writes them as a golden file."""

    def __init__(self, tokenizer: Tokenizer, path: str | os.PathLike[str]) -> None:
        self._tokenizer = tokenizer
        self._path = as_path(path)
        self._lines: list[str] = []
        self._size = 0
        writable(self._path)  # before the checks, which may be long
        if self._path.is_file() and self._path.stat().st_size and not _is_golden(self._path):
            raise ConfigError(f"{path} exists and is not a golden file. Choose another name.")

    def add(self, texts: list[str]) -> None:
        special = with_special(texts, self._tokenizer)
        chosen = {"plain": texts, "special": special, "template": texts[:_TEMPLATE_TEXTS]}
        for mode, group in chosen.items():
            rows = encode_all(self._tokenizer, group, _MODES[mode])
            for text, ids in zip(group, rows, strict=True):
                case = mode, text, None if isinstance(ids, Raised) else ids
                self._lines.append(json.dumps(case, separators=(",", ":")))
                self._size += len(self._lines[-1]) + 2
        if self._size > MAX_TOKENIZER_FILE_BYTES - (1 << 16):
            raise ConfigError(
                f"The golden file would be over the limit of {MAX_TOKENIZER_FILE_BYTES >> 20} MiB. "
                "Record a sample of the texts."
            )

    def passing(self, texts: Iterable[str]) -> Iterator[str]:
        """`texts`, recorded as they go by."""
        for batch in batches(checked_texts(texts), BATCH_CHARACTERS):
            self.add(batch)
            yield from batch

    def write(self) -> None:
        tokenizer = self._tokenizer
        header = {
            "kind": _KIND,
            "format": VERSION,
            "tokkit": __version__,
            "backend": tokenizer.backend,
            "library": version_of(tokenizer),
            "fingerprint": tokenizer.fingerprint,
            "digests": list(_digests(tokenizer.spec).items()),
        }
        fields = "".join(f"{json.dumps(key)}: {json.dumps(v)},\n" for key, v in header.items())
        cases = ",\n".join(self._lines)
        write_files({self._path: f'{{\n{fields}"cases": [\n{cases}\n]\n}}\n'.encode()})


def _is_golden(path: Path) -> bool:
    try:
        data = read_json(path)
    except FormatError:
        return False
    return isinstance(data, dict) and data.get("kind") == _KIND


def read(source: str | os.PathLike[str]) -> Golden:
    path = as_path(source)
    data = read_json(path)
    version = data.pop("format", None) if isinstance(data, dict) else None
    if type(version) is not int or version < 1 or data.pop("kind", None) != _KIND:
        cause = f"{path} is not a golden file."
        raise FormatError(Message(cause, " Check writes one with ", Argument("record", ...), "."))
    check_version(path, version, VERSION)
    try:
        return Golden.from_json(data, what="field")
    except ConfigError as error:
        raise FormatError(f"{path} is damaged: {error} Record it again.") from None


def verify(golden: Golden, source: Origin) -> tuple[Result, list[Cause], list[str]]:
    """The result, causes and notes of holding the tokenizer to the recorded ids."""
    tokenizer = source.tokenizer
    then, now = dict(golden.digests), _digests(tokenizer.spec)
    changed = [name for name in now if name in then and then[name] != now[name]]
    groups = _wrong_ids(golden, tokenizer, [stage for stage in _SECTIONS if stage in changed])
    if not groups and (tables := [name for name in changed if name not in _SECTIONS]):
        cause = f"The {tables[0]} have changed, though no recorded text shows it."
        groups = [Group(Verdict("model", cause), 1, [Finding(cause=cause)], is_minimal=False)]
    sides = {"recorded": tokenizer, "now": tokenizer}
    opening = source.opening("tok", tokenizer.backend)
    causes = [describe(group, sides, opening, _WHERE) for group in groups]
    notes = [
        f"The golden ids were recorded by tokkit {golden.tokkit} on {golden.backend} "
        f"({golden.library}), and verified on {tokenizer.backend} ({version_of(tokenizer)})."
    ]
    if golden.fingerprint != tokenizer.fingerprint:
        notes.append("The spec has changed since. `tokkit diff` with the old file shows how.")
    return result_of(causes, len(golden.cases), _WHERE), causes, notes


def _wrong_ids(golden: Golden, tokenizer: Tokenizer, changed: list[StageName]) -> list[Group]:
    """The old tokenizer is gone, so the shortest failing text stands in for a minimal one."""
    groups = []
    failed: set[str] = set()
    for mode, settings in _MODES.items():
        stage: StageName = "template" if mode == "template" else "added_tokens"
        cause = "The ids differ from those recorded."
        if mode == "plain":
            stage = (*changed, "model")[0]
            if not changed:
                cause += " The spec is the same, so it is the backend that has changed."
        snippet = f"print(tok.encode(text{keywords(settings)}))"
        cases = [case for case in golden.cases if case[0] == mode and case[1] not in failed]
        texts = [text for _, text, _ in cases]
        wanted = [_REFUSED if ids is None else list(ids) for _, _, ids in cases]
        rows = encode_all(tokenizer, texts, settings)
        found = disagreements(texts, wanted, rows, cause=cause, settings=settings, snippet=snippet)
        wrong = [f for f in found if not (f.expected is _REFUSED and isinstance(f.actual, Raised))]
        failed.update(finding.text for finding in wrong)
        if shortest := sorted(wrong, key=lambda finding: len(finding.text))[:4]:
            groups.append(Group(Verdict(stage, cause), len(wrong), shortest, is_minimal=False))
    return groups
