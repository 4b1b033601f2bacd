"""Parity-aware BPE: each merge is the best one of the group that is worst off."""

from collections.abc import Sequence
from dataclasses import dataclass

from tokkit.contracts.algorithm import TrainContext
from tokkit.errors import ConfigError, InputError
from tokkit.stages.byte_pieces import BYTE_ALPHABET
from tokkit.support.kernel import kernel
from tokkit.support.limits import MAX_CORPUS_BYTES, MAX_MERGE_SYMBOLS
from tokkit.training.merges.parity_reference import ReferenceParityLearner
from tokkit.training.merges.rounds import Merges, run_learner
from tokkit.training.merges.task import MergeLearner, MergeTask
from tokkit.training.word_counts import WordCounts


@dataclass(frozen=True, kw_only=True)
class ParityTask:
    """Which group chooses each merge. Give `ratios` or `parallel`, in the order of the groups."""

    ratios: Sequence[float] = ()
    """The group with the fewest bytes per token, over its ratio, is worst off."""
    parallel: Sequence[WordCounts] = ()
    """The group whose parallel text takes the most tokens is worst off."""
    global_merges: int = 0
    """How many merges come first, by their count in all the groups."""
    window_size: int = 0
    """How many turns `alpha` looks back on. 0 turns that rule off."""
    alpha: float = 2.0
    """A group with over `alpha / groups` of the last `window_size` turns lets others go first."""


def learn_parity_merges(
    request: TrainContext,
    groups: Sequence[WordCounts],
    task: MergeTask,
    parity: ParityTask,
    most: int,
) -> Merges:
    """Merge `most` times, or until no group has a pair left. The words must be byte-level."""
    plain = MergeTask(
        alphabet=task.alphabet,
        reserved=task.reserved,
        max_length=task.max_length,
        min_frequency=task.min_frequency,
        tie_break="lowest_id" if task.tie_break == "lowest_id" else "subword_nmt",
    )
    if task != plain or set(task.alphabet) != set(BYTE_ALPHABET):
        raise ConfigError(
            "Parity takes the 256 bytes with no marks or groups, scored by frequency, with "
            "tie_break 'lowest_id' or 'subword_nmt'."
        )
    start = _kernel_learner if request.use_kernel else ReferenceParityLearner
    return run_learner(request, start(groups, task, parity), task, most)


def _kernel_learner(
    groups: Sequence[WordCounts], task: MergeTask, parity: ParityTask
) -> MergeLearner:
    tables = [words.kernel_table for words in groups]
    parallel = [words.kernel_table for words in parity.parallel]
    symbol_of = [task.alphabet.index(byte) for byte in BYTE_ALPHABET]
    max_length = min(task.max_length or MAX_MERGE_SYMBOLS, MAX_MERGE_SYMBOLS)
    least = min(task.min_frequency, MAX_CORPUS_BYTES)
    try:
        return kernel.ParityLearner(tables, parallel, task, parity, symbol_of, max_length, least)
    except ValueError:
        raise InputError(
            f"A group's distinct words are over the limit of {MAX_MERGE_SYMBOLS:,} symbols in all. "
            "Give the mix a max_bytes."
        ) from None
