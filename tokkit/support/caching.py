"""A cached property that a `fork` cannot catch locked."""

import functools
import sys
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING or sys.version_info >= (3, 12):
    from functools import cached_property as cached_property
else:

    class cached_property(functools.cached_property):
        """`functools.cached_property`, safe across `fork`.

        Python 3.11 holds one lock for the whole class, which a forked child waits on for ever.
        Without it two threads may both compute the value. Both then get the first that was stored.
        """

        def __get__(self, instance: Any, owner: type | None = None) -> Any:
            if instance is None:
                return self
            return vars(instance).setdefault(self.attrname, self.func(instance))
