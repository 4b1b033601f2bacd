"""What each class of transformers 5 builds from a `.model` that has no tokenizer.json beside it.

None runs sentencepiece. Each takes the pieces into a model of tokenizers, and some move the ids.
"""

import re
from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass, replace
from typing import Any

from tokkit import ConfigError, Spec
from tokkit.plugin import (
    AddedToken,
    ByteFallbackDecoder,
    Decoder,
    Join,
    Lowercase,
    MergeBpe,
    Metaspace,
    MetaspaceDecoder,
    Model,
    ModelFolder,
    Normalizer,
    Pattern,
    Precompiled,
    Punctuation,
    Replace,
    ReplaceDecoder,
    SentencePieceNormalizer,
    Split,
    Splitter,
    Strip,
    StripDecoder,
    StripMarks,
    TokenizerClass,
    UnicodeForm,
    Unigram,
    Whitespace,
    around_vocabulary,
    prefix_schemes,
    sentinels,
)

Scored = list[tuple[str, float]]

_ESCAPE = Replace(Pattern(" "), "▁")
_UNESCAPE = ReplaceDecoder(Pattern("▁"), " ")
_BYTE_DECODERS = (_UNESCAPE, ByteFallbackDecoder(), Join())


@dataclass(frozen=True)
class _Files:
    """The `.model` as sentencepiece reads it, and its folder."""

    own: Spec
    folder: ModelFolder
    known: TokenizerClass

    @property
    def model(self) -> Any:
        return self.own.model

    @property
    def normalizer(self) -> SentencePieceNormalizer:
        (normalizer,) = self.own.normalizers
        assert isinstance(normalizer, SentencePieceNormalizer)
        return normalizer

    @property
    def rules(self) -> list[Normalizer]:
        return [Precompiled(self.normalizer.charsmap)] if self.normalizer.charsmap else []

    @property
    def scored(self) -> Scored:
        return list(zip(self.model.vocab, self.model.scores, strict=True))

    def role(self, name: str) -> str:
        declared = self.folder.roles.get(key := f"{name}_token")
        if declared is None and key in self.folder.roles:
            raise ConfigError(f"{self.known.name} needs a {key}, but the settings have none.")
        return declared.content if declared else str(self.known.roles[key])

    def metaspace(self, *, cut: bool = True) -> Metaspace:
        on, off = prefix_schemes(self.known.family, self.folder)
        is_off = "add_prefix_space" in self.known.heeds and not self.setting("add_prefix_space")
        return Metaspace(prepend=off if is_off else on, cut=cut)

    def setting(self, key: str, default: bool = True) -> bool:
        return bool(self.folder.get(key, bool, default))


def as_class_builds(own: Spec, folder: ModelFolder, known: TokenizerClass) -> Spec:
    if known.family not in _BUILDERS:
        raise ConfigError(
            f"The settings beside it name {known.name}, which may move sentencepiece's ids or add "
            "to them, and whose rules tokkit does not know."
        )
    files = _Files(own, folder, known)
    spec = _BUILDERS[known.family](files)
    types = files.model.sentencepiece
    is_generic = known.family == "generic"
    marked = [*types.control]
    if isinstance(spec.model, MergeBpe) and not is_generic:
        marked += types.user_defined
    extras = [AddedToken(0, files.model.vocab[i], i in types.control) for i in sorted(marked)]
    if not is_generic:
        return around_vocabulary(spec, folder, known, extras=extras)
    roles = {r: t for r, t in own.metadata["roles"].items() if r != "pad_token"}
    spec = around_vocabulary(spec, folder, replace(known, roles=roles), extras=extras)
    # A token that is normalized would get the dummy prefix, and match only after a space.
    listed = {token.content for token in folder.listed if files.normalizer.add_dummy_prefix}
    tokens = (replace(t, normalized=False) if t.content in listed else t for t in spec.added_tokens)
    return replace(spec, added_tokens=tuple(tokens))


def _cuts(piece: str, pieces: Container[str]) -> Iterator[tuple[str, str]]:
    halves = ((piece[:at], piece[at:]) for at in range(1, len(piece)))
    return ((left, right) for left, right in halves if left in pieces and right in pieces)


def _merges_by_id(files: _Files, unknown: str | None) -> MergeBpe:
    """Every way to cut each piece is a merge, ranked by the piece's id and not by its score."""
    vocab, ids = files.model.vocab, files.model.ids
    merges = tuple(pair for piece in vocab for pair in _cuts(piece, ids))
    return MergeBpe(vocab, merges, unknown, byte_fallback=True, fuse_unknown=True)


def _llama(files: _Files) -> Spec:
    metaspace = files.metaspace(cut=False)
    strip = [] if metaspace.prepend == "never" else [StripDecoder(left=1)]
    return Spec(
        _merges_by_id(files, None), splitters=(metaspace,), decoders=(*_BYTE_DECODERS, *strip)
    )


def _gemma(files: _Files) -> Spec:
    model = _merges_by_id(files, files.role("unk"))
    return Spec(model, normalizers=(_ESCAPE,), decoders=_BYTE_DECODERS)


def _unigram(
    files: _Files,
    scored: Scored,
    unknown: int,
    normalizers: list[Normalizer] | None = None,
    cuts: tuple[Splitter, ...] = (Whitespace(),),
) -> Spec:
    vocab, scores = zip(*scored, strict=True)
    if unknown >= len(vocab):
        raise ConfigError(f"{files.known.name} needs the unknown piece at id {unknown}.")
    metaspace = files.metaspace()
    return Spec(
        Unigram(vocab, scores, vocab[unknown]),
        normalizers=tuple(files.rules if normalizers is None else normalizers),
        splitters=(*cuts, metaspace),
        decoders=(MetaspaceDecoder(drop_first=metaspace.prepend != "never"),),
    )


def _unscored(*pieces: str) -> Scored:
    return [(piece, 0.0) for piece in pieces]


def _t5(files: _Files) -> Spec:
    return _unigram(files, [*files.scored, *_unscored(*reversed(sentinels(files.folder)))], 2)


def _albert(files: _Files) -> Spec:
    if key := next((k for k in ("add_bos_token", "add_eos_token") if k in files.folder.config), ""):
        raise ConfigError(
            f"With {key} in tokenizer_config.json, transformers drops ALBERT's [CLS] and [SEP]. "
            "Remove that key."
        )
    normalizers: list[Normalizer] = [Replace(Pattern(quote), '"') for quote in ("``", "''")]
    if not files.setting("keep_accents", False):
        normalizers += [UnicodeForm("nfkd"), StripMarks()]
    if files.setting("do_lower_case"):
        normalizers.append(Lowercase())
    return _unigram(files, files.scored, 1, [*normalizers, *files.rules])


def _xlm_roberta(files: _Files) -> Spec:
    first = _unscored(*map(files.role, ("bos", "pad", "eos", "unk")))
    return _unigram(files, [*first, *files.scored[3:], *_unscored(files.role("mask"))], 3)


def _camembert(files: _Files) -> Spec:
    first = _unscored("<s>NOTUSED", files.role("pad"), "</s>NOTUSED", files.role("unk"))
    last = _unscored(files.role("mask"))
    return _unigram(files, [*first, ("<unk>NOTUSED", -100.0), *files.scored[1:], *last], 3)


def _deberta_v2(files: _Files) -> Spec:
    normalizers: list[Normalizer] = [Lowercase()] if files.setting("do_lower_case", False) else []
    if files.rules:
        normalizers += [*files.rules, Strip(left=False), _replace(" {2,}", " ")]
    else:
        normalizers += [_replace(r"\s{2,}|[\n\r\t]", " "), UnicodeForm("nfc"), Strip(left=False)]
    scored, named = files.scored, (files.role("unk"), 0.0)
    unknown = scored.index(named) if named in scored else files.model.ids[files.model.unknown]
    cuts = (Punctuation(),) if files.setting("split_by_punct", False) else ()
    return _unigram(files, scored, unknown, normalizers, cuts)


def _replace(regex: str, replacement: str) -> Replace:
    return Replace(Pattern(regex, "oniguruma"), replacement)


def _generic(files: _Files) -> Spec:
    """The generic class follows the file's own settings, as nearly as tokenizers can."""
    own, is_legacy = files.normalizer, files.setting("legacy")
    model = _generic_model(files)
    normalizers = files.rules
    if own.remove_extra_whitespaces:
        normalizers += [_replace(r"\A +| +\z", ""), _replace(" {2,}", " ")]
    if own.escape_whitespaces:
        normalizers.append(_ESCAPE)
    splitters: list[Splitter] = []
    decoders: list[Decoder] = (
        [*_BYTE_DECODERS] if files.model.byte_fallback else [_UNESCAPE, Join()]
    )
    if own.add_dummy_prefix:
        if is_legacy:
            normalizers.append(_replace(r"\A▁", "▁▁"))
        splitters.append(Metaspace(prepend="always" if is_legacy else "first", cut=False))
        decoders.append(StripDecoder(left=1))
    if symbols := [model.vocab[id] or "" for id in files.model.sentencepiece.user_defined]:
        longest_first = sorted(symbols, key=len, reverse=True)
        escaped = (re.sub(r"[\\^$.|?*+()\[\]{}]", r"\\\g<0>", symbol) for symbol in longest_first)
        splitters.append(Split(Pattern("|".join(escaped), "oniguruma")))
    return Spec(
        model, normalizers=tuple(normalizers), splitters=tuple(splitters), decoders=tuple(decoders)
    )


def _generic_model(files: _Files) -> Model:
    own, types = files.model, files.model.sentencepiece
    if isinstance(own, Unigram):
        return replace(own, sentencepiece=None, match_byte_pieces=own.byte_fallback)
    # A listed token takes the place of the piece that has its id, such as a spare control piece.
    names = {token.id: token.content for token in files.folder.listed}
    staying = {piece for id, piece in enumerate(own.vocab) if id not in names}
    vocab = [
        names[id] if id in names and names[id] not in staying else piece
        for id, piece in enumerate(own.vocab)
    ]
    apart = {*own.reserved, *types.user_defined, *types.unused}
    ranks = {piece: (-own.scores[id], id) for id, piece in enumerate(vocab) if id not in apart}
    in_order = sorted(ranks, key=ranks.__getitem__)
    return MergeBpe(
        tuple(vocab),
        tuple(pair for piece in in_order for pair in _cuts(piece, ranks)),
        own.unknown,
        own.byte_fallback,
        fuse_unknown=True,
        ignore_merges=bool(types.user_defined),
    )


_BUILDERS: dict[str, Callable[[_Files], Spec]] = {
    "albert": _albert,
    "camembert": _camembert,
    "deberta-v2": _deberta_v2,
    "gemma": _gemma,
    "generic": _generic,
    "llama": _llama,
    "t5": _t5,
    "xlm-roberta": _xlm_roberta,
}
