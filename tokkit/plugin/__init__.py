"""All that a plugin may use. docs/guides/write-a-plugin.md says what each group of names is for."""

from tokkit.support.lazy import deferred

if deferred(__name__):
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
    from tokkit.contracts.format import (
        Format,
        LoadOptions,
        Owner,
        PrefixOptions,
        ReadRequest,
        WriteRequest,
        Written,
    )
    from tokkit.contracts.hooks import hookimpl
    from tokkit.contracts.live import FolderLoader, Live
    from tokkit.errors import InputWarning, LoadOptionError, missing_extra
    from tokkit.interop.losses import LOSSES, losses
    from tokkit.interop.ranks import can_be_word, merges_from_ranks, ranks_from_merges
    from tokkit.interop.sentencepiece.differences import KNOWN as SENTENCEPIECE_DIFFERENCES
    from tokkit.interop.sentencepiece.from_sentencepiece import without_sentencepiece_stages
    from tokkit.interop.sentencepiece.to_sentencepiece import with_sentencepiece_stages
    from tokkit.interop.splits import named_splits, tiktoken_split
    from tokkit.interop.transformers_files.applying import (
        around_pipeline,
        around_vocabulary,
        file_or_model,
    )
    from tokkit.interop.transformers_files.classes import TokenizerClass, named_class
    from tokkit.interop.transformers_files.folder import ModelFolder
    from tokkit.interop.transformers_files.pipelines import (
        class_stages,
        prefix_schemes,
        with_prefix_space,
    )
    from tokkit.interop.transformers_files.tokens import sentinels
    from tokkit.interop.transformers_files.writing import (
        FOLDER_SETTINGS,
        folder_differences,
        settings_files,
        unfit,
    )
    from tokkit.stages.added_tokens import FLAGS, AddedToken, AddedTokenMatcher
    from tokkit.stages.aligned import Aligned
    from tokkit.stages.base import (
        Decoder,
        Match,
        Model,
        Normalizer,
        Splitter,
        Stage,
        Word,
        pieces_by_id,
    )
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
    from tokkit.stages.typed_marker import (
        ESCAPE_MARKER,
        RESTORE_DENORMALIZER,
        restores_marker,
        with_marker_restored,
    )
    from tokkit.stages.unigram import Unigram
    from tokkit.stages.wordpiece import WordPiece
    from tokkit.storage.writing import written_as
    from tokkit.support.arguments import batches
    from tokkit.support.caching import cached_property
    from tokkit.support.files import before_reading, read_bytes, read_json, read_text
    from tokkit.support.forking import fork_guard, is_forked
    from tokkit.support.limits import MAX_NESTING, MAX_VOCAB_SIZE
    from tokkit.support.progress import Progress, Summary
    from tokkit.training.alphabet import choose_alphabet
    from tokkit.training.byte_level import ByteLevelBpe, ByteLevelOptions
    from tokkit.training.feeding import (
        count_groups,
        count_words,
        each_text,
        empty_corpus,
        report_summary,
    )
    from tokkit.training.layout import Layout
    from tokkit.training.merges.parity import ParityTask, learn_parity_merges
    from tokkit.training.merges.rounds import Merges, learn_merges
    from tokkit.training.merges.task import MergeTask
    from tokkit.training.mix import Mix, require_same_amount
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

__all__ = [  # noqa: RUF022
    # Hooks, errors and known differences
    "hookimpl", "LoadOptionError", "missing_extra", "Difference", "Mismatch", "InputWarning",
    # Algorithms
    "Algorithm", "Options", "MergeOptions", "MarkedSpaceOptions", "TrainRequest", "WordPipeline",
    "Layout", "chosen_normalizers", "marked_spaces", "choose_alphabet",
    "ByteLevelBpe", "ByteLevelOptions",
    # Training text and progress
    "WordCounts", "count_words", "each_text", "empty_corpus", "Progress", "Summary",
    "report_summary", "Mix", "count_groups", "require_same_amount",
    # Learners
    "MergeTask", "learn_merges", "UnigramTask", "learn_pieces", "learn_wordpieces",
    "Merges", "ParityTask", "learn_parity_merges",
    # Backends
    "Backend", "Runner", "Stream", "RunRequest", "EncodeRequest", "DecodeRequest", "written_as",
    "batches", "Live", "FolderLoader",
    # Forks
    "fork_guard", "is_forked", "cached_property",
    # Formats
    "Format", "ReadRequest", "WriteRequest", "Written", "Owner", "LoadOptions", "PrefixOptions",
    "losses", "LOSSES",
    # Reading files
    "read_bytes", "read_json", "read_text", "pieces_by_id", "MAX_NESTING", "MAX_VOCAB_SIZE",
    "before_reading",
    # Checks
    "Check", "CheckRequest", "Finding",
    # Writing a stage
    "Stage", "Normalizer", "Splitter", "Model", "Decoder", "Aligned", "Word", "Match", "Pattern",
    # Added tokens and templates
    "AddedToken", "AddedTokenMatcher", "FLAGS", "Template", "TemplatePart",
    # Normalizers
    "CleanControls", "Lowercase", "Nmt", "Precompiled", "Prepend", "Replace",
    "SentencePieceNormalizer", "SpaceIdeographs", "SpellBytes", "Strip", "StripMarks",
    "UnicodeForm",
    # Splitters
    "ByteLevel", "Digits", "FixedLength", "MarkWords", "Metaspace", "PrefixSpace", "Punctuation",
    "Scripts", "Split", "Whitespace", "WordRuns",
    # Models
    "Lookup", "MergeBpe", "RankBpe", "ScoredBpe", "SentencePieceLookup", "Unigram", "WordPiece",
    # Decoders
    "ByteFallbackDecoder", "ByteLevelDecoder", "CtcDecoder", "Denormalizer", "Join",
    "MetaspaceDecoder", "RejoinDecoder", "ReplaceDecoder", "SentencePieceDecoder", "StripDecoder",
    "SuffixDecoder", "WordPieceDecoder",
    # Bytes and ranks
    "BYTE_ALPHABET", "BYTE_PIECES", "spell_bytes", "spelled_bytes", "merges_from_ranks",
    "ranks_from_merges", "can_be_word", "named_splits", "tiktoken_split",
    # SentencePiece
    "PieceTypes", "with_sentencepiece_stages", "without_sentencepiece_stages",
    "SENTENCEPIECE_DIFFERENCES",
    # A typed ▁
    "ESCAPE_MARKER", "RESTORE_DENORMALIZER", "restores_marker", "with_marker_restored",
    # Reading a model's folder
    "ModelFolder", "file_or_model", "around_pipeline", "around_vocabulary", "TokenizerClass",
    "named_class", "class_stages", "prefix_schemes", "with_prefix_space", "sentinels",
    # Writing a model's folder
    "settings_files", "folder_differences", "unfit", "FOLDER_SETTINGS",
]  # fmt: skip
