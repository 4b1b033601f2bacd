"""A corpus as a tokenizer's model sees it: distinct words with their counts."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from tokkit.contracts.algorithm import Algorithm, TrainRequest, WordPipeline
from tokkit.spec import Spec
from tokkit.stages.added_tokens import AddedToken, AddedTokenMatcher
from tokkit.stages.base import Model
from tokkit.stages.bpe import MergeBpe
from tokkit.stages.characters import MARKER
from tokkit.stages.pattern import Pattern
from tokkit.stages.sentencepiece.models import ScoredBpe
from tokkit.stages.splitters import Split
from tokkit.stages.unigram import Unigram
from tokkit.support import arguments
from tokkit.support.caching import cached_property
from tokkit.support.kernel import has_kernel
from tokkit.support.progress import Listener
from tokkit.tokenizer import Tokenizer
from tokkit.training.feeding import Texts, count_words
from tokkit.training.word_counts import WordCounts, check_count
from tokkit.vocab.resize.editing import marks, unknown_ids

_WORDS_A_BATCH = 1 << 15


@dataclass(frozen=True)
class Tally:
    """How many tokens some texts take, and how many of those are the unknown token."""

    tokens: int
    unknown: int


class Sample:
    """Reads `texts` once. Memory follows the distinct words."""

    def __init__(
        self, tokenizer: Tokenizer, texts: Texts, threads: int | None, progress: Listener
    ) -> None:
        arguments.require_texts(texts)
        self.spec = tokenizer.spec
        self._backend = "reference" if tokenizer.backend == "reference" else "native"
        self._added_uses = 0
        self.request = TrainRequest(
            algorithm=_Trained(self.spec),
            texts=self._without_added_tokens(texts),
            threads=arguments.thread_count(threads),
            progress=lambda event: progress(replace(event, step=None)),
            use_kernel=self._backend == "native" and has_kernel(),
        )
        self.words = count_words(self.request)

    def encoded(self, model: Model) -> Iterator[tuple[str, list[int], int]]:
        """Each word with its ids under `model`, and its count."""
        specials = self.spec.special_tokens.keys() & model.ids.keys()
        hidden = tuple(AddedToken(model.ids[piece], piece, special=True) for piece in specials)
        encoder = Tokenizer(Spec(model, added_tokens=hidden), backend=self._backend)
        remaining = iter(self.words.items())
        while batch := dict(islice(remaining, _WORDS_A_BATCH)):
            rows = encoder.encode_batch(list(batch), threads=self.request.threads)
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

        checked = arguments.checked_texts(texts)
        if not isinstance(texts, Mapping):
            return (stretch for text in checked for stretch in stretches(text, 1))
        counts: Counter[str] = Counter()
        for text in checked:
            count = check_count(text, texts[text])
            for stretch in stretches(text, count):
                counts[stretch] += count
        return counts


class _Trained(Algorithm):
    """Lets the training helpers work on the words of a tokenizer that is trained already."""

    name = "trained"

    def __init__(self, spec: Spec) -> None:
        self.spec = spec

    def train(self, request: TrainRequest) -> Spec:
        return self.spec

    def pipeline(self, options: Any) -> WordPipeline:
        splitters = self.spec.splitters
        # sentencepiece's models take whole texts, which are hardly ever repeated as words are.
        if not splitters and marks_spaces(self.spec):
            inner = (piece for piece in self.spec.model.ids if MARKER in piece[1:])
            splitters = () if any(inner) else (Split(Pattern(MARKER), "merged_with_next"),)
        return WordPipeline(self.spec.normalizers, splitters)


def marks_spaces(spec: Spec) -> bool:
    """Whether this is a subword model that sees `▁` for a space."""
    model = spec.model
    if spec.is_byte_level or any(marks(model)):
        return False
    return isinstance(model, MergeBpe | ScoredBpe | Unigram) and MARKER in model.ids
