"""Which special token pads, which ends a text, and so on."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tokkit.spec import Spec

_USUAL_SPELLINGS = {
    "bos_token": ("<s>", "<bos>", "[BOS]", "<|begin_of_text|>"),
    "cls_token": ("[CLS]", "<cls>"),
    "eos_token": ("</s>", "<eos>", "[EOS]", "<|end_of_text|>", "<|endoftext|>"),
    "mask_token": ("[MASK]", "<mask>"),
    "pad_token": ("[PAD]", "<pad>", "<|pad|>"),
    "sep_token": ("[SEP]", "<sep>"),
    "unk_token": ("[UNK]", "<unk>"),
}


def token_roles(spec: "Spec") -> dict[str, str]:
    """Many published files declare no role, and leave them to a class of transformers."""
    special = spec.special_tokens
    roles = {
        role: token
        for role, spellings in _USUAL_SPELLINGS.items()
        for token in reversed(spellings)
        if token in special
    }
    if special.keys() == {"<|endoftext|>"}:  # GPT-2
        roles["bos_token"] = roles["unk_token"] = roles["eos_token"]
    fixed = [spec.pieces[token] for part in spec.template.pair for token in part.ids]
    if fixed == ["<s>", "</s>", "</s>", "</s>"]:  # RoBERTa
        roles |= {"cls_token": "<s>", "sep_token": "</s>"}
    padding, declared = spec.metadata.get("padding"), spec.metadata.get("roles")
    if isinstance(padding, Mapping) and padding.get("pad_token") in special:
        roles["pad_token"] = padding["pad_token"]
    if (unknown := getattr(spec.model, "unknown", None)) in special:
        roles["unk_token"] = str(unknown)
    if isinstance(declared, Mapping):
        roles |= declared
    return {role: token for role, token in roles.items() if token is not None}
