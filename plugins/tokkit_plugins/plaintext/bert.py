"""BERT's vocab.txt: a piece on each line, whose place is its id."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from tokkit import FormatError, Spec
from tokkit.plugin import (
    LOSSES,
    CleanControls,
    Difference,
    Format,
    LoadOptionError,
    LoadOptions,
    Lowercase,
    Normalizer,
    Owner,
    Punctuation,
    ReadRequest,
    SpaceIdeographs,
    StripMarks,
    Template,
    TemplatePart,
    UnicodeForm,
    Whitespace,
    WordPiece,
    WordPieceDecoder,
    WriteRequest,
    Written,
    losses,
)
from tokkit_plugins.plaintext.lists import (
    cannot_hold,
    json_bytes,
    kinds,
    read_lines,
    require_settings,
)
from tokkit_plugins.plaintext.neighbours import require_agreement
from tokkit_plugins.plaintext.owner import open_in_tokenizers
from tokkit_plugins.plaintext.settings import CONFIG, Settings, config_of, fixed

_ROLES = {f"{role}_token": f"[{role.upper()}]" for role in ("pad", "unk", "cls", "sep", "mask")}
# The tokenizers of transformers that are BERT's under another name.
_FAMILIES = (
    *("bert", "convbert", "distilbert", "dpr", "dprcontextencoder", "dprquestionencoder"),
    *("dprreader", "electra", "ernie", "layoutlm", "lxmert", "mobilebert", "squeezebert"),
)
_KEYS = {
    "lowercase": "do_lower_case",
    "strip_accents": "strip_accents",
    "split_ideographs": "tokenize_chinese_chars",
    "unknown": "unk_token",
}
_ZEROS = "\0" * 2  # BERT drops U+0000 before it looks for pieces
_SPLITTERS = (Whitespace(), Punctuation())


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

    def normalizers(self) -> tuple[Normalizer, ...]:
        return (
            CleanControls(),
            *([SpaceIdeographs()] if self.split_ideographs else []),
            *([UnicodeForm("nfd"), StripMarks("Mn", 8)] if self.strip_accents else []),
            *([Lowercase()] if self.lowercase else []),
        )


class BertFormat(Format):
    """BERT's vocab.txt."""

    name = "bert"
    suffixes = ("vocab.txt",)
    file_names = ("vocab.txt",)
    folder_rank = 70
    options = BertOptions

    def read(self, request: ReadRequest) -> Spec:
        path, settings = request.path, Settings(request.path.parent)
        vocab = _read_pieces(path)
        _check_is_bert(path, settings)
        options = _complete(request.options, settings)
        if options.unknown not in vocab:
            raise FormatError(
                f"{path} lacks the unknown token {options.unknown!r}. It is cut short or not "
                "a BERT vocabulary, or its unknown token must be named with unknown=."
            )
        if options.lowercase is None:
            raise LoadOptionError(
                f"{path} does not say whether text is lowercased, which decides ids. Give "
                "lowercase=True for an uncased model or lowercase=False for a cased one. "
                "On the command line: --load-set lowercase=true"
            )
        return _build(vocab, options, settings)

    def write(self, request: WriteRequest) -> Written:
        spec, path = request.spec, request.path
        options = _options_of(spec)
        for token, piece in enumerate(spec.model.vocab):
            if piece is None:
                raise cannot_hold("bert", f"the id {token} is unused")
            if piece != _trim(piece) or not piece or any(s in piece for s in ("\n", "\r", _ZEROS)):
                raise cannot_hold("bert", f"the piece {piece!r} does not fit on a line")
        files: dict[Path, bytes] = {}
        config: dict[str, Any] = {}
        if request.is_folder:
            config = {
                "tokenizer_class": "BertTokenizer",
                "do_lower_case": options.lowercase,
                "strip_accents": options.strip_accents,
                "tokenize_chinese_chars": options.split_ideographs,
                # Null, or transformers would append the tokens that the vocabulary lacks.
                **{role: None for role, token in _ROLES.items() if token not in spec.model.ids},
                **config_of(spec),
                "unk_token": options.unknown,
            }
            files[path.with_name(CONFIG)] = json_bytes(config)
        files[path] = "".join(f"{piece}\n" for piece in spec.model.vocab).encode()
        reread = _build(spec.model.vocab, options, Settings(path.parent, config))
        usual = _complete(BertOptions(lowercase=options.lowercase), Settings(path.parent, {}))
        needed = {k: v for k, v in options.to_json().items() if v != usual.to_json()[k]}

        def read_under(settings: Settings) -> Spec:
            # Nobody gives an option that the settings seem to hold.
            stated = {o: None for o, key in _KEYS.items() if settings.values.get(key) is not None}
            given = replace(options, **stated)  # type: ignore[arg-type]
            return _build(spec.model.vocab, _complete(given, settings), settings)

        require_agreement(path, config, spec, reread, read_under)
        return Written(
            files=files,
            differences=list(losses(spec, reread)),
            load_options=None if config else {"lowercase": options.lowercase, **needed},
        )

    def known_differences(self) -> Sequence[Difference]:
        return LOSSES

    def open_with_owner(self, request: ReadRequest) -> Owner | None:
        options = _complete(request.options, Settings(request.path.parent))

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


def _check_is_bert(path: Path, settings: Settings) -> None:
    if (family := settings.family()) not in (None, *_FAMILIES):
        problem = f"belongs to a tokenizer of the kind {family!r}"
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


def _complete(given: BertOptions, settings: Settings) -> BertOptions:
    """The options, with those left out filled in from the settings or the defaults."""

    def choose(name: str, default: bool | None) -> Any:
        option = getattr(given, name)
        return settings.get(_KEYS[name], bool, default) if option is None else option

    lowercase = choose("lowercase", None)
    return replace(
        given,
        lowercase=lowercase,
        strip_accents=choose("strip_accents", lowercase),
        split_ideographs=choose("split_ideographs", True),
        unknown=given.unknown or settings.roles({}, ()).get("unk_token", "[UNK]"),
    )


def _build(vocab: tuple[str | None, ...], options: BertOptions, settings: Settings) -> Spec:
    unknown = options.unknown or "[UNK]"
    roles = settings.roles(_ROLES, vocab) | {"unk_token": unknown}
    added = settings.added_tokens(vocab, [*roles.values(), *options.special_tokens])
    template = Template()
    if "cls_token" in roles and "sep_token" in roles:
        end = roles["sep_token"]
        single = (fixed(added, roles["cls_token"]), TemplatePart("A"), fixed(added, end))
        template = Template(single, (*single, TemplatePart("B", type_id=1), fixed(added, end, 1)))
    return Spec(
        WordPiece(vocab, unknown=unknown),
        added_tokens=added,
        normalizers=options.normalizers(),
        splitters=_SPLITTERS,
        template=template,
        decoders=(WordPieceDecoder(),),
        metadata=settings.metadata(roles),
    )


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
        special_tokens=tuple(token for token in special if token not in _ROLES.values()),
    )
    for what, actual, wanted in [
        ("normalizers", spec.normalizers, options.normalizers()),
        ("splitters", spec.splitters, _SPLITTERS),
    ]:
        if actual != wanted:
            detail = " in their settings" if kinds(actual) == kinds(wanted) else ""
            raise cannot_hold("bert", f"its {what} ({kinds(actual)}) differ from BERT's{detail}")
    return options
