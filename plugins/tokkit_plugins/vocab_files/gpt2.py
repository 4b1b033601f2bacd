"""GPT-2's pair of files: vocab.json, with each piece's id, and merges.txt."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from tokkit import FormatError, Spec
from tokkit.plugin import (
    BYTE_ALPHABET,
    FOLDER_SETTINGS,
    LOSSES,
    ByteLevel,
    ByteLevelDecoder,
    Difference,
    Format,
    LoadOptionError,
    MergeBpe,
    ModelFolder,
    Owner,
    Pattern,
    PrefixOptions,
    PrefixSpace,
    RankBpe,
    ReadRequest,
    Split,
    Template,
    Word,
    WriteRequest,
    Written,
    can_be_word,
    class_stages,
    merges_from_ranks,
    named_class,
    named_splits,
)
from tokkit_plugins.vocab_files import clip
from tokkit_plugins.vocab_files.config import (
    absent_roles,
    beside_vocabulary,
    class_of,
    with_settings,
    with_special,
)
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
from tokkit_plugins.vocab_files.owner import open_in_tokenizers

_GPT2, _ROBERTA = named_class("GPT2Tokenizer"), named_class("RobertaTokenizer")
_FAMILIES = ("gpt2", "roberta", "qwen2", "qwen3.5")
_PARTNERS = {"vocab.json": "merges.txt", "encoder.json": "vocab.bpe"}


@dataclass(frozen=True, kw_only=True)
class Gpt2Options(PrefixOptions):
    """What the two files do not hold. An option left out is taken from tokenizer_config.json."""

    split: str | None = None
    """The name of a known split. By default, GPT-2's."""
    special_tokens: tuple[str, ...] = ()
    """Pieces that are special, besides <|endoftext|>."""

    def validate(self) -> None:
        super().validate()
        if self.split is not None:
            named_splits(self.split)


class Gpt2Format(Format):
    """GPT-2's vocab.json with merges.txt, and CLIP's."""

    name = "gpt2"
    file_names = (*_PARTNERS, *_PARTNERS.values())
    folder_rank = 60
    options = Gpt2Options
    applies_settings = True

    def companions(self, name: str) -> Sequence[str]:
        return [path.name for path in _pair_of(Path(name))]

    def find(self, folder: Path) -> list[Path]:
        for vocab, merges in _PARTNERS.items():
            # Half a pair is still found, to be reported, unless BERT's file is there instead.
            is_wanted = (folder / merges).is_file() or not (folder / "vocab.txt").is_file()
            if (folder / vocab).is_file() and is_wanted:
                return [folder / vocab]
        return []

    def read(self, request: ReadRequest) -> Spec:
        vocab_path, merges_path = _pair_of(request.path)
        vocab = read_vocab(vocab_path)
        if not merges_path.exists() and "Ġ" not in vocab:
            raise FormatError(
                f"{vocab_path} has no {merges_path.name} beside it and is not byte-level, so it is "
                "not in GPT-2's form. tokkit reads other kinds, such as a speech model's list of "
                "characters, only from a tokenizer.json."
            )
        if not merges_path.exists():
            raise FormatError(f"{vocab_path} needs {merges_path.name} beside it, which is missing.")
        _, merges = read_merges(merges_path)
        pieces = set(vocab)
        is_clip = clip.is_clip(pieces)
        if not is_clip and ("Ġ" not in pieces or {"a</w>", "e</w>"} <= pieces):
            raise FormatError(
                f"{vocab_path} is not a byte-level vocabulary in GPT-2's form. "
                "Load the model's tokenizer.json."
            )
        for number, (left, right) in merges.items():
            for piece in (left, right, left + right):
                if piece not in pieces:
                    raise FormatError(
                        f"{merges_path}, line {number}: the merge needs {piece!r}, which is not in "
                        f"{vocab_path.name}. One file is damaged, or they are not a pair."
                    )
        folder = ModelFolder(vocab_path.parent)
        read = _read_clip if is_clip else _read_gpt2
        spec = read(vocab, tuple(merges.values()), folder, request)
        if orphan := (clip.piece_without_merge if is_clip else _piece_without_merge)(spec):
            raise FormatError(
                f"{merges_path} has no merge for {orphan!r} of {vocab_path.name}. "
                "It is cut short, or they are not a pair."
            )
        return spec

    def write(self, request: WriteRequest) -> Written:
        spec, model = request.spec, _model_of(request.spec)
        vocab_path, merges_path = _pair_of(request.path)
        options = Gpt2Options(
            prefix_space=_has_prefix_space(spec),
            special_tokens=tuple(t for t in spec.special_tokens if t != "<|endoftext|>"),
        )
        alone = _build(model, options, ModelFolder(None), False)
        if piece := _piece_without_merge(replace(alone, added_tokens=spec.added_tokens)):
            raise cannot_hold("gpt2", f"no merge makes {piece!r}, which would read as a cut file")
        if options.prefix_space and not request.is_folder:
            raise cannot_hold("gpt2", "its prefix space needs a config file, so name a folder")
        build = partial(_build, model, replace(options, prefix_space=None))
        files, differences = beside_vocabulary(request, _config(spec), build, alone)
        files[merges_path] = merges_bytes("gpt2", "0.2", model.merges)
        files[vocab_path] = vocab_bytes(model.vocab)
        return Written(
            files=files,
            differences=differences,
            load_options=None if request.is_folder else {"special_tokens": options.special_tokens},
        )

    def known_differences(self) -> Sequence[Difference]:
        return (*LOSSES, FOLDER_SETTINGS)

    def open_with_owner(self, request: ReadRequest) -> Owner | None:
        spec = self.read(request)
        if clip.is_clip(spec.model.ids):  # tokenizers has no pipeline of its own for it
            return None

        def build(library: Any) -> Any:
            tokenizer = library.Tokenizer(
                library.models.BPE.from_file(*map(str, _pair_of(request.path)))
            )
            tokenizer.pre_tokenizer = library.pre_tokenizers.ByteLevel(
                add_prefix_space=_has_prefix_space(spec)
            )
            return tokenizer

        return open_in_tokenizers(spec, build)


def _pair_of(path: Path) -> tuple[Path, Path]:
    """The vocabulary and the merges, from either. Both may have a prefix: "ko-vocab.json"."""
    for names in _PARTNERS.items():
        for name in names:
            if path.name.lower().endswith(name):
                prefix = path.name[: -len(name)]
                vocab, merges = (path if n == name else path.with_name(prefix + n) for n in names)
                return vocab, merges
    return path, path.with_name(f"{path.stem}-merges.txt")


def _read_gpt2(
    vocab: tuple[str | None, ...],
    merges: tuple[Merge, ...],
    folder: ModelFolder,
    request: ReadRequest,
) -> Spec:
    known = class_of(folder, request.is_folder)
    if known and known.family not in _FAMILIES and request.options.split is None:
        raise LoadOptionError(
            f"By the settings beside it, {request.path} belongs to {known.name}, which may "
            "not split text as GPT-2 does. Load its tokenizer.json, or "
            "name the pattern, as in ",
            ("split", "gpt2"),
            ".",
        )
    return _build(MergeBpe(vocab, merges), request.options, folder, request.is_folder)


def _read_clip(
    vocab: tuple[str | None, ...],
    merges: tuple[Merge, ...],
    folder: ModelFolder,
    request: ReadRequest,
) -> Spec:
    known, options = class_of(folder, request.is_folder), request.options
    if known and known.family != "clip":
        raise FormatError(
            f"{request.path} is in CLIP's form, but by the settings beside it belongs to "
            f"{known.name}, which may split text otherwise. Load the model's tokenizer.json."
        )
    if options.split is not None or options.wants_prefix:
        raise LoadOptionError(
            f"{request.path} is CLIP's, which has its own split and drops spaces. "
            "Leave out split and prefix_space."
        )
    spec = clip.build(vocab, merges, folder, request.is_folder)
    return with_special(spec, options.special_tokens)


def _build(model: MergeBpe, options: Gpt2Options, folder: ModelFolder, is_folder: bool) -> Spec:
    folder = folder.overridden(add_prefix_space=options.wants_prefix)
    named = class_of(folder, is_folder)
    known = named if named and named.family in _FAMILIES else _GPT2
    normalizers, splitters = class_stages(known.family, folder) or ((), ())
    if options.split is not None:
        at = next(at for at, stage in enumerate(splitters) if isinstance(stage, Split))
        splitters = (*splitters[:at], *named_splits(options.split), *splitters[at + 1 :])
    if not is_folder:  # here the space goes before the text, where Qwen's class gives each word one
        splitters = tuple(sorted(splitters, key=lambda stage: stage != PrefixSpace()))
    template = Template()
    if known.family == "roberta":
        template = Template(
            trim_offsets=folder.get("trim_offsets", bool, True),
            keep_prefix_space=PrefixSpace() in splitters,
        )
        # As in RoBERTa's own tokenizer.json. transformers 5 does not do it for these two files.
        is_stated = is_folder or folder.lists_tokens or "mask_token" in folder.roles
        known = replace(known, mask_takes_space=not is_stated)
    spec = Spec(
        model,
        normalizers=normalizers,
        splitters=splitters,
        template=template,
        decoders=(ByteLevelDecoder(),),
    )
    spec = with_settings(spec, folder, known, is_folder, is_assumed=known is _GPT2)
    return with_special(spec, options.special_tokens)


def _piece_without_merge(spec: Spec) -> str | None:
    """A piece that training would have made from two others, and that no merge makes."""
    model, split = spec.model, [s for s in spec.splitters if isinstance(s, Split)][-1]
    assert isinstance(model, MergeBpe)
    made = {left + right for left, right in model.merges}
    added = {token.content for token in spec.added_tokens}
    longest = max(map(len, made), default=1)
    for piece in model.ids:
        if not 1 < len(piece) <= 2 * longest or piece in made or piece in added:
            continue
        cuts = ((piece[:at], piece[at:]) for at in range(1, len(piece)))
        if any(all(len(p) == 1 or p in made for p in pair) for pair in cuts) and (
            # Part of a character is never a word, and is merged all the same.
            can_be_word(piece, split.pattern) or not can_be_word(piece, None)
        ):
            return piece
    return None


def _has_prefix_space(spec: Spec) -> bool:
    return spec.splitters[:1] == (PrefixSpace(),)


def _model_of(spec: Spec) -> MergeBpe:
    """The model as the files hold it, or `UnsupportedError`."""
    model = merges_from_ranks(spec.model) if isinstance(spec.model, RankBpe) else spec.model
    if not isinstance(model, MergeBpe) or not spec.is_byte_level:
        raise cannot_hold("gpt2", "it is not byte-level BPE")
    if spec.normalizers:
        raise cannot_hold("gpt2", f"it has normalizers ({kinds(spec.normalizers)})")
    match spec.splitters[_has_prefix_space(spec) :]:
        case (Split(pattern, "isolated") | Split(pattern, "removed", True), ByteLevel()):
            if pattern.name != "gpt2" or pattern.unicode != Pattern.named("gpt2").unicode:
                raise cannot_hold(
                    "gpt2",
                    f"it splits text by {pattern.name or 'its own'} pattern, and the files are "
                    'read with GPT-2\'s (train with split="gpt2" to get that one)',
                )
        case _:
            raise cannot_hold("gpt2", f"its splitters ({kinds(spec.splitters)}) are not GPT-2's")
    require_settings("gpt2", model, {"prefix": "", "suffix": ""})
    if not set(BYTE_ALPHABET) <= model.ids.keys():
        require_settings("gpt2", model, {"unknown": None, "byte_fallback": False})
    if "Ġ" not in model.ids:
        raise cannot_hold("gpt2", "it has no token for a space")
    # Special tokens go into vocab.json, so that their ids need no other file.
    special = set(spec.special_tokens.values())
    vocab = [*model.vocab, *[None] * (max(special, default=0) + 1 - len(model.vocab))]
    for token in special:
        vocab[token] = spec.pieces[token]
    if len(set(filter(None, vocab))) < len(list(filter(None, vocab))):
        raise cannot_hold("gpt2", "a special token is spelled like another piece")
    plain = MergeBpe(tuple(vocab), tuple(ordered_merges(model)))
    if model.ignore_merges:
        for piece, token in model.ids.items():
            is_whole = token in special or len(plain.tokenize(Word(piece))) == 1
            if not is_whole and can_be_word(piece, pattern):
                raise cannot_hold("gpt2", f"{piece!r} is one token, which no merges make")
    return plain


def _config(spec: Spec) -> dict[str, Any]:
    """The class whose template is the spec's, and the keys that make it build this tokenizer."""
    known, flags = _GPT2, {"add_bos_token": False, "add_eos_token": False}
    config: dict[str, Any] = {}
    special = {token: content for content, token in spec.special_tokens.items()}
    match [special.get(i) for part in spec.template.single for i in part.ids or [-1]]:
        case ["<s>", None, "</s>"]:
            known = _ROBERTA
            config = {"cls_token": "<s>", "sep_token": "</s>"}
            config["trim_offsets"] = spec.template.trim_offsets
        case [str(start), None]:
            config = {"bos_token": start, "add_bos_token": True}
    return {
        "tokenizer_class": known.name,
        "add_prefix_space": _has_prefix_space(spec),
        **flags,
        **absent_roles(spec, known),
        **config,
    }
