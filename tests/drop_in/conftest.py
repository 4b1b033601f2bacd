import gc

import pytest


@pytest.fixture(autouse=True)
def _without_idle_work(monkeypatch):
    monkeypatch.setenv("TOKENIZERS_PARALLELISM", "false")  # its threads slow small batches down
    monkeypatch.setenv("RUST_BACKTRACE", "0")  # tokenizers panics on some calls, at seconds a trace
    gc.disable()  # reading a vocabulary would have it go through all of PyTorch, again and again
    yield
    gc.enable()
