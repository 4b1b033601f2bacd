"""The shared texts that ship with the package."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[1]


def fixture_path(name: str) -> Path:
    """A file of `fixtures/`, which is inside an installed package and beside a checkout's."""
    installed = _PACKAGE / "fixtures"
    return (installed if installed.is_dir() else _PACKAGE.parent / "fixtures") / name
