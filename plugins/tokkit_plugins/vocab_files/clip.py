"""CLIP's vocab.json and merges.txt: byte-level, lowercased, and with </w> at a word's end."""

from collections.abc import Collection

from tokkit import Spec
from tokkit.plugin import (
    BYTE_ALPHABET,
    ByteLevelDecoder,
    MergeBpe,
    ModelFolder,
    class_stages,
    named_class,
)
from tokkit_plugins.vocab_files.config import with_settings
from tokkit_plugins.vocab_files.lists import Merge

_END = "</w>"


def is_clip(pieces: Collection[str | None]) -> bool:
    return "<|startoftext|>" in pieces and all(byte + _END in pieces for byte in BYTE_ALPHABET)


def build(
    vocab: tuple[str | None, ...], merges: tuple[Merge, ...], folder: ModelFolder, is_folder: bool
) -> Spec:
    unknown = folder.roles.get("unk_token")
    normalizers, splitters = class_stages("clip", folder) or ((), ())
    spec = Spec(
        MergeBpe(vocab, merges, unknown.content if unknown else "<|endoftext|>", suffix=_END),
        normalizers=normalizers,
        splitters=splitters,
        decoders=(ByteLevelDecoder(),),
    )
    return with_settings(spec, folder, named_class("CLIPTokenizer"), is_folder, is_assumed=False)


def piece_without_merge(spec: Spec) -> str | None:
    """A piece that is no byte and no added token, and that no merge makes."""
    assert isinstance(spec.model, MergeBpe)
    known = {*map("".join, spec.model.merges), *(token.content for token in spec.added_tokens)}
    return next(
        (p for p in spec.model.ids if len(p.removesuffix(_END)) > 1 and p not in known), None
    )
