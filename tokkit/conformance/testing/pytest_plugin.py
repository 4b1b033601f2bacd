"""The options of `pytest --pyargs tokkit.conformance`. Every pytest run imports this module."""

import pytest

_NAMES = {
    "backend": "Check this backend on a tokenizer of each algorithm.",
    "format": "Check this format on a tokenizer of each algorithm.",
    "algorithm": "Train with this algorithm, and check the result.",
    "tokenizer": "Check the tokenizer in this file or folder.",
}


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("tokkit", "tokkit's conformance suite (--pyargs tokkit.conformance)")
    for name, purpose in _NAMES.items():
        metavar = "PATH" if name == "tokenizer" else "NAME"
        group.addoption(f"--tokkit-{name}", action="append", metavar=metavar, help=purpose)
    group.addoption("--tokkit-strict", action="store_true", help="Fail on known differences too.")
