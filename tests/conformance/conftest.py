import pytest

from tokkit.conformance import probes
from tokkit.conformance.probes import feeding


@pytest.fixture
def few_probes(monkeypatch):
    """For tests that are not about finding faults unaided: a tenth of the time."""

    def families(specs, seed, extra=()):
        texts = [*probes.fixture_texts()[:150:4], *extra, "a<|end|>b", "a\0b"]
        return [probes.Family("fixtures", texts, len(texts))]

    monkeypatch.setattr(feeding, "families", families)
