"""subword-nmt's codes: a merge on each line, with </w> marking the end of a word.

fastBPE's are read too. They have no header, and a count after each merge.

Codes hold no ids. Those are read from NAME.vocab.json beside the file, which `write` makes too;
without it they are numbered in order: <unk>, the characters, the merges.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tokkit import FormatError, Spec
from tokkit.plugin import (
    LOSSES,
    Difference,
    Format,
    LoadOptions,
    MergeBpe,
    Owner,
    Pattern,
    ReadRequest,
    Split,
    SuffixDecoder,
    Whitespace,
    WriteRequest,
    Written,
    losses,
    read_text,
)
from tokkit_plugins.vocab_files.config import with_special
from tokkit_plugins.vocab_files.lists import (
    Merge,
    cannot_hold,
    kinds,
    merges_bytes,
    ordered_merges,
    read_merges,
    read_vocab,
    require_settings,
    vocab_bytes,
)

_END = "</w>"
_UNKNOWNS = ("<unk>", "[UNK]")
_SEPARATORS = " \n\r"  # a tab is part of a word
_FASTBPE_SEPARATORS = " \n"
_COUNTED = re.compile(r"([^ ]+) ([^ ]+) [0-9]+\s*")
_FIRST_LINES = re.compile(rb"(?:\xef\xbb\xbf)?(?:#version: 0\.[12]\s|(?:\S+ \S+ \d+[\r\n]+){2})")
_SPACES_ONLY = Difference(
    name="subword-nmt-splits-only-at-spaces",
    cause="subword-nmt keeps tabs, no-break spaces and the like inside words.",
    aspect="ids",
    library="subword-nmt 0.3.8",
    example="a\tb",
    explains=lambda mismatch: any(c.isspace() and c not in _SEPARATORS for c in mismatch.text),
)


@dataclass(frozen=True, kw_only=True)
class CodesOptions(LoadOptions):
    """What the codes do not hold."""

    alphabet: str = ""
    """Characters that get ids although no merge has them. Any other is the unknown token."""
    special_tokens: tuple[str, ...] = ()
    """Tokens that are special, besides the unknown one."""


class SubwordNmtFormat(Format):
    """subword-nmt's codes, and fastBPE's."""

    name = "subword-nmt"
    suffixes = (".codes",)
    file_names = ("bpe.codes", "codes", "codes.txt", "codes.bpe")
    folder_rank = 90
    options = CodesOptions

    def recognizes(self, path: Path) -> bool:
        with path.open("rb") as file:
            start = file.read(1024)
        return bool(_FIRST_LINES.match(start)) and _END.encode() in start

    def companions(self, name: str) -> Sequence[str]:
        return [_vocab_path(Path(name)).name]

    def read(self, request: ReadRequest) -> Spec:
        path, options = request.path, request.options
        counted = _read_counted(path)
        version, numbered = ("0.2", counted) if counted else read_merges(path)
        separators = _FASTBPE_SEPARATORS if counted else _SEPARATORS
        if version not in (None, "0.1", "0.2"):
            raise FormatError(
                f"{path} has the version {version!r}; subword-nmt's are 0.1 and 0.2. "
                "The file is cut short, damaged or newer than this tokkit."
            )
        if not numbered:
            raise FormatError(f"{path} holds no merges. It may be cut short.")
        is_fused = version == "0.2"
        merges = list(dict.fromkeys(numbered.values()))  # a repeated merge keeps its first rank
        if found := _premature(merges, is_fused):
            number = next(number for number, merge in numbered.items() if merge == found[0])
            raise FormatError(
                f"{path}, line {number}: no earlier merge makes {found[1]!r}. The file is damaged"
                + (", or has lost its first line, #version: 0.2." if version is None else ".")
            )
        if (vocab_path := _vocab_path(path)).exists():
            vocab = read_vocab(vocab_path)
            if piece := _piece_without_merge(vocab, merges, options.special_tokens):
                raise FormatError(
                    f"{path} has no merge for {piece!r} of {vocab_path.name}. "
                    "It is cut short, or they are not a pair."
                )
        else:
            vocab = _number(merges, is_fused, options, separators)
        return _build(vocab, merges, is_fused, options, separators)

    def write(self, request: WriteRequest) -> Written:
        spec, model, path = request.spec, request.spec.model, request.path
        if not isinstance(model, MergeBpe) or model.suffix != _END:
            raise cannot_hold(self.name, f'it is not BPE with end_of_word="{_END}"')
        if spec.normalizers:
            raise cannot_hold(self.name, f"it has normalizers ({kinds(spec.normalizers)})")
        if spec.splitters not in (_splitters(_SEPARATORS), (Whitespace(),)):
            raise cannot_hold(self.name, f"its splitters ({kinds(spec.splitters)}) are not spaces")
        off = dict.fromkeys(("byte_fallback", "fuse_unknown", "ignore_merges"), False)
        unknown = _unknown_of(spec.pieces)
        require_settings(self.name, model, {"prefix": "", "unknown": unknown, **off})
        merges, is_fused = ordered_merges(model), not model.separate_suffix
        options = CodesOptions(special_tokens=tuple(t for t in spec.special_tokens if t != unknown))
        if not merges:
            raise cannot_hold(self.name, "it has no merges")
        if found := _premature(merges, is_fused):
            raise cannot_hold(self.name, f"a merge uses {found[1]!r} before any makes it")
        if piece := _piece_without_merge(spec.pieces, merges, options.special_tokens):
            raise cannot_hold(self.name, f"no merge makes {piece!r}")
        reread = _build(spec.pieces, merges, is_fused, options, _SEPARATORS)
        return Written(
            files={
                _vocab_path(path): vocab_bytes(spec.pieces),
                path: merges_bytes(self.name, "0.2" if is_fused else "0.1", merges),
            },
            differences=[
                *losses(spec, reread),
                *[_SPACES_ONLY] * (spec.splitters != reread.splitters),
            ],
            load_options={"special_tokens": options.special_tokens},
        )

    def known_differences(self) -> Sequence[Difference]:
        return (*LOSSES, _SPACES_ONLY)

    def open_with_owner(self, request: ReadRequest) -> Owner | None:
        from importlib.metadata import version

        try:
            from subword_nmt.apply_bpe import BPE
        except ImportError:
            return None
        if _read_counted(request.path):  # fastBPE's, which subword-nmt cannot read
            return None
        with request.path.open(encoding="utf-8", newline="\n") as file:
            library = BPE(file, separator="")
        model = self.read(request).model
        assert isinstance(model, MergeBpe)

        def encode(text: str) -> list[int]:
            words = text.replace("\n", " ").replace("\r", " ").split(" ")
            cuts = (library.segment_tokens([word]) for word in words if word)
            return [token for pieces in cuts for token in _ids_of(pieces, model)]

        return Owner(
            library=f"subword-nmt {version('subword-nmt')}",
            encode_batch=lambda texts: list(map(encode, texts)),
        )


def _read_counted(path: Path) -> dict[int, Merge]:
    """Each of fastBPE's merges by its line number; none if the first line has no count."""
    merges: dict[int, Merge] = {}
    text = read_text(path)
    for number, line in enumerate(
        text.split("\n" if "\n" in text else "\r"), 1
    ):  # CR may be a piece
        if found := _COUNTED.fullmatch(line):
            merges[number] = found[1], found[2]
        elif line.strip() and merges:
            raise FormatError(
                f"{path}, line {number}: expected two pieces and a count, not {line[:40]!r}. "
                "The file is cut short or damaged."
            )
        elif line.strip():
            break
    return merges


def _ids_of(pieces: list[str], model: MergeBpe) -> list[int]:
    """The ids of one word's pieces as subword-nmt prints them, which is without </w>."""
    *start, last = pieces
    is_apart = model.separate_suffix and last + _END not in model.ids
    marked = [*start, last, _END] if is_apart else [*start, last + _END]
    ids: list[Any] = [model.ids.get(piece, model.ids.get(model.unknown or "")) for piece in marked]
    return [token for token in ids if token is not None]


def _vocab_path(path: Path) -> Path:
    return path.with_name(f"{path.name}.vocab.json")


def _splitters(separators: str) -> tuple[Split, ...]:
    return tuple(Split(Pattern(separator), "removed") for separator in separators)


def _unknown_of(vocab: Sequence[str | None]) -> str | None:
    return next((token for token in _UNKNOWNS if token in vocab), None)


def _is_symbol(piece: str, is_fused: bool) -> bool:
    """Whether words start out with this piece, before any merge."""
    return len(piece) == 1 or (len(piece.removesuffix(_END)) == 1 if is_fused else piece == _END)


def _premature(merges: list[Merge], is_fused: bool) -> tuple[Merge, str] | None:
    """The first merge with a piece that does not exist yet, and that piece."""
    made = set()
    for merge in merges:
        for piece in merge:
            if piece not in made and not _is_symbol(piece, is_fused):
                return merge, piece
        made.add("".join(merge))
    return None


def _piece_without_merge(
    vocab: Sequence[str | None], merges: list[Merge], special: Sequence[str]
) -> str | None:
    """A piece that ends a word and that no merge makes, as when the codes are cut."""
    made = {*map("".join, merges), *special}
    ends = (piece for piece in vocab if piece and piece.endswith(_END))
    return next((piece for piece in ends if len(piece) > len(_END) + 1 and piece not in made), None)


def _number(
    merges: list[Merge], is_fused: bool, options: CodesOptions, separators: str
) -> tuple[str, ...]:
    symbols = {piece for merge in merges for piece in merge if _is_symbol(piece, is_fused)}
    characters = sorted({*(s[0] for s in symbols if s != _END), *options.alphabet} - {*separators})
    ends = [char + _END for char in characters] if is_fused else [_END]
    pieces = ["<unk>", *options.special_tokens, *characters, *ends, *map("".join, merges)]
    return tuple(dict.fromkeys(pieces))


def _build(
    vocab: tuple[str | None, ...],
    merges: list[Merge],
    is_fused: bool,
    options: CodesOptions,
    separators: str,
) -> Spec:
    unknown = _unknown_of(vocab)
    roles = {"unk_token": unknown} if unknown else {}
    spec = Spec(
        MergeBpe(vocab, tuple(merges), unknown=unknown, suffix=_END, separate_suffix=not is_fused),
        splitters=_splitters(separators),
        decoders=(SuffixDecoder(_END),),
        metadata={"roles": roles} if roles else {},
    )
    return with_special(spec, [*roles.values(), *options.special_tokens])
