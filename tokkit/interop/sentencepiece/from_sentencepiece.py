"""The nearest spec that has none of sentencepiece's stages."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NoReturn

from tokkit.contracts.difference import Difference, Mismatch
from tokkit.errors import UnsupportedError
from tokkit.interop.sentencepiece import differences
from tokkit.interop.sentencepiece.charsmaps import TABULATED
from tokkit.interop.sentencepiece.differences import Found, always, bind, typed
from tokkit.interop.sentencepiece.merges import merges_of_scores
from tokkit.interop.sentencepiece.scores import unigram_differences
from tokkit.interop.sentencepiece.spacing import (
    ESCAPE,
    LAST_SPACES,
    SURPLUS_SPACES,
    rewrites_otherwise,
)
from tokkit.spec import Spec
from tokkit.stages.base import Decoder, Model, Normalizer, Splitter, Word
from tokkit.stages.bpe import MergeBpe
from tokkit.stages.characters import MARKER
from tokkit.stages.decoders import ByteFallbackDecoder, Join, ReplaceDecoder, StripDecoder
from tokkit.stages.lookup import Lookup
from tokkit.stages.normalizers import Prepend, Replace
from tokkit.stages.pattern import Pattern
from tokkit.stages.rejoining import escaped
from tokkit.stages.sentencepiece.decoders import Denormalizer, SentencePieceDecoder
from tokkit.stages.sentencepiece.models import ScoredBpe, SentencePieceLookup, SentencePieceModel
from tokkit.stages.sentencepiece.normalizers import Precompiled, SentencePieceNormalizer
from tokkit.stages.sentencepiece.pieces import PieceTypes
from tokkit.stages.splitters import Metaspace, Split
from tokkit.stages.typed_marker import (
    ESCAPE_CHARSMAP,
    ESCAPE_MARKER,
    RESTORE_DENORMALIZER,
    RESTORE_MARKER,
)
from tokkit.stages.unigram import Unigram

_STAGES = (SentencePieceNormalizer, SentencePieceDecoder, Denormalizer)
_REWRITERS = (Precompiled, *TABULATED)


def _refuse(what: str) -> NoReturn:
    raise UnsupportedError(f"Only sentencepiece and tokkit can run {what}.")


def without_sentencepiece_stages(spec: Spec) -> tuple[Spec, Sequence[Difference]]:
    """The nearest spec with the same ids in tokenizers' stages, and how it differs.

    A spec with none of sentencepiece's stages comes back as it is. Raises `UnsupportedError`
    if there is no such spec.
    """
    model = spec.model
    types: PieceTypes | None = model.piece_types
    if types is None and not any(isinstance(s, _STAGES) for s in spec.normalizers + spec.decoders):
        return spec, ()

    found: Found = []
    normalizers = [new for old in spec.normalizers for new in _normalizers(spec, old, found)]
    splitters = list(spec.splitters)
    if types is not None and isinstance(model, SentencePieceModel | Unigram):
        model, cuts = _model(spec, model, types, found)
        splitters += cuts
    if normalizers[-1:] == [ESCAPE] and splitters[:1] == [Metaspace(prepend="never")]:
        normalizers.pop()  # the splitter does it too
    elif splitters[:1] == [Metaspace(prepend="never")]:
        splitters[0] = Split(Pattern(MARKER), "merged_with_next")
        if isinstance(model, Lookup):
            _refuse("a word model that does not write spaces as ▁")
    if any(token.normalized for token in spec.added_tokens):
        found.append((differences.ADDED_TOKENS, typed(t.content for t in spec.added_tokens)))
    looks_up = isinstance(model, Unigram | Lookup) or model.takes_whole_words
    if types is not None and looks_up and any(isinstance(s, _REWRITERS) for s in normalizers):
        found.append((differences.NORMALIZED_SPECIAL, _has_allowed_special))
    target = replace(
        spec,
        model=model,
        normalizers=tuple(normalizers),
        splitters=tuple(splitters),
        decoders=tuple(new for old in spec.decoders for new in _decoders(old)),
    )
    found += [(differences.OFFSETS, always), (differences.DECODER, always)]
    return target, bind(found, target)


def _has_allowed_special(mismatch: Mismatch) -> bool:
    allowed = (mismatch.spec.special_tokens[name] for name in mismatch.allowed_special)
    return any(id in mismatch.actual for id in allowed)


def _normalizers(spec: Spec, stage: Normalizer, found: Found) -> list[Normalizer]:
    if not isinstance(stage, SentencePieceNormalizer):
        return [stage]
    if stage.whitespace_as_suffix and stage.add_dummy_prefix:
        _refuse("a model that puts its dummy space last (treat_whitespace_as_suffix)")
    stages: list[Normalizer] = []
    if stage.charsmap == ESCAPE_CHARSMAP:
        stages.append(ESCAPE_MARKER)
        if shielded := [symbol for symbol in stage.user_defined if MARKER in symbol]:
            found.append((differences.SPACES, typed(shielded)))
    elif stage.charsmap:
        rules: list[Normalizer] = [Precompiled(stage.charsmap)]
        found.append((differences.CHARSMAP, partial(rewrites_otherwise, spec, rules, stage)))
        stages += rules
    if stage.remove_extra_whitespaces:
        last = LAST_SPACES if stage.escape_whitespaces else r" \z"
        stages += [Replace(Pattern(source, "oniguruma"), "") for source in (SURPLUS_SPACES, last)]
        if spaced := [symbol for symbol in stage.user_defined if "  " in symbol]:
            found.append((differences.SPACES, typed(spaced)))
    if stage.add_dummy_prefix:
        stages.append(Prepend(MARKER if stage.escape_whitespaces else " "))
    return [*stages, ESCAPE] if stage.escape_whitespaces else stages


def _model(
    spec: Spec, model: SentencePieceModel | Unigram, types: PieceTypes, found: Found
) -> tuple[Model, list[Splitter]]:
    """The model, and the splitters that it needs or that only make it quicker."""
    if types.unused:
        _refuse("a model with unused pieces")
    special = {*spec.special_tokens.values()}
    if not special.issuperset(types.control):
        _refuse("a control piece that is not a special token")
    learned = [piece for piece, id in model.ids.items() if id not in special]
    is_word_bound = MARKER in learned and not any(MARKER in piece[1:] for piece in learned)
    words: list[Splitter] = [Metaspace(prepend="never")]

    if isinstance(model, Unigram):
        scores = list(model.scores)
        for id in types.user_defined:
            scores[id] = model.edge_scores[id]
        unigram = replace(model, scores=tuple(scores), sentencepiece=None, match_byte_pieces=False)
        found += unigram_differences(model, unigram)
        return unigram, words if is_word_bound else []

    if isinstance(model, SentencePieceLookup) and model.unit == "word":
        if model.byte_fallback:
            _refuse("a word model with byte fallback")
        unknown = model.ids[model.unknown or ""]
        found.append((differences.UNKNOWN_RUNS, lambda m: m.actual.count(unknown) > 1))
        return Lookup(model.vocab, model.unknown), words

    merges, tied = merges_of_scores(model) if isinstance(model, ScoredBpe) else ([], [])
    if tied:
        found.append((differences.TIED_MERGES, lambda m: _spells(spec, m, tied)))
    symbols = sorted((model.vocab[id] or "" for id in types.user_defined), key=len, reverse=True)
    bpe = MergeBpe(model.vocab, tuple(merges), model.unknown, model.byte_fallback, True)
    if not symbols:
        return bpe, words if is_word_bound else []

    # A symbol is cut out and then taken whole, which also takes any other piece that stands alone.
    def takes_another(mismatch: Mismatch) -> bool:
        new = Counter(mismatch.actual) - Counter(mismatch.expected)
        return any(len(model.tokenize(Word(spec.pieces[id] or ""))) > 1 for id in new)

    found.append((differences.WHOLE_PIECES, takes_another))
    source = "|".join(map(escaped, symbols))
    return replace(bpe, ignore_merges=True), [Split(Pattern(source, "oniguruma"))]


def _spells(spec: Spec, mismatch: Mismatch, pieces: list[str]) -> bool:
    text = "".join(spec.pieces[id] or "" for id in mismatch.ids)
    return any(piece in text for piece in pieces)


def _decoders(stage: Decoder) -> list[Decoder]:
    if stage == RESTORE_DENORMALIZER:
        return [RESTORE_MARKER]
    if isinstance(stage, Denormalizer):
        _refuse("a model with a denormalizer")
    if not isinstance(stage, SentencePieceDecoder):
        return [stage]
    stages: list[Decoder] = [ReplaceDecoder(Pattern(MARKER), " ")]
    if stage.unknown not in (None, stage.unknown_surface):
        stages.insert(0, ReplaceDecoder(Pattern(stage.unknown or ""), stage.unknown_surface))
    stages += [ByteFallbackDecoder(), Join()] if stage.byte_fallback else [Join()]
    return stages if stage.strip == "none" else [*stages, StripDecoder(left=1)]
