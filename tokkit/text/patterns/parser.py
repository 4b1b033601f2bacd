"""Parses a pattern into a tree. Whatever tokkit cannot match exactly is refused by name."""

from functools import lru_cache
from itertools import groupby
from typing import Any

from tokkit.text.patterns import classes, folding, tree
from tokkit.text.patterns.dialects import check_dialect
from tokkit.text.patterns.reader import Reader
from tokkit.text.patterns.tree import (
    ANY,
    TEXT_END,
    TEXT_START,
    Atomic,
    Backreference,
    Capture,
    Chars,
    Look,
    Node,
    Repeat,
    choice,
    sequence,
)
from tokkit.text.unicode import check_version
from tokkit.text.unicode.sets import complement

MAX_LENGTH = 20_000
MAX_UNROLLED_SIZE = 50_000
MAX_COUNT = 100_000  # Oniguruma's own bound

_NEWLINE = tree.char(10)
_NOT_NEWLINE = Chars(complement(_NEWLINE.ranges), r"[^\n]")
_LINE_BREAKS = Chars(((0x0A, 0x0D), (0x85, 0x85), (0x2028, 0x2029)))
_UNSUPPORTED_GROUPS = {
    "(?(": "a conditional",
    "(?~": "an absent group",
    "(?{": "a callout",
    "(?P>": "a subroutine call",
    "(*": "a verb or callout",
}

# A str is a character that ignores case, and a list is a group that holds a plain row of items.
# Neither is folded yet: Oniguruma joins neighbouring characters first, so (?i)s(?:s) matches ß.
Item = Node | str | list[Node | str]
_SEAM = ""  # between characters that Oniguruma may or may not join


@lru_cache(maxsize=128)
def parse(pattern: str, dialect: str, version: int) -> Node:
    check_dialect(dialect)
    check_version(version)
    if dialect == "literal":
        return sequence(tree.char(ord(char)) for char in pattern)
    parser = _Parser(pattern, dialect, version, keep_captures=False)
    node = parser.whole()
    if parser.has_backreference:
        node = _Parser(pattern, dialect, version, keep_captures=True).whole()
    return node


class _Parser(Reader):
    def __init__(self, pattern: str, dialect: str, version: int, keep_captures: bool) -> None:
        super().__init__(pattern, dialect, version)
        self.keep_captures = keep_captures
        self.has_backreference = False
        self.group_names: list[str | None] = []
        self.closed_groups: set[int] = set()
        self.looking = self.looking_behind = False

    def whole(self) -> Node:
        if len(self.pattern) > MAX_LENGTH:
            self.refuse(f"it is longer than {MAX_LENGTH:,} characters")
        node = self.fold(self.alternatives())
        if self.at < len(self.pattern):
            self.refuse("a ) closes nothing")
        if tree.unrolled_size(node, by_range=self.has_backreference) > MAX_UNROLLED_SIZE:
            self.refuse(f"its repeats unroll to more than {MAX_UNROLLED_SIZE:,} steps")
        if self.has_backreference and any(self.group_names) and not all(self.group_names):
            self.refuse("a backreference among both named and numbered groups is not supported")
        return node

    def alternatives(self) -> Item:
        options = [self.branch()]
        while self.take(r"\|"):
            options.append(self.branch())
        return options[0] if len(options) == 1 else choice(map(self.fold, options))

    def branch(self) -> list[Node | str]:
        items: list[Node | str] = []
        while self.skip_comments() < len(self.pattern) and not self.comes("|", ")"):
            if found := self.take(r"\(\?([a-zA-Z-]+)\)"):
                self.set_flags(found[1])
                if self.oniguruma:  # which reads a(?i)b|c as a(?i:b|c)
                    self.descend()
                    items.append(self.fold(self.alternatives()))
                    self.depth -= 1
            else:
                item = self.repeats(self.atom())
                row = item if isinstance(item, list) else [item]
                is_leading_group = self.oniguruma and not items and len(row) > 1
                items += [_SEAM, *row, _SEAM] if is_leading_group else row
        return items or [sequence([])]

    def comments(self) -> str:
        """The regex for any run of comments, and of the blanks that (?x) ignores."""
        spaces = r"[ \t\n\r\f]" if self.oniguruma else r"[ \t\n\r]"
        blank = rf"|{spaces}|#[^\n]*" if "x" in self.flags else ""
        return rf"(?:\(\?#(?:[^\\)]|\\.)*\){blank})*+"

    def skip_comments(self) -> int:
        self.take(self.comments())
        return self.at

    def set_flags(self, letters: str) -> None:
        on, _, off = letters.partition("-")
        for letter in on + off:
            if letter not in ("imx" if self.oniguruma else "imsxUu") or "u" in off:
                self.refuse(f"the flags (?{letters}) are not supported")
        self.flags = (self.flags | set(on)) - set(off)

    def fold(self, item: Item) -> Node:
        parts: list[Node] = []
        row = item if isinstance(item, list) else [item]
        for is_text, run in groupby(row, key=lambda part: isinstance(part, str)):
            grouped: list[Any] = list(run)
            parts += [self.fold_text(grouped)] if is_text else grouped
        return sequence(parts)

    def fold_text(self, chars: list[str]) -> Node:
        def folded(text: str) -> Node:
            if self.looking_behind:
                return folding.letters(text, self.version)
            return sequence(folding.letters_and_ligatures(text, self.version))

        joined = folded("".join(chars))
        if joined != sequence(folded("".join(run)) for _, run in groupby(chars, _SEAM.__eq__)):
            self.refuse("a group parts letters that fold together, as ss does with ß")
        return joined

    def repeats(self, item: Item) -> Item:
        depth = self.depth
        while bounds := self.bounds():
            self.descend()
            low, high, counted = bounds
            if not self.oniguruma:
                self.skip_comments()
            # In Oniguruma, {n}? and {n,m}+ are two repeats, one around the other.
            lazy = not (self.oniguruma and counted == "exact") and bool(self.take(r"\?"))
            if self.oniguruma and low == high == 1:
                if isinstance(item, list) and len(item) > 1 and self.bounds():
                    self.refuse("a repeat after a group's {1} is not supported")
                continue  # it drops such a repeat, and joins the characters around it
            body = self.fold(item)
            if low != high and high != 1 and _prefers_empty(body):
                self.refuse("it repeats something that tries to match nothing first")
            item = Repeat(body, low, high, lazy != ("U" in self.flags))
            repeats_again = (self.like_oniguruma and counted) or (self.oniguruma and lazy)
            if not repeats_again and self.take(r"\+"):
                item = Atomic(item)
            if not self.like_oniguruma:
                break
        self.depth = depth
        return item

    def bounds(self) -> tuple[int, int | None, str] | None:
        """A repeat's least and most, and whether it is written "exact", as a "range", or ""."""
        self.skip_comments()
        if found := self.take("[*+?]"):
            return int(found[0] == "+"), 1 if found[0] == "?" else None, ""
        gap = "" if self.oniguruma else self.comments()
        start = ",?[0-9]" if self.oniguruma else "[,0-9]"
        found = self.take(rf"\{{{gap}(?={start})([0-9]*+){gap}(?:(,){gap}([0-9]*){gap})?\}}")
        if not found:
            return None
        if any(
            len(count) > 9 or int(count or 0) > MAX_COUNT for count in (found[1], found[3] or "")
        ):
            self.refuse(f"a repeat count is over {MAX_COUNT:,}")
        low = int(found[1] or 0)
        if not found[2]:
            return low, low, "exact"
        high = int(found[3]) if found[3] else None
        if high is not None and high < low:
            self.refuse(f"the repeat {found[0]} runs backwards")
        return low, high, "range"

    def atom(self) -> Item:
        start = self.at
        if self.bounds():
            self.refuse("there is nothing to repeat")
        if self.comes("("):
            return self.group()
        if self.take(r"\."):
            return ANY if ("m" if self.oniguruma else "s") in self.flags else _NOT_NEWLINE
        if found := self.take(r"\\[bB]\{[a-z]"):
            self.refuse(f"the boundary {found[0]}...}} is not supported")
        if found := self.take(r"[\^$]|\\[AzZbBRNO]" + ("" if self.like_oniguruma else r"|\\[<>]")):
            return self.special(found[0][-1])
        if found := self.take(r"\\([1-9])(?![0-9])|\\k<(\w+)>"):
            return self.backreference(found[1] or found[2])
        if self.take(r"\["):
            return self.bracketed(start)
        if (spans := self.class_escape(bracketed=False)) is not None:
            return Chars(spans, self.pattern[start : self.at])
        point = self.character()
        if "i" not in self.flags:
            return tree.char(point)
        return chr(point) if self.oniguruma else folding.letters(chr(point), self.version)

    def bracketed(self, start: int) -> Node:
        spans, negated = self.bracket()
        ligatures = []
        if "i" in self.flags:
            spans = self.any_case(spans)
            if self.oniguruma and not negated and not self.looking_behind:
                ligatures = folding.spelled_ligatures(spans, self.version)
        chars = Chars(complement(spans) if negated else spans, self.pattern[start : self.at])
        return choice([chars, *ligatures])

    def special(self, name: str) -> Node:
        """An anchor or other fixed construct, by its last character."""
        by_line = self.oniguruma or "m" in self.flags
        # The engines themselves are erratic in these two places.
        if name == "R" and self.looking_behind:
            self.refuse(r"\R inside a look-behind is not supported")
        if name == "^" and self.looking and self.like_oniguruma and not self.oniguruma:
            self.refuse("^ inside a look-around is not supported")
        match name:
            case "^" if by_line and self.like_oniguruma:  # no line starts after a final newline
                return choice([TEXT_START, sequence([Look(_NEWLINE, behind=True), Look(ANY)])])
            case "^" | "$" if by_line:
                return Look(_NOT_NEWLINE, behind=name == "^", negated=True)
            case "^" | "A":
                return TEXT_START
            case "$" | "z":
                return TEXT_END
            case "Z":
                return Look(
                    sequence([Repeat(_NEWLINE, 0, 1 if self.oniguruma else None), TEXT_END])
                )
            case "R":
                return Atomic(choice([sequence([tree.char(13), _NEWLINE]), _LINE_BREAKS]))
            case "N" | "O":
                return _NOT_NEWLINE if name == "N" else ANY
        word = Chars(classes.shorthand("w", self.like_oniguruma, False, self.version), r"\w")
        self.spend(4 * len(word.ranges))
        sides = {"b": ["10", "01"], "B": ["11", "00"], "<": ["01"], ">": ["10"]}[name]
        return choice(
            sequence([Look(word, True, left == "0"), Look(word, False, right == "0")])
            for left, right in map(tuple, sides)
        )

    def backreference(self, name: str) -> Node:
        if "i" in self.flags or self.looking_behind:
            self.refuse("a backreference that ignores case or looks behind is not supported")
        number = int(name) if name.isdecimal() and len(name) < 9 else 0
        if self.group_names.count(name) == 1:
            number = self.group_names.index(name) + 1
        if number not in self.closed_groups:
            self.refuse(f"the backreference to {name} does not follow one such group")
        self.has_backreference = True
        return Backreference(number)

    def group(self) -> Item:
        for opening, construct in _UNSUPPORTED_GROUPS.items():
            if self.comes(opening):
                self.refuse(f"{construct}, {opening}...), is not supported")
        if found := self.take(r"\(\?(<?)([=!])"):
            outer = self.looking, self.looking_behind
            if self.looking_behind and found[1]:
                self.refuse("a look-behind inside another is not supported")
            self.looking = True
            self.looking_behind |= bool(found[1])
            body = self.fold(self.group_body(None))
            self.looking, self.looking_behind = outer
            return Look(body, behind=bool(found[1]), negated=found[2] == "!")
        if self.take(r"\(\?>"):
            return Atomic(self.fold(self.group_body(None)))
        if found := self.take(r"\(\?([a-zA-Z-]*):"):
            item = self.group_body(found[1])
            return self.fold(item) if found[1] else item
        found = self.take(r"\((?!\?)|\(\?P?<(\w+)>|\(\?'(\w+)'")
        if not found:
            self.refuse(f"the group {self.pattern[self.at : self.at + 4]}...) is not supported")
        self.group_names.append(found[1] or found[2])
        number = len(self.group_names)
        body = self.fold(self.group_body(None))
        self.closed_groups.add(number)
        return Capture(body) if self.keep_captures else body

    def group_body(self, flags: str | None) -> Item:
        outer = self.flags
        self.descend()
        self.set_flags(flags or "")
        body = self.alternatives()
        if not self.take(r"\)"):
            self.refuse("a ( is never closed")
        if self.oniguruma or flags is not None:  # fancy-regex lets (?i) out of other groups
            self.flags = outer
        self.depth -= 1
        return body


def _prefers_empty(node: Node) -> bool:
    """Whether `node` may try an empty match before a longer one. Engines repeat those unalike."""
    if isinstance(node, Look | Atomic) or not tree.can_be_empty(node):
        return False
    if isinstance(node, Repeat) and node.lazy and node.low != node.high:
        return True
    if isinstance(node, tree.Choice) and any(map(tree.can_be_empty, node.parts[:-1])):
        return not all(isinstance(part, Look) or _only_looks(part) for part in node.parts)
    return any(map(_prefers_empty, tree.children(node)))


def _only_looks(node: Node) -> bool:
    return isinstance(node, tree.Sequence) and all(isinstance(part, Look) for part in node.parts)
