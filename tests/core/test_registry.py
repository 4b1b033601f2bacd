import multiprocessing
import pickle
import tomllib
import types
import warnings
from collections import defaultdict
from dataclasses import dataclass
from importlib.metadata import EntryPoint
from pathlib import Path
from pkgutil import iter_modules
from unittest.mock import Mock

import pytest

import tokkit
import tokkit_plugins
from tokkit import plugin
from tokkit.contracts.registry import Registry


class Fixed(plugin.Algorithm):
    name = "fixed"

    def train(self, request):
        return tokkit.Spec(plugin.Lookup(["?"], unknown="?"))


class Rival(Fixed):
    pass


def module(name, **hooks):
    made = types.ModuleType(name)
    vars(made).update({hook: plugin.hookimpl(function) for hook, function in hooks.items()})
    return made


def point(name, load, group="tokkit"):
    return types.SimpleNamespace(name=name, value=f"{name}_module", group=group, load=load)


def listed(*algorithms):
    """A plugin that lists the name `fixed`, and so is imported late."""
    hooks = module("fixed", tokkit_algorithms=lambda: list(algorithms))
    return point("fixed", lambda: hooks, "tokkit.algorithms")


def offering(name, *algorithms):
    return point(name, lambda: module(name, tokkit_algorithms=lambda: list(algorithms)))


def test_an_unknown_name_lists_the_known_and_the_nearest():
    with pytest.raises(tokkit.ConfigError, match=r"Did you mean 'unigram'\? Known: .*wordpiece"):
        tokkit.train("unigarm", ["a"])


@pytest.mark.parametrize(
    "load",
    [
        lambda: __import__("no_such_module_anywhere"),
        lambda: module("bad", tokkit_algorithms=lambda: 1 / 0),
        lambda: module("bad", tokkit_algorithms=lambda: [Fixed]),
        lambda: module("bad", tokkit_algoritms=list),
        lambda: module("bad", tokkit_algorithms=lambda extra: []),
        lambda: module("bad"),
    ],
)
def test_a_broken_plugin_is_reported_and_the_rest_load(load):
    registry = Registry([point("bad", load), offering("good", Fixed())])
    with pytest.warns(tokkit.PluginWarning, match="bad_module"):
        assert registry.names("algorithm") == ["fixed"]
    with pytest.raises(tokkit.ConfigError, match=r"bad_module\) is broken"):
        registry.get("algorithm", "other")


def test_a_name_claimed_by_two_installed_plugins_names_both():
    registry = Registry([offering("one", Fixed()), offering("two", Rival())])
    with pytest.warns(tokkit.PluginWarning), pytest.raises(tokkit.ConfigError, match=r"one.*two"):
        registry.get("algorithm", "fixed")


def test_an_outside_plugin_that_claims_a_listed_name_is_found_out_on_first_use():
    registry = Registry([listed(Fixed()), offering("outside", Rival())])
    with pytest.warns(tokkit.PluginWarning, match=r"outside_module\) and fixed_module"):
        registry.names("format")
    with pytest.raises(tokkit.ConfigError, match=r"outside_module\) and fixed_module"):
        registry.get("algorithm", "fixed")


def test_a_listed_name_is_taken_before_its_plugin_is_imported():
    with pytest.raises(tokkit.ConfigError, match=r"fixed_module and .*Rival"):
        Registry([listed(Fixed())]).register(Rival())


def test_a_listed_plugin_that_is_broken_is_reported_once_when_it_is_needed():
    registry = Registry([listed(Fixed()), point("bad", lambda: 1 / 0, "tokkit.algorithms")])
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        assert type(registry.get("algorithm", "fixed")) is Fixed
        assert not caught
        with pytest.raises(tokkit.ConfigError, match="bad_module is broken: ZeroDivisionError"):
            registry.get("algorithm", "bad")
        assert registry.names("algorithm") == ["fixed"]
    assert [warning.category for warning in caught] == [tokkit.PluginWarning]


def test_an_interrupted_import_is_tried_again():
    load = Mock(side_effect=[KeyboardInterrupt, Fixed()])
    registry = Registry([point("fixed", load, "tokkit.algorithms")])
    with pytest.raises(KeyboardInterrupt):
        registry.names("algorithm")
    assert registry.names("algorithm") == ["fixed"]


def test_a_plugin_may_use_the_registry_while_it_is_imported():
    def load():
        assert type(registry.get("algorithm", "fixed")) is Fixed
        return Reverse

    registry = Registry([point("outside", load), listed(Fixed())])
    assert (registry.names("stage"), registry.problems()) == (["reverse"], [])


def test_the_entry_points_list_just_what_each_built_in_plugin_offers():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    lists = defaultdict(lambda: defaultdict(list))
    for group, entries in project["entry-points"].items():
        for name, value in entries.items() if group.startswith("tokkit.") else ():
            lists[value][group.removeprefix("tokkit.")].append(name)
    built_in = {found.name for found in iter_modules(tokkit_plugins.__path__, "tokkit_plugins.")}
    assert built_in <= lists.keys()
    for value, names in lists.items():
        registry = Registry([EntryPoint("alone", value, "tokkit")])
        for kind in "algorithm", "backend", "format", "stage", "check":
            assert registry.names(kind) == sorted(names[f"{kind}s"]), value
        for format in registry.items("format"):
            for name in (*format.file_names, *format.suffixes):
                assert name.endswith(tuple(names["files"])), value


def test_registering_a_taken_name_names_both_and_changes_nothing():
    registry = Registry([])
    registry.register(Fixed())
    late = module("late", tokkit_stages=lambda: [Reverse], tokkit_algorithms=lambda: [Rival()])
    with pytest.raises(tokkit.ConfigError, match=r"Fixed and late"):
        registry.register(late)
    assert type(registry.get("algorithm", "fixed")) is Fixed
    assert registry.names("stage") == []


def test_registering_again_does_nothing():
    registry = Registry([])
    hooks = module("hooks", tokkit_algorithms=lambda: [Fixed()], tokkit_stages=lambda: [Reverse])
    for item in (hooks, hooks, Fixed(), Reverse):
        registry.register(item)
    assert (registry.names("algorithm"), registry.names("stage")) == (["fixed"], ["reverse"])
    assert registry.problems() == []


@dataclass(frozen=True)
class Reverse(plugin.Splitter):
    kind = "reverse"

    def split(self, text):
        return [plugin.Aligned(text.text[::-1], text.spans)]


def test_an_unregistered_stage_is_not_saved_into_a_file_that_cannot_be_opened(tmp_path):
    spec = tokkit.Spec(plugin.Lookup(["ba"]), splitters=[Reverse()])
    with pytest.raises(tokkit.ConfigError, match="register"):
        tokkit.Tokenizer(spec).save(tmp_path / "a.tokkit")


def test_a_spawned_worker_runs_a_pickled_tokenizer():
    tok = tokkit.Tokenizer(tokkit.Spec(plugin.Lookup(["a", "b"]), splitters=[plugin.Whitespace()]))
    before = pickle.dumps(tok)
    assert tok.encode("b a") == [1, 0]
    assert tok.vocab and tok.fingerprint and pickle.dumps(tok) == before
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.map(tok.encode, ["b a"]) == [[1, 0]]
