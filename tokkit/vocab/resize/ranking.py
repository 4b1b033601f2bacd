"""The order in which `prune` keeps pieces."""

from collections import Counter
from collections.abc import Iterator, Set
from functools import cache

from tokkit.stages.byte_pieces import spelled_bytes
from tokkit.stages.characters import MARKER
from tokkit.stages.unigram import Unigram
from tokkit.stages.wordpiece import WordPiece
from tokkit.text import unicode
from tokkit.training.alphabet import ANY, character_counts
from tokkit.training.unigram.rounds import learn_pieces
from tokkit.training.unigram.segments import cut_words
from tokkit.training.unigram.task import UnigramTask
from tokkit.training.wordpiece import PREFIX, drop_wordpieces
from tokkit.vocab.resize.ancestry import Parents
from tokkit.vocab.resize.counted_text import Sample
from tokkit.vocab.resize.editing import marks
from tokkit.vocab.resize.extend_unigram import as_costs, matchable_scores, spelled_words

_UNICODE = 16


def by_need(sample: Sample, kept: Set[int], size: int, parents: Parents) -> Iterator[int]:
    """Every id of the model, some twice: first those that should join `kept` to make `size`."""
    model = sample.spec.model
    used = _by_use(sample, kept, parents)
    # When not all fit, a count says too little: another piece may do the same work as well.
    if (room := size - len(kept)) < len(used):
        if isinstance(model, Unigram):
            yield from _chosen_by_unigram(sample, kept, used, room)
        elif isinstance(model, WordPiece) and model.prefix == PREFIX:
            yield from _chosen_by_wordpiece(sample, kept, used, room)
    yield from used
    yield from _by_chance(sample)


def _by_use(sample: Sample, kept: Set[int], parents: Parents) -> list[int]:
    """By how often each is made, also on the way to a longer piece: each time saves one token."""
    made, vocab = list(sample.old_uses), sample.spec.model.vocab
    lengths = [len(piece or "") for piece in vocab]
    for token in sorted(parents, key=lengths.__getitem__, reverse=True):
        for parent in parents[token]:
            made[parent] += made[token]
    used = (token for token, count in enumerate(made) if count and token not in kept)
    return sorted(used, key=lambda token: (-made[token], lengths[token]))


def _chosen_by_unigram(sample: Sample, kept: Set[int], used: list[int], room: int) -> list[int]:
    model, scores = sample.spec.model, matchable_scores(sample)
    groups = {char: ANY for char in character_counts(sample.words) if char in scores}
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
    chosen = learn_pieces(sample.request, spelled_words(sample), task).scores
    return unseen + [model.ids[piece] for piece in chosen]


def _chosen_by_wordpiece(sample: Sample, kept: Set[int], used: list[int], room: int) -> list[int]:
    model = sample.spec.model
    fixed = [piece for piece, token in model.ids.items() if token in kept]
    pieces = (*fixed, *(model.vocab[token] or "" for token in used))
    words = spelled_words(sample)
    while (excess := len(pieces) - len(fixed) - room) > 0:
        size = len(pieces) - min(excess, len(pieces) // 3 + 1)
        pieces = drop_wordpieces(sample.request, words, pieces, len(fixed), size)
    return [model.ids[piece] for piece in pieces]


def _by_chance(sample: Sample) -> list[int]:
    """For pieces that the texts never use: by how likely other texts of their kind are to.

    The commonest script comes first; within a script, characters, then the model's own order.
    """
    spec, model = sample.spec, sample.spec.model
    prefix, suffix = marks(model)

    def text_of(piece: str) -> str:
        if spec.is_byte_level:
            piece = (spelled_bytes(piece) or b"").decode(errors="ignore")
        return piece.removeprefix(prefix).removesuffix(suffix).lstrip(MARKER + " ")

    script_of = cache(lambda char: unicode.script(char, _UNICODE))
    shares: Counter[str] = Counter()
    for piece, count in zip(model.vocab, sample.old_uses, strict=True):
        for char in text_of(piece) if piece and count else "":
            shares[script_of(char)] += count
    scores = model.piece_scores

    def rank(token: int) -> tuple[int, bool, float]:
        text = text_of(model.vocab[token] or "")
        share = min((shares[script_of(char)] for char in text), default=0)
        return -share, len(text) > 1, -scores[token] if scores else token

    return sorted(model.ids.values(), key=rank)
