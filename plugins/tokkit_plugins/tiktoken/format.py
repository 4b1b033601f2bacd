"""Rank files: on each line a token's bytes in base64, a space, and its rank, which is its id."""

import binascii
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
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
    RankBpe,
    ReadRequest,
    Split,
    Template,
    WriteRequest,
    Written,
    around_vocabulary,
    file_or_model,
    losses,
    named_splits,
    pieces_by_id,
    read_text,
    spell_bytes,
    tiktoken_split,
)
from tokkit_plugins.tiktoken.encoding import Encoding, encode, encoding_of, missing_bytes
from tokkit_plugins.tiktoken.names import named_encoding, parts_of
from tokkit_plugins.tiktoken.published import KIMI, Published, published_as

_EMPTY_TOKEN = "="  # as Whisper's rank file ends
_FIRST_LINES = re.compile(rb"(?:\xef\xbb\xbf)?(?:\s*(?:[A-Za-z0-9+/=]{4})+ \d+\s){2}")


@dataclass(frozen=True, kw_only=True)
class RankOptions(LoadOptions):
    """What a rank file does not hold."""

    split: str | None = None
    """The name of a known split."""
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
        self.splits()
        ids = {AddedToken(token, content).id for content, token in self.special_tokens}
        if len(ids) < len(self.special_tokens):
            raise ConfigError("Two special tokens have the same id. Keep one of them.")

    def splits(self) -> tuple[Split, ...]:
        if self.split_pattern is not None:
            return (tiktoken_split(self.split_pattern),)
        return () if self.split is None else named_splits(self.split)


class TiktokenFormat(Format):
    """tiktoken's rank file, or tiktoken://NAME for one of its encodings or models."""

    name = "tiktoken"
    suffixes = (".tiktoken",)
    file_names = ("tokenizer.tiktoken", "tiktoken.model")
    folder_rank = 80
    options = RankOptions
    applies_settings = True
    has_scheme = True

    def recognizes(self, path: Path) -> bool:
        with path.open("rb") as file:
            return bool(_FIRST_LINES.match(file.read(256)))

    def find(self, folder: Path) -> list[Path]:
        models = (path for path in folder.glob("[!.]*.model") if path.is_file())
        return sorted(folder.glob("[!.]*.tiktoken")) or sorted(filter(self.recognizes, models))

    def read(self, request: ReadRequest) -> Spec:
        path, options = request.path, request.options
        if request.address is not None:
            return _by_name(request.address, options)
        model = _model(_read_ranks(path))
        if splits := options.splits():
            spec = _build(model, splits, options.special_tokens, path)
            return file_or_model(spec, request, _with_settings)
        published = published_as(model.vocab, ModelFolder(path.parent))
        if published is None:
            changed = " If it is Llama's or Kimi's, it has been cut short or changed."
            raise LoadOptionError(
                f"{path} does not hold the regex that splits text, which decides ids. Give ",
                ("split", "cl100k"),
                " (or another name, such as gpt2, o200k, llama3 or qwen2), or a regex in ",
                ("split_pattern", ...),
                ".",
                changed if path.suffix == ".model" else "",
            )
        if options.special_tokens:
            spec = _build(model, named_splits(published.split), options.special_tokens, path)
            return file_or_model(spec, request, _with_settings)
        # Kimi's special tokens have no names but those in the settings.
        request = replace(request, is_folder=request.is_folder or published is KIMI)
        spec = _as_published(model, published, path)
        return file_or_model(spec, request, partial(_renamed, published))

    def write(self, request: WriteRequest) -> Written:
        encoding = encoding_of(request.spec)
        lines = [
            f"{binascii.b2a_base64(data, newline=False).decode() or _EMPTY_TOKEN} {rank}\n"
            for data, rank in encoding.ranks.items()
        ]
        name, reread = (
            tiktoken_split(encoding.pattern).pattern.name,
            spec_of(encoding, request.path),
        )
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
        from importlib.util import find_spec

        if find_spec("tiktoken") is None or len(request.options.splits()) > 1:  # it runs one regex
            return None
        if request.address is None:
            encoding = self._in_tiktoken(request)
        else:
            encoding = named_encoding(request.address)
        allowed = encoding.special_tokens_set
        return Owner(
            library=f"tiktoken {version('tiktoken')}",
            encode_batch=lambda texts: [encode(encoding, text, allowed) for text in texts],
            matches_special=True,
        )

    def _in_tiktoken(self, request: ReadRequest) -> Any:
        from unittest.mock import patch

        from tiktoken.load import load_tiktoken_bpe

        options = request.options
        if splits := options.splits():
            regex, special = (
                options.split_pattern or splits[0].pattern.source,
                options.special_tokens,
            )
        else:
            _, regex, special = encoding_of(self.read(request))
        # Otherwise tiktoken keeps a copy of the file, and serves it for that path ever after.
        with patch.dict("os.environ", TIKTOKEN_CACHE_DIR=""):
            ranks = load_tiktoken_bpe(str(request.path))
        return Encoding(ranks, regex, dict(special)).open()


def _model(ranks: Mapping[bytes, int]) -> RankBpe:
    return RankBpe(pieces_by_id(dict(zip(map(spell_bytes, ranks), ranks.values(), strict=True))))


def _build(
    model: RankBpe, splits: Sequence[Split], special: Sequence[tuple[str, int]], source: object
) -> Spec:
    vocab = model.vocab
    for content, token in special:
        is_that_byte = len(content) == 1 and model.ids.get(spell_bytes(content.encode())) == token
        if token < len(vocab) and vocab[token] is not None and not is_that_byte:
            raise LoadOptionError(
                f"The special token {content!r} cannot have the id {token}, which "
                f"{source} gives to {vocab[token]!r}. Ids from {len(vocab)} are free."
            )
    return Spec(
        model,
        added_tokens=tuple(AddedToken(token, content, special=True) for content, token in special),
        splitters=(*splits, ByteLevel()),
        decoders=(ByteLevelDecoder(),),
    )


def _by_name(name: str, options: RankOptions) -> Spec:
    source = f"tiktoken://{name}"
    if options.splits():
        raise LoadOptionError(
            f"{source} has a regex of its own. Leave out split and split_pattern."
        )
    ranks, regex, own = parts_of(named_encoding(name))
    added = [token for token in options.special_tokens if token not in own.items()]
    for content, token in added:
        if content in own or token in own.values():
            raise LoadOptionError(f"{source} already has {content!r} or the id {token}.")
    return spec_of(Encoding(ranks, regex, {**own, **dict(added)}), source)


def spec_of(encoding: Encoding, source: object) -> Spec:
    ranks, regex, special = encoding
    return _build(_model(ranks), (tiktoken_split(regex),), [*special.items()], source)


def _as_published(model: RankBpe, published: Published, path: Path) -> Spec:
    first = len(model.vocab)
    special = [(name, id) for id, name in enumerate(published.special_tokens(first), first)]
    spec = _build(model, named_splits(published.split), special, path)
    if published.starts_with_bos:
        spec = replace(spec, template=Template.starting_with(first))
    return (
        replace(spec, metadata={"roles": {"pad_token": published.pad}}) if published.pad else spec
    )


def _renamed(published: Published, spec: Spec, folder: ModelFolder) -> Spec:
    """The settings on a published file. They name its special ids anew."""
    ids, names = {t.id for t in folder.listed}, {t.content for t in folder.listed}
    if published is KIMI and max(ids, default=0) >= len(spec.pieces):
        raise ConfigError(
            f"The settings beside it list the id {max(ids):,}, but its ranks and Kimi's special "
            f"tokens end at {len(spec.pieces) - 1:,}. It is cut short, or they are not a pair."
        )
    kept = tuple(t for t in spec.added_tokens if t.id not in ids and t.content not in names)
    if published.pad not in {*names, *(token.content for token in kept)}:
        spec = replace(spec, metadata={})
    spec = _with_settings(replace(spec, added_tokens=kept, template=Template()), folder)
    if published is KIMI:  # its code matches all of them or none, whatever their flags say
        special = (AddedToken(t.id, t.content, special=True) for t in spec.added_tokens)
        return replace(spec, added_tokens=tuple(special))
    return spec


def _with_settings(spec: Spec, folder: ModelFolder) -> Spec:
    """The classes that read rank files take each added token's id as it is written."""
    known = folder.tokenizer_class
    assert known is not None
    if known.family not in ("generic", "unknown") or folder.get("add_prefix_space", bool):
        raise ConfigError(f"tokkit cannot apply the settings of {known.name} to a rank file.")
    return around_vocabulary(spec, folder, known, as_written=True)


def _read_ranks(path: Path) -> dict[bytes, int]:
    text = read_text(path)
    ranks = _in_order(text) or _line_by_line(text, path)
    if missing := missing_bytes(ranks):
        raise FormatError(
            f"{path} has no token for the byte 0x{missing[0]:02X}, so it cannot encode every "
            "text. The file may be cut short."
        )
    *others, last = ranks.values()
    if text[-1].isdigit() and last * 10 <= others[-1] + 1 and others == sorted(others):
        raise FormatError(f"{path} is cut short: its last rank, {last}, lacks digits.")
    return ranks


def _in_order(text: str) -> dict[bytes, int] | None:
    """The quick way for the usual file, whose ranks count up from 0."""
    fields = text.split()
    ids = range(text.count("\n"))
    with suppress(ValueError):
        if len(ids) <= MAX_VOCAB_SIZE and list(map(int, fields[1::2])) == list(ids):
            tokens = [binascii.a2b_base64(token, strict_mode=True) for token in fields[::2]]
            ranks = dict(zip(tokens, ids, strict=True))
            return ranks if len(ranks) == len(ids) else None
    return None


def _line_by_line(text: str, path: Path) -> dict[bytes, int]:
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
    return ranks
