"""The `sentencepiece` format."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from tokkit import ConfigError, FormatError, Spec
from tokkit.plugin import (
    FOLDER_SETTINGS,
    LOSSES,
    SENTENCEPIECE_DIFFERENCES,
    Difference,
    Format,
    LoadOptionError,
    LoadOptions,
    ModelFolder,
    Owner,
    ReadRequest,
    Template,
    TemplatePart,
    WriteRequest,
    Written,
    file_or_model,
    losses,
    named_class,
    read_bytes,
    unfit,
    with_sentencepiece_stages,
)
from tokkit_plugins.sentencepiece import marian
from tokkit_plugins.sentencepiece.model_classes import as_class_builds
from tokkit_plugins.sentencepiece.reading import read_model, starts_as_model
from tokkit_plugins.sentencepiece.writing import model_of, role_pieces, serialize, vocab_listing

_PLAIN_SUFFIXES = (".model", ".spm")
_MISTRAL_NAME = re.compile(r"[^.].*\.model\.v\d+(m\d+)?")  # with the version of its chat format


@dataclass(frozen=True, kw_only=True)
class SentencePieceOptions(LoadOptions):
    """What `add_special_tokens=True` adds. The file does not say."""

    add_bos: bool = False
    add_eos: bool = False


class SentencePieceFormat(Format):
    """sentencepiece's .model, with a .vocab beside it."""

    name = "sentencepiece"
    suffixes = (*_PLAIN_SUFFIXES, *(f".model.{v}" for v in ("v1", "v2", "v3", "v7", "v7m1")))
    file_names = (
        *("tokenizer.model", "spiece.model", "sentencepiece.bpe.model", "spm.model"),
        *("sentencepiece.model", marian.SOURCE),
    )
    folder_rank = 20
    options = SentencePieceOptions
    applies_settings = True

    def recognizes(self, path: Path) -> bool:
        with path.open("rb") as file:
            return starts_as_model(file.read(256))

    def find(self, folder: Path) -> list[Path]:
        if _is_marian(folder):
            return [folder / marian.SOURCE]
        plain = sorted(p for suffix in _PLAIN_SUFFIXES for p in folder.glob(f"[!.]*{suffix}"))
        return plain or sorted(p for p in folder.glob("*") if _MISTRAL_NAME.fullmatch(p.name))

    def companions(self, name: str) -> Sequence[str]:
        return (marian.SOURCE, marian.VOCAB) if name.endswith(".spm") else ()

    def read(self, request: ReadRequest) -> Spec:
        path = request.path

        def as_model(own: Spec, folder: ModelFolder) -> Spec:
            known = folder.tokenizer_class
            assert known is not None
            if known.family == "marian":
                return _with_ends(marian.read_marian(path, folder, known), request)
            is_mistrals = _MISTRAL_NAME.fullmatch(path.name)
            if is_mistrals and not (folder.config or folder.listed):
                return own  # Mistral's own layout, which mistral-common runs in sentencepiece
            if known.family == "generic" and path.name != "tokenizer.model" and not is_mistrals:
                raise ConfigError(
                    "The settings beside it name no class that reads it, and a model's class may "
                    "move sentencepiece's ids. Add its tokenizer.json, or its tokenizer_class."
                )
            return _with_ends(as_class_builds(own, folder, known), request)

        assumed = named_class("MarianTokenizer") if _is_marian(path.parent) else None
        own = _with_ends(read_model(read_bytes(path)), request)
        return file_or_model(own, request, as_model, assumed)

    def write(self, request: WriteRequest) -> Written:
        spec = request.spec
        target, differences = with_sentencepiece_stages(spec, fold_added_tokens=True)
        message, listing = model_of(target), request.path.with_suffix(".vocab")
        if listing == request.path:
            raise ConfigError(f"{listing} is the name of the listing. End the name in .model.")
        single, pieces = spec.template.single, role_pieces(target)
        ends = {
            role: tuple(id for part in end for id in part.ids if spec.pieces[id] == pieces[role])
            for role, end in {"bos": single[:1], "eos": single[-1:]}.items()
        }
        # Whoever opens a folder, as AutoTokenizer does, gives no options.
        reread = replace(spec, template=Template() if request.is_folder else _template(**ends))
        folder = ModelFolder(request.path.parent)
        is_described = request.is_folder or request.path.name in self.file_names
        if (
            is_described
            and folder.tokenizer_class
            and not (folder.path / "tokenizer.json").exists()
        ):
            differences = [*differences, unfit(folder, "transformers builds its own pipeline.")]
        return Written(
            files={listing: vocab_listing(message), request.path: serialize(message)},
            differences=[*differences, *losses(spec, reread)],
            load_options={f"add_{role}": True for role, ids in ends.items() if ids} or None,
        )

    def known_differences(self) -> Sequence[Difference]:
        template = (d for d in LOSSES if d.name == "template-not-stored")
        return (*SENTENCEPIECE_DIFFERENCES, *template, FOLDER_SETTINGS)

    def open_with_owner(self, request: ReadRequest) -> Owner:
        import sentencepiece

        try:
            processor = sentencepiece.SentencePieceProcessor(model_proto=read_bytes(request.path))
        except (OSError, RuntimeError, ValueError) as error:
            raise FormatError(f"sentencepiece cannot open {request.path}: {error}") from None
        return Owner(
            library=f"sentencepiece {sentencepiece.__version__}",
            encode_batch=lambda texts: processor.encode(list(texts)),
        )


def _is_marian(folder: Path) -> bool:
    return all((folder / name).is_file() for name in (marian.SOURCE, marian.VOCAB))


def _with_ends(spec: Spec, request: ReadRequest) -> Spec:
    """`spec` with the ends that the options ask for, beside those that its template has."""
    wanted = [role for role in ("bos", "eos") if getattr(request.options, f"add_{role}", False)]
    single = spec.template.single
    ends = {"bos": single[0].ids, "eos": single[-1].ids}
    for role in (missing := [role for role in wanted if not ends[role]]):
        if (piece := spec.metadata["roles"].get(f"{role}_token")) is None:
            raise LoadOptionError(f"{request.path} has no {role} piece. Leave out add_{role}.")
        ends[role] = (spec.special_tokens[piece],)
    return replace(spec, template=_template(**ends)) if missing else spec


def _template(bos: tuple[int, ...], eos: tuple[int, ...]) -> Template:
    def around(text: TemplatePart) -> tuple[TemplatePart, ...]:
        before, after = (TemplatePart(ids=ids, type_id=text.type_id) for ids in (bos, eos))
        return tuple(part for part in (before, text, after) if part.ids or part.sequence)

    first = around(TemplatePart("A"))
    return Template(first, first + around(TemplatePart("B", type_id=1)))
