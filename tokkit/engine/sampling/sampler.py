"""Checks a request for other segmentations, and takes the text through the spec's stages."""

import re
from dataclasses import replace
from numbers import Real
from typing import Any

from tokkit.engine.encoding import Encoder, added_spellings
from tokkit.engine.native.pipeline import compile_pipeline
from tokkit.engine.sampling.dropout import Bpe, Dropout
from tokkit.engine.sampling.paths import Paths
from tokkit.engine.sampling.random import seed_for, uniform
from tokkit.errors import ConfigError, UnsupportedError
from tokkit.spec import Spec
from tokkit.stages.bpe import MergeBpe
from tokkit.stages.characters import MARKER
from tokkit.stages.pattern import Pattern
from tokkit.stages.splitters import Metaspace, Split
from tokkit.stages.unigram import Unigram
from tokkit.support.caching import cached_property
from tokkit.support.kernel import has_kernel

_MAX_ALPHA = 1e6
_INNER_MARKER = re.compile(f"[^{MARKER}]{MARKER}")


class Sampler:
    """One spec, for one set of allowed special tokens."""

    def __init__(self, spec: Spec, allowed_special: frozenset[str], use_kernel: bool) -> None:
        model, hidden = spec.model, spec.hidden_ids(allowed_special)
        self._spec = _cut_into_words(spec)
        self._allowed, self._use_kernel = allowed_special, use_kernel and has_kernel()
        self._model: Paths | Dropout
        if isinstance(model, Unigram):
            self._model = Paths(model, hidden)
        elif isinstance(model, Bpe):
            self._model = Dropout(model, hidden)
        else:
            raise UnsupportedError(
                f"A {model.kind} model has one segmentation for each text. Only BPE and Unigram "
                "have others."
            )

    @cached_property
    def _encoder(self) -> Encoder:
        return Encoder(self._spec, self._allowed)

    @cached_property
    def _pipeline(self) -> Any:
        spec = self._spec
        raw, normal = (added_spellings(spec, self._allowed, normalized=n) for n in (False, True))
        return compile_pipeline(spec.normalizers, spec.splitters, raw=raw, normal=normal)

    def _words(self, text: str) -> list[str | int]:
        """The words that the model sees, with the id of each added token in its place."""
        if self._use_kernel:
            return list(self._pipeline.words(text))
        return [word.text if id is None else id for id, word in self._encoder.words(text)]

    def strength(self, dropout: Any, alpha: Any) -> float:
        """Whichever of the two this model takes."""
        is_unigram = isinstance(self._model, Paths)
        name, value, other = (
            ("alpha", alpha, dropout) if is_unigram else ("dropout", dropout, alpha)
        )
        if value is None or other is not None:
            raise ConfigError(
                f"{'Unigram' if is_unigram else 'BPE'} is sampled with {name} alone, "
                f"such as {name}=0.1."
            )
        most = _MAX_ALPHA if is_unigram else 1
        if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) <= most:
            raise ConfigError(f"{name} must be a number from 0 to {most:,.0f}, not {value!r}.")
        return float(value)

    def sample(self, text: str, strength: float, seed: int | None) -> list[int]:
        state = seed_for(seed, text)
        if self._use_kernel:
            return self._model.sample_in_kernel(self._pipeline, text, strength, state)
        random, sample = uniform(state), self._model.sample_word
        return [
            id
            for word in self._words(text)
            for id in ([word] if isinstance(word, int) else sample(word, strength, random))
        ]

    def nbest(self, text: str, n: int, first: list[int]) -> list[list[int]]:
        """`first` is what `encode` gives, which settles a tie for the first place."""
        if not isinstance(self._model, Paths):
            raise UnsupportedError(
                "Only Unigram scores whole segmentations. For BPE, use sample with dropout."
            )
        return [ids for _, ids in self._model.best(self._words(text), n, first)]


def _cut_into_words(spec: Spec) -> Spec:
    """Dropout ends when all of a word's merges are dropped, so it must be given single words.

    Llama 2 hands its model the whole text, though no piece runs from one word into the next.
    """
    model = spec.model
    if (
        not isinstance(model, MergeBpe)
        or any(isinstance(stage, Metaspace) and stage.cut for stage in spec.splitters)
        or model.prefix
        or model.suffix
        or MARKER not in model.ids
        or any(map(_INNER_MARKER.search, model.ids))
    ):
        return spec
    words = Split(Pattern(f"{MARKER}+", "oniguruma"), "merged_with_next")
    return replace(spec, splitters=(*spec.splitters, words))
