"""Writes a tokenizer in another format, and checks the result against the original."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from tokkit.conformance.harness.outcomes import disagreements
from tokkit.conformance.harness.sides import as_mismatch, excuse
from tokkit.conformance.probes import fixture_texts
from tokkit.contracts.difference import Difference, Mismatch
from tokkit.contracts.format import Format, ReadRequest, Written
from tokkit.spec import Spec
from tokkit.storage.lost_settings import warn_of_lost_settings
from tokkit.storage.reading import Location, read_spec
from tokkit.storage.writing import destination, render, warn_if_shadowed
from tokkit.support import arguments
from tokkit.support.files import writable, write_files
from tokkit.support.temporary import scratch_folder
from tokkit.tokenizer import Tokenizer

__all__ = ["Comparison", "Conversion", "convert"]

_EXAMPLES = 3


@dataclass
class Comparison:
    """The original's ids against those of one reader of the written files."""

    reader: str
    """Who read the files: tokkit, or the library that owns the format."""
    add_special_tokens: bool = False
    """Whether the template was applied."""
    allowed_special: frozenset[str] = frozenset()
    """The special tokens that were allowed to match."""
    texts: int = 0
    """How many texts were compared."""
    known: Counter[str] = field(default_factory=Counter)
    """For each known difference, how many texts it explains."""
    failed: int = 0
    """How many differ in a way that no known difference explains."""
    examples: list[Mismatch] = field(default_factory=list)
    """The shortest of the texts that failed."""

    @property
    def equal(self) -> int:
        """How many have the same ids."""
        return self.texts - self.failed - self.known.total()


@dataclass(frozen=True)
class Conversion:
    """What `convert` did."""

    format: str
    """The name of the format that was written."""
    files: Sequence[Path]
    """The main one last."""
    load_options: Mapping[str, Any]
    """What `tokkit.load` must be told, because the files do not hold it."""
    differences: Sequence[Difference]
    """The known ways in which the files depart from the original."""
    comparisons: Sequence[Comparison]
    """One for each reader and setting that was tried."""
    owner: str | None
    """The library that owns the format, or None if none is installed that opens it."""

    @property
    def ok(self) -> bool:
        """Whether every text has the same ids, or differs only in a known way."""
        return not any(comparison.failed for comparison in self.comparisons)


Encode = Callable[[Sequence[str]], list[list[int]]]


def convert(
    tokenizer: Tokenizer,
    target: str | os.PathLike[str],
    *,
    format: str | None = None,
    texts: Iterable[str] = (),
) -> Conversion:
    """Save as `Tokenizer.save` does, and compare ids on the bundled texts and on `texts`.

    The files are tried in a scratch folder first, so an error leaves `target` as it was.
    """
    arguments.require_texts(texts)
    spec = tokenizer.spec
    chosen, path, is_folder = destination(target, format)
    written = render(spec, chosen, path, is_folder)
    for file in written.files:
        writable(file)  # before the comparison, which may be long
    options = {key: value for key, value in (written.load_options or {}).items() if value != ()}
    with scratch_folder() as scratch:
        copies = {
            Path(scratch, os.path.relpath(p, path.parent)): d for p, d in written.files.items()
        }
        write_files(copies)
        readers, owner = _open(spec, chosen, Path(scratch, path.name), options)
        every_text = chain(_standard_texts(spec), arguments.checked_texts(texts))
        for batch in arguments.batches(every_text):
            for comparison, encode in readers:
                _compare(tokenizer, written, batch, encode, comparison)
    if is_folder:
        warn_if_shadowed(spec, chosen, path)
    write_files(written.files)
    warn_of_lost_settings(spec, chosen, path, written)
    comparisons = [comparison for comparison, _ in readers]
    return Conversion(
        chosen.name, [*written.files], options, written.differences, comparisons, owner
    )


def _open(
    spec: Spec, format: Format, path: Path, options: dict[str, Any]
) -> tuple[list[tuple[Comparison, Encode]], str | None]:
    """The readers of a written file: its own library, and tokkit without and with specials."""
    special = frozenset(spec.special_tokens)
    readers: list[tuple[Comparison, Encode]] = []
    owner = format.open_with_owner(ReadRequest(path=path, options=format.options(**options)))
    if owner is not None:
        allowed = special if owner.matches_special else frozenset()
        readers.append((Comparison(owner.library, allowed_special=allowed), owner.encode_batch))
    reread = Tokenizer(read_spec(Location(format, path), options))
    with_specials = partial(reread.encode_batch, add_special_tokens=True, allowed_special="all")
    readers.append((Comparison("tokkit"), reread.encode_batch))
    readers.append((Comparison("tokkit, with special tokens", True, special), with_specials))
    return readers, owner.library if owner else None


def _standard_texts(spec: Spec) -> Iterable[str]:
    yield from fixture_texts()
    for token in (*spec.added_tokens[:8], *spec.added_tokens[8:][-8:]):
        yield from (token.content, f"a{token.content}b", f"a {token.content} b")


def _compare(
    original: Tokenizer, written: Written, texts: list[str], encode: Encode, result: Comparison
) -> None:
    settings: dict[str, Any] = {
        "add_special_tokens": result.add_special_tokens,
        "allowed_special": result.allowed_special,
    }
    wanted, given = original.encode_batch(texts, **settings), map(list, encode(texts))
    result.texts += len(texts)
    for finding in disagreements(texts, wanted, given, cause="", aspect="ids", settings=settings):
        if cause := excuse(written.differences, original, finding):
            result.known[cause.name] += 1
        else:
            result.failed += 1
            mismatch = as_mismatch(finding, original.spec, finding.expected)
            result.examples = sorted([*result.examples, mismatch], key=lambda m: len(m.text))
            del result.examples[_EXAMPLES:]
