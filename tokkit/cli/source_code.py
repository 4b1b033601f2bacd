"""Tells when source files were read by line, which keeps line breaks out of every piece."""

from collections.abc import Iterable

from tokkit.corpus.readers.reader import Corpus

# fmt: off
_SUFFIXES = frozenset([
    ".c", ".cc", ".cjs", ".clj", ".cpp", ".cs", ".css", ".cu", ".cxx", ".dart", ".erl", ".ex",
    ".f90", ".go", ".h", ".hpp", ".hs", ".html", ".java", ".jl", ".js", ".jsx", ".kt", ".lua",
    ".mjs", ".php", ".ps1", ".py", ".pyi", ".pyx", ".r", ".rb", ".rs", ".scala", ".sh", ".sql",
    ".swift", ".ts", ".tsx", ".vue", ".zig",
])
# fmt: on


def read_by_line(corpora: Iterable[Corpus]) -> int:
    """How many of their files are source code by name, and give a text for each line."""
    by_line = (corpus for corpus in corpora if not corpus.whole_file)
    return sum(source.suffix in _SUFFIXES for corpus in by_line for source in corpus.sources)


def line_break_advice(files: int) -> str:
    return (
        f"Source files read by line: {files:,}. No piece learned from them holds a line break. "
        "Use --whole-file, or whole_file = true in a mix."
    )
