"""Compression against vocabulary size."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass
from itertools import repeat
from typing import Any

from tokkit.contracts.registry import registry
from tokkit.engine.reference import ReferenceBackend
from tokkit.errors import ConfigError, InputError
from tokkit.stages.characters import longest_of
from tokkit.support import arguments
from tokkit.support.progress import Listener
from tokkit.text.display import render_page
from tokkit.tokenizer import Tokenizer
from tokkit.training.added_tokens import with_special_named
from tokkit.training.mix import Mix
from tokkit.training.options import parse_options
from tokkit.training.train import train
from tokkit.training.word_counts import WordCounts
from tokkit.vocab.study.comparison import COLUMNS, Measurement, compare

HELD_OUT_EVERY = 20
HELD_OUT_CHARACTERS = 4_000_000
_LABEL_WIDTH = 0.1  # as a share of the axis
_MEASURES = COLUMNS[:-1]  # all but speed


@dataclass(frozen=True)
class Sweep:
    """A tokenizer for each size, smallest first, and how each did on the held-out texts."""

    tokenizers: tuple[Tokenizer, ...]
    """One for each size."""
    rows: tuple[Measurement, ...]
    """Their measurements, in the same order."""

    def to_json(self) -> dict[str, Any]:
        """The rows as JSON values."""
        return {"rows": [asdict(row) for row in self.rows]}

    def to_html(self) -> str:
        """A self-contained page, with the curve and its table."""
        sizes = [math.log(row.vocab_size) for row in self.rows]
        top = max(row.bytes_per_token for row in self.rows) * 1.15 or 1.0
        points = [
            ((size - sizes[0]) / (sizes[-1] - sizes[0] or 1), row.bytes_per_token / top, row)
            for size, row in zip(sizes, self.rows, strict=True)
        ]
        labelled = points[-1:]  # from the right, each that has room; the table has them all
        for point in reversed(points):
            if labelled[-1][0] - point[0] >= _LABEL_WIDTH:
                labelled.append(point)
        values = {"rows": self.rows, "columns": _MEASURES, "points": points, "labelled": labelled}
        return render_page("tokkit.vocab", "sweep.html", **values)


def sweep(
    algorithm: str,
    texts: Iterable[str],
    sizes: Iterable[int],
    *,
    backend: str = "native",
    special_tokens: Iterable[str] = (),
    threads: int | None = None,
    progress: bool | Listener = False,
    **options: Any,
) -> Sweep:
    """Train at each size on all but every 20th text, and measure on those."""
    in_order = sorted({arguments.positive_int(size, "Each size") for size in sizes})
    if not in_order:
        raise ConfigError("A sweep needs at least one size.")
    arguments.require_texts(texts)
    if isinstance(texts, Mapping):
        raise InputError("A sweep holds texts out to measure on, so it needs texts, not counts.")
    trainer = registry.get("algorithm", algorithm)
    special_tokens = arguments.token_list(special_tokens, "special_tokens")
    options = with_special_named(trainer, options, special_tokens)
    chosen = parse_options(trainer, options)
    options = {name: getattr(chosen, name) for name in options}  # an iterator is read only once
    has_words = trainer.pipeline(chosen) is not None
    shared = {"threads": threads, "progress": progress, **options}

    held_out: list[str] = []
    rest = _hold_out(texts, held_out)
    # Word counts are small and are made once. Libraries and other trainers need the texts.
    is_counted = has_words and isinstance(registry.get("backend", backend), ReferenceBackend)
    corpus: Iterable[str]
    if trainer.uses_groups and isinstance(texts, Mix):
        groups: dict[str, list[str]] = {group: [] for group in texts.groups}
        for group, text in rest:
            groups[group].append(text)
        corpus = Mix(groups)
    else:
        plain = (text for _, text in rest)
        corpus = WordCounts.from_texts(algorithm, plain, **shared) if is_counted else list(plain)
    if not held_out:
        raise InputError(
            f"A sweep holds out every {HELD_OUT_EVERY}th text, so it needs at least that many."
        )
    tokenizers = [
        train(
            algorithm,
            corpus,
            vocab_size=size,
            backend=backend,
            special_tokens=special_tokens,
            **shared,
        )
        for size in in_order
    ]
    named = {f"{algorithm}-{size}": tok for size, tok in zip(in_order, tokenizers, strict=True)}
    separators = longest_of(chosen.allowed_special)  # or their spelling would be measured as text
    parts = (part for text in held_out for part in separators.split(text))
    return Sweep(tuple(tokenizers), compare(named, {"held-out": parts}).rows)


def _hold_out(texts: Iterable[str], held_out: list[str]) -> Iterator[tuple[str, str]]:
    """The other texts, each after its group's name. A mix's groups are counted apart."""
    room = HELD_OUT_CHARACTERS
    numbers: Counter[str] = Counter()
    plain = zip(repeat(""), filter(None, arguments.checked_texts(texts)))
    for group, text in texts.labelled() if isinstance(texts, Mix) else plain:
        numbers[group] += 1
        if numbers[group] % HELD_OUT_EVERY or room <= 0:
            yield group, text
        else:
            held_out.append(text)
            room -= len(text)
