"""Which pieces each piece of a BPE vocabulary is merged from."""

from collections import defaultdict
from collections.abc import Mapping

from tokkit.spec import Spec
from tokkit.stages.base import Match
from tokkit.stages.bpe import MergeBpe, RankBpe
from tokkit.stages.merging import last_joins, merge_all
from tokkit.stages.sentencepiece.models import ScoredBpe

Parents = Mapping[int, tuple[int, ...]]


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
