"""How well each tokenizer fits each body of text."""

import math
import re
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, asdict, dataclass
from itertools import pairwise
from typing import Any, Literal

from tokkit.errors import ConfigError, InputError
from tokkit.stages.characters import WHITESPACE
from tokkit.support import arguments
from tokkit.support.progress import Listener, Progress, listening
from tokkit.text.display import render_page
from tokkit.tokenizer import Tokenizer, require_tokenizer
from tokkit.training.mix import Mix, in_parts, require_same_amount, require_whole
from tokkit.vocab.study.spread import Spread, renyi_efficiency, spread_of

_WORD = re.compile(f"[^{WHITESPACE}]+")


@dataclass(frozen=True, kw_only=True)
class Measurement:
    """One tokenizer on one body of text. Empty texts are not counted."""

    tokenizer: str
    """The tokenizer's name."""
    text: str
    """The name of the body of text."""
    vocab_size: int
    """The tokenizer's highest id plus one."""
    texts: int
    """How many texts there are."""
    bytes: int
    """Their size in UTF-8."""
    tokens: int
    """How many tokens they take."""
    bytes_per_token: float
    """Higher means better compression."""
    tokens_per_word: float
    """A word is a run of characters between whitespace."""
    unknown_rate: float
    """The share of tokens that are the unknown token."""
    round_trip_rate: float
    """The share of texts that decode to exactly themselves."""
    vocab_used: float
    """The share of the vocabulary that occurs at least once."""
    renyi_efficiency: float
    """From 0 to 1: how evenly the ids are used, by Rényi entropy of order 2.5."""
    mb_per_second: float
    """`encode_flat` on one thread."""
    bits_per_byte: float | None = None
    """With `lm=True`: a Kneser-Ney n-gram model's, on every 10th text, trained on the rest."""
    lm_order: int | None = None
    """That model's order, which is chosen on those texts too."""

    @property
    def unfair(self) -> str | None:
        """Why this tokenizer's bits per byte flatter it: what it loses is never predicted."""
        if self.unknown_rate:
            return "unknown tokens stand for text that the model need not predict"
        if self.round_trip_rate < 1:
            return "normalizing or splitting loses text that the model need not predict"
        return None


@dataclass(frozen=True)
class Column:
    """One measure in the table of a comparison."""

    field: str
    """The attribute of a row that it shows."""
    title: str
    """Its heading."""
    style: str
    """The format specification of its numbers."""
    best_of: Callable[[Iterable[float]], float] | None = None
    """`max` or `min`, if one end is the better."""

    def value(self, row: Measurement | Spread) -> float:
        """The row's number."""
        return float(getattr(row, self.field))

    def show(self, row: Measurement | Spread) -> str:
        """The row's number as it is printed."""
        value = self.value(row)
        shown = format(value, self.style)
        # A rare loss must not be rounded into a clean result.
        if self.style == ".2%" and 0 < value < 1 and shown in ("0.00%", "100.00%"):
            return "<0.01%" if value < 0.5 else ">99.99%"
        return shown

    def best(self, rows: Sequence[Measurement | Spread]) -> list[str]:
        """The tokenizers that do best; none if all look alike. Unfair bits/byte never win."""
        if self.best_of is None or len(set(map(self.show, rows))) == 1:
            return []
        if self.field == "bits_per_byte":
            rows = [row for row in rows if isinstance(row, Measurement) and not row.unfair]
        top = self.best_of(map(self.value, rows)) if rows else None
        shown = {self.show(row) for row in rows if self.value(row) == top}
        return [row.tokenizer for row in rows if self.show(row) in shown]


COLUMNS = (
    Column("bytes_per_token", "bytes/token", ".3f", max),
    Column("tokens_per_word", "tokens/word", ".3f", min),
    Column("unknown_rate", "unknown", ".2%", min),
    Column("round_trip_rate", "round trip", ".2%", max),
    Column("vocab_used", "vocab used", ".2%", max),
    Column("renyi_efficiency", "Rényi", ".3f", max),
    Column("mb_per_second", "MB/s", ".1f", max),
)
SPREAD_COLUMNS = (
    Column("worst_over_best", "worst/best", ".3f", min),
    Column("gini", "Gini", ".3f", min),
)
_TOKENS = Column("tokens", "tokens", ",.0f", min)
_LM_COLUMNS = (Column("bits_per_byte", "bits/byte", ".4f", min), Column("lm_order", "order", ".0f"))
_HELD_OUT_EVERY = 10
_HIGHEST_ORDER = 8
_HELD_CHARACTERS = 1 << 22


@dataclass(frozen=True)
class Comparison:
    """A row for each tokenizer and body of text."""

    rows: tuple[Measurement, ...]
    """The measurements."""
    _: KW_ONLY
    parallel: bool = False
    """Whether the bodies translate one another."""

    @property
    def columns(self) -> tuple[Column, ...]:
        """The columns of the printed table."""
        columns = (_TOKENS, *COLUMNS) if self.parallel else COLUMNS
        return columns if self.rows[0].bits_per_byte is None else (*columns, *_LM_COLUMNS)

    @property
    def spreads(self) -> tuple[Spread, ...]:
        """For each tokenizer that gives tokens on every body, if there are two bodies or more."""
        by: Literal["tokens", "bytes_per_token"] = "tokens" if self.parallel else "bytes_per_token"
        values: dict[str, dict[str, float]] = {}
        for row in self.rows:
            values.setdefault(row.tokenizer, {})[row.text] = getattr(row, by)
        return tuple(
            spread_of(tokenizer, by, of_bodies)
            for tokenizer, of_bodies in values.items()
            if len(of_bodies) > 1 and all(of_bodies.values())
        )

    @property
    def spread_title(self) -> str:
        """The heading of the table of spreads."""
        return f"Spread, by {'tokens on parallel text' if self.parallel else 'bytes per token'}"

    @property
    def notes(self) -> list[str]:
        """A sentence for each row whose bits per byte cannot be compared with the others'."""
        return [
            f"The bits/byte of {row.tokenizer} on {row.text} is unfair: {row.unfair}."
            for row in self.rows
            if row.bits_per_byte is not None and row.unfair
        ]

    def to_json(self) -> dict[str, Any]:
        """The rows, spreads and notes as JSON values."""
        rows, spreads = list(map(asdict, self.rows)), list(map(asdict, self.spreads))
        return {"rows": rows, "spreads": spreads, "notes": self.notes}

    def to_html(self) -> str:
        """A self-contained page: the tables, with each column's best marked, and charts."""
        values = {"comparison": self, "spread_columns": SPREAD_COLUMNS}
        return render_page("tokkit.vocab", "comparison.html", **values)


def compare(
    tokenizers: Mapping[str, Tokenizer],
    texts: Mapping[str, Iterable[str]] | Mix,
    *,
    lm: bool = False,
    parallel: bool = False,
    progress: bool | Listener = False,
) -> Comparison:
    """Measure each named tokenizer on each named body of texts, or each group of a mix.

    The texts are read once, and streamed unless `lm` asks for a language model's bits per byte.
    `parallel` says that the bodies translate one another, so that their spread is by tokens.
    """
    bodies = texts.groups if isinstance(texts, Mix) else texts
    for what, given in (("tokenizers", tokenizers), ("texts", bodies)):
        if not isinstance(given, Mapping) or not given:
            raise ConfigError(f'{what} must be a mapping from names, such as {{"mine": ...}}.')
    for name, tokenizer in tokenizers.items():
        require_tokenizer(tokenizer, f"tokenizers[{name!r}]")
    if parallel and isinstance(texts, Mix):
        require_whole(texts)
    rows: list[Measurement] = []
    with listening(progress) as listener:
        if isinstance(texts, Mix) and (texts.weights or texts.max_bytes):
            measured = {name: _Body(name, tokenizers, lm, listener) for name in bodies}
            for name, part in in_parts(texts, _HELD_CHARACTERS):
                measured[name].add(part)
            rows += [row for body in measured.values() for row in body.rows()]
        else:  # one body at a time, which holds less
            for name, each in bodies.items():
                arguments.require_each_text(each)
                body = _Body(name, tokenizers, lm, listener)
                body.add(each)
                rows += body.rows()
    if parallel:
        require_same_amount({row.text: row.texts for row in rows})
    return Comparison(tuple(rows), parallel=parallel)


class _Body:
    """Every tokenizer's measures of one body of texts, as those come in."""

    def __init__(
        self, name: str, tokenizers: Mapping[str, Tokenizer], lm: bool, progress: Listener
    ) -> None:
        self.name, self.lm, self.progress = name, lm, progress
        self.meters = {label: _Meter(tokenizer) for label, tokenizer in tokenizers.items()}
        self.texts = self.bytes = self.words = 0
        self.kept: list[str] = []

    def add(self, texts: Iterable[str]) -> None:
        for batch in arguments.batches(filter(None, arguments.checked_texts(texts))):
            self.texts += len(batch)
            self.bytes += sum(len(text.encode()) for text in batch)
            self.words += sum(len(_WORD.findall(text)) for text in batch)
            for meter in self.meters.values():
                meter.add(batch)
            if self.lm:
                self.kept += batch
            self.progress(Progress(f"Measuring {self.name}", self.texts))

    def rows(self) -> Iterator[Measurement]:
        if not self.words:
            raise InputError(f"{self.name} holds no text to measure.")
        for at, (label, meter) in enumerate(self.meters.items()):
            bits = order = None
            if self.lm:
                self.progress(Progress(f"Modelling {self.name}", at, len(self.meters)))
                bits, order = _best_model(meter.tokenizer, self.name, self.kept)
            ids = len(meter.tokenizer.vocab)
            yield Measurement(
                tokenizer=label,
                text=self.name,
                vocab_size=meter.tokenizer.vocab_size,
                texts=self.texts,
                bytes=self.bytes,
                tokens=meter.tokens,
                bytes_per_token=self.bytes / meter.tokens if meter.tokens else 0.0,
                tokens_per_word=meter.tokens / self.words,
                unknown_rate=meter.unknown / max(meter.tokens, 1),
                round_trip_rate=meter.round_trips / self.texts,
                vocab_used=int((meter.uses > 0).sum()) / ids,
                renyi_efficiency=renyi_efficiency(meter.uses, ids),
                mb_per_second=self.bytes / 1e6 / meter.seconds,
                bits_per_byte=bits,
                lm_order=order,
            )


def _best_model(tokenizer: Tokenizer, name: str, texts: list[str]) -> tuple[float, int]:
    """Held-out bits per byte, and the order. The order rises until that no longer helps."""
    from tokkit.stats import NgramModel

    every_tenth = slice(_HELD_OUT_EVERY - 1, None, _HELD_OUT_EVERY)
    if not (held_out := texts[every_tenth]):
        raise InputError(f"{name} needs {_HELD_OUT_EVERY} texts or more, so that one is held out.")
    rest = texts.copy()
    del rest[every_tenth]
    least, best_order = math.inf, 1
    for order in range(1, _HIGHEST_ORDER + 1):
        bits = NgramModel(tokenizer, order=order).fit(rest).bits_per_byte(held_out)
        if bits >= least:
            break
        least, best_order = bits, order
    return least, best_order


class _Meter:
    def __init__(self, tokenizer: Tokenizer) -> None:
        import numpy as np

        self.tokenizer = tokenizer
        self.uses = np.zeros(tokenizer.vocab_size, np.int64)
        self.tokens = self.unknown = self.round_trips = 0
        self.seconds = 0.0
        tokenizer.encode_flat(["a 1"], threads=1)  # so that setting up is not timed

    def add(self, batch: list[str]) -> None:
        import numpy as np

        started = time.perf_counter()
        ids, starts = self.tokenizer.encode_flat(batch, threads=1)
        self.seconds += time.perf_counter() - started
        self.uses += np.bincount(ids, minlength=len(self.uses))
        self.tokens += len(ids)
        if (unknown := self.tokenizer.spec.model.unknown_id) is not None:
            self.unknown += int((ids == unknown).sum())
        flat = ids.tolist()
        decoded = self.tokenizer.decode_batch([flat[a:b] for a, b in pairwise(starts.tolist())])
        self.round_trips += sum(map(str.__eq__, batch, decoded))
