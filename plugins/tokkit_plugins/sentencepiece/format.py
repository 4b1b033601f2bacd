"""The `sentencepiece` format."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from tokkit import ConfigError, FormatError, Spec
from tokkit.plugin import (
    LOSSES,
    SENTENCEPIECE_DIFFERENCES,
    Difference,
    Format,
    LoadOptionError,
    LoadOptions,
    Owner,
    ReadRequest,
    Template,
    TemplatePart,
    WriteRequest,
    Written,
    losses,
    read_bytes,
    with_sentencepiece_stages,
)
from tokkit_plugins.sentencepiece.reading import read_model
from tokkit_plugins.sentencepiece.writing import model_of, role_pieces, serialize, vocab_listing


@dataclass(frozen=True, kw_only=True)
class SentencePieceOptions(LoadOptions):
    """What `add_special_tokens=True` adds. The file does not say."""

    add_bos: bool = False
    add_eos: bool = False


class SentencePieceFormat(Format):
    """sentencepiece's .model, with a .vocab beside it."""

    name = "sentencepiece"
    suffixes = (".model", ".spm")
    folder_rank = 20
    options = SentencePieceOptions

    def read(self, request: ReadRequest) -> Spec:
        spec = read_model(read_bytes(request.path))
        options = request.options
        ends: dict[str, tuple[int, ...]] = {"bos": (), "eos": ()}
        for role in [role for role in ends if getattr(options, f"add_{role}", False)]:
            if (piece := spec.metadata["roles"].get(f"{role}_token")) is None:
                raise LoadOptionError(f"{request.path} has no {role} piece. Leave out add_{role}.")
            ends[role] = (spec.model.ids[piece],)
        return replace(spec, template=_template(**ends)) if any(ends.values()) else spec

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
        reread = replace(spec, template=_template(**ends))
        return Written(
            files={listing: vocab_listing(message), request.path: serialize(message)},
            differences=[*differences, *losses(spec, reread)],
            load_options={f"add_{role}": True for role, ids in ends.items() if ids} or None,
        )

    def known_differences(self) -> Sequence[Difference]:
        return (*SENTENCEPIECE_DIFFERENCES, *(d for d in LOSSES if d.name == "template-not-stored"))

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


def _template(bos: tuple[int, ...], eos: tuple[int, ...]) -> Template:
    def around(text: TemplatePart) -> tuple[TemplatePart, ...]:
        before, after = (TemplatePart(ids=ids, type_id=text.type_id) for ids in (bos, eos))
        return tuple(part for part in (before, text, after) if part.ids or part.sequence)

    first = around(TemplatePart("A"))
    return Template(first, first + around(TemplatePart("B", type_id=1)))
