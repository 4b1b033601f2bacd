"""Words that begin with all the spaces before them, so that a piece may hold a run of spaces.

No such word has `▁` after another character. So sentencepiece, which cuts nothing, gives their ids.
"""

import re
from typing import TypeGuard

from tokkit.stages.base import Stage
from tokkit.stages.characters import MARKER
from tokkit.stages.pattern import Pattern
from tokkit.stages.splitters import Split

BEFORE_SPACE_RUNS = Split(Pattern(f"{MARKER}+", "oniguruma"), "merged_with_next")

_MARKER_AFTER_TEXT = re.compile(f"[^{MARKER}]{MARKER}")


def cuts_before_space_runs(stage: Stage) -> TypeGuard[Split]:
    """Whether this is `BEFORE_SPACE_RUNS`, in whichever dialect a file gave it back."""
    return (
        type(stage) is Split
        and type(stage.pattern) is Pattern
        and stage.pattern.dialect != "literal"
        and stage == Split(stage.pattern, BEFORE_SPACE_RUNS.behavior)
        and stage.pattern.source == BEFORE_SPACE_RUNS.pattern.source
    )


def crosses_words(piece: str) -> bool:
    """Whether `BEFORE_SPACE_RUNS` would cut this piece."""
    return _MARKER_AFTER_TEXT.search(piece) is not None
