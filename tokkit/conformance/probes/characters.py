"""Probes for normalizers and splitters, drawn from their settings and from Unicode's tables."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import islice, product
from random import Random
from typing import Any

from tokkit.records import Record, field_types
from tokkit.spec import Spec
from tokkit.stages.pattern import Pattern
from tokkit.stages.sentencepiece.normalizers import Precompiled, SentencePieceNormalizer
from tokkit.text import unicode
from tokkit.text.patterns import tree
from tokkit.text.patterns.parser import parse
from tokkit.text.unicode import sets

_CATEGORIES = "Lu Ll Lt Lm Lo Mn Mc Me Nd Nl No Pc Pd Ps Pe Po Sm Sc Sk So Zs Cf".split()  # noqa: SIM905
_AROUND_A_STRING = ("{0}", "a{0}b", " {0} ", "{0}{0}", "a{0}", "{0}a", "1{0}1", "a {0}{0}{0} b")
_CHARSMAP_KEYS = 500_000
_SHARED_KEYS = 5_000
_STRINGS_OF_A_STAGE = 200
_SWEPT_RANGE = 64
_MATCHES = 100
_STEPS = 2_000  # for one text, since nested repeats multiply
_SURROGATES = range(0xD800, 0xE000)


def latin_1(*forms: str) -> Iterator[str]:
    return (form.format(chr(point)) for form in forms for point in range(256))


def from_settings(specs: Sequence[Spec]) -> Iterator[str]:
    """The strings that stages look for, and short runs of each class of character."""
    for spec in specs:
        affixes = spec.model.continuation_prefix, spec.model.end_suffix, spec.model.unknown_piece
        stages = (*spec.normalizers, *spec.splitters, *spec.decoders)
        found = [s for stage in stages for s in islice(_strings(stage), _STRINGS_OF_A_STAGE)]
        for string in filter(None, [*affixes, *found]):
            yield from (form.format(string) for form in _AROUND_A_STRING)
    for size in (2, 3, 4):
        yield from map("".join, product("aB1 \n.'", repeat=size))
    yield from (f"a{cut} b" for cut in ("n't", " n't", " 's", " 'm", " .", " ,", " ' ", " do not"))


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, Pattern) and value.dialect != "literal":
        source = re.sub(r"\\[pP]\{[^}]*\}|\\[a-zA-Z]", "|", value.source)
        yield from re.findall(r"[^\\|()\[\]{}?*+^$]+", source)
        yield from re.findall(r"\\(\W)|$", source)
    elif isinstance(value, Record):
        for name in field_types(type(value)):
            yield from _strings(getattr(value, name))
    elif isinstance(value, tuple):
        for item in value:
            yield from _strings(item)
    elif isinstance(value, str) and len(value) <= 1_000:
        yield value


def from_regexes(specs: Sequence[Spec], chance: Random) -> Iterator[str]:
    """Texts that a regex matches, or just misses."""
    stages = [s for spec in specs for s in (*spec.normalizers, *spec.splitters, *spec.decoders)]
    settings = (getattr(stage, name) for stage in stages for name in field_types(type(stage)))
    for pattern in dict.fromkeys(value for value in settings if isinstance(value, Pattern)):
        if pattern.dialect != "literal":
            root = parse(pattern.source, pattern.dialect, pattern.unicode)
            for _ in range(_MATCHES):
                text = _walk(root, chance)
                yield from (text, f"a{text}b")


def _walk(root: tree.Node, chance: Random) -> str:
    """A random way through a pattern, with each repeat at its bounds or one past them."""
    text, pending = "", [root]
    for _ in range(_STEPS):
        match pending.pop() if pending else None:
            case None:
                break
            case tree.Chars(ranges) if ranges:
                # Early ranges hold the common characters, which a vocabulary can tell apart.
                first, last = chance.choice(ranges[: chance.choice((3, len(ranges)))])
                point = chance.choice((first, last, chance.randint(first, last)))
                text += "" if point in _SURROGATES else chr(point)
            case tree.Sequence(parts):
                pending += reversed(parts)
            case tree.Choice(parts) if parts:
                pending.append(chance.choice(parts))
            case tree.Repeat(body, low, high):
                most = low + 2 if high is None else high
                pending += [body] * min(chance.choice((low, low, most, most, most + 1)), _STEPS)
            case tree.Atomic(body) | tree.Capture(body) | tree.Look(body, negated=False):
                pending.append(body)
            case tree.Backreference():
                text += text[-1:]
    return text


def normalizer_keys(specs: Sequence[Spec], chance: Random) -> Iterator[str]:
    """What normal forms, case mapping and charsmaps rewrite, and marks that follow it."""
    if not any(spec.normalizers for spec in specs):
        return
    latest = unicode.LATEST
    decomposing = [chr(point) for point in unicode.decompositions(True, latest)]
    yield from decomposing
    yield from map(chr, unicode.lowercases(latest))
    yield from (
        unicode.normalize("nfd", chr(c), latest) for c in unicode.decompositions(False, latest)
    )
    yield from (char + "\u0301" for char in chance.sample(decomposing, 500))
    yield from (f"a{chr(mark)}\u0323" for mark in unicode.combining_classes(latest))
    yield from (
        chr(0x1100 + n % 19) + chr(0x1161 + n % 21) + chr(0x11A8 + n % 27) for n in range(57)
    )

    stages = [stage for spec in specs for stage in spec.normalizers]
    mapping = [s for s in stages if isinstance(s, SentencePieceNormalizer | Precompiled)]
    charsmaps = {stage.charsmap: stage for stage in mapping if stage.charsmap}
    for stage in charsmaps.values():
        keys = list(islice(stage.rules.keys(), _CHARSMAP_KEYS))
        # Two maps may differ in any one key. One map, run in two ways, shows in a sample.
        yield from keys if len(charsmaps) > 1 else chance.sample(keys, min(len(keys), _SHARED_KEYS))


@cache
def new_in_each_version() -> list[str]:
    """For each Unicode version and category, its first and last new character among others."""
    texts = []
    for version in range(unicode.OLDEST + 1, unicode.LATEST + 1):
        new = unicode.new_in(version)
        for category in _CATEGORIES:
            if spans := sets.intersection(new, unicode.ranges(category, version)):
                for char in chr(spans[0][0]), chr(spans[-1][1]):
                    forms = ("a{0}b", "1{0}1", " {0}'s", ".{0}.", "{0}\u0301a", "A{0}")
                    texts += [form.format(char) for form in forms]
    return texts


def sweep(specs: Sequence[Spec]) -> Iterator[str]:
    """Characters of every range of every category, unless two specs treat text alike."""
    treatments = [(spec.normalizers, spec.splitters) for spec in specs]
    if len(specs) > 1 and treatments[0] == treatments[-1]:
        return
    for category in _CATEGORIES:
        for start, end in unicode.ranges(category, unicode.LATEST):
            step = max((end - start) // _SWEPT_RANGE, 1) if len(specs) > 1 else end - start or 1
            for char in map(chr, (*range(start, end, step), end)):
                yield f"a{char}s {char}1"
