"""A corpus as a tokenizer's model sees it: distinct words with their counts."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import islice

from tokkit.contracts.algorithm import WordPipeline
from tokkit.spec import Spec
from tokkit.stages.added_tokens import AddedToken, AddedTokenMatcher
from tokkit.stages.base import Model
from tokkit.stages.bpe import MergeBpe
from tokkit.stages.characters import MARKER
from tokkit.stages.pattern import Pattern
from tokkit.stages.sentencepiece.models import ScoredBpe
from tokkit.stages.space_runs import before_space_runs, crosses_words
from tokkit.stages.splitters import Split
from tokkit.stages.unigram import Unigram
from tokkit.support import arguments
from tokkit.support.caching import cached_property
from tokkit.support.progress import Listener
from tokkit.tokenizer import Tokenizer
from tokkit.training.feeding import empty_corpus
from tokkit.training.merges.task import MergeTask
from tokkit.training.word_counts import Texts, WordCounts, train_context, with_repeats
from tokkit.vocab.resize.editing import unknown_ids

_WORDS_A_BATCH = 1 << 15


@dataclass(frozen=True)
class Tally:
    """How many tokens some texts take, and how many of those are the unknown token."""

    tokens: int
    """How many tokens they take."""
    unknown: int
    """How many of those are the unknown token."""


class CountedText:
    """Reads `texts` once. Memory follows the distinct words."""

    def __init__(
        self, tokenizer: Tokenizer, texts: Texts, threads: int | None, progress: Listener
    ) -> None:
        arguments.require_texts(texts)
        self.spec = tokenizer.spec
        self._added_uses = 0
        self.context = train_context(
            threads,
            lambda event: progress(replace(event, step=None)),
            may_use_kernel=tokenizer.runner.may_use_kernel,
        )
        texts = self._without_added_tokens(texts)
        self.words = WordCounts.from_pipeline(_word_pipeline(self.spec), texts, self.context)
        if not self.words:
            raise empty_corpus()

    def spelled_words(self) -> WordCounts:
        """The kernel holds byte-level words as bytes; Unigram and WordPiece take characters."""
        if self.spec.is_byte_level:
            return WordCounts(self.words, WordPipeline((), ()))
        return self.words

    def symbol_counts(self) -> Counter[tuple[str, str]]:
        """The count of each (character as the model spells it at its place, bare character)."""
        model = self.spec.model
        prefix, suffix = model.continuation_prefix, model.end_suffix
        separate = isinstance(model, MergeBpe) and model.separate_suffix
        spell = MergeTask(alphabet=(), prefix=prefix, suffix=suffix, separate_suffix=separate).spell
        counts: Counter[tuple[str, str]] = Counter()
        for (char, first, last), count in self.words.places.items():
            counts[spell(char, first, last), char] += count
        return counts

    def encoded(self, model: Model) -> Iterator[tuple[str, list[int], int]]:
        """Each word with its ids under `model`, and its count."""
        specials = self.spec.special_tokens.keys() & model.ids.keys()
        hidden = tuple(AddedToken(model.ids[piece], piece, special=True) for piece in specials)
        backend = "native" if self.context.use_kernel else "reference"
        encoder = Tokenizer(Spec(model, added_tokens=hidden), backend=backend)
        remaining = iter(self.words.items())
        while batch := dict(islice(remaining, _WORDS_A_BATCH)):
            rows = encoder.encode_batch(list(batch), threads=self.context.threads)
            yield from zip(batch, rows, batch.values(), strict=True)

    def uses(self, model: Model) -> list[int]:
        """How often `model` gives each id."""
        uses = [0] * len(model.vocab)
        for _, ids, count in self.encoded(model):
            for token in ids:
                uses[token] += count
        return uses

    @cached_property
    def old_uses(self) -> list[int]:
        return self.uses(self.spec.model)

    def tally(self, model: Model) -> Tally:
        uses = self.old_uses if model is self.spec.model else self.uses(model)
        return Tally(sum(uses) + self._added_uses, sum(uses[i] for i in unknown_ids(model)))

    def _without_added_tokens(self, texts: Texts) -> Texts:
        """The model never sees a plain added token, so nothing is learned from one."""
        plain = {token.content: token for token in self.spec.added_tokens if not token.special}
        if not plain or isinstance(texts, WordCounts):
            return texts
        matcher = AddedTokenMatcher(plain)

        def stretches(text: str, count: int) -> Iterator[str]:
            for token, start, end in matcher.split(text):
                if token is None:
                    yield text[start:end]
                else:
                    self._added_uses += count

        if not isinstance(texts, Mapping):
            return (stretch for text, _ in with_repeats(texts) for stretch in stretches(text, 1))
        counts: Counter[str] = Counter()
        for text, count in with_repeats(texts):
            for stretch in stretches(text, count):
                counts[stretch] += count
        return counts


def _word_pipeline(spec: Spec) -> WordPipeline:
    # sentencepiece's models take whole texts, which are hardly ever repeated as words are.
    takes_texts = not spec.splitters and marks_spaces(spec)
    if takes_texts and not any(MARKER in piece[1:] for piece in spec.model.ids):
        return WordPipeline(spec.normalizers, (Split(Pattern(MARKER), "merged_with_next"),))
    if takes_texts and not any(map(crosses_words, spec.model.ids)):
        return WordPipeline(spec.normalizers, (before_space_runs(),))
    return WordPipeline(spec.normalizers, spec.splitters)


def marks_spaces(spec: Spec) -> bool:
    """Whether this is a subword model that sees `▁` for a space."""
    model = spec.model
    if spec.is_byte_level or model.continuation_prefix or model.end_suffix:
        return False
    return isinstance(model, MergeBpe | ScoredBpe | Unigram) and MARKER in model.ids
