"""Tokenizers in the shapes that are served, on each backend that can run them."""

import io
import tempfile
import warnings
from dataclasses import replace
from functools import cache
from pathlib import Path

import sentencepiece

import support
import tokkit
from support.kernel_cases import charsmap
from tokkit import plugin as p

SHAPES = ["bbpe", "wordpiece", "bpe", "unigram", "llama", "xlm-r", "bpe.model", "unigram.model"]


@cache
def shaped(shape):
    if shape.endswith(".model"):
        model = io.BytesIO()
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(support.corpus()),
            model_writer=model,
            model_type=shape.removesuffix(".model"),
            vocab_size=1400,
            byte_fallback=True,
            minloglevel=2,
        )
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, "t.model")).write_bytes(model.getvalue())
            return tokkit.load(path)
    if shape == "llama":
        spec = replace(
            support.trained("bpe").spec,
            normalizers=(p.Prepend("▁"), p.Replace(p.Pattern(" "), "▁")),
            splitters=(),
            decoders=(
                p.ReplaceDecoder(p.Pattern("▁"), " "),
                p.ByteFallbackDecoder(),
                p.Join(),
                p.StripDecoder(" ", 1),
            ),
        )
        return tokkit.Tokenizer(spec)
    if shape == "xlm-r":
        spec = replace(
            support.trained("unigram").spec,
            normalizers=(
                p.Precompiled(charsmap()),
                p.Strip(left=False),
                p.Replace(p.Pattern(" {2,}", "oniguruma"), "▁"),
            ),
            splitters=(p.Metaspace(),),
            decoders=(p.MetaspaceDecoder(),),
        )
        return tokkit.Tokenizer(spec)
    return support.trained(shape)


@cache
def on_every_backend(shape):
    found = []
    for backend in "native", "reference", "huggingface", "sentencepiece", "tiktoken":
        with warnings.catch_warnings(action="ignore", category=tokkit.DifferenceWarning):
            try:
                found.append(shaped(shape).with_backend(backend))
            except tokkit.UnsupportedError:
                continue
    assert len(found) > 2
    return found


def mixed_text(rng, parts):
    """Prose, with awkward text and long runs among it."""
    prose, hard = _texts()
    pools = [prose, prose, prose, hard, [" " * 90, "=" * 150, "\n\n", "<s>", "the " * 20]]
    return "".join(rng.choice(rng.choice(pools)) + rng.choice(" \n") for _ in range(parts))


@cache
def _texts():
    return [line[:120] for line in support.corpus()], [text[:40] for text in support.hard_texts()]
