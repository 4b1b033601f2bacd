"""Shows users' text safely, in terminals and in pages."""

from tokkit.text.display.page import render_page
from tokkit.text.display.text import code_points, quoted, visible

__all__ = ["code_points", "quoted", "render_page", "visible"]
