"""A tokenizer as data."""

import json
from collections.abc import Collection, Mapping
from dataclasses import KW_ONLY, dataclass, field, fields
from typing import Any, Literal

from tokkit.errors import ConfigError, unknown_name
from tokkit.records import freeze
from tokkit.stages.added_tokens import AddedToken
from tokkit.stages.base import Decoder, Model, Normalizer, Splitter
from tokkit.stages.expansion import check_growth
from tokkit.stages.splitters import ByteLevel
from tokkit.stages.template import Template
from tokkit.support.caching import cached_property
from tokkit.support.collector import collector_paused
from tokkit.support.limits import MAX_STAGES, MAX_UNUSED_IDS
from tokkit.text import unicode

AllowedSpecial = Literal["all"] | Collection[str]

STAGE_LISTS: dict[str, type] = {
    "normalizers": Normalizer,
    "splitters": Splitter,
    "decoders": Decoder,
}

_USUAL_SPELLINGS = {
    "bos_token": ("<s>", "<bos>", "[BOS]", "<|begin_of_text|>"),
    "cls_token": ("[CLS]", "<cls>"),
    "eos_token": ("</s>", "<eos>", "[EOS]", "<|end_of_text|>", "<|endoftext|>"),
    "mask_token": ("[MASK]", "<mask>"),
    "pad_token": ("[PAD]", "<pad>", "<|pad|>"),
    "sep_token": ("[SEP]", "<sep>"),
    "unk_token": ("[UNK]", "<unk>"),
}


@dataclass(frozen=True, repr=False)
class Spec:
    """Everything that decides ids, and `metadata`, which decides nothing.

    Immutable: derive one from another with `dataclasses.replace`. The keys of `metadata` that
    tokkit reads are `roles` (such as `{"pad_token": "[PAD]", "bos_token": None}`), `chat_template`,
    `padding`, `truncation`, `training`, and the settings of a model's folder.
    """

    model: Model
    """Turns each word into ids."""
    _: KW_ONLY
    added_tokens: tuple[AddedToken, ...] = ()
    """Cut out of the text before the model sees it. They are kept in order of id."""
    normalizers: tuple[Normalizer, ...] = ()
    """Rewrite the text between added tokens, in order."""
    splitters: tuple[Splitter, ...] = ()
    """Cut the normalized text into words, in order."""
    template: Template = field(default_factory=Template)
    """What `add_special_tokens=True` puts around a text's ids."""
    decoders: tuple[Decoder, ...] = ()
    """Turn pieces back into text, in order."""
    metadata: Mapping[str, Any] = field(default_factory=dict, hash=False)
    """Settings that change no id of `encode`. The fingerprint leaves them out."""

    def __post_init__(self) -> None:
        for name, base in {**STAGE_LISTS, "added_tokens": AddedToken}.items():
            object.__setattr__(self, name, tuple(getattr(self, name)))
            for item in getattr(self, name):
                _require(item, base, f"Each of {name}")
        _require(self.model, Model, "model")
        _require(self.template, Template, "template")
        _require(self.metadata, Mapping, "metadata")
        object.__setattr__(self, "metadata", freeze(self.metadata))
        in_order = tuple(sorted(self.added_tokens, key=lambda token: token.id))
        object.__setattr__(self, "added_tokens", in_order)
        if sum(len(getattr(self, name)) for name in STAGE_LISTS) > MAX_STAGES:
            raise ConfigError(f"The tokenizer is over the limit of {MAX_STAGES} stages.")
        self._check_ids()
        self._check_unicode_versions()
        check_growth(self.normalizers, self.splitters, self.decoders)

    def _check_unicode_versions(self) -> None:
        for stage in (*self.normalizers, *self.splitters, *self.decoders):
            for part in stage, getattr(stage, "pattern", None):
                if type(version := getattr(part, "unicode", None)) is int:
                    unicode.check_version(version)

    def _check_ids(self) -> None:
        size = max([len(self.model.vocab), *(token.id + 1 for token in self.added_tokens[-1:])])
        if size - len(self.model.ids) - len(self.added_tokens) > MAX_UNUSED_IDS:
            raise ConfigError(
                f"The highest id is {size - 1:,}, which leaves more ids unused than the limit of "
                f"{MAX_UNUSED_IDS:,}. Is that id right?"
            )
        seen: dict[str, int] = {}
        for token in self.added_tokens:
            if self.pieces[token.id] != token.content:
                raise ConfigError(
                    f"The id {token.id} is given to both {self.pieces[token.id]!r} "
                    f"and {token.content!r}."
                )
            if token.content in seen:
                raise ConfigError(f"The added token {token.content!r} is listed twice.")
            seen[token.content] = token.id
        if not self.pieces:
            raise ConfigError("The vocabulary is empty.")
        for part in self.template.single + self.template.pair:
            for token_id in part.ids:
                if not 0 <= token_id < len(self.pieces) or self.pieces[token_id] is None:
                    raise ConfigError(f"The template uses the id {token_id}, which has no piece.")

    @cached_property
    def pieces(self) -> tuple[str | None, ...]:
        """The piece of each id, added tokens included; None where an id is unused."""
        pieces = list(self.model.vocab)
        for token in self.added_tokens:
            pieces += [None] * (token.id + 1 - len(pieces))
            if pieces[token.id] is None:
                pieces[token.id] = token.content
        while pieces and pieces[-1] is None:
            pieces.pop()
        return tuple(pieces)

    @cached_property
    def special_tokens(self) -> Mapping[str, int]:
        """The id of each special token."""
        return freeze({t.content: t.id for t in self.added_tokens if t.special})  # type: ignore[no-any-return]

    @cached_property
    def roles(self) -> Mapping[str, str]:
        """The token of each role, such as "pad_token": as declared, or else as usually spelled."""
        return freeze(_token_roles(self))  # type: ignore[no-any-return]

    @property
    def is_byte_level(self) -> bool:
        """Whether the model sees bytes spelled in GPT-2's alphabet."""
        return any(isinstance(splitter, ByteLevel) for splitter in self.splitters)

    def allowed(self, allowed: AllowedSpecial) -> frozenset[str]:
        """The special tokens that an `allowed_special` argument names."""
        if allowed == ():
            return frozenset()
        special = self.special_tokens
        if allowed == "all":
            return frozenset(special)
        if isinstance(allowed, str) or not isinstance(allowed, Collection):
            raise ConfigError(
                f'allowed_special takes "all" or a collection of special tokens, not {allowed!r}.'
            )
        for name in allowed:
            if not isinstance(name, str) or name not in special:
                raise ConfigError(unknown_name("special token", name, special))
        return frozenset(allowed)

    def hidden_ids(self, allowed_special: frozenset[str]) -> frozenset[int]:
        """The model's ids that text may not match, being special and not allowed.

        A single byte of a byte-level vocabulary stays, since nothing else could spell it.
        """
        return frozenset(
            token_id
            for content, token_id in self.special_tokens.items()
            if content not in allowed_special
            and self.model.ids.get(content) == token_id
            and not (self.is_byte_level and len(content) == 1)
        )

    @cached_property
    @collector_paused()  # each merge becomes a list
    def fingerprint(self) -> str:
        """A hash of all but the metadata, the same in every release."""
        import hashlib

        data = self.to_json(defaults=False)
        data = {key: value for key, value in data.items() if value and key != "metadata"}
        canonical = json.dumps(data, sort_keys=True, separators=(",", ":"), check_circular=False)
        return "v1-" + hashlib.sha256(canonical.encode()).hexdigest()

    def to_json(self, *, defaults: bool = True) -> dict[str, Any]:
        """The spec as JSON values; with `defaults=False`, only the settings that were changed."""
        return {
            "metadata": self.metadata,
            "added_tokens": [token.to_json(defaults=defaults) for token in self.added_tokens],
            "normalizers": [stage.to_json(defaults=defaults) for stage in self.normalizers],
            "splitters": [stage.to_json(defaults=defaults) for stage in self.splitters],
            "template": self.template.to_json(defaults=defaults),
            "decoders": [stage.to_json(defaults=defaults) for stage in self.decoders],
            "model": self.model.to_json(defaults=defaults),
        }

    def __getstate__(self) -> dict[str, Any]:
        return {item.name: getattr(self, item.name) for item in fields(self)}

    def __repr__(self) -> str:
        stages = (*self.normalizers, *self.splitters, self.model)
        return f"<Spec {' > '.join(stage.kind for stage in stages)}, {len(self.pieces):,} ids>"


def _require(value: object, base: type, what: str) -> None:
    if not isinstance(value, base):
        raise ConfigError(f"{what} must be a {base.__name__}, not a {type(value).__name__}.")


def _token_roles(spec: Spec) -> dict[str, str]:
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
    if (unknown := spec.model.unknown_piece) in special:
        roles["unk_token"] = str(unknown)
    if isinstance(declared, Mapping):
        roles |= declared
    return {role: token for role, token in roles.items() if token is not None}
