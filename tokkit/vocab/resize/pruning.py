"""Keeping the part of a vocabulary that a corpus needs."""

from collections.abc import Callable, Iterable, Mapping, Set
from dataclasses import dataclass, field
from types import MappingProxyType

from tokkit.errors import ConfigError, UnsupportedError
from tokkit.spec import Spec
from tokkit.stages.bpe import MergeBpe, RankBpe
from tokkit.stages.byte_pieces import BYTE_ALPHABET
from tokkit.stages.lookup import Lookup
from tokkit.stages.sentencepiece.models import SentencePieceLookup, SentencePieceModel
from tokkit.stages.splitters import FixedLength
from tokkit.stages.unigram import Unigram
from tokkit.stages.wordpiece import WordPiece
from tokkit.support import arguments
from tokkit.support.progress import Progress, ignore_progress, listening
from tokkit.tokenizer import Tokenizer, require_tokenizer
from tokkit.vocab.resize.counted_text import CountedText, Tally
from tokkit.vocab.resize.editing import apart_ids, padding_id, with_only
from tokkit.vocab.resize.ranking import Parents, by_need, parents_of

_PRINTABLE_ASCII = "".join(map(chr, range(0x20, 0x7F)))


@dataclass(frozen=True, kw_only=True)
class Pruned:
    """The result of `prune`. `before` and `after` are of the texts that it was given."""

    tokenizer: Tokenizer
    """The smaller tokenizer."""
    new_ids: Mapping[int, int] = field(repr=False)
    """The new id of each old id that was kept, in order: its keys pick the rows of an embedding."""
    before: Tally
    """The texts' tokens under the old tokenizer."""
    after: Tally
    """The same under the new one."""


def prune(
    tokenizer: Tokenizer,
    texts: Iterable[str] | Mapping[str, int],
    *,
    vocab_size: int,
    keep: Iterable[str] = (),
    threads: int | None = None,
    progress: bool | Callable[[Progress], None] = False,
) -> Pruned:
    """Keep exactly `vocab_size` ids, in their old order: those that `texts` need most.

    Added, special and byte tokens always stay, and so do printable ASCII and every character of
    the texts. `keep` names more: a string of characters, or a list of pieces and texts.
    """
    require_tokenizer(tokenizer, "tokenizer")
    spec, size = tokenizer.spec, arguments.positive_int(vocab_size, "vocab_size")
    _check_request(spec, size)
    with listening(progress) as listener:
        always, parents = _always_kept(spec), parents_of(spec)
        named = _with_ancestors(_named(tokenizer, keep), parents) - always
        counted = CountedText(tokenizer, texts, threads, listener)
        alphabet = _alphabet(counted) - always - named
        if size < (least := len(always) + len(named) + len(alphabet)):
            cause = (
                " is too small for the ids that must stay (special, added and "
                f"byte tokens: {len(always):,}, printable ASCII and keep: {len(named):,}, "
                f"other characters of the texts: {len(alphabet):,}). Use "
            )
            raise ConfigError(("vocab_size", size), cause, ("vocab_size", least), " or more.")
        kept = always | named | alphabet
        _fill(kept, by_need(counted, kept, size, parents), size, parents)
        new_ids = {old: new for new, old in enumerate(sorted(kept))}
        pruned = with_only(spec, new_ids)
        return Pruned(
            tokenizer=Tokenizer(pruned, backend=tokenizer.backend),
            new_ids=MappingProxyType(new_ids),
            before=counted.tally(spec.model),
            after=counted.tally(pruned.model),
        )


def _check_request(spec: Spec, size: int) -> None:
    known = MergeBpe | RankBpe | SentencePieceModel | WordPiece | Unigram | Lookup
    if not isinstance(spec.model, known):
        raise UnsupportedError(
            f"A model of the kind {spec.model.kind!r} cannot be pruned: which pieces it needs "
            "is not known. Train it again at the smaller size."
        )
    if size > (most := len(spec.pieces) - spec.pieces.count(None)):
        cause = f" is more than the {most:,} pieces that there are. Use "
        fix = " or less, or extend the tokenizer."
        raise ConfigError(("vocab_size", size), cause, ("vocab_size", most), fix)


def _always_kept(spec: Spec) -> set[int]:
    model, template = spec.model, spec.template
    named = {*spec.roles.values(), *(BYTE_ALPHABET if spec.is_byte_level else "")}
    if isinstance(model, MergeBpe) and model.separate_suffix:
        named.add(model.suffix)
    kept = apart_ids(spec) | {model.ids[piece] for piece in named & model.ids.keys()}
    kept.update(token for part in template.single + template.pair for token in part.ids)
    if (pad := padding_id(spec)) in range(len(spec.pieces)) and spec.pieces[pad] is not None:
        kept.add(pad)
    return kept


def _alphabet(counted: CountedText) -> set[int]:
    """What the texts fall back on when longer pieces go."""
    model = counted.spec.model
    if isinstance(model, Lookup | SentencePieceLookup):
        return set()
    return {model.ids[symbol] for symbol, _ in counted.symbol_counts() if symbol in model.ids}


def _named(tokenizer: Tokenizer, keep: Iterable[str]) -> set[int]:
    """The ids of printable ASCII and of what `keep` names, characters at any place in a word."""
    names = arguments.token_list(sorted(set(keep)) if isinstance(keep, str) else keep, "keep")
    model = tokenizer.spec.model
    ids = {tokenizer.vocab[name] for name in names if name in tokenizer.vocab}
    texts = [name for name in names if name not in tokenizer.vocab or len(name) == 1]
    for text, row in zip(texts, tokenizer.encode_batch(texts), strict=True):
        if model.unknown_id in row and text not in tokenizer.vocab:
            raise ConfigError(
                f"keep names {text!r}, which the tokenizer cannot spell. Leave it out, or extend "
                "the tokenizer first."
            )
        ids.update(row)
    characters = {*_PRINTABLE_ASCII, *"".join(texts)}
    words = [f"{char} {char * 3} a{char}a a{char}" for char in sorted(characters)]
    if isinstance(model, Lookup | SentencePieceLookup):  # a word is not spelled from characters
        by_character = FixedLength(1) in tokenizer.spec.splitters or (
            isinstance(model, SentencePieceLookup) and model.unit == "char"
        )
        return ids.union(*tokenizer.encode_batch(words)) if by_character else ids
    return ids | _alphabet(CountedText(tokenizer, words, 1, ignore_progress))


def _with_ancestors(
    ids: Iterable[int], parents: Parents, known: Set[int] = frozenset()
) -> set[int]:
    """`ids` and all that they are merged from, but for those `known`."""
    found, pending = set(), list(ids)
    while pending:
        if (part := pending.pop()) not in known and part not in found:
            found.add(part)
            pending += parents.get(part, ())
    return found


def _fill(kept: set[int], wanted: Iterable[int], size: int, parents: Parents) -> None:
    """Add to `kept`, in order, each piece that fits with all that it is merged from."""
    for token in wanted:
        if len(kept) == size:
            return
        needed = _with_ancestors([token], parents, kept)
        if len(kept) + len(needed) <= size:
            kept |= needed
