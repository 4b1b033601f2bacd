"""Words that begin with all the spaces before them, so that a piece may hold a run of spaces.

No such word has `▁` after another character. So sentencepiece, which cuts nothing, gives their ids.
"""

import re
from typing import TypeGuard

from tokkit.stages.base import Stage
from tokkit.stages.characters import MARKER
from tokkit.stages.pattern import Pattern
from tokkit.stages.splitters import Split

_RUN = f"{MARKER}+"
_MARKER_AFTER_TEXT = re.compile(f"[^{MARKER}]{MARKER}")


def before_space_runs() -> Split:
    """Not a constant, since making it imports the pattern parser, which few tokenizers need."""
    return Split(Pattern(_RUN, "oniguruma"), "merged_with_next")


def cuts_before_space_runs(stage: Stage) -> TypeGuard[Split]:
    """Whether this is `before_space_runs`, in whichever dialect a file gave it back."""
    return (
        type(stage) is Split
        and type(stage.pattern) is Pattern
        and stage.pattern.dialect != "literal"
        and stage.pattern.source == _RUN
        and stage == Split(stage.pattern, before_space_runs().behavior)
    )


def crosses_words(piece: str) -> bool:
    """Whether `before_space_runs` would cut this piece."""
    return _MARKER_AFTER_TEXT.search(piece) is not None
