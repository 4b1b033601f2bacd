"""Adding pieces to a spec, and taking them out, with everything that refers to ids kept in step."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from tokkit.spec import Spec
from tokkit.stages.base import Model
from tokkit.stages.bpe import MergeBpe
from tokkit.stages.sentencepiece.pieces import PieceTypes
from tokkit.stages.template import TemplatePart


def apart_ids(spec: Spec) -> set[int]:
    """The ids that are not ordinary pieces: added, unknown, byte fallback and typed pieces."""
    model, types = spec.model, spec.model.piece_types or PieceTypes()
    fallback = [token for piece, token in model.ids.items() if model.is_byte_piece(piece)]
    added = [token.id for token in spec.added_tokens]
    return {*added, *unknown_ids(model), *fallback, *types.control, *types.user_defined}


def unknown_ids(model: Model) -> tuple[int, ...]:
    """The id of the unknown token, if there is one."""
    return () if model.unknown_id is None else (model.unknown_id,)


def with_pieces(
    spec: Spec,
    pieces: Sequence[str],
    *,
    scores: Sequence[float] = (),
    merges: Sequence[tuple[str, str]] = (),
) -> Spec:
    """`spec` with `pieces` after its highest id. Models without scores or merges ignore those."""
    model = spec.model
    # Added tokens may have ids beyond the model's, which now has to reach over them. They become
    # pieces, since files allow no gap there, unless that would change what they spell.
    between = range(len(model.vocab), len(spec.pieces))
    reached = [None if spec.is_byte_level else spec.pieces[token] for token in between]
    changes: dict[str, Any] = {"vocab": (*model.vocab, *reached, *pieces)}
    if (types := model.piece_types) is not None:
        changes["sentencepiece"] = replace(types, control=(*types.control, *between))
    if (old := model.piece_scores) is not None:
        changes["scores"] = (*old, *[min(old)] * len(between), *scores)
    if isinstance(model, MergeBpe):
        changes["merges"] = (*model.merges, *merges)
    return replace(spec, model=replace(model, **changes))


def with_only(spec: Spec, new_ids: Mapping[int, int]) -> Spec:
    """`spec` with only these ids, renumbered. Their order stays, and none is left unused."""
    model = spec.model
    kept = sorted(old for old in new_ids if old < len(model.vocab))
    changes: dict[str, Any] = {"vocab": tuple(model.vocab[old] for old in kept)}
    if (scores := model.piece_scores) is not None:
        changes["scores"] = tuple(scores[old] for old in kept)
    if (types := model.piece_types) is not None:
        lists = types.control, types.user_defined, types.unused
        changes["sentencepiece"] = PieceTypes(
            *(tuple(new_ids[old] for old in ids if old in new_ids) for ids in lists)
        )
    if isinstance(model, MergeBpe):
        pieces, skip = set(changes["vocab"]), len(model.prefix)
        changes["merges"] = tuple(
            (left, right)
            for left, right in model.merges
            if left in pieces and right in pieces and left + right[skip:] in pieces
        )

    def renumbered(parts: tuple[TemplatePart, ...]) -> tuple[TemplatePart, ...]:
        return tuple(replace(part, ids=tuple(new_ids[old] for old in part.ids)) for part in parts)

    template, metadata = spec.template, dict(spec.metadata)
    if (pad := padding_id(spec)) in new_ids:
        metadata["padding"] = {**metadata["padding"], "pad_id": new_ids[pad]}
    return replace(
        spec,
        model=replace(model, **changes),
        added_tokens=tuple(replace(token, id=new_ids[token.id]) for token in spec.added_tokens),
        template=replace(
            template, single=renumbered(template.single), pair=renumbered(template.pair)
        ),
        metadata=metadata,
    )


def padding_id(spec: Spec) -> Any:
    padding = spec.metadata.get("padding")
    return padding.get("pad_id") if isinstance(padding, Mapping) else None
