"""Learning merges in the kernel."""

from typing import Any

from tokkit.errors import InputError
from tokkit.stages.byte_pieces import BYTE_ALPHABET
from tokkit.support.kernel import kernel
from tokkit.support.limits import MAX_MERGE_SYMBOLS
from tokkit.training.alphabet import ANY
from tokkit.training.merges.task import MergeTask
from tokkit.training.word_counts import WordCounts, is_byte_level

_MOST_COUNT = (1 << 64) - 1
# In phrases of prose, the last merge has a count of 1 for every 10 to 50 bytes a merge.
_BYTES_A_COUNT = 100
_PLACES = [(first, last) for last in (False, True) for first in (False, True)]


class NativeLearner:
    """The kernel's learner, told to forget the pairs too rare to be among the first `most`.

    Before merges come down below the count of the word of rank `most`, each commoner word has
    become one piece, which takes about `most` merges. Long words are nearly all rare, so there the
    bytes for each merge give a better guess. Where a guess is too high, as when words share pieces
    across scripts, learning starts over and forgets nothing.
    """

    def __init__(self, words: WordCounts, task: MergeTask, most: int) -> None:
        self._words, self._task = words, task
        self._least = min(max(task.min_frequency, 1), _MOST_COUNT)
        table, self._floor = words.kernel_table, self._least
        if task.score == "frequency" and most:
            by_size = table.bytes() // (most * _BYTES_A_COUNT)
            self._floor = max(self._least, table.count_of_rank(most), by_size)
        self._learner = self._start()
        self._made = 0

    def learn(self, most: int) -> list[tuple[int, int, int, float]]:
        merges: list[tuple[int, int, int, float]] = self._learner.learn(most)
        if most and not merges and self._floor > self._least:
            self._floor, self._learner = self._least, None
            self._learner = self._start()
            repeated = 0
            while repeated < self._made:
                repeated += len(self._learner.learn(self._made - repeated))
            merges = self._learner.learn(most)
        self._made += len(merges)
        return merges

    def uses(self) -> list[int]:
        return self._learner.uses()  # type: ignore[no-any-return]

    def _start(self) -> Any:
        words, task = self._words, self._task
        ids = {symbol: i for i, symbol in enumerate(task.alphabet)}
        if is_byte_level(words.pipeline):
            units = dict(enumerate(BYTE_ALPHABET))
        else:
            units = {ord(char): char for char, _, _ in words.places}
        spellings = [
            (unit, [ids.get(task.spell(char, *place), -1) for place in _PLACES])
            for unit, char in units.items()
        ]
        groups = [task.groups.get(symbol, ANY) for symbol in task.alphabet]
        end_of_word = ids[task.suffix] if task.separate_suffix else -1
        max_length = min(task.max_length or MAX_MERGE_SYMBOLS, MAX_MERGE_SYMBOLS)
        max_words = min(task.max_words or MAX_MERGE_SYMBOLS, MAX_MERGE_SYMBOLS)
        earlier = []
        for left, right in task.earlier:
            earlier.append((ids[left], ids[right]))
            ids[task.join(left, right)] = len(ids)
        try:
            return kernel.MergeLearner(
                words.kernel_table,
                task,
                groups,
                spellings,
                end_of_word,
                max_length,
                self._floor,
                earlier,
                max_words,
            )
        except ValueError:
            raise InputError(
                f"The distinct words are over the limit of {MAX_MERGE_SYMBOLS:,} symbols in all. "
                "Train on a sample of the corpus."
            ) from None
