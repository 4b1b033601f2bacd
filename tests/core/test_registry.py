import multiprocessing
import pickle
import types
from dataclasses import dataclass

import pytest

import tokkit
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


def point(name, load):
    return types.SimpleNamespace(name=name, value=f"{name}_module", load=load)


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
