from copy import copy

import pytest

import tokkit
from tokkit.conformance import probes
from tokkit.conformance.probes import feeding
from tokkit.contracts.registry import registry


@pytest.fixture
def register(monkeypatch):
    """`tokkit.register`, undone after the test so that no broken plugin outlives it."""
    registry.problems()  # imports every plugin, whose claims must outlive the test
    monkeypatch.setattr(registry, "_claims", {k: copy(v) for k, v in registry._claims.items()})
    return tokkit.register


@pytest.fixture
def few_probes(monkeypatch):
    """For tests that are not about finding faults unaided: a tenth of the time."""

    def families(specs, seed, extra=()):
        texts = [*probes.fixture_texts()[:150:4], *extra, "a<|end|>b", "a\0b"]
        return [probes.Family("fixtures", texts, len(texts))]

    monkeypatch.setattr(feeding, "families", families)
