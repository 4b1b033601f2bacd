"""Finds the first stage at which two specs treat a text differently, and names the cause."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from tokkit.conformance.causes.grouping import Verdict
from tokkit.conformance.harness.outcomes import Keywords, Raised, outcome
from tokkit.conformance.harness.sides import stages_of
from tokkit.conformance.harness.spec_changes import changed_settings, stage_form
from tokkit.conformance.harness.spelling import Spelling
from tokkit.engine.encoding import split
from tokkit.spec import Spec
from tokkit.stages.aligned import Aligned
from tokkit.stages.base import Stage
from tokkit.stages.unigram import Unigram
from tokkit.support.caching import cached_property
from tokkit.text import unicode
from tokkit.tokenizer import Tokenizer

TIE = "A Unigram score tie: both segmentations score the same, and rounding picks one."
REWRITTEN = "A character is rewritten differently."
_TIE_TOLERANCE = 2.0**-21  # a few float32 steps, as a share of the total score
_JAMO = re.compile("[\u1100-\u11ff]")


class Trace:
    """What each stage of one spec makes of a text."""

    def __init__(self, reference: Tokenizer, text: str, settings: Keywords) -> None:
        self.spec = reference.spec
        self.spelling = Spelling(self.spec)
        self.text = text
        self._encoder = stages_of(reference, settings)
        parts = list(self._encoder.stretches(text))
        self.added = [(self.spec.pieces[id], part.text) for id, part in parts if id is not None]
        self.stretches = [part for id, part in parts if id is None]
        self.normalized = "".join(part.text for part in self.stretches)
        self.words = [w.text for part in self.stretches for w in split(part, self.spec.splitters)]

    @cached_property
    def seen(self) -> str:
        """The text as the model gets it, with markers and spelled bytes read back."""
        return b"".join(map(self.spelling.data, self.words)).decode(errors="replace")

    @cached_property
    def pieces(self) -> Any:
        return self.tokenize(self.words)

    def tokenize(self, words: Sequence[str]) -> Any:
        """The model's pieces for `words`, or `Raised`."""
        tokenize, pieces = self._encoder.tokenize, self.spec.pieces
        return outcome(lambda: [pieces[match[0]] for word in words for match in tokenize(word)])

    def active(self, name: str) -> list[Stage]:
        """The normalizers or splitters that change this text."""
        found = []
        parts = [Aligned.of(self.text)] if name == "normalizers" else self.stretches
        for stage in getattr(self.spec, name):
            before = [part.text for part in parts]
            if name == "normalizers":
                parts = [stage.normalize(part) for part in parts]
            else:
                parts = [word for part in parts for word in split(part, [stage])]
            if before != [part.text for part in parts]:
                found.append(stage)
        return found


def locate_between(a: Trace, b: Trace) -> Verdict:
    """Why two specs give other pieces. A stage whose difference a later one undoes is passed."""
    if a.added != b.added and (verdict := _added_tokens(a, b)):
        return verdict
    if is_tie([a.spec, b.spec], a.pieces, b.pieces):
        return Verdict("model", TIE)
    same_words = a.words == b.words or (
        # Pipelines of other shapes cut in other places, which need not be what matters here.
        a.seen == b.seen
        and (not a.spec.splitters or not b.spec.splitters)
        and (a.tokenize(b.words) == a.pieces and b.tokenize(a.words) == b.pieces)
    )
    if same_words:
        return Verdict("model", _model_cause(a, b))
    left, right = _tidy(a), _tidy(b)
    marks_alike = a.spec.splitters == b.spec.splitters or _marks_early(a) == _marks_early(b)
    if a.normalized != b.normalized and (left != right or marks_alike):
        cause = stage_cause(
            "normalizer", a.spec, b.spec, *(t.active("normalizers") for t in (a, b))
        )
        return Verdict("normalizer", cause or rewriting(left, right, "A", "B") or REWRITTEN)
    cause = stage_cause("splitter", a.spec, b.spec, a.active("splitters"), b.active("splitters"))
    return Verdict("splitter", cause or _splitting(a, b))


def _tidy(trace: Trace) -> str:
    """The normalized text, whichever stage it is that marks and trims spaces."""
    return re.sub(" +", " ", trace.normalized.replace(trace.spelling.marker, " ")).strip(" ")


def _marks_early(trace: Trace) -> bool:
    """Whether the normalizers, not the splitters, deal with spaces."""
    return trace.spelling.marks_spaces and not trace.spec.splitters


def _added_tokens(a: Trace, b: Trace) -> Verdict | None:
    old, new = ({t.content: replace(t, id=0) for t in side.spec.added_tokens} for side in (a, b))
    for content in (content or "" for content, _ in (*a.added, *b.added)):
        if content not in old or content not in new:
            side = "A" if content in old else "B"
            return Verdict("added_tokens", f"Only {side} cuts this out as an added token.")
        pair = old[content], new[content]
        # Whether it is normalized seldom matters where another flag differs too.
        others = changed_settings(*(replace(token, normalized=False) for token in pair))
        if changes := others or changed_settings(*pair):
            return Verdict("added_tokens", f"An added token's {changes[0]}.")
    return None  # the same tokens, so the normalizers decided whether they match


def stage_cause(
    what: str, a: Spec, b: Spec, active_a: Sequence[Stage], active_b: Sequence[Stage]
) -> str | None:
    """The one edit to a list of stages that explains a difference, if the lists are that close."""
    old, new = getattr(a, what + "s"), getattr(b, what + "s")
    only_a, only_b = [s for s in old if s not in new], [s for s in new if s not in old]
    for x in only_a:
        for y in only_b:
            if type(x) is type(y) and (x in active_a or y in active_b):
                return f"In the {what} {x.kind}, {changed_settings(x, y)[0]}."
    if old != new and not only_a and not only_b:
        return f"The same {what}s run in another order, or another number of times."
    both_differ = a.normalizers != b.normalizers and a.splitters != b.splitters
    shapes_differ = both_differ and not (a.splitters and b.splitters)
    for side, own, active, other in (
        ("A", only_a, active_a, only_b),
        ("B", only_b, active_b, only_a),
    ):
        stages = [stage for stage in own if stage in active]
        if stages and not other and not shapes_differ:
            return f"Only {side} has the {what} {stage_form(stages[0])}."
    return None


def rewriting(left: str, right: str, left_name: str, right_name: str) -> str | None:
    """How two normalized forms of one text differ, if it is in a way that normalizers have."""

    def forms(form: str) -> list[str]:
        return [unicode.normalize(form, text, unicode.LATEST) for text in (left, right)]

    if "".join(left.split()) == "".join(right.split()):
        return "Spaces are normalized differently."
    if left.lower() == right.lower():
        return "Only one side lowercases this."
    shorter = left_name if len(left) < len(right) else right_name
    x, y = forms("nfd")
    if x == y and len(left) != len(right):
        what = "Hangul jamo into syllables" if _JAMO.search(x) else "a letter with its marks"
        return f"Only {shorter} composes {what}."
    x, y = forms("nfkd")
    if x == y:
        return "Equivalent characters are normalized to different forms."
    for name, kept, whole in (left_name, x, y), (right_name, y, x):
        rest = iter(whole)
        if all(char in rest for char in kept):
            is_mark = any(unicode.has("M", c, unicode.LATEST) for c in set(whole) - set(kept))
            return f"{name} loses {'a combining mark' if is_mark else 'a character'}."
    return None


def _splitting(a: Trace, b: Trace) -> str:
    if a.seen == b.seen:
        return "The text is cut into words at other places."
    left, right = (trace.seen.replace(" ", "") for trace in (a, b))
    if left == right:
        return "Spaces are added, dropped or marked differently."
    side = "A" if len(left) < len(right) else "B"
    return f"{side} drops a character, or takes it for a space."


def is_tie(specs: Sequence[Spec], left: Any, right: Any) -> bool:
    """Whether two lists of pieces cover one text, and score the same in each Unigram model."""
    if isinstance(left, Raised) or isinstance(right, Raised) or left == right:
        return False
    if "".join(left) != "".join(right):
        return False
    for model in (spec.model for spec in specs):
        if not isinstance(model, Unigram) or not {*left, *right} <= model.ids.keys():
            return False
        x, y = (sum(model.scores[model.ids[piece]] for piece in side) for side in (left, right))
        if abs(x - y) > _TIE_TOLERANCE * abs(x):
            return False
    return True


def _model_cause(a: Trace, b: Trace) -> str:
    old, new = a.spec.model, b.spec.model
    for side, trace, other in ("A", a, new), ("B", b, old):
        if isinstance(trace.pieces, Raised):
            return f"Only {side} refuses this word."
        if any(piece not in other.ids for piece in trace.pieces):
            return f"A piece that only {side} has."
    tables = {
        "merges": (old.merge_pairs, new.merge_pairs),
        "scores": (old.piece_scores, new.piece_scores),
    }
    shared = {name: pair for name, pair in tables.items() if None not in pair}
    changes = changed_settings(old, new) if type(old) is type(new) else []
    has_unknown = any(
        piece == trace.spelling.unknown or trace.spec.model.is_byte_piece(piece)
        for trace, other in ((a, b), (b, a))
        for piece in Counter(trace.pieces) - Counter(other.pieces)
    )
    if changes and (has_unknown or all(x == y for x, y in shared.values())):
        return f"The model's {changes[0]}."
    if has_unknown:
        return "Unknown text is handled differently."
    if type(old) is not type(new):
        return f"The models, {old.kind} and {new.kind}, cut this word differently."
    return (
        f"The {next(iter(shared))} differ." if shared else "The models cut this word differently."
    )
