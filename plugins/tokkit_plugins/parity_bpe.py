"""Parity-aware BPE (arXiv 2508.04796): byte-level BPE that serves the worst-off group first."""

import math
import warnings
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Literal

from tokkit import ConfigError
from tokkit.plugin import (
    MAX_VOCAB_SIZE,
    Algorithm,
    ByteLevelBpe,
    ByteLevelOptions,
    InputWarning,
    Merges,
    MergeTask,
    Mix,
    ParityTask,
    Progress,
    Summary,
    TrainRequest,
    count_groups,
    count_words,
    hookimpl,
    learn_parity_merges,
    require_same_amount,
)

_USUAL_ALPHA = 2.0


@dataclass(frozen=True, kw_only=True)
class ParityOptions(ByteLevelOptions):
    tie_break: Literal["subword_nmt", "lowest_id"] = "subword_nmt"
    ratios: tuple[tuple[str, float], ...] | None = None
    """Given as a mapping: the bytes per token that each group should reach, beside the others."""
    parallel: tuple[tuple[str, tuple[str, ...]], ...] | None = None
    """Given as a mapping: the same content in each group's language."""
    global_merges: int = 0
    window_size: int | None = None
    alpha: float | None = None

    def __post_init__(self) -> None:
        for name, read in (("ratios", _ratio), ("parallel", _texts)):
            given = getattr(self, name)
            if isinstance(given, Mapping):
                pairs = [(group, read(group, value)) for group, value in given.items()]
                object.__setattr__(self, name, pairs)
            elif given is not None and not isinstance(given, tuple):
                raise ConfigError(f"{name} must be a mapping from the names of the mix's groups.")
        super().__post_init__()

    def validate(self) -> None:
        super().validate()
        if self.ratios is not None and self.parallel is not None:
            raise ConfigError("Give either ratios or parallel, not both.")
        for group, ratio in self.ratios or ():
            _ratio(group, ratio)
        for name, least in (("global_merges", 0), ("window_size", 1)):
            if (value := getattr(self, name)) is not None and not least <= value < MAX_VOCAB_SIZE:
                raise ConfigError(
                    f"{name} must be from {least} to {MAX_VOCAB_SIZE - 1:,}, not {value}."
                )
        if self.alpha is not None and self.window_size is None:
            raise ConfigError("alpha limits turns within a window. Set window_size too.")
        if self.alpha is not None and self.alpha < 1:
            raise ConfigError(f"alpha must be 1 or more, not {self.alpha}.")

    def to_json(self, *, defaults: bool = True) -> dict[str, Any]:
        """These are saved with the tokenizer, so of the parallel text only its amount is given."""
        saved = super().to_json(defaults=defaults)
        if self.ratios:
            saved["ratios"] = dict(self.ratios)
        if self.parallel:
            saved["parallel"] = {group: {"texts": len(texts)} for group, texts in self.parallel}
        return saved


class ParityBpe(ByteLevelBpe):
    """Byte-level BPE on a mix: each merge goes to the group that is compressed worst."""

    name = "parity_bpe"
    options = ParityOptions
    uses_groups = True

    def learn(self, request: TrainRequest, task: MergeTask, most: int) -> Merges:
        names = list(request.texts.groups) if isinstance(request.texts, Mix) else []
        parity = _parity_task(request, names, most)
        if len(names) < 2:
            warnings.warn(
                "parity_bpe got one group of texts, so it has nothing to balance. Give it a "
                "mix, with a group for each language.",
                InputWarning,
                stacklevel=1,
            )
        groups = list(count_groups(request).values()) if names else [count_words(request)]
        merges = learn_parity_merges(request, groups, task, parity, most)
        texts, size = sum(words.texts for words in groups), sum(words.bytes for words in groups)
        tokens = sum(merges.uses) + sum(words.added_tokens for words in groups)
        summary = Summary(texts=texts, bytes=size, tokens=tokens)
        request.progress(Progress("Done", 1, 1, summary=summary))
        return merges


def _parity_task(request: TrainRequest, names: list[str], most: int) -> ParityTask:
    options: ParityOptions = request.options
    alpha = options.alpha or _USUAL_ALPHA
    if options.window_size and alpha >= len(names):
        raise ConfigError(
            f"With alpha={alpha}, the window would never limit a group. Set alpha to 1 or more, "
            f"and under the number of groups ({len(names) or 1})."
        )
    if options.global_merges and options.global_merges >= most:
        raise ConfigError(
            f"global_merges={options.global_merges} leaves none of the {most:,} merges for "
            "parity. Lower it, or raise the size."
        )
    task = ParityTask(
        global_merges=options.global_merges, window_size=options.window_size or 0, alpha=alpha
    )
    if options.parallel is not None:
        parallel = {group: list(filter(None, texts)) for group, texts in options.parallel}
        _require_groups("parallel", parallel, names)
        require_same_amount({group: len(texts) for group, texts in parallel.items()})
        if not parallel[names[0]]:
            raise ConfigError("The parallel text is empty. Was an iterator read already?")
        words = [count_words(replace(request, texts=parallel[name])) for name in names]
        return replace(task, parallel=words)
    if options.ratios is not None:
        ratios = dict(options.ratios)
        _require_groups("ratios", ratios, names)
        return replace(task, ratios=[ratios[name] for name in names])
    if len(names) > 1:  # equal ratios would be no fair default: some scripts need more bytes
        raise ConfigError(
            "parity_bpe needs to know what is fair. Give parallel text, or ratios: the bytes that "
            'each group needs to say the same, as in ratios={"en": 1, "ko": 1.2}.'
        )
    return replace(task, ratios=[1.0])


def _require_groups(option: str, given: Collection[str], names: list[str]) -> None:
    if not names:
        raise ConfigError(f"{option} names groups, so it needs a mix to train on.")
    if set(given) != set(names):
        raise ConfigError(f"{option} must name the mix's groups, {names}, not {list(given)}.")


def _ratio(group: str, ratio: object) -> object:
    if not isinstance(ratio, Real) or not 0 < float(ratio) < math.inf:
        raise ConfigError(f"The ratio of {group!r} must be a number above 0, not {ratio!r}.")
    return ratio


def _texts(group: str, texts: object) -> object:
    if isinstance(texts, str | bytes | Mapping) or not isinstance(texts, Iterable):
        raise ConfigError(
            f"The parallel text of {group!r} must be a list of texts. For a file, use "
            "tokkit.read_texts."
        )
    return list(texts)


@hookimpl
def tokkit_algorithms() -> list[Algorithm]:
    return [ParityBpe()]
