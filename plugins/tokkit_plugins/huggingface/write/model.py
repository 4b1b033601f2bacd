"""A model and its added tokens, as tokenizer.json holds them."""

from typing import Any

from tokkit import Spec
from tokkit.plugin import (
    BYTE_ALPHABET,
    AddedToken,
    Lookup,
    MergeBpe,
    Model,
    RankBpe,
    Unigram,
    WordPiece,
    merges_from_ranks,
)
from tokkit_plugins.huggingface.write.stages import Component, refuse


def write_model(spec: Spec) -> Component:
    model = spec.model
    if type(model) is Unigram and model.sentencepiece is None:
        return _unigram(spec, model)
    if type(model) is RankBpe:
        if not model.ids.keys() >= set(BYTE_ALPHABET):
            refuse("ranks that lack some bytes: it would drop those bytes in silence")
        model = merges_from_ranks(model)
    if type(model) is MergeBpe:
        settings = _bpe(model, spec.metadata.get("dropout"))
    elif type(model) is WordPiece:
        settings = {
            "type": "WordPiece",
            "unk_token": model.unknown,
            "continuing_subword_prefix": model.prefix,
            "max_input_chars_per_word": model.max_word_length,
        }
    elif type(model) is Lookup:
        absent = "<unk>" if "<unk>" not in model.ids else max(model.ids, key=len) + "?"
        settings = {"type": "WordLevel", "unk_token": _or(model.unknown, absent)}
    else:
        refuse(f"the model {model.kind!r}")
    return settings | {"vocab": _vocab(spec, model)}


def _or(piece: str | None, otherwise: str) -> str:
    return otherwise if piece is None else piece


def _bpe(model: MergeBpe, dropout: float | None) -> Component:
    if model.separate_suffix:
        refuse(
            f"{model.suffix!r} as a symbol of its own. It can with fuse_end_of_word=True, which "
            "joins the mark to a word's last character"
        )
    return {
        "type": "BPE",
        "dropout": dropout,
        "unk_token": model.unknown,
        "continuing_subword_prefix": model.prefix or None,
        "end_of_word_suffix": model.suffix or None,
        "fuse_unk": model.fuse_unknown,
        "byte_fallback": model.byte_fallback,
        "ignore_merges": model.ignore_merges,
        "vocab": None,
        "merges": model.merges,
    }


def _unigram(spec: Spec, model: Unigram) -> Component:
    pieces, scores = list(model.vocab), model.scores
    if None in pieces or _renumbered(spec, model):
        refuse("a Unigram vocabulary with a gap in its ids")
    return {
        "type": "Unigram",
        "unk_id": model.unknown_id,
        "byte_fallback": model.byte_fallback,
        "vocab": list(zip(pieces, scores, strict=True)),
    }


def _renumbered(spec: Spec, model: Model) -> list[AddedToken]:
    """The added tokens outside the model, if tokenizers would give any of them another id."""
    outside = []
    for token in spec.added_tokens:
        if token.content not in model.ids:
            outside.append(token)
        elif model.ids[token.content] != token.id:
            refuse(f"{token.content!r} under two ids, {model.ids[token.content]} and {token.id}")
    size = len(model.vocab) - model.vocab.count(None)
    in_order = all(token.id == at for at, token in enumerate(outside, size))
    return [] if in_order else outside


def _vocab(spec: Spec, model: Model) -> dict[str, Any]:
    """The only way to keep an id that follows a gap is to make its token part of the model."""
    moved = _renumbered(spec, model)
    for token in moved:
        if _could_match(spec, model, token):
            refuse(f"the added token {token.content!r} at the id {token.id}, past a gap in the ids")
    if not moved:
        return model.ids
    ids = model.ids | {token.content: token.id for token in moved}
    return dict(sorted(ids.items(), key=lambda item: item[1]))


def _could_match(spec: Spec, model: Model, token: AddedToken) -> bool:
    """Whether the model might find the token in text where it is not found as an added token."""
    content = token.content
    prefix, suffix = model.continuation_prefix, model.end_suffix
    if (prefix and content.startswith(prefix)) or (suffix and content.endswith(suffix)):
        return True
    if isinstance(model, MergeBpe) and not model.ignore_merges and len(content) > 1:
        return False
    spells_other_bytes = not content.isascii() and set(content) <= set(BYTE_ALPHABET)
    if spec.is_byte_level and spells_other_bytes:
        return True
    return token.single_word or bool(spec.normalizers and not token.normalized)
