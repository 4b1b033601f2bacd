"""Marian's tokenizer: source.spm cuts the text, and vocab.json gives each piece its id."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from tokkit import ConfigError, Spec, Tokenizer
from tokkit.plugin import (
    Aligned,
    Lookup,
    ModelFolder,
    SentencePieceDecoder,
    Splitter,
    TokenizerClass,
    around_vocabulary,
    cached_property,
    pieces_by_id,
    read_bytes,
    read_json,
)
from tokkit_plugins.sentencepiece.reading import read_model

SOURCE, VOCAB = "source.spm", "vocab.json"


@dataclass(frozen=True)
class MarianSplit(Splitter):
    """Cuts off a leading language code, such as `>>fra<<`, and the rest into a model's pieces.

    No one model can stand for both files, since each has pieces that the other lacks.
    """

    kind = "marian_split"
    model: bytes = field(repr=False)

    def validate(self) -> None:
        self.own  # noqa: B018 (reading it checks it)

    @cached_property
    def own(self) -> Spec:
        return read_model(self.model)

    @cached_property
    def _cutter(self) -> Tokenizer:
        return Tokenizer(Spec(self.own.model))

    def split(self, text: Aligned) -> Iterator[Aligned]:
        if text.text.startswith(">>") and (end := text.text.find("<<")) >= 0:
            yield text[: end + 2]
            text = text[end + 2 :]
        if text and (text := self.own.normalizers[0].normalize(text)):
            yield from (text[token.start : token.end] for token in self._cutter.segment(text.text))


def read_marian(path: Path, folder: ModelFolder, known: TokenizerClass) -> Spec:
    """The tokenizer of the source language, with the vocabulary that both languages share."""
    if path.name != SOURCE:
        raise ConfigError(f"A Marian model reads its input with {SOURCE}, and its ids in {VOCAB}.")
    for key in "separate_vocabs", "sp_model_kwargs":
        if folder.config.get(key):
            raise ConfigError(f"tokkit cannot apply {key} of tokenizer_config.json.")
    ids = read_json(path.with_name(VOCAB))
    if not isinstance(ids, dict):
        raise ConfigError(f"{VOCAB} must hold an object of pieces and ids.")
    unknown = folder.roles.get("unk_token")
    splitter = MarianSplit(read_bytes(path))
    if splitter.own.model.has_byte_fallback:
        raise ConfigError("tokkit cannot run a Marian model with byte fallback.")
    spec = Spec(
        Lookup(pieces_by_id(ids), unknown.content if unknown else "<unk>"),
        splitters=(splitter,),
        decoders=(SentencePieceDecoder(),),
    )
    if "model_max_length" not in folder.config:
        folder = folder.overridden(model_max_length=512)
    spec = around_vocabulary(spec, folder, known)
    if flagged := [t for t in spec.added_tokens if t.lstrip or t.rstrip or t.single_word]:
        raise ConfigError(f"tokkit cannot apply Marian's flags of {flagged[0].content!r}.")
    return spec
