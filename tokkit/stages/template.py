"""What surrounds a text's tokens, and how their offsets are trimmed."""

from typing import Literal

from tokkit.errors import ConfigError
from tokkit.records import Record
from tokkit.stages.base import Match
from tokkit.stages.characters import WHITESPACE
from tokkit.support.frozen import frozen
from tokkit.support.limits import MAX_STAGES


@frozen
class TemplatePart(Record):
    """Either the tokens of text "A" or "B", or fixed ids."""

    sequence: Literal["A", "B"] | None = None
    """The text whose tokens go here."""
    ids: tuple[int, ...] = ()
    """The fixed ids that go here."""
    type_id: int = 0
    """What these tokens get in `token_type_ids`."""

    def validate(self) -> None:
        if self.sequence is not None and self.ids:
            raise ConfigError("A template part holds a sequence or fixed ids, not both.")


@frozen
class Template(Record):
    """`single` and `pair` apply with `add_special_tokens=True`; trimming always does."""

    single: tuple[TemplatePart, ...] = (TemplatePart("A"),)
    """The parts for one text."""
    pair: tuple[TemplatePart, ...] = (TemplatePart("A"), TemplatePart("B", type_id=1))
    """The parts for a pair of texts."""
    trim_offsets: bool = False
    """Leave a token's leading and trailing spaces out of its span."""
    keep_prefix_space: bool = False
    """Do not trim the one space that starts the first token."""
    more_trims: tuple[bool, ...] = ()
    """Trim again for each item, which is that pass's `keep_prefix_space`. Some files stack them."""

    @staticmethod
    def of_bert(cls_id: int, sep_id: int) -> "Template":
        """`[CLS] A [SEP]`, and then `B [SEP]` with the type 1."""
        single = TemplatePart(ids=(cls_id,)), TemplatePart("A"), TemplatePart(ids=(sep_id,))
        second = TemplatePart("B", type_id=1), TemplatePart(ids=(sep_id,), type_id=1)
        return Template(single, (*single, *second))

    @staticmethod
    def starting_with(bos_id: int) -> "Template":
        """`<s> A`, and then `<s> B` with the type 1."""
        single = TemplatePart(ids=(bos_id,)), TemplatePart("A")
        second = TemplatePart(ids=(bos_id,), type_id=1), TemplatePart("B", type_id=1)
        return Template(single, (*single, *second))

    def validate(self) -> None:
        if any(part.sequence == "B" for part in self.single):
            raise ConfigError("The template for a single text cannot hold sequence B.")
        if len(self.more_trims) > MAX_STAGES:
            raise ConfigError(f"A template may trim offsets at most {MAX_STAGES} more times.")

    @property
    def input_names(self) -> list[str]:
        """What a model takes. It needs types if a template like BERT's closes each text's own."""
        texts = [at for at, part in enumerate(self.pair) if part.sequence]
        between = self.pair[texts[0] + 1 : texts[-1]] if texts else ()
        has_types = any(part.ids and part.type_id for part in self.pair)
        is_closed = between and not any(part.type_id for part in between)
        return [
            "input_ids",
            *(["token_type_ids"] if has_types and is_closed else []),
            "attention_mask",
        ]

    @property
    def trims(self) -> tuple[bool, ...]:
        """For each pass that trims offsets, whether it keeps the prefix space."""
        return (self.keep_prefix_space, *self.more_trims) if self.trim_offsets else ()

    def apply(self, matches: list[Match]) -> list[Match]:
        """One text's tokens inside the template. Fixed ids have the span (0, 0)."""
        result: list[Match] = []
        for part in self.single:
            result += matches if part.sequence else [(token, 0, 0) for token in part.ids]
        return result

    def around(self, ids: list[int]) -> list[int]:
        """One text's ids inside the template."""
        return [id for part in self.single for id in (ids if part.sequence else part.ids)]

    def trim(self, match: Match, spelling: str, is_first: bool) -> Match:
        """`match` without the spaces at the ends of its `spelling`."""
        token, start, end = match
        leading = len(spelling) - len(spelling.lstrip("Ġ" + WHITESPACE))
        trailing = len(spelling) - len(spelling.rstrip("Ġ" + WHITESPACE))
        for keeps_space in self.trims:
            if not (keeps_space and leading == 1 and (is_first or start == 0)):
                start = min(start + leading, end)
            if trailing <= end:
                end = max(end - trailing, start)
        return token, start, end
