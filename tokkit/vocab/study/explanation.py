"""One text's way through a tokenizer."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field, replace
from itertools import cycle
from typing import TYPE_CHECKING, Any

from tokkit.contracts.backend import Token
from tokkit.engine.encoding import Encoder, added_spellings, split
from tokkit.engine.readable import Readable
from tokkit.errors import ConfigError, InputError
from tokkit.spec import AllowedSpecial
from tokkit.stages.added_tokens import AddedTokenMatcher
from tokkit.stages.aligned import Aligned
from tokkit.stages.base import Word
from tokkit.stages.normalizers import SpellBytes
from tokkit.stages.splitters import ByteLevel
from tokkit.support import arguments
from tokkit.support.limits import MAX_EXPLAINED_CHARACTERS, MAX_EXPLAINED_PATHS
from tokkit.text.display import render_page, visible
from tokkit.tokenizer import Tokenizer
from tokkit.vocab.study.model_steps import Show, Step, model_steps

if TYPE_CHECKING:
    from rich.text import Text

_Parts = list[tuple[int | None, Aligned]]
"""Each added token with its id, and each other part with None."""

_COLOURS = ("#dbe8ff", "#dcf3dc", "#fdebc8", "#efdffb", "#d3f1f1", "#fbdde9")


@dataclass(frozen=True)
class StageText:
    """The parts of the text after one stage."""

    stage: str
    """The stage's name."""
    parts: tuple[str, ...]
    """The text, in the parts that it has been cut into so far."""


@dataclass(frozen=True)
class WordSteps:
    """What the model did with one word, and the pieces that it ended with."""

    word: str
    """The word as the model saw it."""
    steps: tuple[Step, ...]
    """What the model did, in order."""
    pieces: tuple[str, ...]
    """The result."""


@dataclass(frozen=True)
class Explanation:
    """Prints as text, in colour through rich, and as HTML in a notebook."""

    text: str
    """The input."""
    stages: tuple[StageText, ...]
    """The text after each stage before the model."""
    model: str
    """The model's kind."""
    words: tuple[WordSteps, ...]
    """Each distinct word, in order."""
    tokens: tuple[Token, ...]
    """The result, as `segment` gives it."""
    decoded: str
    """What those tokens decode to."""
    outside_kernel: tuple[str, ...] = ()
    """The stages that the tokenizer's backend does not run in the kernel."""
    readable: Explanation | None = field(default=None, repr=False)
    """For a byte-level tokenizer, what is printed: the same, with pieces as the text they spell."""

    def to_json(self) -> dict[str, Any]:
        """The fields as JSON values."""
        exact = asdict(replace(self, readable=None))
        del exact["readable"]
        return exact

    def to_html(self) -> str:
        """A self-contained page."""
        return render_page("tokkit.vocab", "explanation.html", body=self._repr_html_)

    def _repr_html_(self) -> str:
        return render_page(
            "tokkit.vocab", "explained.html", it=self.readable or self, colours=_COLOURS
        )

    def __rich__(self) -> Text:
        from rich.text import Text

        return self.readable.__rich__() if self.readable else Text("\n").join(self._lines())

    def __str__(self) -> str:
        return self.__rich__().plain

    def _lines(self) -> Iterator[Text]:
        from rich.text import Text

        width = max(len("decoded"), len(self.model), *(len(s.stage) for s in self.stages)) + 2

        def line(label: str, parts: Iterable[str], note: str = "", indent: int = 0) -> Text:
            chips = [
                Text(f"[{visible(part)}]", style=f"black on {colour}")
                for part, colour in zip(parts, cycle(_COLOURS))
            ]
            said = [Text(visible(note), style="dim")] if note else []
            start = Text.assemble((visible(label).ljust(width + indent), "bold"))
            return start + Text(" ").join(chips + said)

        for stage in self.stages:
            yield line(stage.stage, stage.parts)
        for number, word in enumerate(self.words):
            yield line("" if number else self.model, [word.word])
            for step in word.steps:
                yield line("", step.pieces, step.note, indent=2)
            yield line("", word.pieces, "result", indent=2)
        yield line("tokens", [token.piece for token in self.tokens])
        yield line("ids", []) + " ".join(str(token.id) for token in self.tokens)
        yield line("decoded", [self.decoded], "" if self.decoded == self.text else "not the input")
        for number, name in enumerate(self.outside_kernel):
            yield line("" if number else "kernel", [], f"does not run {name}")


def explain(
    tokenizer: Tokenizer,
    text: str,
    *,
    add_special_tokens: bool = False,
    allowed_special: AllowedSpecial = (),
    paths: int = 3,
) -> Explanation:
    """The text after each stage, then each word's merges, longest matches or best `paths`."""
    if len(arguments.check_text(text)) > MAX_EXPLAINED_CHARACTERS:
        raise InputError(
            f"The text is over the limit of {MAX_EXPLAINED_CHARACTERS:,} characters for an "
            "explanation. Explain a part of it."
        )
    if arguments.positive_int(paths, "paths") > MAX_EXPLAINED_PATHS:
        raise ConfigError(f"paths={paths} is over the limit of {MAX_EXPLAINED_PATHS}.")
    # Only the reference has steps to show, and the tokens shown must be the ones they lead to.
    spec, reference = tokenizer.spec, tokenizer.with_backend("reference")
    tokens = reference.segment(
        text, add_special_tokens=add_special_tokens, allowed_special=allowed_special
    )
    allowed = spec.allowed(allowed_special)
    encoder = Encoder(spec, allowed)
    stages = list(_stages(encoder, allowed, text))
    words = dict.fromkeys(part.text for token, part in stages[-1][1] if token is None and part)

    def written_by(show: Show) -> Explanation:
        return Explanation(
            text=text,
            stages=tuple(_stage_texts(stages, show)),
            model=spec.model.kind,
            words=tuple(
                WordSteps(
                    show(word),
                    tuple(model_steps(spec.model, Word(word, encoder.hidden), paths, show)),
                    tuple(show(spec.pieces[token] or "") for token, _, _ in encoder.tokenize(word)),
                )
                for word in words
            ),
            tokens=tuple(replace(token, piece=show(token.piece)) for token in tokens),
            decoded=reference.decode(token.id for token in tokens),
            outside_kernel=tokenizer.runner.outside_kernel,
        )

    exact, readable = written_by(str), Readable(spec)
    return replace(exact, readable=written_by(readable)) if readable.is_byte_level else exact


def _stage_texts(stages: list[tuple[str, _Parts]], show: Show) -> Iterator[StageText]:
    """`show` writes the parts that are spelled in bytes."""
    is_spelled = False
    for name, parts in stages:
        is_spelled |= name in (ByteLevel.kind, SpellBytes.kind)
        texts = (show(p.text) if is_spelled and token is None else p.text for token, p in parts)
        yield StageText(name, tuple(texts))


def _stages(encoder: Encoder, allowed: frozenset[str], text: str) -> Iterator[tuple[str, _Parts]]:
    spec, whole = encoder.spec, Aligned.of(text)
    yield "input", [(None, whole)]

    raw = AddedTokenMatcher(added_spellings(spec, allowed, normalized=False))
    parts: _Parts = [(token, whole[start:end]) for token, start, end in raw.split(text)]
    if any(token is not None for token, _ in parts):
        yield "added_tokens", parts
    for normalizer in spec.normalizers:
        parts = [(t, normalizer.normalize(part) if t is None else part) for t, part in parts]
        yield normalizer.kind, parts

    before, parts = parts, list(encoder.stretches(text))
    if sum(t is not None for t, _ in parts) > sum(t is not None for t, _ in before):
        yield "added_tokens", parts
    for splitter in spec.splitters:
        parts = [
            (token, word)
            for token, part in parts
            for word in (split(part, [splitter]) if token is None else [part])
        ]
        yield splitter.kind, parts
