"""Trains through tokenizers, into the pipelines and id layouts of tokkit's own algorithms."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from tokkit import ConfigError, Spec, UnsupportedError
from tokkit.plugin import (
    BYTE_ALPHABET,
    Layout,
    Lookup,
    MergeBpe,
    Model,
    Pattern,
    Split,
    Splitter,
    TrainRequest,
    Unigram,
    UnigramTask,
    WordPiece,
    each_text,
    empty_corpus,
    pieces_by_id,
    spell_bytes,
)
from tokkit_plugins.huggingface import library
from tokkit_plugins.huggingface.backend.feeding import run_trainer
from tokkit_plugins.huggingface.generations import OLD

_UNKNOWN = "<unk>"
_BERT_TOKENS = ("[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]")
_DIGIT = Split(Pattern("[0-9０-９]", "oniguruma"))
_HUGE = 2**62  # the library's integers have 64 bits

Accepts = Callable[[Any], bool]


def _any(value: object) -> bool:
    return True


_PIPELINE: dict[str, Accepts] = {"normalize": _any, "lowercase": _any}
_MARKED: dict[str, Accepts] = {
    "split": lambda value: value == "whitespace",
    "byte_fallback": _any,
    "character_coverage": lambda value: value == 1,
    "split_digits": _any,
    "escape_marker": _any,
    "sentencepiece_rules": _any,
}
_MERGING: dict[str, Accepts] = {
    "min_frequency": _any,
    "max_piece_length": lambda value: value != 1,
    "merges": _any,
    "tie_break": lambda value: value == "lowest_id",
}
_UNLIMITED: dict[str, Accepts] = {"min_frequency": _any, "max_piece_length": lambda v: v is None}
_HONOURED: dict[str, dict[str, Accepts]] = {
    "bpe": _MARKED | _MERGING | {"end_of_word": _any, "fuse_end_of_word": _any},
    "bbpe": _MERGING | {"split": _any, "split_pattern": _any, "split_digits": _any},
    "wordpiece": _UNLIMITED | {"score": lambda value: value == "frequency"},
    "unigram": _MARKED | {"max_piece_length": _any, "min_frequency": lambda value: value <= 1},
    "word": _UNLIMITED | {"split": _any},
}


def can_train(algorithm: str) -> bool:
    return algorithm in _HONOURED and library.installed() is OLD


def train(request: TrainRequest) -> Spec:
    name = request.algorithm.name
    library.require_old("trainers")
    if name not in _HONOURED:
        raise UnsupportedError(
            f"tokenizers cannot train {name}, only {', '.join(_HONOURED)}. Use the native backend."
        )
    for option, value in request.given.items():
        accepts = (_PIPELINE | _HONOURED[name]).get(option)
        if accepts is None or not accepts(value):
            raise _cannot_honour(f"{option}={value!r}")
    return _TRAINERS[name](_Job(request))


def _cannot_honour(what: str) -> UnsupportedError:
    return UnsupportedError(
        f"tokenizers' trainer cannot honour {what}. Leave it out, or use the native backend."
    )


class _Job:
    """One request, and the ways of running the library on its texts."""

    def __init__(self, request: TrainRequest) -> None:
        from tokenizers import models, trainers

        self.models, self.trainers = models, trainers
        self.request, self.options = request, request.options
        self.pipeline: Any = request.algorithm.pipeline(request.options)
        self.texts: Iterable[str] = each_text(request)
        self.cuts: list[Splitter] = [_DIGIT] if request.given.get("split_digits") else []
        """Splitters for training alone. No piece is learned across their cuts."""

    def avoid(self, pieces: Iterable[str]) -> None:
        """Keep the trainer from learning any of `pieces`, which have ids of their own."""
        longer = [f"{_escaped(p[0])}(?={_escaped(p[1:])})" for p in sorted(pieces) if len(p) > 1]
        singles = [_escaped(piece) for piece in sorted(pieces) if len(piece) == 1]
        if longer:
            self.cuts.append(Split(Pattern("|".join(longer), "oniguruma"), "merged_with_previous"))
        if singles:
            self.cuts.append(Split(Pattern("|".join(singles), "oniguruma"), "removed"))

    def run(self, model: Any, trainer: Callable[..., Any], **settings: Any) -> dict[str, Any]:
        settings = {k: min(v, _HUGE) if type(v) is int else v for k, v in settings.items()}
        return run_trainer(
            model,
            trainer(show_progress=False, **settings),
            self.pipeline.normalizers,
            [*self.pipeline.splitters, *self.cuts],
            self.texts,
            self.request.threads,
        )

    def alphabet_size(self, **settings: Any) -> int:
        """The library tells this only by training, so the texts are kept for another pass."""
        self.texts = list(self.texts)
        trained = self.run(self.models.BPE(), self.trainers.BpeTrainer, vocab_size=0, **settings)
        if not trained["vocab"]:
            raise empty_corpus()
        return len(trained["vocab"])

    def merges(self, layout: Layout, **settings: Any) -> tuple[tuple[str, ...], Any]:
        """The whole vocabulary, and the merges."""
        if self.options.merges is not None:
            layout.room(self.alphabet_size(**settings))
        if self.options.max_piece_length is not None:
            settings["max_token_length"] = self.options.max_piece_length + 1  # it is exclusive
        trained = self.run(
            self.models.BPE(),
            self.trainers.BpeTrainer,
            vocab_size=max(layout.vocab_size - len(layout.pieces), 0),
            min_frequency=self.options.min_frequency,
            **settings,
        )
        return _filled(layout, pieces_by_id(trained["vocab"])), trained["merges"]

    def spec(self, model: Model, layout: Layout) -> Spec:
        return self.request.algorithm.assemble(model, layout.added_tokens, self.options)


def _escaped(text: str) -> str:
    return "".join(f"\\x{{{ord(char):X}}}" for char in text)


def _filled(layout: Layout, learned: Sequence[Any]) -> tuple[str, ...]:
    """Asked for too few ids, the library returns its whole alphabet; for too many, what it has."""
    if not learned:
        raise empty_corpus()
    if len(layout.pieces) + len(learned) > layout.vocab_size:
        layout.room(len(learned))  # raises, with the size that would do
    return layout.vocab(learned)


def _bpe(job: _Job) -> Spec:
    options, given = job.options, job.request.given
    mark = options.end_of_word or ""
    if mark and not options.fuse_end_of_word:
        raise _cannot_honour("end_of_word without fuse_end_of_word=True")
    if mark and ("tie_break" in given or given.get("byte_fallback") or given.get("escape_marker")):
        raise _cannot_honour("tie_break, byte_fallback or escape_marker together with end_of_word")
    if mark and options.sentencepiece_rules:
        raise _cannot_honour("sentencepiece_rules together with end_of_word")
    byte_fallback = options.byte_fallback and not mark
    layout = Layout(job.request, [_UNKNOWN], byte_fallback=byte_fallback, needed=[mark or "▁"])
    job.avoid(layout.reserved)
    vocab, merges = job.merges(layout, **({"end_of_word_suffix": mark} if mark else {}))
    model = MergeBpe(
        vocab, merges, _UNKNOWN, byte_fallback=byte_fallback, fuse_unknown=not mark, suffix=mark
    )
    return job.spec(model, layout)


def _bbpe(job: _Job) -> Spec:
    layout = Layout(job.request, [], needed=list(BYTE_ALPHABET))
    layout.room(len(BYTE_ALPHABET))
    specials = job.request.special_tokens
    spellings = {*specials, *(spell_bytes(token.encode()) for token in specials)}
    job.avoid({spelling for spelling in spellings if len(spelling) > 1})  # a byte must stay
    vocab, merges = job.merges(layout, initial_alphabet=list(BYTE_ALPHABET))
    return job.spec(MergeBpe(vocab, merges), layout)


def _wordpiece(job: _Job) -> Spec:
    layout = Layout(job.request, _BERT_TOKENS)
    trained = job.run(
        job.models.WordPiece(),
        job.trainers.WordPieceTrainer,
        vocab_size=layout.vocab_size,
        min_frequency=job.options.min_frequency,
        special_tokens=list(layout.pieces),
    )
    vocab = _filled(layout, pieces_by_id(trained["vocab"])[len(layout.pieces) :])
    return job.spec(WordPiece(vocab), layout)


def _unigram(job: _Job) -> Spec:
    byte_fallback = job.options.byte_fallback
    layout = Layout(job.request, [_UNKNOWN], byte_fallback=byte_fallback, needed=["▁"])
    job.avoid({*layout.reserved, "<UNK>"})  # the trainer keeps that name for itself
    alphabet_size = job.alphabet_size()
    room = layout.room(alphabet_size)
    trained = job.run(
        job.models.Unigram(),
        job.trainers.UnigramTrainer,
        vocab_size=alphabet_size + max(room, 1),  # with no room at all, it keeps every piece
        max_piece_length=job.options.max_piece_length or UnigramTask.max_length,
    )
    scores = {
        piece: UnigramTask.rounded(score)
        for piece, score in trained["vocab"]
        if room or len(piece) == 1
    }
    vocab = layout.vocab(sorted(scores, key=lambda piece: (-scores[piece], piece)))
    model = Unigram(
        vocab, tuple(scores.get(piece, 0.0) for piece in vocab), _UNKNOWN, byte_fallback
    )
    return job.spec(model, layout)


def _word(job: _Job) -> Spec:
    layout = Layout(job.request, [_UNKNOWN])
    room = layout.room(1) + 1
    is_bounded = job.request.vocab_size is not None
    trained = job.run(
        job.models.WordLevel(),
        job.trainers.WordLevelTrainer,
        vocab_size=room + len(layout.reserved) if is_bounded else 2**31,
        min_frequency=job.options.min_frequency,
    )
    if not trained["vocab"] and job.options.min_frequency <= 1:
        raise empty_corpus()
    words: Any = [word for word in pieces_by_id(trained["vocab"]) if word not in layout.reserved]
    if not words:
        raise ConfigError("No word of the text would get an id. Lower min_frequency, or add text.")
    vocab = layout.vocab(words[:room]) if is_bounded else (*layout.pieces, *words)
    return job.spec(Lookup(vocab, _UNKNOWN), layout)


_TRAINERS = {
    "bpe": _bpe,
    "bbpe": _bbpe,
    "wordpiece": _wordpiece,
    "unigram": _unigram,
    "word": _word,
}
