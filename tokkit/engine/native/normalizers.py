"""The kernel's form of each normalizer."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

from tokkit.engine.native.finders import compile_finder, literal_of
from tokkit.engine.native.python_stages import PythonStages
from tokkit.stages import normalizers as core
from tokkit.stages.base import Normalizer
from tokkit.stages.characters import WHITESPACE
from tokkit.stages.sentencepiece.normalizers import Precompiled, SentencePieceNormalizer
from tokkit.stages.typed_marker import ESCAPE_MARKER
from tokkit.support.kernel import kernel
from tokkit.text import unicode
from tokkit.text.unicode import sets
from tokkit.text.unicode.sets import Ranges


def compile_normalizer(stage: Normalizer, python: PythonStages) -> Any:
    # By exact type, since a subclass may change the rules.
    if type(stage) is core.Replace:
        return _replace(stage, python)
    if build := _BUILDERS.get(type(stage)):
        return build(stage)
    return python.normalizer(stage)


def _char_map(replaced: Mapping[str, str], dropped: Ranges = (), spaced: Ranges = ()) -> Any:
    pairs = [(ord(char), text) for char, text in replaced.items()]
    return kernel.char_map(pairs, dropped, spaced)


@cache
def _unicode_form(stage: core.UnicodeForm) -> Any:
    return kernel.unicode_form(
        list(unicode.combining_classes(stage.unicode).items()),
        list(unicode.decompositions("k" in stage.form, stage.unicode).items()),
        list(unicode.compositions(stage.unicode).items()) if stage.form.endswith("c") else [],
    )


def _lowercase(stage: core.Lowercase) -> Any:
    return kernel.char_map(list(unicode.lowercases(stage.unicode).items()), (), ())


def _clean_controls(stage: core.CleanControls) -> Any:
    dropped = sets.union(*(unicode.ranges(name, stage.unicode) for name in ("Cc", "Cf", "Co")))
    return _char_map({char: stage.clean(char) for char in WHITESPACE + "\ufffd"}, dropped)


def _replace(stage: core.Replace, python: PythonStages) -> Any:
    # Few texts hold a typed `▁`, and a search that finds none copies nothing.
    if (literal := literal_of(stage.pattern)) and len(literal) == 1 and stage != ESCAPE_MARKER:
        return _char_map({literal: stage.replacement})
    return kernel.replace(compile_finder(stage.pattern, python), stage.replacement)


def _precompiled(stage: Precompiled) -> Any:
    classes = list(unicode.grapheme_classes(stage.unicode).values())
    return kernel.precompiled(stage.charsmap, classes)


def _sentencepiece(stage: SentencePieceNormalizer) -> Any:
    return kernel.sentencepiece(
        stage.charsmap,
        stage.user_defined,
        stage.add_dummy_prefix,
        stage.remove_extra_whitespaces,
        stage.escape_whitespaces,
        stage.whitespace_as_suffix,
    )


_BUILDERS: dict[type, Callable[[Any], Any]] = {
    core.UnicodeForm: _unicode_form,
    core.Lowercase: _lowercase,
    core.StripMarks: lambda stage: _char_map({}, unicode.ranges(stage.category, stage.unicode)),
    core.CleanControls: _clean_controls,
    core.SpaceIdeographs: lambda _: _char_map({}, spaced=core.IDEOGRAPHS),
    core.Nmt: lambda _: _char_map(core.NMT_CHANGES),
    core.Strip: lambda stage: kernel.strip(stage.left, stage.right),
    core.Prepend: lambda stage: kernel.prepend(stage.prefix),
    core.SpellBytes: lambda _: kernel.spell_bytes(),
    Precompiled: _precompiled,
    SentencePieceNormalizer: _sentencepiece,
}
