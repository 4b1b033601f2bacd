"""BERT's vocab.txt: a piece on each line, whose place is its id."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from tokkit import FormatError, Spec
from tokkit.plugin import (
    FOLDER_SETTINGS,
    LOSSES,
    Difference,
    Format,
    LoadOptionError,
    LoadOptions,
    Lowercase,
    ModelFolder,
    Owner,
    ReadRequest,
    SpaceIdeographs,
    StripMarks,
    WordPiece,
    WordPieceDecoder,
    WriteRequest,
    Written,
    class_stages,
    named_class,
)
from tokkit_plugins.vocab_files.config import (
    absent_roles,
    beside_vocabulary,
    class_of,
    with_settings,
    with_special,
)
from tokkit_plugins.vocab_files.lists import cannot_hold, kinds, read_lines, require_settings
from tokkit_plugins.vocab_files.owner import open_in_tokenizers

_BERT = named_class("BertTokenizer")
_KEYS = {
    "lowercase": "do_lower_case",
    "strip_accents": "strip_accents",
    "split_ideographs": "tokenize_chinese_chars",
    "unknown": "unk_token",
}
_ZEROS = "\0" * 2  # BERT drops U+0000 before it looks for pieces


@dataclass(frozen=True, kw_only=True)
class BertOptions(LoadOptions):
    """What vocab.txt does not hold. An option left out is taken from tokenizer_config.json."""

    lowercase: bool | None = None
    strip_accents: bool | None = None
    """By default, as `lowercase`."""
    split_ideographs: bool | None = None
    """By default, true."""
    unknown: str | None = None
    """By default, "[UNK]"."""
    special_tokens: tuple[str, ...] = ()
    """Pieces that are special, besides BERT's five."""

    def as_config(self) -> dict[str, Any]:
        return {key: getattr(self, option) for option, key in _KEYS.items()}


class BertFormat(Format):
    """BERT's vocab.txt."""

    name = "bert"
    suffixes = ("vocab.txt",)
    file_names = ("vocab.txt",)
    folder_rank = 70
    options = BertOptions
    applies_settings = True

    def read(self, request: ReadRequest) -> Spec:
        path, folder = request.path, ModelFolder(request.path.parent)
        vocab = _read_pieces(path)
        _check_is_bert(request, folder)
        options = _complete(request.options, folder)
        if options.unknown not in vocab:
            raise FormatError(
                f"{path} lacks the unknown token {options.unknown!r}. It is cut short or not "
                "a BERT vocabulary, or its unknown token must be named with unknown=."
            )
        if options.lowercase is None:
            raise LoadOptionError(
                f"{path} does not say whether text is lowercased, which decides ids. Give ",
                ("lowercase", True),
                " for an uncased model or ",
                ("lowercase", False),
                " for a cased one.",
            )
        return _build(vocab, options, folder, request.is_folder)

    def write(self, request: WriteRequest) -> Written:
        spec, path = request.spec, request.path
        options = _options_of(spec)
        for token, piece in enumerate(spec.model.vocab):
            if piece is None:
                raise cannot_hold("bert", f"the id {token} is unused")
            if piece != _trim(piece) or not piece or any(s in piece for s in ("\n", "\r", _ZEROS)):
                raise cannot_hold("bert", f"the piece {piece!r} does not fit on a line")
        vocab = spec.model.vocab
        config = {"tokenizer_class": _BERT.name, **absent_roles(spec, _BERT), **options.as_config()}
        usual = _complete(BertOptions(lowercase=options.lowercase), ModelFolder(None))
        needed = {k: v for k, v in options.to_json().items() if v != usual.to_json()[k]}

        def build(folder: ModelFolder, is_folder: bool) -> Spec:
            # Nobody gives an option that the settings seem to hold.
            stated = {o: None for o, key in _KEYS.items() if folder.config.get(key) is not None}
            given = replace(options, **stated)  # type: ignore[arg-type]
            return _build(vocab, _complete(given, folder), folder, is_folder)

        alone = _build(vocab, options, ModelFolder(None), False)
        files, differences = beside_vocabulary(request, config, build, alone)
        files[path] = "".join(f"{piece}\n" for piece in vocab).encode()
        return Written(
            files=files,
            differences=differences,
            load_options=None if request.is_folder else {"lowercase": options.lowercase, **needed},
        )

    def known_differences(self) -> Sequence[Difference]:
        return (*LOSSES, FOLDER_SETTINGS)

    def open_with_owner(self, request: ReadRequest) -> Owner | None:
        options = _complete(request.options, ModelFolder(request.path.parent))

        def build(library: Any) -> Any:
            model = library.models.WordPiece.from_file(str(request.path), unk_token=options.unknown)
            tokenizer = library.Tokenizer(model)
            tokenizer.normalizer = library.normalizers.BertNormalizer(
                handle_chinese_chars=options.split_ideographs,
                strip_accents=options.strip_accents,
                lowercase=options.lowercase,
            )
            tokenizer.pre_tokenizer = library.pre_tokenizers.BertPreTokenizer()
            return tokenizer

        return open_in_tokenizers(self.read(request), build)


def _trim(line: str) -> str:
    """Drop trailing whitespace as tokenizers does, unless that is the piece: Chinese has U+2028."""
    line = line.rstrip(" \t")
    end = len(line)
    while end and line[end - 1].isspace() and line[end - 1] not in "\x1c\x1d\x1e\x1f":
        end -= 1
    return line if line[:end] in ("", "##") else line[:end]


def _read_pieces(path: Path) -> tuple[str | None, ...]:
    pieces = list(map(_trim, read_lines(path)))
    while pieces and not pieces[-1]:
        pieces.pop()
    if "" in pieces:
        raise FormatError(
            f"{path}, line {pieces.index('') + 1} is blank, which shifts every id after it. "
            "Delete the line or, if the model counts it, write a placeholder such as [blank] on it."
        )
    if blanked := next((n for n, piece in enumerate(pieces, 1) if _ZEROS in piece), None):
        raise FormatError(
            f"{path}, line {blanked} holds a run of zero bytes, as a download that stopped early "
            "leaves. Download or save the file again."
        )
    # A piece listed twice has its last id, in tokenizers and in BERT's own code.
    ids = {piece: token for token, piece in enumerate(pieces)}
    return tuple(piece if ids[piece] == token else None for token, piece in enumerate(pieces))


def _check_is_bert(request: ReadRequest, settings: ModelFolder) -> None:
    path, known = request.path, class_of(settings, request.is_folder)
    if known and known.family != "bert":
        problem = f"belongs to {known.name}"
    elif not settings.get("do_basic_tokenize", bool, True):
        problem = "is used with do_basic_tokenize off"
    elif settings.get("never_split", list):
        problem = "is used with never_split"
    else:
        return
    raise FormatError(
        f"By the settings beside it, {path} {problem}, which tokkit cannot rebuild from this "
        "file. Load the tokenizer.json, or copy the file to another folder to read it as BERT's."
    )


def _complete(given: BertOptions, settings: ModelFolder) -> BertOptions:
    """The options, with those left out filled in from the settings or the defaults."""

    def choose(name: str, default: bool | None) -> Any:
        option = getattr(given, name)
        return settings.get(_KEYS[name], bool, default) if option is None else option

    lowercase, unknown = choose("lowercase", None), settings.roles.get("unk_token")
    return replace(
        given,
        lowercase=lowercase,
        strip_accents=choose("strip_accents", lowercase),
        split_ideographs=choose("split_ideographs", True),
        unknown=given.unknown or (unknown.content if unknown else "[UNK]"),
    )


def _build(
    vocab: tuple[str | None, ...], options: BertOptions, folder: ModelFolder, is_folder: bool
) -> Spec:
    named, config = class_of(folder, is_folder), options.as_config()
    declared = folder.roles.get("unk_token")
    if not declared or declared.content == options.unknown:
        del config["unk_token"]  # which would lose the flags that the files give it
    folder = folder.overridden(**config)
    normalizers, splitters = class_stages("bert", folder) or ((), ())
    spec = Spec(
        WordPiece(vocab, unknown=options.unknown or "[UNK]"),
        normalizers=normalizers,
        splitters=splitters,
        decoders=(WordPieceDecoder(),),
    )
    known = named or _BERT
    known = replace(known, roles={**known.roles, "unk_token": options.unknown})
    spec = with_settings(spec, folder, known, is_folder, is_assumed=named is None)
    return with_special(spec, [options.unknown or "[UNK]", *options.special_tokens])


def _options_of(spec: Spec) -> BertOptions:
    """The options that rebuild the spec's stages, or `UnsupportedError`."""
    if not isinstance(spec.model, WordPiece):
        raise cannot_hold("bert", f"its model is {spec.model.kind}, not wordpiece")
    require_settings("bert", spec.model, {"prefix": "##", "max_word_length": 100})
    present = set(map(type, spec.normalizers))
    special = [token for token in spec.special_tokens if token in spec.model.ids]
    options = BertOptions(
        lowercase=Lowercase in present,
        strip_accents=StripMarks in present,
        split_ideographs=SpaceIdeographs in present,
        unknown=spec.model.unknown,
        special_tokens=tuple(token for token in special if token not in _BERT.roles.values()),
    )
    stages = class_stages("bert", ModelFolder(None).overridden(**options.as_config())) or ((), ())
    for what, actual, wanted in [
        ("normalizers", spec.normalizers, stages[0]),
        ("splitters", spec.splitters, stages[1]),
    ]:
        if actual != wanted:
            detail = " in their settings" if kinds(actual) == kinds(wanted) else ""
            raise cannot_hold("bert", f"its {what} ({kinds(actual)}) differ from BERT's{detail}")
    return options
