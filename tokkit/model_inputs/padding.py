"""Lays rows of ids out as rectangular arrays."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from tokkit.errors import ConfigError, InputError
from tokkit.model_inputs.truncation import Side, Strategy, Truncation
from tokkit.records import Record
from tokkit.spec import Spec
from tokkit.stages.template import TemplatePart

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from tokkit.contracts.backend import Flat

    Numbers = NDArray[np.int64]


@dataclass(frozen=True)
class Padding(Record):
    """The fields are named as the arguments that set them."""

    padding: Literal["longest", "max_length"]
    padding_side: Side
    pad_to_multiple_of: int | None
    pad_id: int
    pad_type_id: int

    @staticmethod
    def of(
        spec: Spec,
        vocab: Mapping[str, int],
        padding: Literal["longest", "max_length"],
        side: Side | None,
        multiple: int | None,
        token: str | None,
    ) -> Padding:
        """What is left out is the tokenizer's own."""
        side = side or stored_side(spec, "padding")
        type_id = (spec.metadata.get("padding") or {}).get("pad_type_id", 0)
        return Padding(padding, side, multiple, pad_id(spec, vocab, token), type_id)

    def validate(self) -> None:
        if self.pad_to_multiple_of is not None and self.pad_to_multiple_of < 1:
            raise ConfigError(
                f"pad_to_multiple_of must be 1 or more, not {self.pad_to_multiple_of}."
            )

    def width(self, longest: int, max_length: int | None) -> int:
        if self.padding == "max_length":
            if max_length is None:
                raise ConfigError('padding="max_length" needs max_length.')
            longest = max_length
        return longest + -longest % (self.pad_to_multiple_of or 1)


def cutting(
    spec: Spec,
    max_length: int | None,
    strategy: Strategy,
    side: Side | None,
    stride: int | None,
    is_pair: bool,
) -> Truncation | None:
    if max_length is None and stride is not None:
        raise ConfigError("stride needs max_length, the size of each window.")
    if strategy == "only_second" and not is_pair:
        raise ConfigError('truncation="only_second" needs pairs.')
    if max_length is None:
        return None
    return Truncation(max_length, strategy, side or stored_side(spec, "truncation"), stride)


def stored_side(spec: Spec, what: Literal["padding", "truncation"]) -> Any:
    """The side that the tokenizer was saved with, by transformers or else by tokenizers."""
    stored = spec.metadata.get(what) or {}
    return spec.metadata.get(f"{what}_side") or stored.get("direction", "right").lower()


def pad_id(spec: Spec, vocab: Mapping[str, int], token: str | None) -> int:
    """The id of `token`, or else of the tokenizer's own padding."""
    if token is None:
        token = spec.roles.get("pad_token")
    if token is None and (stored := spec.metadata.get("padding")):
        return int(stored["pad_id"])
    if token is None:
        example = spec.roles.get("eos_token") or next(iter(spec.special_tokens or vocab))
        raise ConfigError(
            f"This tokenizer has no padding token. Name one, as in pad_token={example!r}; "
            "the attention mask hides it from the model."
        )
    if not isinstance(token, str) or token not in vocab:
        raise ConfigError(f"pad_token must be a piece of the vocabulary, and {token!r} is not.")
    return vocab[token]


def padded(
    first: Flat,
    second: Flat | None,
    parts: Sequence[TemplatePart],
    truncation: Truncation | None,
    padding: Padding,
) -> dict[str, Numbers]:
    """The arrays for encoded texts, and for their pairs if there are any."""
    import numpy as np

    texts = {"A": first, "B": second or (first[0], np.zeros_like(first[1]))}
    sources, windows = _windows(np.diff(texts["A"][1]), np.diff(texts["B"][1]), parts, truncation)
    ranges = {"A": windows[:, :2].T, "B": windows[:, 2:].T}
    sizes: list[Any] = [
        ranges[part.sequence][1] - ranges[part.sequence][0] if part.sequence else len(part.ids)
        for part in parts
    ]
    lengths: Numbers = sum(sizes, np.zeros_like(sources))
    max_length = None if truncation is None else truncation.max_length
    width = padding.width(int(lengths.max(initial=0)), max_length)

    shape = len(sources), width
    arrays = {
        "input_ids": np.full(shape, padding.pad_id, np.int64),
        "attention_mask": np.zeros(shape, np.int64),
        "token_type_ids": np.full(shape, padding.pad_type_id, np.int64),
    }
    places = np.arange(len(sources)) * width + (width - lengths) * (padding.padding_side == "left")
    for part, size in zip(parts, sizes, strict=True):
        counts = np.broadcast_to(size, sources.shape)
        cells = _runs(places, counts)
        if part.sequence:
            ids, starts = texts[part.sequence]
            values = ids[_runs(starts[sources] + ranges[part.sequence][0], counts)]
        else:
            values = np.tile(np.array(part.ids, np.uint32), len(sources))
        arrays["input_ids"].reshape(-1)[cells] = values
        arrays["attention_mask"].reshape(-1)[cells] = 1
        arrays["token_type_ids"].reshape(-1)[cells] = part.type_id
        places += counts
    if truncation is not None and truncation.stride is not None:
        arrays["overflow_to_sample_mapping"] = sources
    return arrays


def _windows(
    first: Numbers, second: Numbers, parts: Sequence[TemplatePart], truncation: Truncation | None
) -> tuple[Numbers, Numbers]:
    """For each row, the number of its text and its window."""
    import numpy as np

    if len(first) != len(second):
        raise InputError(f"There are {len(first)} texts but {len(second)} pairs.")
    if truncation is None:
        zeros = np.zeros_like(first)
        return np.arange(len(first)), np.stack([zeros, first, zeros, second], axis=1)
    room = truncation.room(tuple(parts))
    lengths = zip(first.tolist(), second.tolist(), strict=True)
    by_text = [truncation.windows(a, b, room, row) for row, (a, b) in enumerate(lengths)]
    sources = np.repeat(np.arange(len(first)), np.fromiter(map(len, by_text), np.int64))
    return sources, np.array([w for found in by_text for w in found], np.int64).reshape(-1, 4)


def _runs(starts: Numbers, counts: Numbers) -> Numbers:
    """The numbers of each `range(start, start + count)`, end to end."""
    import numpy as np

    before = np.cumsum(counts) - counts
    runs: Numbers = np.arange(counts.sum()) + np.repeat(starts - before, counts)
    return runs
