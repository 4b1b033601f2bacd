"""The tokenizers of a run, and how a snippet would open them."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import Any, cast

from tokkit.conformance.harness.live import live_in, running
from tokkit.conformance.harness.outcomes import (
    Keywords,
    Raised,
    encode_all,
    keywords,
    outcome,
)
from tokkit.contracts.backend import DecodeRequest, Runner, RunRequest
from tokkit.contracts.check import Finding
from tokkit.contracts.difference import Difference, Mismatch
from tokkit.engine.encoding import Encoder
from tokkit.engine.reference import ReferenceBackend, ReferenceRunner
from tokkit.spec import Spec
from tokkit.stages.base import Match
from tokkit.storage.live import adopt, read_live
from tokkit.storage.reading import locate, read_spec
from tokkit.text.display import quoted
from tokkit.tokenizer import Tokenizer

_REMEMBERED_TEXTS = 50_000
_REMEMBERED_LENGTH = 2_000


def implementation(tokenizer: Tokenizer) -> str:
    return tokenizer.runner.implementation or tokenizer.backend


def version_of(tokenizer: Tokenizer) -> str:
    """The code that runs it, such as "tokenizers 0.23.3"."""
    return f"{implementation(tokenizer)} {tokenizer.runner.version}".strip()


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


class _RememberingRunner(ReferenceRunner):
    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        self.encoder_for = lru_cache(8)(partial(_RememberingEncoder, spec))
        self._decode = lru_cache(_REMEMBERED_TEXTS)(self.detokenizer.decode)

    def decode_batch(self, request: DecodeRequest) -> list[str]:
        return [self._decode(tuple(row), request.skip_special_tokens) for row in request.rows]


class _RememberingBackend(ReferenceBackend):
    def load(self, request: RunRequest) -> Runner:
        return _RememberingRunner(request.spec)


def reference_for(spec: Spec) -> Tokenizer:
    return Tokenizer.quietly(spec, _RememberingBackend())


def stages_of(reference: Tokenizer, settings: Keywords) -> Encoder:
    """The reference's stages, to be run one at a time."""
    allowed = reference.spec.allowed(settings.get("allowed_special", ()))
    return cast(ReferenceRunner, reference.runner).encoder_for(allowed)


def excuse(
    differences: Iterable[Difference], reference: Tokenizer, finding: Finding
) -> Difference | None:
    """The known difference that explains a departure from the spec, if any does."""
    candidates = [item for item in differences if item.aspect == finding.aspect]
    if not candidates or isinstance(finding.actual, Raised):
        return None
    (ids,) = encode_all(reference, [finding.text], finding.settings)
    if isinstance(ids, Raised):
        return None
    mismatch = as_mismatch(finding, reference.spec, ids)
    for difference in candidates:
        verdict = outcome(difference.explains, mismatch)
        if verdict and not isinstance(verdict, Raised):
            return difference
    return None


def as_mismatch(finding: Finding, spec: Spec, ids: list[int]) -> Mismatch:
    """`ids` are the spec's for the finding's text."""
    return Mismatch(
        spec=spec,
        aspect=finding.aspect or "ids",
        text=finding.text,
        ids=tuple(ids if finding.ids is None else finding.ids),
        expected=finding.expected,
        actual=finding.actual,
        add_special_tokens=finding.settings.get("add_special_tokens", False),
        allowed_special=spec.allowed(finding.settings.get("allowed_special", ())),
        skip_special_tokens=finding.settings.get("skip_special_tokens", False),
    )


@dataclass(frozen=True)
class Origin:
    """A tokenizer, with the file that it came from if that is known."""

    tokenizer: Tokenizer
    path: str | None = None
    keywords: Mapping[str, Any] = field(default_factory=dict)
    """What else `tokkit.load` needs, the backend aside."""
    source: str | None = None
    """The Python that puts it in `{variable}`, where `tokkit.load` of the path would not."""

    @staticmethod
    def of(given: object, *, runs_itself: bool = False) -> "Origin":
        """`runs_itself` is for another library's object, which otherwise is loaded."""
        if isinstance(given, Origin):
            return given
        if isinstance(given, Tokenizer):
            return Origin(given)
        if isinstance(given, Spec):
            return Origin(Tokenizer.quietly(given, "native"))
        if isinstance(given, str | os.PathLike):
            spec = read_spec(locate(given, None), {})
            return Origin(Tokenizer.quietly(spec, "native"), os.fspath(given))
        if runs_itself:
            return Origin(running(adopt(given)))
        loaded = Tokenizer.quietly(read_live(given, None, {}), "native")
        return Origin(loaded, source="{variable} = tokkit.load({variable}{backend})")

    @property
    def name(self) -> str:
        spec, live = self.tokenizer.spec, live_in(self.tokenizer)
        if live:
            return f"<{live.name}>"
        return self.path or f"<{spec.model.kind}, {len(spec.pieces):,} ids>"

    def opening(self, variable: str, backend: str) -> str:
        """The line of a snippet that puts this tokenizer, on `backend`, in `variable`."""
        if self.source is not None:
            source = self.source.replace("{variable}", variable)
            return source.replace("{backend}", keywords({"backend": backend}))
        if live_in(self.tokenizer):
            return ""
        if self.path is None:
            return f"{variable} = {variable}.with_backend({quoted(backend)})"
        given = keywords({**self.keywords, "backend": backend})
        return f"{variable} = tokkit.load({quoted(self.path)}{given})"
