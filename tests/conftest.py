import signal
from copy import copy

import pytest
import tokenizers
from hypothesis import HealthCheck, settings

import support
import tokkit
from support.peer_normalizers import IS_1
from tokkit.contracts.registry import registry

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[*HealthCheck]
)
settings.load_profile("seeded")
# A shell starts a background job deaf to Ctrl-C, and the tests of that would fail or never end.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def texts():
    return support.hard_texts() + support.corpus()[::3]


@pytest.fixture(scope="session")
def library():
    """tokenizers, in a version that has trainers and reads vocabulary files."""
    if IS_1:
        pytest.skip("tokenizers 1.0 has no trainers")
    return tokenizers


@pytest.fixture(params=["bom", "crlf", "cr", "no final newline", "blank lines at the end"])
def resave(request):
    """Rewrites a file as an editor might."""
    change = {
        "bom": lambda data: b"\xef\xbb\xbf" + data,
        "crlf": lambda data: data.replace(b"\n", b"\r\n"),
        "cr": lambda data: data.replace(b"\n", b"\r"),
        "no final newline": lambda data: data.removesuffix(b"\n"),
        "blank lines at the end": lambda data: data + b"\n\n",
    }[request.param]
    return lambda path: path.write_bytes(change(path.read_bytes()))


@pytest.fixture
def register(monkeypatch):
    """`tokkit.register`, undone after the test so that no broken plugin outlives it."""
    registry.problems()  # imports every plugin, whose claims must outlive the test
    monkeypatch.setattr(registry, "_claims", {k: copy(v) for k, v in registry._claims.items()})
    return tokkit.register
