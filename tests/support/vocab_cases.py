"""Small tokenizers of every kind that `extend` and `prune` take, and texts for them."""

import re
from dataclasses import replace
from functools import cache

import support
import tokkit
from tokkit.plugin import AddedToken, MergeBpe, RankBpe, Unigram, Word
from tokkit.stages.sentencepiece.decoders import SentencePieceDecoder
from tokkit.stages.sentencepiece.models import ScoredBpe
from tokkit.stages.sentencepiece.normalizers import SentencePieceNormalizer
from tokkit.stages.sentencepiece.pieces import PieceTypes

KOREAN = [line for line in support.corpus() if re.search("[가-힣]", line)]
ENGLISH = [line for line in support.corpus() if line.isascii()]
KINDS = [
    *("bpe", "bpe without bytes", "every split", "classic", "fused suffix", "scored merges"),
    *("bbpe", "ranks", "wordpiece", "unigram", "unigram without bytes", "sentencepiece unigram"),
]


def _train(algorithm, **options):
    return tokkit.train(algorithm, ENGLISH, vocab_size=700, special_tokens=["<s>"], **options).spec


def _as_sentencepiece(spec, model):
    return replace(
        spec,
        model=model,
        normalizers=(SentencePieceNormalizer(),),
        splitters=(),
        decoders=(SentencePieceDecoder("<unk>", byte_fallback=True),),
    )


def _spec(kind):
    types = PieceTypes(control=(1,))
    match kind.split():
        case [algorithm, "without", "bytes"]:
            return _train(algorithm, byte_fallback=False)
        case ["classic"]:
            return _train("bpe", end_of_word="</w>")
        case ["fused", "suffix"]:
            return _train("bpe", end_of_word="</w>", fuse_end_of_word=True)
        case ["every", "split"]:  # as Llama 2's tokenizer.json
            spec = _train("bpe")
            ids = spec.model.ids
            halves = [(p[:i], p[i:]) for p in list(ids)[258:] for i in range(1, len(p))]
            merges = [pair for pair in halves if set(pair) <= ids.keys()]
            model = MergeBpe(spec.model.vocab, merges, unknown="<unk>", byte_fallback=True)
            return replace(spec, model=model)
        case ["scored", "merges"]:
            spec = _train("bpe")
            scores = [-float(i) for i in range(700)]
            return _as_sentencepiece(spec, ScoredBpe(spec.pieces, scores, "<unk>", True, types))
        case ["sentencepiece", "unigram"]:
            spec = _train("unigram")
            model = Unigram(spec.pieces, spec.model.scores, "<unk>", True, sentencepiece=types)
            return _as_sentencepiece(spec, model)
        case ["ranks"]:  # with its special token after a gap, as cl100k
            spec = tokkit.train("bbpe", ENGLISH, vocab_size=698).spec
            special = AddedToken(699, "<s>", special=True)
            return replace(spec, model=RankBpe(spec.model.vocab), added_tokens=(special,))
    return _train(kind)


@cache
def english(kind):
    """700 ids, none of them for Korean."""
    return tokkit.Tokenizer(_spec(kind))


def tokens(tok, texts):
    return sum(map(len, tok.encode_batch(texts)))


def unreachable(tok, ids):
    """The pieces that the model does not give for their own text."""
    model = tok.spec.model
    prefix, suffix = getattr(model, "prefix", ""), getattr(model, "suffix", "")
    if prefix:  # a start for words that no piece goes on from
        model = replace(model, vocab=(*model.vocab, "\1"))
    missed = []
    for token in ids:
        piece = tok.spec.pieces[token]
        text = piece.removesuffix(suffix) if piece.endswith(suffix) else piece + "\0"
        if prefix and piece.startswith(prefix):
            text = "\1" + text.removeprefix(prefix)
        if token not in [match[0] for match in model.tokenize(Word(text))]:
            missed.append(piece)
    return missed
