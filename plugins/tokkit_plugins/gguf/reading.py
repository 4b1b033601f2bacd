"""A file's metadata as a spec. A fault in it is a `ConfigError`."""

import string
import warnings
from array import array
from dataclasses import dataclass, replace
from typing import Any

from tokkit import ConfigError, DifferenceWarning, Spec
from tokkit.plugin import (
    BYTE_PIECES,
    ByteFallbackDecoder,
    ByteLevelDecoder,
    Join,
    LoadOptionError,
    LoadOptions,
    Lowercase,
    MergeBpe,
    Metaspace,
    Model,
    ModelFolder,
    Normalizer,
    Pattern,
    PieceTypes,
    Prepend,
    RankBpe,
    Replace,
    ReplaceDecoder,
    ScoredBpe,
    SentencePieceDecoder,
    SentencePieceNormalizer,
    Split,
    StripDecoder,
    UnicodeForm,
    Unigram,
    WordPiece,
    WordPieceDecoder,
    class_stages,
    named_splits,
)
from tokkit_plugins.gguf.header import Header
from tokkit_plugins.gguf.pre import PRES, Pre
from tokkit_plugins.gguf.tokens import TYPES_APART, Tokens, Type

MODELS = "gpt2", "llama", "bert", "t5", "gemma4"
_MODEL_OF_OPTION = {"split": "gpt2", "split_pattern": "gpt2", "lowercase": "bert"}


@dataclass(frozen=True, kw_only=True)
class GgufOptions(LoadOptions):
    """What a GGUF file may leave open. Each goes before what the file says."""

    split: str | None = None
    """One of llama.cpp's `pre` names, or the name of a known pattern."""
    split_pattern: str | None = None
    """A regex as in tokenizer.json."""
    lowercase: bool | None = None
    """For BERT. By default as the file says, or else true unless the vocabulary has capitals."""

    def validate(self) -> None:
        if self.split is not None and self.split_pattern is not None:
            raise ConfigError("Give split or split_pattern, not both.")
        self.pre()

    def pre(self) -> Pre | None:
        if self.split_pattern is not None:
            return Pre((Split(Pattern(self.split_pattern, "oniguruma")),))
        if self.split is None:
            return None
        return PRES.get(self.split) or Pre(named_splits(self.split))


def build_spec(header: Header, options: GgufOptions, name: str) -> Spec:
    """`name` is the file's, for messages."""
    if not header.has_tokenizer:
        raise ConfigError(
            "It holds no tokenizer, like a projector (mmproj), an adapter or a later part of a "
            "split model. Name the language model's file."
        )
    if header.model not in MODELS:
        raise ConfigError(
            f"Its tokenizer model is {header.model[:80]!r}, and tokkit reads {', '.join(MODELS)}. "
            "Load the original model's tokenizer."
        )
    for option, model in _MODEL_OF_OPTION.items():
        if getattr(options, option) is not None and header.model != model:
            raise LoadOptionError(
                (option, None),
                f" is for a {model} tokenizer, and {name} holds a {header.model} one.",
            )
    tokens, adds_bos = Tokens(header), header.model == "llama"
    if header.model == "bert":
        spec = word_pieces(tokens, options.lowercase)
    elif header.model in ("gpt2", "gemma4"):
        pre = options.pre() or _stated_pre(header, name)
        spec = _of_bytes(tokens, pre) if pre.spelling == "bytes" else _of_characters(tokens)
        adds_bos = pre.adds_bos
    elif header.model == "llama" and _lacks_scores(tokens):
        spec = _without_scores(tokens, name)
    else:
        spec = sentence_pieces(tokens)
    if header.setting("normalizer.nfc", bool) and UnicodeForm("nfc") not in spec.normalizers:
        spec = replace(spec, normalizers=(UnicodeForm("nfc"), *spec.normalizers))
    if header.model == "gpt2" and header.setting("normalizer.lowercase", bool):
        spec = replace(spec, normalizers=(*spec.normalizers, Lowercase()))
    return replace(
        spec,
        added_tokens=tokens.added(),
        template=tokens.template(adds_bos=adds_bos),
        metadata=_metadata(tokens),
    )


def _stated_pre(header: Header, name: str) -> Pre:
    if pre := PRES.get("gemma4" if header.model == "gemma4" else header.pre):
        return pre
    problem = f"has the pre-tokenizer {header.pre[:80]!r}, whose pattern tokkit does not know"
    raise LoadOptionError(
        f"{name} {problem if header.pre else 'does not name its pre-tokenizer'}, and that decides "
        "ids. Give the model's own, as in ",
        ("split", "llama-bpe"),
        ", or a regex in ",
        ("split_pattern", ...),
        *(() if header.pre else (". llama.cpp falls back on ", ("split", "default"))),
        ".",
    )


def _merges(header: Header) -> tuple[tuple[str, str], ...]:
    if "tokenizer.ggml.merges" not in header.values:
        raise ConfigError("It is a BPE vocabulary with no merges. Convert the model again.")
    lines = header.texts("tokenizer.ggml.merges")
    try:  # a left half may itself be a space
        return tuple([(line[: (at := line.index(" ", 1))], line[at + 1 :]) for line in lines])
    except ValueError:
        raise ConfigError("A merge is not two pieces with a space between them.") from None


def _without_appended(tokens: Tokens) -> tuple[str, ...]:
    """Added tokens after the last plain one are text, and not spelled in the byte alphabet."""
    end = len(tokens.pieces)
    while tokens.types.get(end - 1) in TYPES_APART:
        end -= 1
    return tuple(tokens.pieces[:end])


def _of_bytes(tokens: Tokens, pre: Pre) -> Spec:
    vocab = _without_appended(tokens)
    if pre is PRES["kimi-k2"]:  # the original is a rank file, and merges are optional
        model: Model = RankBpe(vocab)
    else:
        model = MergeBpe(vocab, _merges(tokens.header), ignore_merges=pre.whole_words)
    return Spec(
        model,
        normalizers=(UnicodeForm("nfc"),) if pre.nfc else (),
        splitters=pre.splitters,
        decoders=(ByteLevelDecoder(),),
    )


def _has_bytes(tokens: Tokens) -> bool:
    return set(tokens.pieces).issuperset(BYTE_PIECES)


def _of_characters(tokens: Tokens, *, has_prefix: bool = False) -> Spec:
    """A sentencepiece vocabulary with a list of merges, as in a tokenizer.json."""
    model = MergeBpe(
        tuple(tokens.pieces),
        _merges(tokens.header),
        unknown=tokens.unknown,
        byte_fallback=_has_bytes(tokens),
        fuse_unknown=True,
    )
    marking: tuple[Normalizer, ...] = (Replace(Pattern(" "), "▁"),)
    marks_first = tokens.header.text("tokenizer.ggml.metaspace.prepend_scheme") == "first"
    strip = (StripDecoder(left=1),) if has_prefix or marks_first else ()
    return Spec(
        model,
        normalizers=(Prepend("▁"), *marking) if has_prefix else marking,
        splitters=(Metaspace(prepend="first", cut=False),) if marks_first else (),
        decoders=(ReplaceDecoder(Pattern("▁"), " "), ByteFallbackDecoder(), Join(), *strip),
    )


def _lacks_scores(tokens: Tokens) -> bool:
    """Converting from a tokenizer.json gives every piece the same score."""
    scores = [score for id, score in enumerate(tokens.scores) if id not in tokens.types]
    return len(scores) > 1 and min(scores) == max(scores)


def _without_scores(tokens: Tokens, name: str) -> Spec:
    if tokens.header.setting("merges", list):
        has_prefix = tokens.header.setting("add_space_prefix", bool, default=True)
        return _of_characters(tokens, has_prefix=has_prefix)
    warnings.warn(
        f"{name} has lost the order of its merges: every score is the same. It gives llama.cpp's "
        "ids, which may not be those that the model was trained on. For those, load the original "
        "model's tokenizer.",
        DifferenceWarning,
        stacklevel=2,
    )
    return sentence_pieces(tokens)


def sentence_pieces(tokens: Tokens) -> Spec:
    header, unknown, has_bytes = tokens.header, tokens.unknown, _has_bytes(tokens)
    reserved = {unknown, *(BYTE_PIECES if has_bytes else ())}

    def ids(*types: Type) -> tuple[int, ...]:
        return tuple(id for id in tokens.of_type(*types) if tokens.pieces[id] not in reserved)

    types = PieceTypes(ids(Type.CONTROL, Type.UNKNOWN), ids(Type.USER_DEFINED), ids(Type.UNUSED))
    normalizer = SentencePieceNormalizer(
        header.setting("precompiled_charsmap", array, default=array("B")).tobytes(),
        tuple(tokens.pieces[id] for id in types.user_defined),
        add_dummy_prefix=header.setting("add_space_prefix", bool, default=header.model == "llama"),
        remove_extra_whitespaces=header.setting("remove_extra_whitespaces", bool, default=False),
    )
    model = (ScoredBpe if header.model == "llama" else Unigram)(
        tuple(tokens.pieces), tokens.scores, unknown, has_bytes, sentencepiece=types
    )
    decoder = SentencePieceDecoder(unknown, byte_fallback=has_bytes, strip=normalizer.decoder_strip)
    return Spec(model, normalizers=(normalizer,), decoders=(decoder,))


def word_pieces(tokens: Tokens, lowercase: bool | None) -> Spec:
    header = tokens.header
    if tokens.unknown is None:
        raise ConfigError("It is a BERT vocabulary with no unknown token.")
    if lowercase is None:
        is_cased = set(tokens.pieces).issuperset(string.ascii_uppercase)
        lowercase = header.setting("normalizer.lowercase", bool, default=not is_cased)
    strip_accents = header.setting("normalizer.strip_accents", bool, default=lowercase)
    settings = ModelFolder(None).overridden(do_lower_case=lowercase, strip_accents=strip_accents)
    normalizers, splitters = class_stages("bert", settings) or ((), ())
    return Spec(
        WordPiece(tuple(tokens.pieces), tokens.unknown),
        normalizers=normalizers,
        splitters=splitters,
        decoders=(WordPieceDecoder(),),
    )


def _metadata(tokens: Tokens) -> dict[str, Any]:
    header, key = tokens.header, "tokenizer.chat_template"
    roles = {f"{role}_token": tokens.pieces[id] for role, id in tokens.roles.items()}
    templates = {
        name.removeprefix(key).removeprefix(".") or "default": header.text(name)
        for name in header.values
        if name == key or name.startswith(f"{key}.")
    }
    if not templates:
        return {"roles": roles}
    is_single = templates.keys() == {"default"}
    return {"roles": roles, "chat_template": templates["default"] if is_single else templates}
