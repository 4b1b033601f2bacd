"""The substrings that training starts from."""

from collections import Counter
from collections.abc import Mapping

from tokkit.training.unigram.task import UnigramTask

_REPEATED, _ONCE, _PART_OF_LONGER = range(3)


def find_seeds(segments: Mapping[str, int], task: UnigramTask) -> dict[str, int]:
    """The frequency of each seed, in code point order.

    Seeds are the characters, the given pieces, and the repeated substrings that would save most
    tokens. One that occurs once, or only inside one longer substring, is taken only to fill up.
    """
    longest = max([task.max_length, *map(len, task.given)])
    frequency: Counter[str] = Counter()
    for segment, count in segments.items():
        for start in range(len(segment)):
            for end in range(start + 1, min(start + longest, len(segment)) + 1):
                frequency[segment[start:end]] += count

    part_of_longer = {
        part
        for piece, count in frequency.items()
        for part in (piece[1:], piece[:-1])
        if len(piece) <= task.max_length and frequency[part] == count
    }

    def rank(piece: str) -> tuple[int, float, str]:
        count = frequency[piece]
        tier = _PART_OF_LONGER if piece in part_of_longer else _REPEATED if count > 1 else _ONCE
        return tier, -float(count) * (len(piece) - 1), piece

    certain = {piece for piece in frequency if len(piece) == 1 or piece in task.given}
    ranked = sorted(
        rank(piece)
        for piece in frequency.keys() - certain - set(task.reserved)
        if len(piece) <= task.max_length and frequency[piece] >= task.min_frequency
    )
    repeated = sum(tier == _REPEATED for tier, _, _ in ranked)
    chosen = ranked[: max(min(repeated, task.most_seeds), task.least_seeds)]
    return {piece: frequency[piece] for piece in sorted([*certain, *(p for _, _, p in chosen)])}
