"""What checks are put to: a spec on each backend, and saved in each format."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from tokkit.conformance.harness.outcomes import Raised, encode_all, outcome
from tokkit.conformance.harness.sides import Origin, excuse
from tokkit.contracts.check import CheckRequest, Finding
from tokkit.contracts.difference import Aspect, Difference
from tokkit.contracts.format import WriteRequest
from tokkit.errors import UnsupportedError
from tokkit.spec import Spec
from tokkit.storage.reading import Location, read_spec
from tokkit.storage.writing import destination
from tokkit.support.files import write_files
from tokkit.tokenizer import Tokenizer

_PLAIN_WORDS = ("the end of it", "one and two")


@dataclass
class Subject:
    """`request` is None if the subject cannot hold the spec (`refusal`) or broke (`error`)."""

    name: str
    scope: str
    opening: str = ""
    """The lines of a snippet that put it in `tok`."""
    request: CheckRequest | None = None
    differences: list[Difference] = field(default_factory=list)
    refusal: str = ""
    error: Raised | None = None


def on_backend(source: Origin, reference: Tokenizer, name: str) -> Subject:
    given = source.tokenizer
    subject = Subject(name, "backend", source.opening("tok", name))
    ready = {given.backend: given, "reference": reference}.get(name)
    if (tokenizer := ready or _attempt(subject, Tokenizer.quietly, given.spec, name)) is not None:
        subject.request = CheckRequest(tokenizer=tokenizer, reference=reference)
        subject.differences = list(tokenizer.runner.differences)
    return subject


def in_format(source: Origin, reference: Tokenizer, name: str, folder: Path) -> Subject:
    subject = Subject(name, "format", source.opening("tok", "native"))
    _attempt(subject, _save_and_load, subject, reference, folder / name)
    return subject


def _save_and_load(subject: Subject, reference: Tokenizer, folder: Path) -> None:
    format, path, _ = destination(f"{folder}/", subject.name)
    # As a lone file, which is how most formats are saved; its companions could hide a loss.
    write = WriteRequest(spec=reference.spec, path=path)
    written = format.write(write)
    write_files(written.files)
    options = dict(written.load_options or {})
    spec: Spec = read_spec(Location(format, path), options)
    subject.request = CheckRequest(
        tokenizer=Tokenizer.quietly(spec, "native"),
        reference=reference,
        format=subject.name,
        path=path,
        load_options=options,
    )
    subject.differences = [*written.differences, *format.owner_differences(write)]
    where = f"{f'saved/{path.name}'!r}, format={subject.name!r}"
    given = "".join(f", {key}={value!r}" for key, value in options.items())
    subject.opening += f"\ntok.save({where})\nsaved = tokkit.load({where}{given})"


def _attempt(subject: Subject, call: Any, *arguments: Any) -> Any:
    try:
        result = outcome(call, *arguments)
    except UnsupportedError as error:
        subject.refusal = str(error)
        return None
    if isinstance(result, Raised):
        subject.error = result
        return None
    return result


def too_broad(differences: Iterable[Difference], reference: Tokenizer) -> list[Difference]:
    """The known differences that would excuse plain words being given a nonsensical answer."""
    return [
        difference
        for difference in differences
        if all(
            excuse([difference], reference, _nonsense(difference.aspect, reference, text))
            for text in _PLAIN_WORDS
        )
    ]


def _nonsense(aspect: Aspect, reference: Tokenizer, text: str) -> Finding:
    finding = Finding(cause="", text=text, aspect=aspect)
    (ids,) = encode_all(reference, [text])
    if isinstance(ids, Raised):
        return finding
    if aspect == "ids":
        last = len(reference.spec.pieces) - 1
        return replace(finding, expected=ids, actual=[last, *reversed(ids), last, *ids])
    if aspect == "decoded":
        return replace(finding, expected=reference.decode(ids), actual="qzx" * 3)
    spans = [(token.start, token.end) for token in reference.segment(text)]
    return replace(finding, expected=spans, actual=[(7, 9)] * len(spans))
