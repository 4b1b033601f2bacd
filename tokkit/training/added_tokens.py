"""`whole_tokens` and `allowed_special`, for every algorithm: cut out of the texts, not learned."""

from collections.abc import Iterable, Mapping
from typing import Any

from tokkit.contracts.algorithm import Algorithm, Options, TrainRequest, WordPipeline
from tokkit.engine.adding_tokens import with_tokens
from tokkit.errors import ConfigError, UnsupportedError
from tokkit.spec import Spec
from tokkit.stages.added_tokens import AddedToken
from tokkit.stages.bpe import MergeBpe
from tokkit.stages.byte_pieces import BYTE_ALPHABET
from tokkit.stages.splitters import ByteLevel


def with_special_named(
    algorithm: Algorithm, given: Mapping[str, Any], special_tokens: Iterable[str]
) -> dict[str, Any]:
    """The caller's options, in which `allowed_special` is checked, and "all" is spelled out."""
    if "allowed_special" not in given:
        return dict(given)
    known = tuple(dict.fromkeys([*algorithm.own_tokens, *special_tokens]))
    allowed = Options(allowed_special=given["allowed_special"]).allowed_special
    if allowed == "all" and not known:
        raise ConfigError(
            ("allowed_special", "all"),
            " has no special token to allow. List them in ",
            ("special_tokens", None),
            ".",
        )
    named = known if allowed == "all" else allowed
    for token in named:
        if token not in known:
            raise ConfigError(
                f"{token!r} is cut out of the texts as a special token, but is not one. Add it to ",
                ("special_tokens", None),
                ".",
            )
    return {**given, "allowed_special": named}


def with_whole_tokens(spec: Spec, request: TrainRequest) -> Spec:
    """What the algorithm made, with the whole tokens in the ids that `Layout` left for them."""
    if not request.options.whole_tokens:
        return spec
    spec = with_tokens(spec, request.options.whole_tokens, special=False)
    if request.vocab_size is not None and len(spec.pieces) > request.vocab_size:
        raise UnsupportedError(
            f"The {request.algorithm.name} algorithm leaves no ids for whole_tokens. Train a "
            "smaller vocabulary without them, then call with_tokens."
        )
    return spec


def stand_in(pipeline: WordPipeline) -> Spec:
    """A spec with no learned piece, which finds the tokens just as the trained one will."""
    vocab = tuple(BYTE_ALPHABET) if ByteLevel() in pipeline.splitters else ("",)
    special = enumerate(pipeline.allowed_special, len(vocab))
    spec = Spec(
        MergeBpe(vocab, ()),
        added_tokens=tuple(AddedToken(id, token, special=True) for id, token in special),
        normalizers=pipeline.normalizers,
        splitters=pipeline.splitters,
    )
    return with_tokens(spec, pipeline.whole_tokens, special=False)
