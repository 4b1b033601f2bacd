"""A labelled scatter plot of vectors."""

import io
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from tokkit.errors import ConfigError, InputWarning, missing_extra
from tokkit.support.files import write_files
from tokkit.text.display import visible

SUFFIXES = (".png", ".svg", ".pdf")


def check_picture_name(path: Path) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise ConfigError(f"Cannot draw {path}: end its name in one of {', '.join(SUFFIXES)}.")


def scatter(points: Mapping[str, tuple[int, Any]], path: Path) -> None:
    """Draw each label, in its group's colour, on the two principal axes of the directions."""
    try:
        from matplotlib.figure import Figure
    except ModuleNotFoundError as error:
        raise missing_extra("Plotting", "stats") from error
    check_picture_name(path)
    vectors = np.array([vector for _, vector in points.values()])
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-12)
    vectors -= vectors.mean(axis=0)
    axes = np.linalg.svd(vectors, full_matrices=False)[2][:2]
    places = np.pad(vectors @ axes.T, ((0, 0), (0, 2 - len(axes))))

    labels = list(map(visible, points))
    fonts = _fonts_for("".join(labels))
    figure = Figure(figsize=(9, 7), layout="constrained")
    plot = figure.add_subplot(xticks=[], yticks=[])
    plot.margins(0.1)
    plot.scatter(
        places[:, 0], places[:, 1], s=16, c=[f"C{group % 10}" for group, _ in points.values()]
    )
    for label, place in zip(labels, places, strict=True):
        offset: dict[str, Any] = {"xytext": (3, 3), "textcoords": "offset points"}
        plot.annotate(label, place, family=fonts, size=9, parse_math=False, **offset)
    picture = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # said once already
        figure.savefig(picture, format=path.suffix[1:].lower(), dpi=110)
    write_files({path: picture.getvalue()})


def _fonts_for(text: str) -> list[str]:
    """Installed fonts that together have every character."""
    from matplotlib import font_manager

    missing, chosen = set(map(ord, text)), []
    fonts = [f for f in font_manager.fontManager.ttflist if f.weight == 400 and f.style == "normal"]
    for font in sorted(fonts, key=lambda font: (font.name != "DejaVu Sans", font.name)):
        if not missing or "Last Resort" in font.name:
            continue
        if found := missing & font_manager.get_font(font.fname).get_charmap().keys():
            chosen.append(font.name)
            missing -= found
    if missing:
        warnings.warn(
            f"No installed font has {chr(min(missing))!r}, so the plot shows boxes for such "
            "characters. Install one that does, such as Noto Sans CJK.",
            InputWarning,
            stacklevel=4,
        )
    return chosen or ["DejaVu Sans"]
