"""Texts made to show differences: the shared fixtures, and seeded probes drawn from specs."""

import json
import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import filterfalse

from tokkit.conformance.harness.spelling import Spelling
from tokkit.conformance.probes import characters, pieces
from tokkit.spec import Spec
from tokkit.support.bundled import fixture_path


@dataclass(frozen=True)
class Family:
    """Probes of one kind. All have their ids compared; the first `thorough` get every check."""

    name: str
    texts: list[str]
    thorough: int


def fixture_texts() -> list[str]:
    """The hard texts, then the lines of the bundled corpus."""
    hard, corpus = (fixture_path(n).read_text("utf-8") for n in ("texts.jsonl", "corpus.txt"))
    texts = [json.loads(line)["text"] for line in hard.split("\n") if line]
    return list(dict.fromkeys([*texts, *corpus.split("\n")]))


def families(specs: Sequence[Spec], seed: int, *, extra: Iterable[str] = ()) -> list[Family]:
    """The probes for one spec, or for the differences between two. `extra` joins the fixtures."""
    spellings = [Spelling(spec) for spec in specs]
    chance = random.Random(seed)
    fixtures = list(dict.fromkeys([*fixture_texts(), *extra]))
    seen = set(fixtures)

    def family(name: str, texts: Iterable[str], thorough: int) -> Family:
        fresh = [text for text in dict.fromkeys(texts) if text not in seen]
        seen.update(fresh)
        # A seeded sample leads, so that any budget is spread over the whole family.
        lead = chance.sample(fresh, min(len(fresh), 2_000))
        if len(fresh) > thorough:
            fresh = [*lead, *filterfalse(set(lead).__contains__, fresh)]
        return Family(name, fresh, thorough)

    found = [
        Family("fixtures", fixtures, len(fixtures)),
        family("settings", characters.from_settings(specs), 150),
        family("added tokens", pieces.around_added_tokens(specs, chance), 150),
        family("Latin-1", characters.latin_1("a{0}b"), 256),
        family("Latin-1 runs", characters.latin_1("{0}", " {0}{0} 1{0}"), 50),
        family("changed pieces", pieces.around_changes(spellings, chance), 100),
        family("pieces", pieces.every_piece(spellings), 150),
        family("runs", pieces.runs(spellings, chance), 150),
        family("mixtures", pieces.mixtures(spellings, chance), 100),
        family("normalizer keys", characters.normalizer_keys(specs, chance), 150),
        family("Unicode versions", characters.new_in_each_version(), 150),
        family("characters", characters.sweep(specs), 100),
        family("regexes", characters.from_regexes(specs, chance), 50),
    ]
    return [item for item in found if item.texts]
