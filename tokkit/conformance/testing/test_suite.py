"""The tests that `pytest --pyargs tokkit.conformance` runs on the plugins named in its options."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache, partial
from typing import Any

import pytest

from tokkit.conformance.checking import chosen
from tokkit.conformance.harness.sides import Origin
from tokkit.conformance.testing.common_options import PROBES, SEPARATOR, Train
from tokkit.conformance.testing.kit import Case, Maker, cases, require_checked
from tokkit.errors import ConfigError, InputError, UnsupportedError
from tokkit.support.bundled import fixture_path
from tokkit.tokenizer import Tokenizer
from tokkit.training.train import train

_BUILT_IN = ("bpe", "bbpe", "superbpe", "wordpiece", "unigram", "word", "char")
_SPECIAL = [SEPARATOR, "<|second|>"]
_SIZES = (1_200, None, 600, 300)  # None lets an algorithm that counts words or letters keep all


def _corpus() -> list[str]:
    return fixture_path("corpus.txt").read_text("utf-8").removesuffix("\n").split("\n")


def _train(algorithm: str, texts: Iterable[str], size: int | None, **options: Any) -> Tokenizer:
    return train(algorithm, texts, vocab_size=size, special_tokens=_SPECIAL, **options)


@cache
def _sized(algorithm: str) -> tuple[int | None, Tokenizer]:
    """The first size that the algorithm can fill from the bundled text, and the result."""
    for size in _SIZES[:-1]:
        try:
            return size, _train(algorithm, _corpus(), size)
        except (ConfigError, InputError):
            continue
    return _SIZES[-1], _train(algorithm, _corpus(), _SIZES[-1])


def _trained(algorithm: str) -> Tokenizer:
    return _sized(algorithm)[1]


@cache
def _cases(config: pytest.Config) -> dict[str, Case]:
    backends, formats, algorithms, paths = (
        config.getoption(f"tokkit_{name}")
        for name in ("backend", "format", "algorithm", "tokenizer")
    )
    makers: dict[str, Maker] = {path: partial(_opened, path) for path in paths or ()}
    names = chosen("algorithm", algorithms or ()) or (() if paths else _BUILT_IN)
    makers |= {name: partial(_trained, name) for name in names}
    if backends or formats:  # test what was named, and no other plugin
        backends, formats = backends or ["native"], formats or []
    return cases(makers, backends, formats, strict=config.getoption("tokkit_strict"))


def _opened(path: str) -> Tokenizer:
    return Origin.of(path).tokenizer


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    config = metafunc.config
    try:
        found = _cases(config)
    except ConfigError as error:
        pytest.exit(str(error), returncode=pytest.ExitCode.USAGE_ERROR)
    if "case" in metafunc.fixturenames:
        metafunc.parametrize("case", found.values(), ids=list(found))
    if "algorithm" in metafunc.fixturenames:
        metafunc.parametrize("algorithm", config.getoption("tokkit_algorithm") or [])


def test_conformance(case: Case, pytestconfig: pytest.Config) -> None:
    if case.check is None and pytestconfig.getoption("tokkit_backend"):
        # A backend need not run every tokenizer. The next test sees that it runs one.
        report = replace(case.report(), compared=True)
        case = Case(lambda: report)
    case()


def test_each_named_plugin_was_put_to_the_test(pytestconfig: pytest.Config) -> None:
    found = _cases(pytestconfig).values()
    backends, formats = (pytestconfig.getoption(f"tokkit_{s}") or () for s in ("backend", "format"))
    require_checked(found, backends, formats, "Name one with --tokkit-tokenizer.")
    reports = [case.report() for case in found if case.check is None]
    assert any(report.compared for report in reports), "Nothing was compared."


def test_training_repeats_from_texts_read_once(algorithm: str) -> None:
    size, first = _sized(algorithm)
    assert _train(algorithm, iter(_corpus()), size).fingerprint == first.fingerprint


def test_training_keeps_to_the_size_and_the_special_tokens(algorithm: str) -> None:
    size, tokenizer = _sized(algorithm)
    assert size is None or tokenizer.vocab_size <= size
    for token in _SPECIAL:
        assert tokenizer.encode(token, allowed_special="all") == [tokenizer.special_tokens[token]]


@pytest.mark.parametrize("probe", PROBES, ids=lambda probe: probe.__name__)
def test_a_common_option_is_honoured_or_refused(
    algorithm: str, probe: Callable[[Train, list[str]], bool]
) -> None:
    for size in _SIZES:  # an option may leave too few pieces to fill a size
        try:
            is_honoured = probe(partial(_train, algorithm, size=size), _corpus())
        except (ConfigError, UnsupportedError) as error:
            refusal = str(error)
            continue
        if not is_honoured:
            cause = f"{algorithm} accepts {probe.__name__} and ignores it. {probe.__doc__}"
            pytest.fail(f"{cause} To refuse the option, raise ConfigError.", pytrace=False)
        return
    pytest.skip(f"Refused: {refusal}")


def test_training_on_no_text_is_refused(algorithm: str) -> None:
    with pytest.raises(InputError):
        _train(algorithm, [], _sized(algorithm)[0])
