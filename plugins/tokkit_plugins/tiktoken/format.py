"""Rank files: on each line a token's bytes in base64, a space, and its rank, which is its id."""

import binascii
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tokkit import ConfigError, FormatError, Spec
from tokkit.plugin import (
    LOSSES,
    MAX_VOCAB_SIZE,
    AddedToken,
    ByteLevel,
    ByteLevelDecoder,
    Difference,
    Format,
    LoadOptionError,
    LoadOptions,
    ModelFolder,
    Owner,
    Pattern,
    RankBpe,
    ReadRequest,
    Split,
    WriteRequest,
    Written,
    around_vocabulary,
    file_or_model,
    losses,
    pieces_by_id,
    read_text,
    spell_bytes,
)
from tokkit_plugins.tiktoken.backend import encode
from tokkit_plugins.tiktoken.encoding import Encoding, encoding_of, missing_bytes

_EMPTY_TOKEN = "="  # as Whisper's rank file ends


@dataclass(frozen=True, kw_only=True)
class RankOptions(LoadOptions):
    """What a rank file does not hold."""

    split: str | None = None
    """The name of a known pattern."""
    split_pattern: str | None = None
    """A regex as tiktoken's `pat_str`."""
    special_tokens: tuple[tuple[str, int], ...] = ()
    """Given as a mapping from text to id."""

    def __post_init__(self) -> None:
        tokens: Any = self.special_tokens
        if isinstance(tokens, Mapping):
            object.__setattr__(self, "special_tokens", tuple(tokens.items()))
        elif not isinstance(tokens, list | tuple) or any(isinstance(t, str) for t in tokens):
            raise ConfigError(
                'special_tokens must map each token to its id, as in {"<|endoftext|>": 100257}.'
            )
        super().__post_init__()

    def validate(self) -> None:
        if self.split is not None and self.split_pattern is not None:
            raise ConfigError("Give split or split_pattern, not both.")
        self.pattern()
        ids = {AddedToken(token, content).id for content, token in self.special_tokens}
        if len(ids) < len(self.special_tokens):
            raise ConfigError("Two special tokens have the same id. Keep one of them.")

    def pattern(self) -> Pattern | None:
        if self.split_pattern is None:
            return None if self.split is None else Pattern.named(self.split)
        pattern = Pattern(self.split_pattern, "fancy")
        return Pattern.named(pattern.name) if pattern.name else pattern


class TiktokenFormat(Format):
    """tiktoken's rank file."""

    name = "tiktoken"
    suffixes = (".tiktoken",)
    folder_rank = 80
    options = RankOptions
    applies_settings = True

    def read(self, request: ReadRequest) -> Spec:
        ranks = _read_ranks(request.path)
        pattern = request.options.pattern()
        if pattern is None:
            raise LoadOptionError(
                f"{request.path} does not hold the regex that splits text, which decides ids. "
                "Give ",
                ("split", "cl100k"),
                " (or gpt2, o200k, llama3, qwen2), or a regex in ",
                ("split_pattern", ...),
                ".",
            )
        spec = _build(ranks, pattern, request.options.special_tokens, request.path)
        return file_or_model(spec, request, _with_settings)

    def write(self, request: WriteRequest) -> Written:
        encoding = encoding_of(request.spec)
        lines = [
            f"{binascii.b2a_base64(data, newline=False).decode() or _EMPTY_TOKEN} {rank}\n"
            for data, rank in encoding.ranks.items()
        ]
        pattern = Pattern(encoding.pattern, "fancy")
        name = pattern.name
        reread = _build(encoding.ranks, pattern, [*encoding.added_tokens.items()], request.path)
        options: dict[str, Any] = {"split": name} if name else {"split_pattern": encoding.pattern}
        if encoding.added_tokens:
            options["special_tokens"] = encoding.added_tokens
        return Written(
            files={request.path: "".join(lines).encode()},
            differences=list(losses(request.spec, reread)),
            load_options=options,
        )

    def known_differences(self) -> Sequence[Difference]:
        return LOSSES

    def open_with_owner(self, request: ReadRequest) -> Owner | None:
        from importlib.metadata import version
        from unittest.mock import patch

        try:
            from tiktoken.load import load_tiktoken_bpe
        except ImportError:
            return None
        # Otherwise tiktoken keeps a copy of the file, and serves it for that path ever after.
        with patch.dict("os.environ", TIKTOKEN_CACHE_DIR=""):
            ranks = load_tiktoken_bpe(str(request.path))
        special = dict(request.options.special_tokens)
        regex = request.options.split_pattern or request.options.pattern().source
        encoding, allowed = Encoding(ranks, regex, special).open(), set(special)
        return Owner(
            library=f"tiktoken {version('tiktoken')}",
            encode_batch=lambda texts: [encode(encoding, text, allowed) for text in texts],
            matches_special=True,
        )


def _build(
    ranks: Mapping[bytes, int], pattern: Pattern, special: Sequence[tuple[str, int]], path: Path
) -> Spec:
    vocab = pieces_by_id({spell_bytes(data): rank for data, rank in ranks.items()})
    for content, token in special:
        is_that_byte = len(content) == 1 and ranks.get(content.encode()) == token
        if token < len(vocab) and vocab[token] is not None and not is_that_byte:
            raise LoadOptionError(
                f"The special token {content!r} cannot have the id {token}, which "
                f"{path} gives to {vocab[token]!r}. Ids from {len(vocab)} are free."
            )
    # The known patterns match all text. What any other misses, tiktoken drops.
    split = Split(pattern) if pattern.name else Split(pattern, "removed", invert=True)
    return Spec(
        RankBpe(vocab),
        added_tokens=tuple(AddedToken(token, content, special=True) for content, token in special),
        splitters=(split, ByteLevel()),
        decoders=(ByteLevelDecoder(),),
    )


def _with_settings(spec: Spec, folder: ModelFolder) -> Spec:
    """The classes that read rank files take each added token's id as it is written."""
    known = folder.tokenizer_class
    assert known is not None
    if known.family not in ("generic", "unknown") or folder.get("add_prefix_space", bool):
        raise ConfigError(f"tokkit cannot apply the settings of {known.name} to a rank file.")
    return around_vocabulary(spec, folder, known, as_written=True)


def _read_ranks(path: Path) -> dict[bytes, int]:
    text = read_text(path)
    ranks: dict[bytes, int] = {}
    taken: set[int] = set()
    for number, line in enumerate(text.splitlines(), 1):
        if not (fields := line.split()):
            continue
        try:
            token, digits = fields
            data = b"" if token == _EMPTY_TOKEN else binascii.a2b_base64(token, strict_mode=True)
            rank = int(digits)
        except ValueError:
            raise FormatError(
                f"{path}, line {number}: expected base64, a space and a rank, not {line[:40]!r}. "
                "The file is cut short, damaged or not a rank file."
            ) from None
        problem = None
        if not 0 <= rank < MAX_VOCAB_SIZE:
            problem = f"the rank {rank} is not from 0 to the limit of {MAX_VOCAB_SIZE - 1:,}"
        elif rank in taken:
            problem = f"the rank {rank} is used twice"
        elif data in ranks:
            problem = f"the token {data[:40]!r} is listed twice"
        if problem:
            raise FormatError(f"{path}, line {number}: {problem}. The file is cut or damaged.")
        ranks[data] = rank
        taken.add(rank)
    if missing := missing_bytes(ranks):
        raise FormatError(
            f"{path} has no token for the byte 0x{missing[0]:02X}, so it cannot encode every "
            "text. The file may be cut short."
        )
    *others, last = ranks.values()
    if text[-1].isdigit() and last * 10 <= others[-1] + 1 and others == sorted(others):
        raise FormatError(f"{path} is cut short: its last rank, {last}, lacks digits.")
    return ranks
