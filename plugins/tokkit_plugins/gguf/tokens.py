"""A file's tokens: their types and roles, and what is built from those."""

import math
import re
from array import array
from collections.abc import Sequence
from enum import IntEnum

from tokkit import ConfigError
from tokkit.plugin import AddedToken, Template, TemplatePart
from tokkit_plugins.gguf.header import Header


class Type(IntEnum):
    NORMAL = 1
    UNKNOWN = 2
    CONTROL = 3
    USER_DEFINED = 4
    UNUSED = 5
    BYTE = 6


_ROLE_KEYS = {
    "bos": "bos", "eos": "eos", "unk": "unknown", "sep": "seperator", "pad": "padding",
    "cls": "cls", "mask": "mask",
}  # fmt: skip
_ASSUMED_IDS = {"llama": {"unk": 0, "bos": 1, "eos": 2}, "t5": {"pad": 0, "eos": 1, "unk": 2}}
_BERT_ROLES = "unk", "sep", "pad", "cls", "mask"
_FILLER = re.compile(r"\[(PAD|EMPTY_)\d+\]|<dummy\d+>")
"""Converters pad a vocabulary to the size of the weights. Older ones gave the fillers any type."""
_BRACKETED = re.compile(r"<.+>|\[.+\]")
TYPES_APART = Type.UNKNOWN, Type.CONTROL, Type.USER_DEFINED


class Tokens:
    """The pieces, spelled as in the original tokenizer."""

    def __init__(self, header: Header) -> None:
        self.header = header
        stored = header.texts("tokenizer.ggml.tokens")
        self.stored = [piece or f"[EMPTY_{id}]" for id, piece in enumerate(stored)]
        self.stored_types = self._column("token_type", Type.NORMAL)
        if unknown := set(self.stored_types) - {0, *Type}:
            raise ConfigError(f"A token has the unknown type {min(unknown)}.")
        self.types = {
            id: Type.UNUSED if _FILLER.fullmatch(self.stored[id]) else Type(int(kind))
            for id, kind in enumerate(self.stored_types)
            if kind > Type.NORMAL
        }
        """The type of each id that is not a normal one."""
        self.pieces = list(self.stored)
        if header.model == "bert":
            self.pieces = [self._word_piece(id, piece) for id, piece in enumerate(stored)]
        while self._ends_in_filler():
            self.pieces.pop()
            del self.types[len(self.pieces)]
        self.roles = self._roles()
        for id in self.roles.values():
            if id not in self.types and _BRACKETED.fullmatch(self.pieces[id]):
                self.types[id] = Type.CONTROL

    def _ends_in_filler(self) -> bool:
        last = len(self.pieces) - 1
        return self.types.get(last) == Type.UNUSED and bool(_FILLER.fullmatch(self.stored[last]))

    def _column(self, name: str, default: int) -> Sequence[float]:
        values: Sequence[float] | None = self.header.setting(name, array)
        if values is None:
            return [default] * len(self.stored)
        if len(values) != len(self.stored):
            raise ConfigError(f"There are {len(self.stored):,} tokens but {len(values):,} {name}.")
        if not math.isfinite(sum(values)):
            raise ConfigError(f"One of the {name} is not a finite number.")
        return values

    def _word_piece(self, id: int, piece: str) -> str:
        """GGUF marks the pieces that start a word, where BERT marks those that do not."""
        if self.types.get(id) in (Type.CONTROL, Type.UNKNOWN) or re.fullmatch(r"\[.+\]", piece):
            return piece
        return piece[1:] if piece.startswith("▁") and piece != "▁" else f"##{piece}"

    def _roles(self) -> dict[str, int]:
        header, ids = self.header, range(len(self.pieces))
        stated = {role: header.setting(f"{key}_token_id", int) for role, key in _ROLE_KEYS.items()}
        roles = {role: id for role, id in stated.items() if id is not None and id in ids}
        for id in self.of_type(Type.UNKNOWN)[:1]:
            roles.setdefault("unk", id)
        if header.model == "bert":  # newer files call [CLS] the BOS and [SEP] the EOS
            renamed = {"cls": roles.pop("bos", None), "sep": roles.pop("eos", None)}
            for role in _BERT_ROLES:
                if (found := renamed.get(role)) is not None:
                    roles.setdefault(role, found)
                elif (usual := f"[{role.upper()}]") in self.pieces:
                    roles.setdefault(role, self.pieces.index(usual))
        for role, id in _ASSUMED_IDS.get(header.model, {}).items():
            if id in ids and id not in roles.values() and _BRACKETED.fullmatch(self.pieces[id]):
                roles.setdefault(role, id)
        return roles

    @property
    def scores(self) -> tuple[float, ...]:
        return tuple(map(float, self._column("scores", 0)[: len(self.pieces)]))

    @property
    def unknown(self) -> str | None:
        return self.pieces[self.roles["unk"]] if "unk" in self.roles else None

    def of_type(self, *types: Type) -> tuple[int, ...]:
        return tuple(sorted(id for id, kind in self.types.items() if kind in types))

    def added(self) -> tuple[AddedToken, ...]:
        header = self.header
        is_phi_3 = is_named_phi_3(header) or (header.architecture, header.model) == (
            "phi3",
            "llama",
        )
        mask = stripping_mask(header)
        return tuple(
            AddedToken(
                id,
                self.pieces[id],
                special=self.types[id] != Type.USER_DEFINED or id in self.roles.values(),
                normalized=header.model == "bert" and self.types[id] == Type.USER_DEFINED,
                lstrip=self.pieces[id] == mask,
                rstrip=is_phi_3 and self.pieces[id] not in PHI_3_UNSTRIPPED,
            )
            for id in self.of_type(*TYPES_APART)
        )

    def template(self, *, adds_bos: bool) -> Template:
        """`adds_bos` holds where the file does not say."""
        header = self.header
        if header.model == "bert":
            if not self.roles.keys() >= {"cls", "sep"}:
                raise ConfigError("It is a BERT vocabulary with no [CLS] or no [SEP] token.")
            return Template.of_bert(self.roles["cls"], self.roles["sep"])
        bos, eos = self._fixed("bos", adds_bos), self._fixed("eos", header.model == "t5")
        single = (*bos, TemplatePart("A"), *eos)
        if (
            bos
            and eos
            and "sep" in self.roles
            and header.setting("add_sep_token", bool) is not False
        ):
            sep = TemplatePart(ids=(self.roles["sep"],))  # RoBERTa's <s> A </s></s> B </s>
            return Template(single, (*single, sep, TemplatePart("B"), *eos))
        second = (*bos, TemplatePart("B"), *eos)
        return Template(single, (*single, *(TemplatePart(p.sequence, p.ids, 1) for p in second)))

    def _fixed(self, role: str, default: bool) -> tuple[TemplatePart, ...]:
        stated = self.header.setting(f"add_{role}_token", bool)
        if stated and role not in self.roles:
            raise ConfigError(f"add_{role}_token is set, but {role}_token_id names no token.")
        # The first Gemma 4 files say no, although the model needs its BOS.
        is_forced = (self.header.model, role) == ("gemma4", "bos")
        is_added = is_forced or (default if stated is None else stated)
        return (TemplatePart(ids=(self.roles[role],)),) if is_added and role in self.roles else ()


# GGUF does not store which tokens take the whitespace beside them, so that goes by the model.
PHI_3_UNSTRIPPED = "<unk>", "<s>", "<|endoftext|>"


def _name(header: Header) -> bytes:
    return bytes(header.get("general.name", bytes, default=b"").lower())


def is_named_phi_3(header: Header) -> bool:
    return b"phi-3" in _name(header) or b"phi3" in _name(header)


def stripping_mask(header: Header) -> str | None:
    """The mask token, if it takes the whitespace before it."""
    if header.pre in ("jina-v2-de", "jina-v2-es", "jina-v2-code"):
        return "<mask>"
    if header.architecture in ("nomic-bert-moe", "jina-bert-v3"):
        return "<mask>"
    return "[MASK]" if b"modern-bert" in _name(header) else None
