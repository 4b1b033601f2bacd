"""All that a plugin may use: the hooks, base classes, stage kinds and training helpers.

The names imported `as` themselves serve the built-in plugins. They are not in `__all__`, and may
change.
"""

from tokkit.contracts.algorithm import Algorithm, Options, TrainRequest, WordPipeline
from tokkit.contracts.backend import (
    Backend,
    DecodeRequest,
    EncodeRequest,
    Runner,
    RunRequest,
    Stream,
)
from tokkit.contracts.check import Check, CheckRequest, Finding
from tokkit.contracts.difference import Difference, Mismatch
from tokkit.contracts.format import Format, LoadOptions, Owner, ReadRequest, WriteRequest, Written
from tokkit.contracts.format import PrefixOptions as PrefixOptions
from tokkit.contracts.hooks import hookimpl
from tokkit.errors import LoadOptionError, missing_extra
from tokkit.interop.losses import LOSSES as LOSSES
from tokkit.interop.losses import losses as losses
from tokkit.interop.ranks import can_be_word as can_be_word
from tokkit.interop.ranks import merges_from_ranks as merges_from_ranks
from tokkit.interop.ranks import ranks_from_merges as ranks_from_merges
from tokkit.interop.sentencepiece.differences import KNOWN as SENTENCEPIECE_DIFFERENCES
from tokkit.interop.sentencepiece.from_sentencepiece import (
    without_sentencepiece_stages as without_sentencepiece_stages,
)
from tokkit.interop.sentencepiece.to_sentencepiece import (
    with_sentencepiece_stages as with_sentencepiece_stages,
)
from tokkit.interop.transformers_files.applying import around_pipeline as around_pipeline
from tokkit.interop.transformers_files.applying import around_vocabulary as around_vocabulary
from tokkit.interop.transformers_files.applying import file_or_model as file_or_model
from tokkit.interop.transformers_files.classes import TokenizerClass as TokenizerClass
from tokkit.interop.transformers_files.classes import named_class as named_class
from tokkit.interop.transformers_files.folder import ModelFolder as ModelFolder
from tokkit.interop.transformers_files.pipelines import class_stages as class_stages
from tokkit.interop.transformers_files.pipelines import prefix_schemes as prefix_schemes
from tokkit.interop.transformers_files.pipelines import with_prefix_space as with_prefix_space
from tokkit.interop.transformers_files.tokens import sentinels as sentinels
from tokkit.interop.transformers_files.writing import FOLDER_SETTINGS as FOLDER_SETTINGS
from tokkit.interop.transformers_files.writing import folder_differences as folder_differences
from tokkit.interop.transformers_files.writing import settings_files as settings_files
from tokkit.interop.transformers_files.writing import unfit as unfit
from tokkit.stages.added_tokens import FLAGS as FLAGS
from tokkit.stages.added_tokens import AddedToken
from tokkit.stages.added_tokens import AddedTokenMatcher as AddedTokenMatcher
from tokkit.stages.aligned import Aligned
from tokkit.stages.base import (
    Decoder,
    Match,
    Model,
    Normalizer,
    Splitter,
    Stage,
    Word,
)
from tokkit.stages.base import pieces_by_id as pieces_by_id
from tokkit.stages.bpe import MergeBpe, RankBpe
from tokkit.stages.byte_pieces import BYTE_ALPHABET, BYTE_PIECES, spell_bytes, spelled_bytes
from tokkit.stages.decoders import (
    ByteFallbackDecoder,
    ByteLevelDecoder,
    CtcDecoder,
    Join,
    MetaspaceDecoder,
    ReplaceDecoder,
    StripDecoder,
    SuffixDecoder,
    WordPieceDecoder,
)
from tokkit.stages.lookup import Lookup
from tokkit.stages.normalizers import (
    CleanControls,
    Lowercase,
    Nmt,
    Prepend,
    Replace,
    SpaceIdeographs,
    SpellBytes,
    Strip,
    StripMarks,
    UnicodeForm,
)
from tokkit.stages.pattern import Pattern
from tokkit.stages.rejoining import RejoinDecoder
from tokkit.stages.sentencepiece.decoders import Denormalizer, SentencePieceDecoder
from tokkit.stages.sentencepiece.models import ScoredBpe, SentencePieceLookup
from tokkit.stages.sentencepiece.normalizers import Precompiled, SentencePieceNormalizer
from tokkit.stages.sentencepiece.pieces import PieceTypes
from tokkit.stages.splitters import (
    ByteLevel,
    Digits,
    FixedLength,
    MarkWords,
    Metaspace,
    PrefixSpace,
    Punctuation,
    Scripts,
    Split,
    Whitespace,
    WordRuns,
)
from tokkit.stages.template import Template, TemplatePart
from tokkit.stages.typed_marker import ESCAPE_MARKER as ESCAPE_MARKER
from tokkit.stages.typed_marker import RESTORE_DENORMALIZER as RESTORE_DENORMALIZER
from tokkit.stages.typed_marker import RESTORE_MARKER as RESTORE_MARKER
from tokkit.stages.typed_marker import restores_marker as restores_marker
from tokkit.stages.typed_marker import with_marker_restored as with_marker_restored
from tokkit.stages.unigram import Unigram
from tokkit.stages.wordpiece import WordPiece
from tokkit.support.arguments import batches as batches
from tokkit.support.caching import cached_property
from tokkit.support.files import read_bytes, read_json, read_text
from tokkit.support.forking import fork_guard
from tokkit.support.forking import is_forked as is_forked
from tokkit.support.limits import MAX_NESTING as MAX_NESTING
from tokkit.support.limits import MAX_VOCAB_SIZE as MAX_VOCAB_SIZE
from tokkit.support.progress import Progress, Summary
from tokkit.training.alphabet import choose_alphabet
from tokkit.training.feeding import count_words, each_text, report_summary
from tokkit.training.feeding import empty_corpus as empty_corpus
from tokkit.training.layout import Layout
from tokkit.training.merges.rounds import learn_merges
from tokkit.training.merges.task import MergeTask
from tokkit.training.options import (
    MarkedSpaceOptions,
    MergeOptions,
    chosen_normalizers,
    marked_spaces,
)
from tokkit.training.unigram.rounds import learn_pieces
from tokkit.training.unigram.task import UnigramTask
from tokkit.training.word_counts import WordCounts
from tokkit.training.wordpiece import learn_wordpieces

__all__ = [
    "BYTE_ALPHABET",
    "BYTE_PIECES",
    "SENTENCEPIECE_DIFFERENCES",
    "AddedToken",
    "Algorithm",
    "Aligned",
    "Backend",
    "ByteFallbackDecoder",
    "ByteLevel",
    "ByteLevelDecoder",
    "Check",
    "CheckRequest",
    "CleanControls",
    "CtcDecoder",
    "DecodeRequest",
    "Decoder",
    "Denormalizer",
    "Difference",
    "Digits",
    "EncodeRequest",
    "Finding",
    "FixedLength",
    "Format",
    "Join",
    "Layout",
    "LoadOptionError",
    "LoadOptions",
    "Lookup",
    "Lowercase",
    "MarkWords",
    "MarkedSpaceOptions",
    "Match",
    "MergeBpe",
    "MergeOptions",
    "MergeTask",
    "Metaspace",
    "MetaspaceDecoder",
    "Mismatch",
    "Model",
    "Nmt",
    "Normalizer",
    "Options",
    "Owner",
    "Pattern",
    "PieceTypes",
    "Precompiled",
    "PrefixSpace",
    "Prepend",
    "Progress",
    "Punctuation",
    "RankBpe",
    "ReadRequest",
    "RejoinDecoder",
    "Replace",
    "ReplaceDecoder",
    "RunRequest",
    "Runner",
    "ScoredBpe",
    "Scripts",
    "SentencePieceDecoder",
    "SentencePieceLookup",
    "SentencePieceNormalizer",
    "SpaceIdeographs",
    "SpellBytes",
    "Split",
    "Splitter",
    "Stage",
    "Stream",
    "Strip",
    "StripDecoder",
    "StripMarks",
    "SuffixDecoder",
    "Summary",
    "Template",
    "TemplatePart",
    "TrainRequest",
    "UnicodeForm",
    "Unigram",
    "UnigramTask",
    "Whitespace",
    "Word",
    "WordCounts",
    "WordPiece",
    "WordPieceDecoder",
    "WordPipeline",
    "WordRuns",
    "WriteRequest",
    "Written",
    "cached_property",
    "choose_alphabet",
    "chosen_normalizers",
    "count_words",
    "each_text",
    "fork_guard",
    "hookimpl",
    "learn_merges",
    "learn_pieces",
    "learn_wordpieces",
    "marked_spaces",
    "missing_extra",
    "read_bytes",
    "read_json",
    "read_text",
    "report_summary",
    "spell_bytes",
    "spelled_bytes",
]
