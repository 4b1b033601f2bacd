"""The pieces of a model, learned by tokkit's trainers under sentencepiece's rules."""

from collections import Counter
from collections.abc import Collection, Iterable
from typing import Any

from sentencepiece.sentencepiece_model_pb2 import TrainerSpec

from tokkit.contracts.algorithm import TrainContext, WordPipeline
from tokkit.drop_in.sentencepiece.flags import LeftToLibrary
from tokkit.stages.characters import MARKER, longest_of
from tokkit.stages.sentencepiece.normalizers import SentencePieceNormalizer
from tokkit.stages.splitters import Metaspace
from tokkit.stages.unigram import float32
from tokkit.support import arguments
from tokkit.support.progress import ignore_progress
from tokkit.text import unicode
from tokkit.training.alphabet import ALONE, ANY
from tokkit.training.merges.rounds import learn_merges
from tokkit.training.merges.task import MergeTask
from tokkit.training.unigram.rounds import learn_pieces
from tokkit.training.unigram.task import UnigramTask
from tokkit.training.word_counts import WordCounts, train_context

RESERVED = "\u2585"
"""The library's stand-in for a rare character. It skips each sentence that holds one."""
_BOUNDARY = "\x1f"  # stands for a special piece in the text; counted, but part of no piece
_SCRIPT_UNICODE = 9


def learn(model: Any, sentences: Iterable[str], special: Collection[str]) -> dict[str, float]:
    """The score of each piece that fills the vocabulary beside `special`, in the order of ids."""
    spec = model.trainer_spec
    threads = min(spec.num_threads, arguments.thread_count(None))
    context = train_context(threads, ignore_progress)
    if not context.use_kernel:
        raise LeftToLibrary("an installation with no kernel")
    words = _words(model.normalizer_spec, sentences, special, context)
    groups = _alphabet(words, spec)
    room = spec.vocab_size - len(special) - len(groups)
    if room <= 0 or not groups:
        raise LeftToLibrary("a vocab_size that leaves no room, or an empty text")

    longest = spec.max_sentencepiece_length
    if spec.model_type == TrainerSpec.BPE:
        task = MergeTask(
            alphabet=tuple(groups), groups=groups, max_length=longest, tie_break="sentencepiece"
        )
        merged = learn_merges(context, words, task, room).pieces[len(groups) :]
        scores = {piece: -float(rank) for rank, piece in enumerate([*merged, *groups])}
    else:
        wanted = UnigramTask(
            size=room, groups=groups, reserved=special, max_length=longest, loss="likelihood"
        )
        scores = learn_pieces(context, words, wanted).scores
    if len(scores) < room + len(groups):
        raise LeftToLibrary("a vocab_size that the text does not fill")
    return scores


def _words(
    rules: Any, sentences: Iterable[str], special: Collection[str], context: TrainContext
) -> WordCounts:
    """Unlike encoding, training normalizes user-defined symbols too, and looks for them after."""
    if any(MARKER in piece[1:] for piece in special):
        raise LeftToLibrary("a symbol that spans words")
    normalizer = SentencePieceNormalizer(
        rules.precompiled_charsmap,
        add_dummy_prefix=rules.add_dummy_prefix,
        remove_extra_whitespaces=rules.remove_extra_whitespaces,
    )
    pipeline = WordPipeline((normalizer,), (Metaspace(prepend="never"),))
    words = WordCounts.from_pipeline(pipeline, sentences, context)
    characters = words.characters().keys()
    symbols = longest_of(piece for piece in special if characters >= set(piece))
    if not any(map(symbols.search, words)):
        return words
    replaced: Counter[str] = Counter()
    for word, count in words.items():
        replaced[symbols.sub(_BOUNDARY, word)] += count
    return WordCounts(replaced, pipeline)


def _alphabet(words: WordCounts, spec: Any) -> dict[str, int]:
    """The group of each character that gets an id, commonest first.

    tokkit's own choice differs: it always keeps `▁`, keeps all at a coverage of 1, and knows the
    scripts of newer characters.
    """
    counts = words.characters()
    if RESERVED in counts:
        raise LeftToLibrary("a normalizer that writes U+2585")
    counts.pop("\0", None)
    total, covered, groups = sum(counts.values()), 0, {}
    numbers = {"Inherited": ANY}
    for char, count in counts.items():
        if float32(covered / total) >= spec.character_coverage:
            break
        covered += count
        if spec.split_digits and ("0" <= char <= "9" or "０" <= char <= "９"):
            groups[char] = ALONE
        elif char == MARKER or not spec.split_by_unicode_script:
            groups[char] = ANY
        else:
            groups[char] = numbers.setdefault(_script(char), len(numbers))
    groups.pop(_BOUNDARY, None)
    return groups


def _script(char: str) -> str:
    script = unicode.script(char, _SCRIPT_UNICODE)
    if char == "ー" or script in ("Hiragana", "Katakana"):
        return "Han"
    return "Common" if script == "Unknown" else script
