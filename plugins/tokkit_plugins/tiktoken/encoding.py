"""A spec as the three things that tiktoken takes: ranks, a regex and special tokens."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from tokkit import Spec, UnsupportedError
from tokkit.plugin import (
    AddedToken,
    ByteLevel,
    MergeBpe,
    Pattern,
    RankBpe,
    Split,
    fork_guard,
    missing_extra,
    ranks_from_merges,
    spelled_bytes,
)

_UTF8_BYTES = (*range(0xC0), *range(0xC2, 0xF5))
_UNICODE = 16


class Encoding(NamedTuple):
    ranks: Mapping[bytes, int]
    pattern: str
    added_tokens: Mapping[str, int]

    def open(self) -> Any:
        """A `tiktoken.Encoding`."""
        try:
            import tiktoken
        except ImportError:
            raise missing_extra("Running tiktoken", "tiktoken") from None
        try:
            return tiktoken.Encoding(
                "tokkit",
                pat_str=self.pattern,
                mergeable_ranks=dict(self.ranks),
                special_tokens=dict(self.added_tokens),
            )
        except ValueError as error:
            raise UnsupportedError(f"tiktoken refuses this tokenizer: {error}.") from None


def encode(encoding: Any, text: str, allowed: set[str]) -> list[int]:
    try:
        with fork_guard:
            return encoding.encode(text, allowed_special=allowed, disallowed_special=())  # type: ignore[no-any-return]
    except ValueError as error:  # its regex engine gives up on very long runs
        raise UnsupportedError(
            f"tiktoken cannot encode a text of {len(text):,} characters ({error}). "
            "Use the native backend."
        ) from None


def missing_bytes(ranks: Mapping[bytes, int]) -> list[int]:
    """The bytes that text can hold and that have no token."""
    return [byte for byte in _UTF8_BYTES if bytes([byte]) not in ranks]


def encoding_of(spec: Spec) -> Encoding:
    """The encoding that gives the spec's ids, or `UnsupportedError` with the reason."""
    try:
        if not isinstance(spec.model, MergeBpe | RankBpe) or not spec.is_byte_level:
            raise UnsupportedError("it is not byte-level BPE")
        if spec.normalizers:
            raise UnsupportedError(f"it has a normalizer ({spec.normalizers[0].kind})")
        split = _split(spec)
        _check_added_tokens(spec.added_tokens)
        added = {token.content: token.id for token in spec.added_tokens}
        pattern = _regex(split)
        return Encoding(_ranks(spec, spec.model, split.pattern if split else None), pattern, added)
    except UnsupportedError as reason:
        raise UnsupportedError(
            f"tiktoken cannot hold this tokenizer: {str(reason).rstrip('.')}. "
            "Use the native backend, and tokenizer.json or a .tokkit file."
        ) from None


def _split(spec: Spec) -> Split | None:
    match spec.splitters:
        case (ByteLevel(),):
            return None
        case (Split() as split, ByteLevel()):
            return split
    kinds = ", ".join(splitter.kind for splitter in spec.splitters)
    raise UnsupportedError(f"its splitters ({kinds}) are more than one regex")


def _regex(split: Split | None) -> str:
    """A regex whose matches are the words. tiktoken drops the text between matches."""
    if split is None:
        return r"[\s\S]+"
    if split.pattern.dialect != "literal" and split.pattern.unicode != _UNICODE:
        raise UnsupportedError(f"its regex uses Unicode {split.pattern.unicode}, not {_UNICODE}")
    drops_gaps = split.behavior == "removed" and split.invert
    if split.behavior != "isolated" and not drops_gaps:
        raise UnsupportedError(f"its split has the behavior {split.behavior!r}")
    return split.pattern.word_regex("fancy", with_gaps=not drops_gaps)


def _check_added_tokens(tokens: tuple[AddedToken, ...]) -> None:
    for token in tokens:
        for flag in ("lstrip", "rstrip", "single_word"):
            if getattr(token, flag):
                raise UnsupportedError(f"the added token {token.content!r} has {flag}")
    contents = sorted(token.content for token in tokens)
    for shorter, longer in zip(contents, contents[1:], strict=False):  # noqa: RUF007
        if longer.startswith(shorter):  # tiktoken picks between the two by hash order
            raise UnsupportedError(f"the added token {longer!r} starts with another, {shorter!r}")
    # The spec finds normalized tokens after all others; tiktoken finds the leftmost of any.
    first = tuple(token.content for token in tokens if not token.normalized)
    starts = {content[0] for content in first}
    for token in tokens:
        tails = (token.content[at:] for at, c in enumerate(token.content) if at and c in starts)
        for tail in tails if token.normalized else ():
            if tail.startswith(first) or any(other.startswith(tail) for other in first):
                raise UnsupportedError(f"the added token {token.content!r} can overlap another")


def _ranks(spec: Spec, model: MergeBpe | RankBpe, split: Pattern | None) -> dict[bytes, int]:
    cut_out = _cut_out_ids(spec, model)
    if isinstance(model, MergeBpe):
        model = ranks_from_merges(model, without=cut_out, split=split)
    ranks = {}
    for piece, rank in model.ids.items():
        if rank not in cut_out:
            if (data := spelled_bytes(piece)) is None:
                raise UnsupportedError(f"the piece {piece!r} does not spell bytes")
            ranks[data] = rank
    if missing := missing_bytes(ranks):
        raise UnsupportedError(f"it has no token for the byte 0x{missing[0]:02X}")
    return ranks


def _cut_out_ids(spec: Spec, model: MergeBpe | RankBpe) -> set[int]:
    """The added tokens that the model never gives, since their text never reaches it."""
    ids = set()
    for token in spec.added_tokens:
        if model.ids.get(token.content) != token.id or len(token.content) == 1:
            if len(token.content) == 1 and spelled_bytes(token.content) is None:
                ids.add(token.id)
            continue
        # "Ġa" is an added token's own text, and also how the model spells " a".
        if spelled_bytes(token.content) not in (None, token.content.encode()) and (
            isinstance(model, RankBpe) or any(a + b == token.content for a, b in model.merges)
        ):
            raise UnsupportedError(f"the added token {token.content!r} also spells other bytes")
        ids.add(token.id)
    return ids
