"""Another library's object as a side of a comparison."""

from collections.abc import Sequence

from tokkit.conformance.harness.outcomes import Keywords
from tokkit.contracts.backend import Backend, DecodeRequest, EncodeRequest, Runner, RunRequest
from tokkit.contracts.difference import Difference
from tokkit.contracts.format import Owner
from tokkit.contracts.live import Live
from tokkit.errors import UnsupportedError
from tokkit.spec import Spec
from tokkit.tokenizer import Tokenizer

_MAX_FAILURES = 60


class _Holding(Backend):
    name = "live"

    def __init__(self, live: Live) -> None:
        self._live = live

    def load(self, request: RunRequest) -> Runner:
        return self._live


def running(live: Live) -> Tokenizer:
    """A tokenizer whose every answer is the object's own."""
    return Tokenizer.quietly(live.spec, _Holding(live))


def live_in(tokenizer: Tokenizer) -> Live | None:
    return tokenizer.runner if isinstance(tokenizer.runner, Live) else None


def encode_source(live: Live, variable: str, settings: Keywords) -> str:
    adds, allows = (bool(settings.get(key)) for key in ("add_special_tokens", "allowed_special"))
    return live.encode_source(variable, adds, allows)


class OwnedFile(Live):
    """A file in the library that owns its format, of which only the ids can be seen."""

    def __init__(self, owner: Owner, spec: Spec, differences: Sequence[Difference]) -> None:
        self.name = self.implementation = owner.library
        self.spec = spec
        self.differences = differences
        self.matches_special = owner.matches_special
        self._owner = owner
        self._failures = 0

    def encode_batch(self, request: EncodeRequest) -> list[list[int]]:
        if request.add_special_tokens:
            raise UnsupportedError(f"{self.name} is run without the template.")
        try:
            return self._owner.encode_batch(request.texts)
        except UnsupportedError as error:
            # To give up on a text is an answer. But each may cost a restart, so there is a limit.
            self._failures += 1
            if self._failures > _MAX_FAILURES:
                raise
            raise RuntimeError(str(error)) from None

    def decode_batch(self, request: DecodeRequest) -> list[str]:
        raise UnsupportedError(f"{self.name} is run for its ids alone.")

    def encode_source(self, variable: str, add_special_tokens: bool, allows_special: bool) -> str:
        return repr(f"Now open the file in {self.name}, and encode the text there.")
