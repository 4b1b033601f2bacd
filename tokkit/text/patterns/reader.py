"""The lower half of the parser: its place in the pattern, escapes and bracketed classes."""

import re
from typing import NoReturn

from tokkit.errors import ConfigError
from tokkit.text.patterns import classes, folding
from tokkit.text.unicode.sets import (
    MAX_CODE_POINT,
    Ranges,
    complement,
    difference,
    intersection,
    union,
)

MAX_DEPTH = 40
MAX_CLASS_WORK = 200_000  # about the ranges handled; o200k takes 13,000
_FOLDING_WORK = 3000
_BRACKET_WORK = 400

_CONTROLS = {"a": 7, "b": 8, "t": 9, "n": 10, "v": 11, "f": 12, "r": 13, "e": 27}
_HEX = "[0-9a-fA-F]"


class Reader:
    def __init__(self, pattern: str, dialect: str, version: int) -> None:
        self.pattern = pattern
        self.oniguruma = dialect == "oniguruma"
        self.like_oniguruma = dialect != "fancy"  # in what fancy-regex imitates
        self.version = version
        self.at = 0
        self.depth = 0
        self.work = 0
        self.flags: frozenset[str] = frozenset("m" if dialect == "fancy-oniguruma" else "")

    def refuse(self, problem: str) -> NoReturn:
        shown = self.pattern if len(self.pattern) <= 200 else self.pattern[:200] + "..."
        raise ConfigError(f"Cannot use the pattern {shown!r}: {problem} (at character {self.at}).")

    def take(self, syntax: str) -> re.Match[str] | None:
        """Step over `syntax`, itself a regex, if it comes next."""
        found = re.compile(syntax, re.DOTALL).match(self.pattern, self.at)
        if found:
            self.at = found.end()
        return found

    def comes(self, *texts: str) -> bool:
        return self.pattern.startswith(texts, self.at)

    def descend(self) -> None:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            self.refuse(f"it nests deeper than {MAX_DEPTH} levels")

    def spend(self, work: int) -> None:
        self.work += work
        if self.work > MAX_CLASS_WORK:
            self.refuse("it has too many large classes")

    def any_case(self, spans: Ranges) -> Ranges:
        self.spend(min(_FOLDING_WORK, sum(last - first + 1 for first, last in spans)))
        return folding.any_case(spans, self.version)

    def character(self) -> int:
        """A character, plain or escaped."""
        if found := self.take(r"[^\\]"):
            return ord(found[0])
        if found := self.take(r"\\([abtnvfre])"):
            return _CONTROLS[found[1]]
        if found := self.take(r"\\([^0-9A-Za-z])"):
            return ord(found[1])
        if self.oniguruma:
            if self.take(rf"\\x[89a-fA-F]{_HEX}"):
                self.refuse(r"\x80 to \xFF are bytes in Oniguruma; write \x{80} for the character")
            if found := self.take(r"\\(0[0-7]{0,2})"):
                return int(found[1], 8)
            escape = rf"\\(?:x\{{({_HEX}{{1,8}})\}}|x({_HEX}{{1,2}})|u({_HEX}{{4}}))"
        else:
            escape = (
                rf"\\(?:[xuU]\{{({_HEX}{{1,8}})\}}|x({_HEX}{{2}})|u({_HEX}{{4}})|U({_HEX}{{8}}))"
            )
        if found := self.take(escape):
            point = int(found[found.lastindex or 0], 16)
            if point > MAX_CODE_POINT or (0xD800 <= point <= 0xDFFF and not self.oniguruma):
                self.refuse(f"{found[0]} is not a character")
            return point
        if self.at + 1 >= len(self.pattern):
            self.refuse("it ends too early")
        self.refuse(f"the escape {self.pattern[self.at : self.at + 2]} is not supported")

    def class_escape(self, *, bracketed: bool) -> Ranges | None:
        r"""\w, \p{L} or the like, if one comes next."""
        if found := self.take(r"\\([dhswDHSW])"):
            members = classes.shorthand(found[1], self.like_oniguruma, bracketed, self.version)
            self.spend(len(members))
            return members
        found = self.take(r"\\([pP])\{(\^?)([^}]*)\}")
        if not found and not self.oniguruma:
            found = self.take(r"\\([pP])()([A-Za-z])")
        if not found:
            return None
        spans = classes.named(found[3], self.oniguruma, bracketed, self.version)
        if spans is None:
            self.refuse(f"the property {found[0]} is unknown")
        return self._finish_inner(spans, negated=(found[1] == "P") != bool(found[2]))

    def bracket(self) -> tuple[Ranges, bool]:
        """What follows a "[": the set as written, and whether it is negated."""
        self.descend()
        self.spend(_BRACKET_WORK)
        negated = bool(self.take(r"\^"))
        spans = self._members(first=True)
        while operator := self.take("&&|--|~~"):
            other = self._members(first=False)
            spans, other = (self._finish_inner(side, negated=False) for side in (spans, other))
            common = intersection(spans, other)
            if operator[0] == "&&":
                spans = common
            else:
                spans = difference(spans if operator[0] == "--" else union(spans, other), common)
        self.take(r"\]")
        self.depth -= 1
        return spans, negated

    def _finish_inner(self, spans: Ranges, *, negated: bool) -> Ranges:
        # Rust folds case at every level of a class; Oniguruma only at the outermost.
        if "i" in self.flags and not self.oniguruma:
            spans = self.any_case(spans)
        self.spend(len(spans))
        return complement(spans) if negated else spans

    def _members(self, *, first: bool) -> Ranges:
        ends = ("]", "&&") if self.oniguruma else ("]", "&&", "--", "~~")
        members: list[Ranges] = []
        # In Rust, hyphens or a bracket at the start stand for themselves and begin no range.
        if first and not self.oniguruma and (found := self.take(r"-+|\]")):
            members.append(((ord(found[0][0]),) * 2,))
        while not self.comes(*ends) or (first and not members and self.comes("]")):
            if self.at == len(self.pattern):
                self.refuse("a [ is never closed")
            members.append(self._member())
        if not members:
            self.refuse("an operator in a class lacks an operand")
        return union(*set(members))

    def _member(self) -> Ranges:
        if found := self.take(r"\[:(\^?)(\w+):\]"):
            spans = classes.posix(found[2], self.oniguruma, self.version)
            if spans is None:
                self.refuse(f"the class {found[0]} is unknown")
            return self._finish_inner(spans, negated=bool(found[1]))
        if self.take(r"\["):
            spans, negated = self.bracket()
            return self._finish_inner(spans, negated=negated)
        dash = r"-(?!\]|&&|\Z)" if self.oniguruma else r"-(?![-\]]|\Z)"
        if (spans := self.class_escape(bracketed=True)) is not None:
            if self.take(dash):
                self.refuse(r"a range starts with a class; write \- for a hyphen")
            return spans
        first = last = self.character()
        if self.take(dash):
            if self.comes("["):
                self.refuse(r"a range ends with a bracket; write \[ for the character")
            last = self.character()
        if last < first:
            self.refuse("a range runs backwards")
        return ((first, last),)
