"""GPT-2's pair of files: vocab.json, with each piece's id, and merges.txt."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from tokkit import FormatError, Spec
from tokkit.plugin import (
    BYTE_ALPHABET,
    LOSSES,
    AddedToken,
    ByteLevel,
    ByteLevelDecoder,
    Difference,
    Format,
    LoadOptionError,
    LoadOptions,
    MergeBpe,
    Owner,
    Pattern,
    PrefixSpace,
    RankBpe,
    ReadRequest,
    Split,
    Template,
    TemplatePart,
    UnicodeForm,
    Word,
    WriteRequest,
    Written,
    can_be_word,
    losses,
    merges_from_ranks,
)
from tokkit_plugins.plaintext.lists import (
    cannot_hold,
    json_bytes,
    kinds,
    merges_bytes,
    ordered_merges,
    read_merges,
    read_vocab,
    require_settings,
    vocab_bytes,
)
from tokkit_plugins.plaintext.neighbours import require_agreement
from tokkit_plugins.plaintext.owner import open_in_tokenizers
from tokkit_plugins.plaintext.settings import CONFIG, Settings, config_of, fixed

_GPT2_ROLES = dict.fromkeys(("bos_token", "eos_token", "unk_token"), "<|endoftext|>")
_ROBERTA_ROLES = {
    **dict.fromkeys(("bos_token", "cls_token"), "<s>"),
    **dict.fromkeys(("eos_token", "sep_token"), "</s>"),
    **{f"{role}_token": f"<{role}>" for role in ("unk", "pad", "mask")},
}
_ROBERTA_FAMILIES = ("roberta", "bart", "longformer", "led")
_FAMILIES = (None, "gpt2", "gpt_neo", "gptj", "codegen", "qwen2", *_ROBERTA_FAMILIES)
_PARTNERS = {"vocab.json": "merges.txt", "encoder.json": "vocab.bpe"}


@dataclass(frozen=True, kw_only=True)
class Gpt2Options(LoadOptions):
    """What the two files do not hold. An option left out is taken from tokenizer_config.json."""

    split: str | None = None
    """The name of a known pattern. By default, GPT-2's."""
    prefix_space: bool | None = None
    """By default, false."""
    special_tokens: tuple[str, ...] = ()
    """Pieces that are special, besides <|endoftext|>."""

    def validate(self) -> None:
        if self.split is not None:
            Pattern.named(self.split)


class Gpt2Format(Format):
    """GPT-2's vocab.json with merges.txt."""

    name = "gpt2"
    file_names = (*_PARTNERS, *_PARTNERS.values())
    folder_rank = 60
    options = Gpt2Options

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
        if "Ġ" not in pieces or {"a</w>", "e</w>"} <= pieces:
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
        settings = Settings(vocab_path.parent)
        family = settings.family()
        if family not in _FAMILIES and request.options.split is None:
            raise LoadOptionError(
                f"By the settings beside it, {request.path} belongs to a tokenizer of the kind "
                f"{family!r}, which may not split text as GPT-2 does. Load its tokenizer.json, or "
                'name the pattern, as in split="gpt2". On the command line: --load-set split=gpt2'
            )
        spec = _build(MergeBpe(vocab, tuple(merges.values())), request.options, settings, family)
        if orphan := _piece_without_merge(spec):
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
        files: dict[Path, bytes] = {}
        config = _config(spec) if request.is_folder else {}
        if config:
            files[vocab_path.with_name(CONFIG)] = json_bytes(config)
        files[merges_path] = merges_bytes("gpt2", "0.2", model.merges)
        files[vocab_path] = vocab_bytes(model.vocab)
        settings = Settings(vocab_path.parent, config)
        reread = _build(model, options, settings, settings.family() if config else None)
        if piece := _piece_without_merge(reread):
            raise cannot_hold("gpt2", f"no merge makes {piece!r}, which would read as a cut file")
        if options.prefix_space and not config:
            raise cannot_hold("gpt2", "its prefix space needs a config file, so name a folder")

        def read_under(settings: Settings) -> Spec:
            return _build(model, replace(options, prefix_space=None), settings, settings.family())

        require_agreement(vocab_path, config, spec, reread, read_under)
        return Written(
            files=files,
            differences=list(losses(spec, reread)),
            load_options=None if config else {"special_tokens": options.special_tokens},
        )

    def known_differences(self) -> Sequence[Difference]:
        return LOSSES

    def open_with_owner(self, request: ReadRequest) -> Owner | None:
        spec = self.read(request)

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


def _build(model: MergeBpe, options: Gpt2Options, settings: Settings, family: str | None) -> Spec:
    is_roberta = family in _ROBERTA_FAMILIES
    roles = settings.roles(_ROBERTA_ROLES if is_roberta else _GPT2_ROLES, model.vocab)
    added = settings.added_tokens(model.vocab, [*roles.values(), *options.special_tokens])
    prefix_space = options.prefix_space
    if prefix_space is None:
        prefix_space = settings.get("add_prefix_space", bool, False)
    template = Template()
    text_a, text_b = TemplatePart("A"), TemplatePart("B")
    if is_roberta:
        start, end = fixed(added, roles.get("cls_token")), fixed(added, roles.get("sep_token"))
        template = Template(
            (start, text_a, end),
            (start, text_a, end, end, text_b, end),
            trim_offsets=settings.get("trim_offsets", bool, True),
            keep_prefix_space=prefix_space,
        )
        if "mask_token" not in settings.values and "added_tokens_decoder" not in settings.values:
            added = tuple(_swallow_space(token, "<mask>") for token in added)
    elif settings.get("add_bos_token", bool) or settings.get("add_eos_token", bool):
        before, after = (
            [fixed(added, roles.get(role))] if settings.get(f"add_{role}", bool) else []
            for role in ("bos_token", "eos_token")
        )
        single = (*before, text_a, *after)
        template = Template(single, (*single, *before, text_b, *after))
    is_qwen = family == "qwen2"
    split = Split(Pattern.named(options.split or ("qwen2" if is_qwen else "gpt2")))
    return Spec(
        model,
        added_tokens=added,
        normalizers=(UnicodeForm("nfc"),) if is_qwen else (),
        splitters=(*([PrefixSpace()] if prefix_space else []), split, ByteLevel()),
        template=template,
        decoders=(ByteLevelDecoder(),),
        metadata=settings.metadata(roles),
    )


def _swallow_space(token: AddedToken, content: str) -> AddedToken:
    return replace(token, lstrip=True) if token.content == content else token


def _piece_without_merge(spec: Spec) -> str | None:
    """A piece that training would have made from two others, and that no merge makes."""
    model, split = spec.model, spec.splitters[-2]
    assert isinstance(model, MergeBpe) and isinstance(split, Split)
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
    config = {
        "tokenizer_class": "GPT2Tokenizer",
        "add_prefix_space": _has_prefix_space(spec),
        # Null, or transformers would append <|endoftext|> to a vocabulary that lacks it.
        **{role: None for role, token in _GPT2_ROLES.items() if token not in spec.special_tokens},
        **config_of(spec),
    }
    special = {token: content for content, token in spec.special_tokens.items()}
    layout = [special.get(i) for part in spec.template.single for i in part.ids or [-1]]
    match layout:
        case ["<s>", None, "</s>"]:
            roles = {r: t if t in spec.special_tokens else None for r, t in _ROBERTA_ROLES.items()}
            config |= {**roles, "tokenizer_class": "RobertaTokenizer"}
            config["trim_offsets"] = spec.template.trim_offsets
        case [str(start), None]:
            config |= {"bos_token": start, "add_bos_token": True}
    return config
