"""Normalizers. A `unicode` field is the Unicode version whose tables the stage uses."""

from typing import Literal

from tokkit.stages.aligned import Aligned
from tokkit.stages.base import Normalizer
from tokkit.stages.byte_pieces import spell_bytes
from tokkit.stages.characters import WHITESPACE
from tokkit.stages.pattern import Pattern
from tokkit.support.frozen import frozen
from tokkit.text import unicode


@frozen
class UnicodeForm(Normalizer):
    """One of Unicode's four normal forms."""

    kind = "unicode_form"
    form: Literal["nfc", "nfd", "nfkc", "nfkd"]
    """The form to put text in."""
    unicode: int = 9
    """The Unicode version of its tables."""

    def normalize(self, text: Aligned) -> Aligned:
        return text.rewrite(unicode.normalize_changes(self.form, text.text, self.unicode))


@frozen
class Lowercase(Normalizer):
    """Lowercases each character alone, so a final sigma is not special."""

    kind = "lowercase"
    unicode: int = 17
    """The Unicode version of its tables."""

    def normalize(self, text: Aligned) -> Aligned:
        return text.map(lambda char: unicode.lowercase(char, self.unicode))


@frozen
class StripMarks(Normalizer):
    """Drops combining marks: all of them, or only the nonspacing ones, as BERT does."""

    kind = "strip_marks"
    category: Literal["M", "Mn"] = "M"
    """"M" is all marks, and "Mn" the nonspacing ones."""
    unicode: int = 9
    """The Unicode version of its tables."""

    def normalize(self, text: Aligned) -> Aligned:
        return text.map(lambda c: "" if unicode.has(self.category, c, self.unicode) else c)

    def as_pattern(self) -> Pattern:
        """What is dropped, for an engine that lacks these tables."""
        return Pattern.any_of(unicode.ranges(self.category, self.unicode))


@frozen
class CleanControls(Normalizer):
    """BERT's cleaning: drops control, format and private characters; whitespace becomes a space."""

    kind = "clean_controls"
    unicode: int = 8
    """The Unicode version of its tables."""

    def normalize(self, text: Aligned) -> Aligned:
        return text.map(self.clean)

    def clean(self, char: str) -> str:
        """What one character becomes."""
        if char in "\t\n\r":
            return " "
        if char == "\ufffd" or any(unicode.has(c, char, self.unicode) for c in ("Cc", "Cf", "Co")):
            return ""
        return " " if char in WHITESPACE else char


IDEOGRAPHS = (
    (0x3400, 0x4DBF),
    (0x4E00, 0x9FFF),
    (0xF900, 0xFAFF),
    (0x20000, 0x2A6DF),
    (0x2A700, 0x2B81F),
    (0x2B920, 0x2CEAF),
    (0x2F800, 0x2FA1F),
)


@frozen
class SpaceIdeographs(Normalizer):
    """BERT's rule for Chinese: a space on both sides of each ideograph."""

    kind = "space_ideographs"

    def normalize(self, text: Aligned) -> Aligned:
        return text.map(lambda c: f" {c} " if any(a <= ord(c) <= b for a, b in IDEOGRAPHS) else c)


NMT_CHANGES = {
    **dict.fromkeys(map(chr, [*range(1, 9), 0x0B, *range(0x0E, 0x20), 0x7F, 0x8F, 0x9F]), ""),
    **dict.fromkeys("\t\n\f\r\u1680\u200b\u200c\u200d\u200e\u200f\u2028\u2029▁\ufeff\ufffd", " "),
}


@frozen
class Nmt(Normalizer):
    """Drops control characters and turns invisible separators into spaces."""

    kind = "nmt"

    def normalize(self, text: Aligned) -> Aligned:
        return text.map(lambda char: NMT_CHANGES.get(char, char))


@frozen
class Strip(Normalizer):
    """Drops whitespace at the ends."""

    kind = "strip"
    left: bool = True
    """Whether to strip the start."""
    right: bool = True
    """Whether to strip the end."""

    def normalize(self, text: Aligned) -> Aligned:
        start = len(text) - len(text.text.lstrip(WHITESPACE)) if self.left else 0
        end = len(text.text.rstrip(WHITESPACE)) if self.right else len(text)
        return text[start:end]


@frozen
class Prepend(Normalizer):
    """Puts a prefix before text that is not empty."""

    kind = "prepend"
    prefix: str
    """What goes before the text."""

    def normalize(self, text: Aligned) -> Aligned:
        return text.prepend(self.prefix)


@frozen
class Replace(Normalizer):
    """Replaces every match of a pattern with a fixed string."""

    kind = "replace"
    pattern: Pattern
    """What to find."""
    replacement: str
    """What each match becomes, taken literally."""

    def normalize(self, text: Aligned) -> Aligned:
        if not text:
            return text
        return text.replace(self.pattern.find_all(text.text), self.replacement)


@frozen
class SpellBytes(Normalizer):
    """Spells the text's UTF-8 bytes in GPT-2's alphabet, before any splitting."""

    kind = "spell_bytes"

    def normalize(self, text: Aligned) -> Aligned:
        return text.map(lambda char: spell_bytes(char.encode()))
