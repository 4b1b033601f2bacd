"""A check is one named test of the conformance suite."""

from abc import ABC
from typing import ClassVar


class Check(ABC):
    """A conformance check, reported under `name`."""

    name: ClassVar[str]
