"""The order in which `prune` keeps pieces, and those that each one needs."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Set
from functools import cache

from tokkit.spec import Spec
from tokkit.stages.base import Match
from tokkit.stages.bpe import MergeBpe, RankBpe
from tokkit.stages.byte_pieces import spelled_bytes
from tokkit.stages.characters import MARKER
from tokkit.stages.merging import last_joins, merge_all
from tokkit.stages.sentencepiece.models import ScoredBpe
from tokkit.stages.unigram import Unigram
from tokkit.stages.wordpiece import WordPiece
from tokkit.text import unicode
from tokkit.training.alphabet import ANY, SCRIPT_UNICODE
from tokkit.training.unigram.rounds import learn_pieces
from tokkit.training.unigram.segments import cut_words
from tokkit.training.unigram.task import UnigramTask
from tokkit.training.wordpiece import PREFIX, drop_wordpieces
from tokkit.vocab.resize.counted_text import CountedText
from tokkit.vocab.resize.extend_unigram import as_costs, matchable_scores

Parents = Mapping[int, tuple[int, ...]]
"""Which pieces each piece of a BPE vocabulary is merged from."""


def parents_of(spec: Spec) -> Parents:
    """A piece is only ever made in one way, and cannot be made without these. Empty but for BPE."""
    model = spec.model
    if isinstance(model, MergeBpe):
        return _from_merges(model)
    if isinstance(model, RankBpe):
        scores: Mapping[str, float] = {piece: -rank for piece, rank in model.ids.items()}
    elif isinstance(model, ScoredBpe):
        scores = {p: model.scores[i] for p, i in model.ids.items() if i not in model.reserved}
    else:
        return {}
    return {
        model.ids[piece]: tuple(model.ids[half] for half in halves if half in model.ids)
        for piece, halves in last_joins(scores).items()
    }


def _from_merges(model: MergeBpe) -> Parents:
    """A list converted from scores or ranks has every split of a piece, of which one ever fires."""
    splits: defaultdict[int, list[tuple[int, int]]] = defaultdict(list)
    for pair, (_, merged) in model.rules.items():
        if merged not in pair:
            splits[merged].append(pair)

    def fired(token: int) -> tuple[int, ...]:
        def join(left: Match, right: Match) -> tuple[int, int] | None:
            rule = model.rules.get((left[0], right[0]))
            return None if rule is None or rule[1] == token else rule

        symbols: list[Match] = []
        pending = [token]
        while pending:
            if (part := pending.pop()) in splits:
                pending += splits[part][0][::-1]
            else:
                symbols.append((part, len(symbols), len(symbols) + 1))
        return tuple(match[0] for match in merge_all(symbols, join))

    return {token: pairs[0] if len(pairs) == 1 else fired(token) for token, pairs in splits.items()}


def by_need(counted: CountedText, kept: Set[int], size: int, parents: Parents) -> Iterator[int]:
    """Every id of the model, some twice: first those that should join `kept` to make `size`."""
    model = counted.spec.model
    used = _by_use(counted, kept, parents)
    # When not all fit, a count says too little: another piece may do the same work as well.
    if (room := size - len(kept)) < len(used):
        if isinstance(model, Unigram):
            yield from _chosen_by_unigram(counted, kept, used, room)
        elif isinstance(model, WordPiece) and model.prefix == PREFIX:
            yield from _chosen_by_wordpiece(counted, kept, used, room)
    yield from used
    yield from _by_chance(counted)


def _by_use(counted: CountedText, kept: Set[int], parents: Parents) -> list[int]:
    """By how often each is made, also on the way to a longer piece: each time saves one token."""
    made, vocab = list(counted.old_uses), counted.spec.model.vocab
    lengths = [len(piece or "") for piece in vocab]
    for token in sorted(parents, key=lengths.__getitem__, reverse=True):
        for parent in parents[token]:
            made[parent] += made[token]
    used = (token for token, count in enumerate(made) if count and token not in kept)
    return sorted(used, key=lambda token: (-made[token], lengths[token]))


def _chosen_by_unigram(
    counted: CountedText, kept: Set[int], used: list[int], room: int
) -> list[int]:
    model, scores = counted.spec.model, matchable_scores(counted)
    groups = {char: ANY for char in counted.words.characters() if char in scores}
    # The learner cannot judge a piece that crosses one of its cuts, such as `▁▁`.
    pieces = {token: model.vocab[token] or "" for token in used[:room]}
    unseen = [
        token for token, piece in pieces.items() if piece not in cut_words({piece: 1}, groups)
    ]
    given = {p: score for p, score in scores.items() if len(p) == 1 or model.ids[p] not in kept}
    task = UnigramTask(
        size=room - len(unseen),
        groups=groups,
        max_length=1,
        given=as_costs(given),
        keep_given=False,
    )
    chosen = learn_pieces(counted.context, counted.spelled_words(), task).scores
    return unseen + [model.ids[piece] for piece in chosen]


def _chosen_by_wordpiece(
    counted: CountedText, kept: Set[int], used: list[int], room: int
) -> list[int]:
    model = counted.spec.model
    fixed = [piece for piece, token in model.ids.items() if token in kept]
    pieces = (*fixed, *(model.vocab[token] or "" for token in used))
    words = counted.spelled_words()
    while (excess := len(pieces) - len(fixed) - room) > 0:
        size = len(pieces) - min(excess, len(pieces) // 3 + 1)
        pieces = drop_wordpieces(counted.context, words, pieces, len(fixed), size)
    return [model.ids[piece] for piece in pieces]


def _by_chance(counted: CountedText) -> list[int]:
    """For pieces that the texts never use: by how likely other texts of their kind are to.

    The commonest script comes first; within a script, characters, then the model's own order.
    """
    spec, model = counted.spec, counted.spec.model
    prefix, suffix = model.continuation_prefix, model.end_suffix

    def text_of(piece: str) -> str:
        if spec.is_byte_level:
            piece = (spelled_bytes(piece) or b"").decode(errors="ignore")
        return piece.removeprefix(prefix).removesuffix(suffix).lstrip(MARKER + " ")

    script_of = cache(lambda char: unicode.script(char, SCRIPT_UNICODE))
    shares: Counter[str] = Counter()
    for piece, count in zip(model.vocab, counted.old_uses, strict=True):
        for char in text_of(piece) if piece and count else "":
            shares[script_of(char)] += count
    scores = model.piece_scores

    def rank(token: int) -> tuple[int, bool, float]:
        text = text_of(model.vocab[token] or "")
        share = min((shares[script_of(char)] for char in text), default=0)
        return -share, len(text) > 1, -scores[token] if scores else token

    return sorted(model.ids.values(), key=rank)
