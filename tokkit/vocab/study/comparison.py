"""How well each tokenizer fits each body of text."""

import re
import time
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, replace
from itertools import pairwise
from typing import Any

from tokkit.errors import ConfigError, InputError
from tokkit.stages.characters import WHITESPACE
from tokkit.support import arguments
from tokkit.support.progress import Listener, Progress, listening
from tokkit.text.display import render_page
from tokkit.tokenizer import Tokenizer, require_tokenizer

_WORD = re.compile(f"[^{WHITESPACE}]+")


@dataclass(frozen=True, kw_only=True)
class Measurement:
    """One tokenizer on one body of text. Empty texts are not counted."""

    tokenizer: str
    text: str
    vocab_size: int
    texts: int
    bytes: int
    tokens: int
    bytes_per_token: float
    tokens_per_word: float
    """A word is a run of characters between whitespace."""
    unknown_rate: float
    """The share of tokens that are the unknown token."""
    round_trip_rate: float
    """The share of texts that decode to exactly themselves."""
    vocab_used: float
    """The share of the vocabulary that occurs at least once."""
    mb_per_second: float
    """`encode_flat` on one thread."""
    bits_per_byte: float | None = None
    """With `lm=True`: a Kneser-Ney trigram model's, on every 10th text, trained on the rest."""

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
    field: str
    title: str
    style: str

    def value(self, row: Measurement) -> float:
        return float(getattr(row, self.field))

    def show(self, row: Measurement) -> str:
        value = self.value(row)
        shown = format(value, self.style)
        # A rare loss must not be rounded into a clean result.
        if self.style == ".2%" and 0 < value < 1 and shown in ("0.00%", "100.00%"):
            return "<0.01%" if value < 0.5 else ">99.99%"
        return shown


COLUMNS = (
    Column("bytes_per_token", "bytes/token", ".3f"),
    Column("tokens_per_word", "tokens/word", ".3f"),
    Column("unknown_rate", "unknown", ".2%"),
    Column("round_trip_rate", "round trip", ".2%"),
    Column("vocab_used", "vocab used", ".2%"),
    Column("mb_per_second", "MB/s", ".1f"),
)
_BITS_PER_BYTE = Column("bits_per_byte", "bits/byte", ".4f")
_HELD_OUT_EVERY = 10


@dataclass(frozen=True)
class Comparison:
    """A row for each tokenizer and body of text."""

    rows: tuple[Measurement, ...]

    @property
    def columns(self) -> tuple[Column, ...]:
        return COLUMNS if self.rows[0].bits_per_byte is None else (*COLUMNS, _BITS_PER_BYTE)

    @property
    def notes(self) -> list[str]:
        """A sentence for each row whose bits per byte cannot be compared with the others'."""
        return [
            f"The bits/byte of {row.tokenizer} on {row.text} is unfair: {row.unfair}."
            for row in self.rows
            if row.bits_per_byte is not None and row.unfair
        ]

    def to_json(self) -> dict[str, Any]:
        return {"rows": [asdict(row) for row in self.rows], "notes": self.notes}

    def to_html(self) -> str:
        """A self-contained page, with the table and a chart for each measure."""
        values = {"rows": self.rows, "columns": self.columns, "notes": self.notes}
        return render_page("tokkit.vocab", "comparison.html", **values)


def compare(
    tokenizers: Mapping[str, Tokenizer],
    texts: Mapping[str, Iterable[str]],
    *,
    lm: bool = False,
    progress: bool | Listener = False,
) -> Comparison:
    """Measure each named tokenizer on each named body of texts, which is read once.

    It is streamed, unless `lm` asks for a language model's bits per byte too.
    """
    for what, given in (("tokenizers", tokenizers), ("texts", texts)):
        if not isinstance(given, Mapping) or not given:
            raise ConfigError(f'{what} must be a mapping from names, such as {{"mine": ...}}.')
    for name, tokenizer in tokenizers.items():
        require_tokenizer(tokenizer, f"tokenizers[{name!r}]")
    rows: list[Measurement] = []
    with listening(progress) as listener:
        for name, body in texts.items():
            arguments.require_each_text(body)
            measure = _measure_with_lm if lm else _measure
            rows += measure(tokenizers, name, filter(None, arguments.checked_texts(body)), listener)
    return Comparison(tuple(rows))


def _measure_with_lm(
    tokenizers: Mapping[str, Tokenizer], name: str, body: Iterable[str], progress: Listener
) -> list[Measurement]:
    from tokkit.stats import NgramModel

    texts = list(body)
    rows = _measure(tokenizers, name, texts, progress)
    every_tenth = slice(_HELD_OUT_EVERY - 1, None, _HELD_OUT_EVERY)
    if not (held_out := texts[every_tenth]):
        raise InputError(f"{name} needs {_HELD_OUT_EVERY} texts or more, so that one is held out.")
    del texts[every_tenth]
    for at, tokenizer in enumerate(tokenizers.values()):
        progress(Progress(f"Modelling {name}", at, len(rows)))
        bits = NgramModel(tokenizer).fit(texts).bits_per_byte(held_out)
        rows[at] = replace(rows[at], bits_per_byte=bits)
    return rows


def _measure(
    tokenizers: Mapping[str, Tokenizer], name: str, body: Iterable[str], progress: Listener
) -> list[Measurement]:
    meters = {label: _Meter(tokenizer) for label, tokenizer in tokenizers.items()}
    texts = size = words = 0
    for batch in arguments.batches(body):
        texts += len(batch)
        size += sum(len(text.encode()) for text in batch)
        words += sum(len(_WORD.findall(text)) for text in batch)
        for meter in meters.values():
            meter.add(batch)
        progress(Progress(f"Measuring {name}", texts))
    if not words:
        raise InputError(f"{name} holds no text to measure.")
    return [
        Measurement(
            tokenizer=label,
            text=name,
            vocab_size=meter.tokenizer.vocab_size,
            texts=texts,
            bytes=size,
            tokens=meter.tokens,
            bytes_per_token=size / meter.tokens if meter.tokens else 0.0,
            tokens_per_word=meter.tokens / words,
            unknown_rate=meter.unknown / max(meter.tokens, 1),
            round_trip_rate=meter.round_trips / texts,
            vocab_used=int(meter.seen.sum()) / len(meter.tokenizer.vocab),
            mb_per_second=size / 1e6 / meter.seconds,
        )
        for label, meter in meters.items()
    ]


class _Meter:
    def __init__(self, tokenizer: Tokenizer) -> None:
        import numpy as np

        self.tokenizer = tokenizer
        self.seen = np.zeros(tokenizer.vocab_size, bool)
        self.tokens = self.unknown = self.round_trips = 0
        self.seconds = 0.0
        tokenizer.encode_flat(["a 1"], threads=1)  # so that setting up is not timed

    def add(self, batch: list[str]) -> None:
        started = time.perf_counter()
        ids, starts = self.tokenizer.encode_flat(batch, threads=1)
        self.seconds += time.perf_counter() - started
        self.seen[ids] = True
        self.tokens += len(ids)
        if (unknown := self.tokenizer.spec.model.unknown_id) is not None:
            self.unknown += int((ids == unknown).sum())
        flat = ids.tolist()
        decoded = self.tokenizer.decode_batch([flat[a:b] for a, b in pairwise(starts.tolist())])
        self.round_trips += sum(map(str.__eq__, batch, decoded))
