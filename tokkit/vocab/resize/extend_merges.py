"""Extends BPE and WordPiece, by joining the tokens that the texts have now.

Each old token is written as one stand-in character, so that the ordinary merge learner can go on
from where the old vocabulary ends. New merges rank after all old ones: the old merges run as they
did, and then the words are just what the learner saw.
"""

from collections import Counter
from collections.abc import Iterator
from functools import reduce
from itertools import product

from tokkit.contracts.algorithm import WordPipeline
from tokkit.errors import UnsupportedError
from tokkit.spec import Spec
from tokkit.stages.characters import MARKER
from tokkit.stages.sentencepiece.pieces import PieceTypes
from tokkit.stages.space_runs import cuts_before_space_runs
from tokkit.stages.wordpiece import WordPiece
from tokkit.training.alphabet import ALONE, ANY, joined_group
from tokkit.training.merges.rounds import learn_merges
from tokkit.training.merges.task import MergeTask
from tokkit.training.word_counts import WordCounts
from tokkit.training.wordpiece import PREFIX, SURPLUS, drop_wordpieces
from tokkit.vocab.resize.counted_text import marks_spaces
from tokkit.vocab.resize.editing import apart_ids, with_pieces
from tokkit.vocab.resize.plan import Grown, Plan

_FIRST_STAND_IN, _END_OF_UNICODE = 0xE000, 0x110000
_CUT = " "
_MOST_TOKENS_IN_MARKED_PIECE = 16


def add_merges(plan: Plan) -> Grown:
    old, characters = plan.counted.spec, plan.characters
    scores = _lower_scores(old, plan.add)
    base = with_pieces(old, characters, scores=scores[: len(characters)])
    room = plan.add - len(characters)
    # The longest-match rule hardly uses pieces that only led to longer ones, so those can go.
    can_drop = isinstance(old.model, WordPiece) and old.model.prefix == PREFIX
    joiner = _Joiner(plan, base)
    pairs = joiner.learn(room + (int(room * SURPLUS) if can_drop else 0))
    learned = {joiner.spell(left + right): (left, right) for left, right in pairs}
    if len(learned) > room:
        fixed = tuple(base.model.ids)
        counted, size = plan.counted, len(fixed) + room
        kept = drop_wordpieces(counted.context, counted.words, (*fixed, *learned), len(fixed), size)
        learned = {piece: learned[piece] for piece in kept[len(fixed) :]}
    pieces = [*characters, *learned]
    merges = [(joiner.spell(left), joiner.spell(right)) for left, right in learned.values()]
    return (
        with_pieces(old, pieces, scores=scores[: len(pieces)], merges=merges),
        [()] * len(characters) + [_ids(left + right) for left, right in learned.values()],
    )


def _lower_scores(spec: Spec, count: int) -> list[float]:
    """Falling scores below all old ones, that stay distinct in sentencepiece's float32."""
    lowest = min(spec.model.piece_scores or (), default=0.0)
    step = max(1, int(abs(lowest) + count) >> 21)
    return [float(int(lowest) - step * number) for number in range(1, count + 1)]


def _stand_in(token: int) -> str:
    return chr(_FIRST_STAND_IN + token)


def _ids(stand_ins: str) -> tuple[int, ...]:
    return tuple(ord(char) - _FIRST_STAND_IN for char in stand_ins)


class _Joiner:
    def __init__(self, plan: Plan, base: Spec) -> None:
        if _FIRST_STAND_IN + len(base.pieces) > _END_OF_UNICODE:
            raise UnsupportedError(
                f"BPE and WordPiece of over {_END_OF_UNICODE - _FIRST_STAND_IN:,} ids cannot be "
                "extended. Prune the vocabulary first."
            )
        self._plan, self._base = plan, base
        self._pieces = [piece or "" for piece in base.pieces]
        self._prefix, self._suffix = base.model.continuation_prefix, base.model.end_suffix
        self._marks_spaces = marks_spaces(base)
        # Words that were cut so may begin with several tokens of spaces, which can be joined.
        self._keeps_runs = any(map(cuts_before_space_runs, plan.counted.words.pipeline.splitters))
        self._apart = apart_ids(base) | set((base.model.piece_types or PieceTypes()).unused)
        self._groups: dict[str, int] = {}

    def spell(self, stand_ins: str) -> str:
        first, *rest = (self._pieces[token] for token in _ids(stand_ins))
        return first + "".join(piece[len(self._prefix) :] for piece in rest)

    def learn(self, most: int) -> tuple[tuple[str, str], ...]:
        """Up to `most` merges, each as two strings of stand-ins."""
        words = self._words()
        alphabet = tuple(sorted(self._groups))
        refused = set(self._outside_scripts(alphabet))
        while most and words:
            task = MergeTask(
                alphabet=alphabet,
                groups=self._groups,
                reserved=frozenset(refused),
                max_length=_MOST_TOKENS_IN_MARKED_PIECE if self._marks_spaces else None,
            )
            pairs = learn_merges(self._plan.counted.context, words, task, most).pairs
            # The learner does not know what its pieces spell. It seldom matters, so check after.
            unfit = set(self._unfit([left + right for left, right in pairs]))
            if not unfit:
                return pairs
            refused |= unfit
        return ()

    def _words(self) -> WordCounts:
        """The runs of tokens that may be joined, as stand-ins."""
        scripts = self._plan.scripts if self._base.is_byte_level else None
        written: dict[int, str] = {}
        counts: Counter[str] = Counter()
        for word, ids, count in self._plan.counted.encoded(self._base.model):
            for run in scripts.byte_runs(word, ids, self._pieces) if scripts else [ids]:
                for token in set(run).difference(written):
                    written[token] = self._write(token)
                for part in "".join(map(written.__getitem__, run)).split(_CUT):
                    if len(part) > 1:
                        counts[part] += count
        return WordCounts(counts, WordPipeline((), ()))

    def _write(self, token: int) -> str:
        if (group := self._group(token)) == ALONE:
            return _CUT
        self._groups[_stand_in(token)] = group
        starts_word = self._marks_spaces and self._pieces[token].startswith(MARKER)
        return (_CUT if starts_word and not self._keeps_runs else "") + _stand_in(token)

    def _group(self, token: int) -> int:
        if token in self._apart:
            return ALONE
        if self._base.is_byte_level:
            return ANY
        groups = [self._plan.groups.get(char, ALONE) for char in self._bare(token)]
        return reduce(lambda a, b: ALONE if (c := joined_group(a, b)) is None else c, groups, ANY)

    def _bare(self, token: int) -> str:
        piece = self._pieces[token].removesuffix(self._suffix)
        return piece.removeprefix(self._prefix) or piece

    def _outside_scripts(self, alphabet: tuple[str, ...]) -> Iterator[str]:
        """The pairs of old tokens that may also stand in text with none of the chosen scripts.

        Every new piece grows from a pair of old tokens, so refusing these is enough.
        """
        if scripts := self._plan.scripts:
            holds = scripts.begins_in if self._base.is_byte_level else scripts.occurs_in
            vague = [char for char in alphabet if not holds(self.spell(char))]
            pairs = map("".join, product(vague, repeat=2))
            yield from (pair for pair in pairs if not holds(self.spell(pair)))

    def _unfit(self, joined: list[str]) -> Iterator[str]:
        """Those that spell a piece that is taken, or would read as having a mark that they lack."""
        seen = {*self._plan.reserved, *self._plan.characters}
        for stand_ins in joined:
            piece = self.spell(stand_ins)
            if piece in seen or self._gains_mark(piece, _ids(stand_ins)):
                yield stand_ins
            seen.add(piece)

    def _gains_mark(self, piece: str, ids: tuple[int, ...]) -> bool:
        first, last = self._pieces[ids[0]], self._pieces[ids[-1]]
        if piece.startswith(self._prefix) and not first.startswith(self._prefix):
            return True
        return bool(self._suffix) and piece.count(self._suffix) > last.count(self._suffix)
