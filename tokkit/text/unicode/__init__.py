"""Unicode properties and algorithms for a chosen version, from tables that ship with tokkit.

Nothing here reads Python's own tables, so results are the same on every Python version.
"""

from tokkit.text.unicode.case import full_folds, lowercase, lowercases, simple_folds
from tokkit.text.unicode.normalization import (
    combining_classes,
    compositions,
    decompositions,
    normalize,
    normalize_changes,
)
from tokkit.text.unicode.properties import has, new_in, ranges, script, scripts
from tokkit.text.unicode.segmentation import grapheme_classes, graphemes
from tokkit.text.unicode.tables import LATEST, OLDEST, check_version

__all__ = [
    "LATEST",
    "OLDEST",
    "check_version",
    "combining_classes",
    "compositions",
    "decompositions",
    "full_folds",
    "grapheme_classes",
    "graphemes",
    "has",
    "lowercase",
    "lowercases",
    "new_in",
    "normalize",
    "normalize_changes",
    "ranges",
    "script",
    "scripts",
    "simple_folds",
]
