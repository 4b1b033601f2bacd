"""Where a text can be cut so that its parts give the ids of the whole.

A cut lies between two characters that nothing in the pipeline joins, whatever is around them:

    encode(text) == encode(text[:at]) + encode(text[at - 1 :])[len(encode(text[at - 1])) :]

The second part starts one character early. That lead-in takes what stages do at the start of a
text, such as a dummy prefix, and its ids are dropped. This holds for any `allowed_special`, and
without the template. `seams.py` has the rule of each stage.
"""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import islice
from typing import TYPE_CHECKING

from tokkit.contracts.difference import Difference
from tokkit.spec import Spec
from tokkit.support.caching import cached_property

if TYPE_CHECKING:
    from tokkit.engine.seams import Seams

# Before whitespace or punctuation. A lone surrogate is left for the encoder to refuse.
_CANDIDATE = re.compile(r"""(?<=[^\s\ud800-\udfff])[ \t\r\n,.;:!?"()/，。、！？]""")
_REACH = 1024
_TRIES = 48
_KEPT_PAIRS = 1 << 14


class Cuts:
    """The cuts of one spec. A backend that departs from the spec's ids has none."""

    def __init__(self, spec: Spec, differences: Iterable[Difference]) -> None:
        self._spec = spec
        self._is_exact = not any(difference.aspect == "ids" for difference in differences)
        self._allows = lru_cache(_KEPT_PAIRS)(lambda pair, both: self._seams.allow(pair, both))

    def find(self, text: str, start: int, *, both_sides: bool = True) -> int | None:
        """The first cut from `start` on, if one is near. The search takes bounded time.

        Without `both_sides`, only the ids before the cut need be those of the whole text.
        """
        if self._is_exact:
            for match in islice(_CANDIDATE.finditer(text, start, start + _REACH), _TRIES):
                at = match.start()
                if self._allows(text[at - 1 : at + 1], both_sides):
                    return at
        return None

    @cached_property
    def _seams(self) -> "Seams":
        from tokkit.engine.seams import Seams  # it needs the pattern parser, and short texts do not

        return Seams(self._spec)
