"""The content of a tekken.json as a spec. A fault in it is a `ConfigError`.

The special tokens take the first ids, and the ranks follow, up to `default_vocab_size`.
"""

from binascii import a2b_base64
from typing import Any, TypeVar

from tokkit import ConfigError, Spec
from tokkit.plugin import (
    BYTE_ALPHABET,
    AddedToken,
    ByteLevel,
    ByteLevelDecoder,
    RankBpe,
    Template,
    spell_bytes,
    tiktoken_split,
)

T = TypeVar("T")

MAX_SPECIAL_TOKENS = 1 << 16
"""The file states only their number, so nothing else bounds the memory that they take."""

_EARLY_VERSIONS = ("v1", "v2", "v3", "v7")
_EARLY_SPECIAL_TOKENS = (
    *("<unk>", "<s>", "</s>", "[INST]", "[/INST]", "[AVAILABLE_TOOLS]", "[/AVAILABLE_TOOLS]"),
    *("[TOOL_RESULTS]", "[/TOOL_RESULTS]", "[TOOL_CALLS]", "[IMG]", "<pad>", "[IMG_BREAK]"),
    *("[IMG_END]", "[PREFIX]", "[MIDDLE]", "[SUFFIX]", "[SYSTEM_PROMPT]", "[/SYSTEM_PROMPT]"),
    "[TOOL_CONTENT]",
)


def read_tekken(document: Any) -> Spec:
    config = _field(document, "config", dict)
    count = _field(config, "default_num_special_tokens", int)
    if not 0 <= count <= MAX_SPECIAL_TOKENS:
        raise ConfigError(
            f"default_num_special_tokens must be from 0 to the limit of {MAX_SPECIAL_TOKENS:,}."
        )
    pieces = _pieces(
        _field(document, "vocab", list), _field(config, "default_vocab_size", int) - count
    )
    special = _special_tokens(document, _field(config, "version", str), count)
    return Spec(
        RankBpe((None,) * count + pieces),
        added_tokens=tuple(AddedToken(id, text, special=True) for id, text in enumerate(special)),
        splitters=(tiktoken_split(_field(config, "pattern", str)), ByteLevel()),
        template=Template.starting_with(special.index("<s>")) if "<s>" in special else Template(),
        decoders=(ByteLevelDecoder(),),
    )


def _field(section: Any, key: str, kind: type[T]) -> T:
    value = section.get(key) if isinstance(section, dict) else None
    if type(value) is not kind:
        raise ConfigError(
            f"It has no {kind.__name__} under {key!r}, so it is damaged or not a Tekken file."
        )
    return value


def _pieces(vocab: list[Any], size: int) -> tuple[str, ...]:
    if not 256 <= size <= len(vocab):
        raise ConfigError(
            f"Its vocab has {len(vocab):,} tokens, but default_vocab_size, less the special "
            "tokens, is over that or under 256. The file is cut short or damaged."
        )
    pieces = []
    for rank, entry in enumerate(vocab[:size]):
        try:
            if entry["rank"] != rank:
                raise ValueError
            pieces.append(spell_bytes(a2b_base64(entry["token_bytes"], strict_mode=True)))
        except (KeyError, TypeError, ValueError):
            raise ConfigError(
                f"Entry {rank} of its vocab must have that rank, and token_bytes in base64. "
                "The file is damaged."
            ) from None
    if pieces[:256] != list(BYTE_ALPHABET):
        raise ConfigError("Its first 256 tokens are not the bytes in order. The file is damaged.")
    return tuple(pieces)


def _special_tokens(document: dict[str, Any], version: str, count: int) -> list[str]:
    if document.get("special_tokens") is None and version in _EARLY_VERSIONS:
        named = list(_EARLY_SPECIAL_TOKENS)
    else:
        entries = _field(document, "special_tokens", list)
        named = [_field(entry, "token_str", str) for entry in entries]
        # mistral-common encodes by rank and decodes by place, so the two must agree.
        if [_field(entry, "rank", int) for entry in entries] != list(range(len(entries))):
            raise ConfigError("The ranks of its special_tokens must count up from 0.")
    if len(named) > count:
        raise ConfigError(
            f"It has {len(named):,} special tokens, but default_num_special_tokens is {count:,}."
        )
    return [*named, *(f"<SPECIAL_{id}>" for id in range(len(named), count))]
