"""Follows the place between two characters through each stage, to prove that it is a cut.

A rule passes a seam on only if, for any text around it, the stage makes of the left side what it
makes of it alone, and of the right side something that depends on the seam's left and no more.
What no rule proves is no cut. Stages go by exact type, since a subclass may change the rules.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

from tokkit.engine.encoding import normalize
from tokkit.spec import Spec
from tokkit.stages import normalizers as n
from tokkit.stages import splitters as s
from tokkit.stages.aligned import Aligned
from tokkit.stages.bpe import MergeBpe
from tokkit.stages.characters import MARKER, WHITESPACE, is_punctuation
from tokkit.stages.pattern import Pattern
from tokkit.stages.sentencepiece.models import ScoredBpe
from tokkit.stages.sentencepiece.normalizers import Precompiled, SentencePieceNormalizer
from tokkit.stages.unigram import Unigram
from tokkit.support.caching import cached_property
from tokkit.text import unicode
from tokkit.text.patterns import adjacency, tree
from tokkit.text.patterns.parser import parse


class Seam(NamedTuple):
    left: str
    """What the text before it is known to end with."""
    right: str
    """The character after it, unless the stretch or the word ends here."""


Outcomes = list[Seam] | None
"""All that a seam may become. Empty if it is now between words; None if nothing is proved."""

# Characters that no normal form composes with what follows, or with what precedes.
_NEVER_COMPOSED = frozenset(' \t\r\n,.;:!?"()/，。、！？' + MARKER)
_JAMO_AFTER_THE_FIRST = range(0x1160, 0x1200)


class Seams:
    def __init__(self, spec: Spec) -> None:
        self._spec = spec
        self._raw = [token.content for token in spec.added_tokens if not token.normalized]
        self._normal = [
            normalize(Aligned.of(token.content), spec.normalizers).text
            for token in spec.added_tokens
            if token.normalized
        ]

    def allow(self, pair: str, both_sides: bool) -> bool:
        """Whether there is a cut between the two characters of `pair`."""
        spec = self._spec
        if not all(type(stage) in _RULES for stage in (*spec.normalizers, *spec.splitters)):
            return False
        steps: list[tuple[Callable[[Any, Seam], Outcomes], object]] = [
            (_added_tokens, self._raw),
            *((_RULES[type(stage)], stage) for stage in spec.normalizers),
            (_added_tokens, self._normal),
            *((_RULES[type(stage)], stage) for stage in spec.splitters),
        ]
        seams = {Seam(pair[0], pair[1])}
        for rule, stage in steps:
            before, seams = seams, set()
            for seam in before:
                if (outcomes := rule(stage, seam)) is None:
                    return False
                seams.update(outcomes)
        return all(self._model_allows(left[-1], right, both_sides) for left, right in seams)

    def _model_allows(self, left: str, right: str, both_sides: bool) -> bool:
        """Inside a word: both characters are plain pieces, and no piece has them side by side."""
        model = self._spec.model
        if type(model) is MergeBpe:
            is_local = not (model.prefix or model.suffix or model.ignore_merges)
        elif type(model) is Unigram:
            is_local = not both_sides  # later sums are rounded with all the earlier scores in them
        else:
            is_local = type(model) is ScoredBpe
        return (
            is_local
            and {left, right} <= self._plain_characters
            and left + right not in self._all_pieces
        )

    @cached_property
    def _all_pieces(self) -> str:
        return "\0".join(self._spec.model.ids)

    @cached_property
    def _plain_characters(self) -> frozenset[str]:
        model, types = self._spec.model, self._spec.model.piece_types
        odd = {model.unknown_id, *self._spec.special_tokens.values()}
        if types is not None:
            odd.update(types.reserved(model))
            odd.update(types.unused)
        return frozenset(p for p, id in model.ids.items() if len(p) == 1 and id not in odd)


def _added_tokens(spellings: list[str], seam: Seam) -> Outcomes:
    """A token may start at the seam. One that ends there changes how the rest is read."""
    left = seam.left[-1]
    if spellings and left in WHITESPACE:
        return None
    if any(text.endswith(left) or left + seam.right in text for text in spellings):
        return None
    return [Seam(left, seam.right) if spellings else seam]


def _mapped(rewrite: Callable[[str], str], seam: Seam) -> Outcomes:
    left, right = map(rewrite, seam)
    return [Seam(left, right[0])] if left and right else None


def _each_character(stage: Any, seam: Seam) -> Outcomes:
    return _mapped(lambda text: stage.normalize(Aligned.of(text)).text, seam)


def _at_the_start(stage: object, seam: Seam) -> Outcomes:
    return [seam]


def _unicode_form(stage: n.UnicodeForm, seam: Seam) -> Outcomes:
    first = n.UnicodeForm("nfkd", stage.unicode).normalize(Aligned.of(seam.left)).text[0]
    is_jamo = ord(first) in _JAMO_AFTER_THE_FIRST
    if is_jamo or first > "\uffff" or unicode.has("M", first, unicode.LATEST):
        return None  # it may compose with what precedes it
    return _each_character(stage, seam) if seam.right in _NEVER_COMPOSED else None


def _strip(stage: n.Strip, seam: Seam) -> Outcomes:
    return None if seam.left[-1] in WHITESPACE else [Seam(seam.left[-1], seam.right)]


def _replace(stage: n.Replace, seam: Seam) -> Outcomes:
    if stage.pattern.dialect == "literal" and len(stage.pattern.source) == 1:
        return _each_character(stage, seam)
    left, node = seam.left[-1], _uncrossed(stage.pattern, seam)
    if node is None or adjacency.may_end_with(node, left):
        return None
    if not adjacency.may_start_with(node, seam.right):
        return [Seam(left, seam.right)]
    return [Seam(left, seam.right), Seam(left, stage.replacement[0])] if stage.replacement else None


def _precompiled(stage: Precompiled, seam: Seam) -> Outcomes:
    left, rules = seam.left[-1], stage.rules
    # Such a character joins the next one's cluster, which its rule would replace whole.
    prepended = unicode.grapheme_classes(stage.unicode)["Prepend"]
    joiners = (chr(point) for low, high in prepended for point in range(low, high + 1))
    if rules.starts_long_key(seam.right) or any(rules.is_open(char, 0) for char in joiners):
        return None
    if len(unicode.graphemes(f"a{left}{seam.right}", stage.unicode)) < 3:
        return None
    return _each_character(stage, Seam(left, seam.right))


def _sentencepiece(stage: SentencePieceNormalizer, seam: Seam) -> Outcomes:
    left, rules = seam.left[-1], stage.rules
    if stage.whitespace_as_suffix or rules.starts_long_key(seam.right):
        return None
    if left in rules.later_in_keys or seam.right in rules.later_in_keys:
        return None
    if any(symbol.endswith(left) or left + seam.right in symbol for symbol in stage.user_defined):
        return None
    left, right = ("".join(new for *_, new in stage.replacements(c)) for c in (left, seam.right))
    if not left or not right or left[-1] in (" ", MARKER):
        return None
    rights = {right[0], *(text[0] for text in stage.user_defined if text[0] == seam.right)}
    space = MARKER if stage.escape_whitespaces else " "
    return [Seam(left[-1], char.replace(" ", space)) for char in rights]


@lru_cache(64)
def _local_tree(pattern: Pattern) -> tree.Node | None:
    node = parse(pattern.source, pattern.dialect, pattern.unicode)
    return node if adjacency.is_local(node) else None


def _uncrossed(pattern: Pattern, seam: Seam) -> tree.Node | None:
    """The parsed pattern, if no match can cross the seam or look across it."""
    node = _local_tree(pattern)
    return None if node is None or adjacency.may_cross(node, seam.left[-1], seam.right) else node


def _delimited(
    seam: Seam, behavior: s.Behavior, is_delimiter: Callable[[str], bool], invert: bool = False
) -> Outcomes:
    left = seam.left[-1]
    if is_delimiter(left):
        return [] if behavior in ("isolated", "removed") else None
    joining = "merged_with_next" if invert else "merged_with_previous"
    return [] if is_delimiter(seam.right) and behavior != joining else [Seam(left, seam.right)]


def _split(stage: s.Split, seam: Seam) -> Outcomes:
    if (node := _uncrossed(stage.pattern, seam)) is None:
        return None
    outcomes = _delimited(
        seam, stage.behavior, lambda char: adjacency.always_matches(node, char), stage.invert
    )
    is_boundary = outcomes == [] and stage.behavior in ("isolated", "removed")
    return outcomes if is_boundary or not adjacency.may_end_with(node, seam.left[-1]) else None


def _whitespace(stage: s.Whitespace, seam: Seam) -> Outcomes:
    return _delimited(seam, "removed", WHITESPACE.__contains__)


def _word_runs(stage: s.WordRuns, seam: Seam) -> Outcomes:
    left, right = (unicode.has("Word", c, stage.unicode) for c in (seam.left[-1], seam.right))
    if left != right:
        return []
    return _whitespace(s.Whitespace(), seam)


def _punctuation(stage: s.Punctuation, seam: Seam) -> Outcomes:
    return _delimited(seam, stage.behavior, lambda char: is_punctuation(char, stage.unicode))


def _digits(stage: s.Digits, seam: Seam) -> Outcomes:
    behavior: s.Behavior = "isolated" if stage.individual else "contiguous"
    return _delimited(seam, behavior, lambda char: unicode.has("N", char, stage.unicode))


def _metaspace(stage: s.Metaspace, seam: Seam) -> Outcomes:
    left, right = (char.replace(" ", stage.marker) for char in (seam.left[-1], seam.right))
    return [] if stage.cut and right == stage.marker else [Seam(left, right)]


def _mark_words(stage: s.MarkWords, seam: Seam) -> Outcomes:
    right = stage.marker if seam.right in WHITESPACE else seam.right
    return None if seam.left[-1] in WHITESPACE else [Seam(seam.left[-1], right)]


def _byte_level(stage: s.ByteLevel, seam: Seam) -> Outcomes:
    return _each_character(n.SpellBytes(), seam)


def _counts_from_the_start(stage: object, seam: Seam) -> Outcomes:
    return None


_RULES: dict[type, Callable[[Any, Seam], Outcomes]] = {
    n.Lowercase: _each_character,
    n.StripMarks: _each_character,
    n.CleanControls: _each_character,
    n.SpaceIdeographs: _each_character,
    n.Nmt: _each_character,
    n.SpellBytes: _each_character,
    n.UnicodeForm: _unicode_form,
    n.Strip: _strip,
    n.Prepend: _at_the_start,
    n.Replace: _replace,
    Precompiled: _precompiled,
    SentencePieceNormalizer: _sentencepiece,
    s.Split: _split,
    s.Whitespace: _whitespace,
    s.WordRuns: _word_runs,
    s.Punctuation: _punctuation,
    s.Digits: _digits,
    s.Metaspace: _metaspace,
    s.MarkWords: _mark_words,
    s.PrefixSpace: _at_the_start,
    s.ByteLevel: _byte_level,
    s.FixedLength: _counts_from_the_start,
    s.Scripts: _counts_from_the_start,
}
