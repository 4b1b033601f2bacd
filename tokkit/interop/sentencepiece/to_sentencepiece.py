"""The nearest spec that sentencepiece can run."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from tokkit.contracts.difference import Difference, Mismatch
from tokkit.engine.encoding import split
from tokkit.errors import ConfigError
from tokkit.interop.sentencepiece import differences
from tokkit.interop.sentencepiece.differences import Found, always, bind, typed
from tokkit.interop.sentencepiece.merges import scores_of_merges
from tokkit.interop.sentencepiece.scores import unigram_differences
from tokkit.interop.sentencepiece.spacing import TYPED_MARKER, Spacing, refuse, spacing_of
from tokkit.spec import Spec
from tokkit.stages.aligned import Aligned
from tokkit.stages.base import Decoder, Model
from tokkit.stages.bpe import MergeBpe
from tokkit.stages.byte_pieces import BYTE_PIECES
from tokkit.stages.characters import MARKER
from tokkit.stages.lookup import Lookup
from tokkit.stages.rejoining import RejoinDecoder
from tokkit.stages.sentencepiece.charsmap import compile_charsmap
from tokkit.stages.sentencepiece.decoders import Denormalizer, SentencePieceDecoder
from tokkit.stages.sentencepiece.models import ScoredBpe, SentencePieceLookup, SentencePieceModel
from tokkit.stages.sentencepiece.normalizers import SentencePieceNormalizer
from tokkit.stages.sentencepiece.pieces import PieceTypes
from tokkit.stages.splitters import Digits
from tokkit.stages.typed_marker import ESCAPE_CHARSMAP, RESTORE_DENORMALIZER, restores_marker
from tokkit.stages.unigram import Unigram

_MAX_PIECE_BYTES = 7999
_SOURCES = (SentencePieceModel, Unigram, MergeBpe, Lookup)


def with_sentencepiece_stages(
    spec: Spec, *, fold_added_tokens: bool = False
) -> tuple[Spec, Sequence[Difference]]:
    """The nearest spec with the same ids in sentencepiece's stages, and how it differs.

    Every id is a piece of its model. With `fold_added_tokens`, the added tokens that are not
    special become user-defined symbols. Raises `UnsupportedError` if there is no such spec.
    """
    model = spec.model
    if spec.is_byte_level:
        refuse("it works on characters, and this one is byte-level")
    if not isinstance(model, _SOURCES):
        refuse(f"it has no {model.kind} model")
    if isinstance(model, MergeBpe) and (model.prefix or model.suffix):
        refuse("its BPE has no mark for the end or the inside of a word")
    try:
        target, found = _Translation(spec, spacing_of(spec), fold_added_tokens).run()
    except ConfigError as error:
        refuse(str(error).rstrip("."))
    return target, bind(found, target)


class _Translation:
    def __init__(self, spec: Spec, spacing: Spacing, folds: bool) -> None:
        model: Any = spec.model
        types: PieceTypes | None = model.piece_types
        self.spec, self.spacing, self.found = spec, spacing, [*spacing.found]
        self.folds = folds
        self.has_own_rules = types is not None
        self.is_words = isinstance(model, Lookup) and spacing.normalizer.add_dummy_prefix
        self.unknown: str | None = model.unknown
        self.byte_fallback: bool = model.has_byte_fallback
        self.reserved = {*filter(None, [self.unknown]), *(BYTE_PIECES * self.byte_fallback)}
        self.vocab = [piece or "" for piece in spec.pieces]
        self.control, self.user_defined, self.unused = (
            set(getattr(types, name, ())) for name in ("control", "user_defined", "unused")
        )
        self.kept = [token for token in spec.added_tokens if token.special or not folds]
        self.folded = [token for token in spec.added_tokens if not token.special and folds]
        # A file holds a special token as a control piece, which has no flags.
        self.flagged = [t for t in self.kept if folds and (t.lstrip or t.rstrip or t.single_word)]
        if folds:
            self.kept = [
                replace(t, lstrip=False, rstrip=False, single_word=False) for t in self.kept
            ]

    def run(self) -> tuple[Spec, Found]:
        self._type_added_tokens()
        self._spell_pieces()
        model = self._model()
        normalizer = self._normalizer()
        target = Spec(
            model,
            added_tokens=tuple(replace(token, normalized=False) for token in self.kept),
            normalizers=(normalizer,),
            template=replace(self.spec.template, trim_offsets=False),
            decoders=self._decoders(normalizer),
            metadata=self.spec.metadata,
        )
        has_own_offsets = self.has_own_rules and self.spec.normalizers == target.normalizers
        if not has_own_offsets or self.spec.template.trim_offsets or self.folded:
            self.found.append((differences.OFFSETS, always))
        if self.spec.decoders != target.decoders or len(self.spec.model.vocab) < len(self.vocab):
            known = replace(differences.DECODER, corrupts_text=self._spaces_control_pieces())
            self.found.append((known, always))
        return target, self.found

    def _spaces_control_pieces(self) -> bool:
        """Whether a file would decode a space after a token where the spec decodes none."""
        rejoined = (s.token_set for s in self.spec.decoders if isinstance(s, RejoinDecoder))
        return self.folds and any(tokens & self.spec.special_tokens.keys() for tokens in rejoined)

    def _set_type(self, id: int, ids: set[int]) -> None:
        if self.vocab[id] not in self.reserved:
            for others in (self.control, self.user_defined, self.unused):
                others.discard(id)
            ids.add(id)

    def _type_added_tokens(self) -> None:
        spec = self.spec
        for token in self.kept:
            if token.special or self.is_words or token.content not in spec.model.ids:
                self._set_type(token.id, self.control)
        for token in self.folded:
            self._set_type(token.id, self.user_defined)
        late = [t for t in self.kept if t.normalized and spec.normalizers]
        if changed := [*self.folded, *late, *self.flagged]:
            has_one = typed(token.content for token in changed)

            def may_hold_one(mismatch: Mismatch) -> bool:
                ids = {*mismatch.expected, *mismatch.actual}
                return has_one(mismatch) or any(token.id in ids for token in changed)

            self.found.append((differences.ADDED_TOKENS, may_hold_one))

    def _spell_pieces(self) -> None:
        """Mark the start of each word, and set aside what sentencepiece refuses to load."""
        refused = []
        for id, piece in enumerate(self.vocab):
            if self.is_words and id not in self.control and piece not in self.reserved and piece:
                self.vocab[id] = MARKER + piece.replace(MARKER, TYPED_MARKER)
            if not piece or "\0" in piece or len(self.vocab[id].encode()) > _MAX_PIECE_BYTES:
                refused += [piece] if piece and id not in self.unused else []
                self._set_type(id, self.unused if self.vocab[id] == "\0" else self.control)
                self.vocab[id] = "\0" if self.vocab[id] == "\0" else f"<unused id {id}>"
        if refused:
            self.found.append((differences.REFUSED_PIECES, typed(refused)))

    def _crossing(self) -> set[int]:
        """The pieces that span a cut between words, so that the spec never gives them."""
        cuts = self.spacing.cuts
        only_spaces = not any(isinstance(cut, Digits) for cut in cuts)
        return {
            id
            for id, piece in enumerate(self.vocab if cuts else ())
            if (MARKER in piece[1:] or not only_spaces)
            and len(split(Aligned.of(piece), cuts)) > 1
            and piece not in self.reserved
            and id not in self.control
            and id not in self.user_defined
        }

    def _model(self) -> Model:
        source = self.spec.model
        if self.unknown is None and not self.byte_fallback:
            refuse("it needs an unknown token or byte fallback")
        scores = list(source.piece_scores or ())
        (self.unused if isinstance(source, Unigram) else self.control).update(self._crossing())
        if isinstance(source, MergeBpe):
            if any(not self.reserved.isdisjoint((*pair, "".join(pair))) for pair in source.merges):
                refuse("it never merges byte pieces or the unknown piece")
            barred = {*self.control, *self.user_defined, *self.unused}
            barred.update(source.ids[piece] for piece in self.reserved if piece in source.ids)
            scores, blocked = scores_of_merges(source, barred)
            self.control |= blocked
        size = len(self.vocab)
        types = (tuple(sorted(ids)) for ids in (self.control, self.user_defined, self.unused))
        settings: dict[str, Any] = {
            "vocab": self.vocab,
            "scores": (scores + [0.0] * size)[:size],
            "unknown": self.unknown,
            "byte_fallback": self.byte_fallback,
            "sentencepiece": PieceTypes(*types),
        }
        if not self.has_own_rules:
            self._note_unknown_text()
            self._note_normalized_specials()
        if isinstance(source, Unigram):
            target = Unigram(**settings)
            if not self.has_own_rules or source.unknown_score != target.unknown_score:
                self.found += unigram_differences(source, target)
            return target
        if isinstance(source, Lookup):
            return SentencePieceLookup(**settings, unit="word" if self.is_words else "char")
        if isinstance(source, SentencePieceLookup):
            return SentencePieceLookup(**settings, unit=source.unit)
        return ScoredBpe(**settings)

    def _note_unknown_text(self) -> None:
        source, cuts = self.spec.model, self.spacing.cuts
        fuses = isinstance(source, Unigram) or (
            isinstance(source, MergeBpe) and source.fuse_unknown
        )
        cuts_runs = any(isinstance(cut, Digits) or MARKER not in source.ids for cut in cuts)
        if not self.byte_fallback and (cuts_runs or not fuses):
            unknown = source.ids[self.unknown or ""]
            self.found.append((differences.UNKNOWN_RUNS, lambda m: m.ids.count(unknown) > 1))
        matched = set()
        if isinstance(source, Unigram):
            matched = {p for p in self.reserved if source.ids[p] not in source.unmatched}
        elif isinstance(source, MergeBpe) and source.ignore_merges:
            matched = self.reserved
        if matched := matched - self.spec.special_tokens.keys():
            self.found.append((differences.TYPED_PIECES, typed(matched)))

    def _note_normalized_specials(self) -> None:
        """Where the caller allows a special token, a model that looks up text can match it."""
        source = self.spec.model
        looks_up = isinstance(source, Unigram) or self.is_words or source.takes_whole_words
        ids = {id for piece, id in self.spec.special_tokens.items() if piece in source.ids}
        if self.is_words:
            ids.discard(source.ids[self.unknown or ""])

        def has_one(mismatch: Mismatch) -> bool:
            return bool(mismatch.allowed_special) and not ids.isdisjoint(mismatch.expected)

        if ids and looks_up and self.spacing.rewrites:
            self.found.append((differences.NORMALIZED_SPECIAL, has_one))

    def _normalizer(self) -> SentencePieceNormalizer:
        """sentencepiece shields exactly the model's user-defined symbols from its rules."""
        normalizer = self.spacing.normalizer
        symbols = tuple(self.vocab[id] for id in sorted(self.user_defined))
        folded = {self.vocab[token.id] for token in self.folded}
        has_rules = normalizer.charsmap not in (b"", ESCAPE_CHARSMAP)
        if has_rules and set(symbols) - folded != set(normalizer.user_defined) - folded:
            refuse("the normalizer and the model must have the same user-defined symbols")
        return replace(normalizer, user_defined=symbols)

    def _decoders(self, normalizer: SentencePieceNormalizer) -> tuple[Decoder, ...]:
        own = tuple(stage for stage in self.spec.decoders if not isinstance(stage, RejoinDecoder))
        surface = " " * self.is_words + (self.unknown or "")
        if own and isinstance(own[0], SentencePieceDecoder):
            surface = own[0].unknown_surface
        last = [decoder for decoder in own[-1:] if isinstance(decoder, Denormalizer)]
        if restores_marker(own):
            last = [RESTORE_DENORMALIZER]
        if self.is_words and any(TYPED_MARKER in piece for piece in self.vocab):
            last = [Denormalizer(compile_charsmap({TYPED_MARKER: MARKER}))]
        strip = normalizer.decoder_strip
        decoder = SentencePieceDecoder(self.unknown, surface, self.byte_fallback, strip)
        # A file has no place for this one, and needs none after a user-defined symbol.
        first = [stage for stage in self.spec.decoders[:1] if isinstance(stage, RejoinDecoder)]
        return (decoder, *last) if self.folds else (*first, decoder, *last)
