"""Going on with training: new pieces for new text, with every old id as it was."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from types import MappingProxyType

from tokkit.contracts.algorithm import WordPipeline
from tokkit.errors import ConfigError, UnsupportedError
from tokkit.spec import Spec
from tokkit.stages.base import Word
from tokkit.stages.bpe import MergeBpe, RankBpe
from tokkit.stages.byte_pieces import BYTE_PIECES
from tokkit.stages.sentencepiece.models import ScoredBpe
from tokkit.stages.unigram import Unigram
from tokkit.stages.wordpiece import WordPiece
from tokkit.support import arguments
from tokkit.support.limits import MAX_VOCAB_SIZE
from tokkit.support.progress import Progress, listening
from tokkit.tokenizer import Tokenizer, require_tokenizer
from tokkit.training.alphabet import choose_alphabet
from tokkit.training.options import MarkedSpaceOptions
from tokkit.training.word_counts import WordCounts
from tokkit.vocab.resize.counted_text import CountedText, Tally, marks_spaces
from tokkit.vocab.resize.editing import apart_ids, unknown_ids
from tokkit.vocab.resize.extend_merges import add_merges
from tokkit.vocab.resize.extend_unigram import add_scored_pieces
from tokkit.vocab.resize.plan import Plan
from tokkit.vocab.resize.scripts import ChosenScripts

_BPE = MergeBpe | RankBpe | ScoredBpe


@dataclass(frozen=True, kw_only=True)
class Extended:
    """The result of `extend`. `before` and `after` are of the texts that it learned from."""

    tokenizer: Tokenizer
    """The larger tokenizer."""
    old_ids: Mapping[int, tuple[int, ...]] = field(repr=False)
    """For each new id, the old ids of its text. Start its embedding from their mean."""
    before: Tally
    """The texts' tokens under the old tokenizer."""
    after: Tally
    """The same under the new one."""


def extend(
    tokenizer: Tokenizer,
    texts: Iterable[str] | Mapping[str, int],
    *,
    add: int,
    script: str | Iterable[str] | None = None,
    character_coverage: float = MarkedSpaceOptions.character_coverage,
    threads: int | None = None,
    progress: bool | Callable[[Progress], None] = False,
) -> Extended:
    """Learn exactly `add` new pieces from `texts`. They take the ids after the highest.

    `script` confines them to one Unicode script or several, such as "Hangul". Characters that the
    vocabulary lacks come first, as far as they are needed for `character_coverage` of the texts.
    """
    require_tokenizer(tokenizer, "tokenizer")
    spec, add = tokenizer.spec, arguments.positive_int(add, "add")
    scripts = None if script is None else ChosenScripts(script)
    options = _piece_rule(spec, character_coverage)
    _check_request(spec, add, scripts)
    with listening(progress) as listener:
        counted = CountedText(tokenizer, texts, threads, listener)
        plan = _plan(counted, add, scripts, options)
        learn = add_scored_pieces if isinstance(spec.model, Unigram) else add_merges
        extended, parts = learn(plan)
        _check_filled(len(parts), add, scripts)
        return Extended(
            tokenizer=Tokenizer(extended, backend=tokenizer.backend),
            old_ids=MappingProxyType(_old_ids(spec, extended, parts)),
            before=counted.tally(spec.model),
            after=counted.tally(extended.model),
        )


def _check_request(spec: Spec, add: int, scripts: ChosenScripts | None) -> None:
    model = spec.model
    if not isinstance(model, _BPE | WordPiece | Unigram):
        raise UnsupportedError(
            f"Only BPE, WordPiece and Unigram can be extended, and this model is {model.kind!r}. "
            "Train it again, or add tokens with with_tokens."
        )
    is_plain_bpe = isinstance(model, _BPE) and not (model.continuation_prefix or model.end_suffix)
    if scripts and spec.is_byte_level and not is_plain_bpe:
        raise UnsupportedError("On bytes, only plain BPE can keep to a script. Leave script out.")
    if len(spec.pieces) + add > MAX_VOCAB_SIZE:
        raise ConfigError(("add", add), f" takes the ids over the limit of {MAX_VOCAB_SIZE:,}.")


def _check_filled(learned: int, add: int, scripts: ChosenScripts | None) -> None:
    kind = f"{scripts} " if scripts else ""
    if learned == 0:
        raise ConfigError(
            f"There is nothing left to learn: the texts hold no {kind}piece that the vocabulary "
            f"lacks. Give other texts{', or another script' if scripts else ''}."
        )
    if learned < add:
        raise ConfigError(
            f"The texts hold only {learned:,} new {kind}pieces, not {add:,}. "
            f"Add {learned} or fewer, or give more text."
        )


def _piece_rule(spec: Spec, character_coverage: float) -> MarkedSpaceOptions:
    """New pieces follow the rule that the old ones seem to. Elsewhere the splitters see to that."""
    options = MarkedSpaceOptions(split="whitespace", character_coverage=character_coverage)
    if not marks_spaces(spec):
        return options
    apart = apart_ids(spec)
    pieces = " ".join(piece for piece, token in spec.model.ids.items() if token not in apart)
    return replace(
        options,
        split="whitespace" if re.search(r"[^\W\d_][.,!?]", pieces) else "script",
        split_digits=not re.search("[0-9]{2}", pieces),
    )


def _plan(
    counted: CountedText, add: int, scripts: ChosenScripts | None, options: MarkedSpaceOptions
) -> Plan:
    spec = counted.spec
    reserved = frozenset([*filter(None, spec.pieces), *BYTE_PIECES])
    symbols = counted.symbol_counts()
    chars: Counter[str] = Counter()
    for (_, char), count in symbols.items():
        if scripts is None or (not spec.is_byte_level and scripts.allows(char)):
            chars[char] += count
    characters = WordCounts(chars, WordPipeline((), ()))
    covered = choose_alphabet(characters, options, ()).kept
    missing = [
        symbol
        for symbol, char in sorted(symbols, key=lambda key: (-symbols[key], key))
        if char in covered and symbol not in reserved and (not scripts or scripts.occurs_in(char))
    ]
    groups = choose_alphabet(characters, replace(options, character_coverage=1.0), ()).groups
    return Plan(counted, add, scripts, reserved, missing[:add], groups)


def _old_ids(old: Spec, new: Spec, parts: list[tuple[int, ...]]) -> dict[int, tuple[int, ...]]:
    """`parts` may hold new characters, and leaves those that have no parts to the old model."""
    hidden = old.hidden_ids(frozenset())
    found: dict[int, tuple[int, ...]] = {}
    for token, made_of in enumerate(parts, len(old.pieces)):
        if made_of:
            found[token] = tuple(each for part in made_of for each in found.get(part, (part,)))
        elif old.model.continuation_prefix or old.model.end_suffix:  # a marked character is no word
            found[token] = unknown_ids(old.model)
        else:
            matches = old.model.tokenize(Word(new.pieces[token] or "", hidden))
            found[token] = tuple(match[0] for match in matches)
    return found
