"""The stages before the model, as one object of the kernel."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any

from tokkit.engine.native.normalizers import compile_normalizer
from tokkit.engine.native.python_stages import PythonStages
from tokkit.engine.native.splitters import compile_splitters, only_cuts
from tokkit.stages.added_tokens import AddedToken, word_chars
from tokkit.stages.base import Normalizer, Splitter
from tokkit.stages.splitters import Metaspace
from tokkit.support.kernel import kernel

Spellings = Mapping[str, AddedToken]

_NO_TOKENS: Spellings = MappingProxyType({})


def compile_pipeline(
    normalizers: Sequence[Normalizer],
    splitters: Sequence[Splitter],
    *,
    raw: Spellings = _NO_TOKENS,
    normal: Spellings = _NO_TOKENS,
) -> Any:
    """The kernel's `Pipeline`. The added tokens match before the normalizers, or after them."""
    python = PythonStages()
    stages = [compile_normalizer(stage, python) for stage in normalizers]
    cutters = compile_splitters(splitters, python)
    whole_words = any(token.single_word for token in (*raw.values(), *normal.values()))
    return kernel.Pipeline(
        stages,
        cutters,
        _rows(raw),
        _rows(normal),
        [word_chars(rescans) if whole_words else () for rescans in (False, True)],
        python.need_spans or _looks_for_start(normalizers, splitters),
        bool(python.names),
    )


def stages_in_python(normalizers: Sequence[Normalizer], splitters: Sequence[Splitter]) -> list[str]:
    """The names of those stages that the kernel's `Pipeline` has to call back for."""
    python = PythonStages()
    for stage in normalizers:
        compile_normalizer(stage, python)
    compile_splitters(splitters, python)
    return python.names


def _rows(tokens: Spellings) -> list[tuple[str, int, bool, bool, bool, bool]]:
    return [
        (text, t.id, t.single_word, t.lstrip, t.rstrip, t.rescans) for text, t in tokens.items()
    ]


def _looks_for_start(normalizers: Sequence[Normalizer], splitters: Sequence[Splitter]) -> bool:
    """Whether a stage asks if rewritten text began the input, which only its spans can tell."""
    is_rewritten = bool(normalizers)
    for stage in splitters:
        if is_rewritten and type(stage) is Metaspace and stage.prepend == "first":
            return True
        is_rewritten |= not only_cuts(stage)
    return False
