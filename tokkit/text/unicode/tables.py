"""Reads the files that scripts/unicode_tables.py writes."""

import json
import os
from collections.abc import Iterator
from functools import cache
from typing import Any

from tokkit.errors import ConfigError

OLDEST = 8
LATEST = 18


def check_version(version: int) -> None:
    """Refuse a Unicode version that has no tables."""
    if version not in range(OLDEST, LATEST + 1):
        raise ConfigError(
            f"There are no tables for Unicode version {version!r}. Use {OLDEST} to {LATEST}."
        )


@cache
def table(name: str) -> Any:
    with open(os.path.join(os.path.dirname(__file__), "data", f"{name}.json"), "rb") as file:
        return json.load(file)


def changes_up_to(version: int, history: dict[str, str]) -> list[str]:
    """The entries of a table's history that make up `version`, oldest first."""
    check_version(version)
    return [change for since, change in history.items() if int(since) <= version]


def numbers(text: str) -> list[int]:
    return [int(number, 16) for number in text.split()]


def rows(text: str) -> Iterator[list[int]]:
    return map(numbers, text.split(","))
