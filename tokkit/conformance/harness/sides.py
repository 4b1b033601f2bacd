"""The tokenizers of a run, and how a snippet would open them."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import Any

from tokkit.conformance.harness.outcomes import (
    Raised,
    Settings,
    allowed_by,
    encode_all,
    literal,
    outcome,
)
from tokkit.contracts.backend import Runner
from tokkit.contracts.check import Finding
from tokkit.contracts.difference import Difference, Mismatch
from tokkit.contracts.registry import registry
from tokkit.engine.decoding import Detokenizer
from tokkit.engine.encoding import Encoder
from tokkit.engine.reference import ReferenceRunner
from tokkit.errors import ConfigError
from tokkit.spec import Spec
from tokkit.stages.base import Match
from tokkit.storage.reading import locate, read_spec
from tokkit.text.display import quoted
from tokkit.tokenizer import Tokenizer

_REMEMBERED_TEXTS = 50_000
_REMEMBERED_LENGTH = 2_000


def run_on(spec: Spec, backend: str) -> Tokenizer:
    """A tokenizer that warns of nothing, since the report names every difference."""
    tokenizer = Tokenizer.__new__(Tokenizer)
    tokenizer.__setstate__((spec, registry.get("backend", backend)))
    return tokenizer


def runner_of(tokenizer: Tokenizer) -> Runner:
    return tokenizer._runner


def implementation(tokenizer: Tokenizer) -> str:
    return runner_of(tokenizer).implementation or tokenizer.backend


def version_of(tokenizer: Tokenizer) -> str:
    """The code that runs it, such as "tokenizers 0.23.3"."""
    return f"{implementation(tokenizer)} {runner_of(tokenizer).version}".strip()


class _RememberingEncoder(Encoder):
    """Every check of every backend asks the slow reference about the same texts."""

    def __init__(self, spec: Spec, allowed_special: frozenset[str]) -> None:
        super().__init__(spec, allowed_special)
        self._plain = lru_cache(_REMEMBERED_TEXTS)(super().segment)

    def segment(self, text: str, add_special_tokens: bool) -> list[Match]:
        if len(text) > _REMEMBERED_LENGTH:
            return super().segment(text, add_special_tokens)
        matches = self._plain(text, False)
        return self.spec.template.apply(matches) if add_special_tokens else list(matches)


class _RememberingDetokenizer(Detokenizer):
    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        self._decode = lru_cache(_REMEMBERED_TEXTS)(super().decode)

    def decode(self, ids: Iterable[int], skip_special_tokens: bool) -> str:
        return self._decode(tuple(ids), skip_special_tokens)


def reference_for(spec: Spec) -> Tokenizer:
    reference = run_on(spec, "reference")
    runner = _reference_runner(reference)
    runner.encoder_for = lru_cache(8)(partial(_RememberingEncoder, spec))
    runner.detokenizer = _RememberingDetokenizer(spec)
    return reference


def stages_of(reference: Tokenizer, settings: Settings) -> Encoder:
    """The reference's stages, to be run one at a time."""
    return _reference_runner(reference).encoder_for(allowed_by(settings, reference))


def _reference_runner(reference: Tokenizer) -> ReferenceRunner:
    return runner_of(reference)  # type: ignore[return-value]


def excuse(
    differences: list[Difference], reference: Tokenizer, finding: Finding
) -> Difference | None:
    """The known difference that explains a departure from the spec, if any does."""
    candidates = [item for item in differences if item.aspect == finding.aspect]
    if not candidates or isinstance(finding.actual, Raised):
        return None
    (ids,) = encode_all(reference, [finding.text], finding.settings)
    if isinstance(ids, Raised):
        return None
    mismatch = Mismatch(
        spec=reference.spec,
        aspect=candidates[0].aspect,
        text=finding.text,
        ids=tuple(ids if finding.ids is None else finding.ids),
        expected=finding.expected,
        actual=finding.actual,
        add_special_tokens=finding.settings.get("add_special_tokens", False),
        allowed_special=allowed_by(finding.settings, reference),
        skip_special_tokens=finding.settings.get("skip_special_tokens", False),
    )
    for difference in candidates:
        verdict = outcome(difference.explains, mismatch)
        if verdict and not isinstance(verdict, Raised):
            return difference
    return None


@dataclass(frozen=True)
class Source:
    """A tokenizer, with the file that it came from if that is known."""

    tokenizer: Tokenizer
    path: str | None = None
    keywords: Mapping[str, Any] = field(default_factory=dict)
    """What else `tokkit.load` needs, the backend aside."""

    @staticmethod
    def of(given: object) -> "Source":
        if isinstance(given, Source):
            return given
        if isinstance(given, Tokenizer):
            return Source(given)
        if isinstance(given, Spec):
            return Source(run_on(given, "native"))
        if isinstance(given, str | os.PathLike):
            spec = read_spec(locate(given, None), {})
            return Source(run_on(spec, "native"), os.fspath(given))
        raise ConfigError(f"Expected a Tokenizer or a path, not {type(given).__name__}.")

    @property
    def name(self) -> str:
        spec = self.tokenizer.spec
        return self.path or f"<{spec.model.kind}, {len(spec.pieces):,} ids>"

    def opening(self, variable: str, backend: str) -> str:
        """The line of a snippet that puts this tokenizer, on `backend`, in `variable`."""
        if self.path is None:
            return f"{variable} = {variable}.with_backend({quoted(backend)})"
        keywords = {**self.keywords, "backend": backend}
        given = "".join(f", {name}={literal(value)}" for name, value in keywords.items())
        return f"{variable} = tokkit.load({quoted(self.path)}{given})"
