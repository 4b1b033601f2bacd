"""Works out the options with which words were counted, from the pipeline that they record."""

from collections.abc import Mapping
from contextlib import suppress
from itertools import product
from typing import Any, Literal, get_args, get_origin

from tokkit.contracts.algorithm import Algorithm, WordPipeline
from tokkit.errors import ConfigError
from tokkit.records import field_types
from tokkit.stages.splitters import Split
from tokkit.training.options import parse_options, pipeline_of


def with_recorded_options(
    algorithm: Algorithm, given: Mapping[str, Any], recorded: WordPipeline
) -> dict[str, Any]:
    """`given`, and the fewest other options under which the algorithm has this pipeline.

    If there are none, `given` alone: the counts are then refused where they are used.
    """
    usual = pipeline_of(algorithm, parse_options(algorithm, given))
    if usual == recorded:
        return dict(given)

    def pipeline_with(more: Mapping[str, Any]) -> WordPipeline | None:
        with suppress(ConfigError):  # these options do not go together
            return algorithm.pipeline(parse_options(algorithm, {**given, **more}))
        return None

    choices = []
    for name, hint in field_types(algorithm.options).items():
        settings = [{name: value} for value in _values(hint, recorded) if name not in given]
        choices.append([{}, *(s for s in settings if pipeline_with(s) not in (usual, None))])
    candidates = (
        {name: value for setting in settings for name, value in setting.items()}
        for settings in product(*choices)
    )
    fitting = (more for more in sorted(candidates, key=len) if pipeline_with(more) == recorded)
    return {**given, **next(fitting, {})}


def _values(hint: Any, recorded: WordPipeline) -> list[Any]:
    """What an option of this type may have been. A string may be a pattern that was recorded."""
    if hint is bool:
        return [False, True]
    if hint is str:
        return [stage.pattern.source for stage in recorded.splitters if isinstance(stage, Split)]
    if get_origin(hint) is Literal:
        return list(get_args(hint))
    return [value for member in get_args(hint) for value in _values(member, recorded)]
