"""Compare ids, offsets and decoded text with the library that owns each tokenizer.

    python scripts/sweep_published.py [--only NAME]... [CORPUS]...

It covers published tokenizers, and small ones in the shapes of large models. The texts are the
hard texts, seeded random text, every code point between two letters, and each corpus.
Needs tokenizers 0.23 and tiktoken. The exit status is 1 if anything differs.
"""

import argparse
import gc
import json
import random
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import sentencepiece
import tokenizers
from huggingface_hub import hf_hub_download

import peer_shapes
import tokkit
from tokkit.plugin import EncodeRequest
from tokkit.support.arguments import batches
from tokkit.support.bundled import fixture_path

PUBLISHED = (
    "openai-community/gpt2",
    "FacebookAI/roberta-base",
    "google-bert/bert-base-uncased",
    "google-bert/bert-base-cased",
    "google-bert/bert-base-multilingual-cased",
    "FacebookAI/xlm-roberta-base",
    "google-t5/t5-small",
    "openai/whisper-tiny",
    "HuggingFaceTB/SmolLM2-135M-Instruct",
)
PUBLISHED_MODELS = (
    ("google-t5/t5-small", "spiece.model"),
    ("FacebookAI/xlm-roberta-base", "sentencepiece.bpe.model"),
)
_BATCH_CHARACTERS = 20_000
_POINTS_PER_TEXT = 16


@dataclass(frozen=True)
class Subject:
    """A tokenizer in tokkit, and the same file in the library that owns it."""

    tok: tokkit.Tokenizer
    encode: Callable[[str], tuple[list[int], Any]]
    """The library's ids, and its offsets if it has any."""
    decode: Callable[[list[int]], str]
    matches_special: bool = True

    def differences(self, texts: Sequence[str]) -> Iterator[tuple[str, str]]:
        """Each text that differs, with the first thing in which it does."""
        allowed = frozenset(self.tok.special_tokens if self.matches_special else ())
        request = EncodeRequest(
            texts=texts, add_special_tokens=self.matches_special, allowed_special=allowed
        )
        # The runner gives plain tuples; a Token for each would take most of the time.
        rows, segments = (
            self.tok._runner.encode_batch(request),
            self.tok._runner.segment_batch(request),
        )
        decoded = self.tok.decode_batch(rows)
        for text, ids, segment, back in zip(texts, rows, segments, decoded, strict=True):
            expected, offsets = self.encode(text)
            if ids != expected or [match[0] for match in segment] != expected:
                yield "ids", text
            elif offsets is not None and [match[1:] for match in segment] != offsets:
                yield "offsets", text
            elif back != self.decode(ids):
                yield "decoded text", text


def in_tokenizers(path: Path | str) -> Subject:
    library: Any = tokenizers.Tokenizer.from_file(str(path))
    library.no_padding()
    library.no_truncation()

    def encode(text: str) -> tuple[list[int], Any]:
        encoding = library.encode(text)
        return encoding.ids, encoding.offsets

    return Subject(tokkit.load(path), encode, partial(library.decode, skip_special_tokens=False))


def in_sentencepiece(path: Path | str) -> Subject:
    library = sentencepiece.SentencePieceProcessor(model_file=str(path))

    def encode(text: str) -> tuple[list[int], Any]:
        found = library.encode(text, return_type="offset_mapping")
        return found["ids"], found["offsets"]

    return Subject(tokkit.load(path), encode, library.decode, matches_special=False)


def in_tiktoken(folder: Path, shape: str) -> Subject:
    import tiktoken

    path, ranks = peer_shapes.ranks(bundled_text(), folder, shape)
    special = {"<|endoftext|>": len(ranks) + 1}
    library = tiktoken.Encoding(
        shape, pat_str=peer_shapes.PATTERNS[shape], mergeable_ranks=ranks, special_tokens=special
    )
    tok = tokkit.load(path, split=shape, special_tokens=special)
    return Subject(tok, lambda t: (library.encode(t, allowed_special="all"), None), library.decode)


Opener = Callable[[Path], Subject]
"""Opens a subject, given a scratch folder."""


def published() -> dict[str, Opener]:
    def opener(library: Callable[[str], Subject], repository: str, name: str) -> Opener:
        return lambda _: library(hf_hub_download(repository, name))

    return {
        **{name: opener(in_tokenizers, name, "tokenizer.json") for name in PUBLISHED},
        **{"/".join(file): opener(in_sentencepiece, *file) for file in PUBLISHED_MODELS},
    }


def shapes() -> dict[str, Opener]:
    def trained(library: Callable[[Path], Subject], make: Any, **options: Any) -> Opener:
        return lambda folder: library(make(bundled_text(), folder, **options))

    return {
        "llama2-old": trained(in_tokenizers, peer_shapes.llama2, is_old=True),
        "llama2-new": trained(in_tokenizers, peer_shapes.llama2, is_old=False),
        "llama2.model": trained(in_sentencepiece, peer_shapes.llama2_model),
        **{
            shape: trained(in_tokenizers, peer_shapes.byte_level, shape=shape)
            for shape in peer_shapes.PATTERNS
        },
        **{f"{shape}.tiktoken": partial(in_tiktoken, shape=shape) for shape in ("cl100k", "o200k")},
    }


def bundled_text() -> list[str]:
    return list(tokkit.read_texts([fixture_path("corpus.txt")]))


def hard_texts() -> list[str]:
    with fixture_path("texts.jsonl").open(encoding="utf-8") as rows:
        return [json.loads(row)["text"] for row in rows]


def random_texts(tok: tokkit.Tokenizer, count: int) -> Iterator[str]:
    """Scraps of the hard texts, special tokens, whitespace and single code points."""
    rng, scraps = random.Random(0), "".join(text[:200] for text in hard_texts())
    added = [token.content for token in tok.spec.added_tokens] or [""]

    def part() -> str:
        start, point = rng.randrange(len(scraps)), rng.randrange(rng.choice([0x80, 0x3100, 0xD800]))
        scrap = scraps[start : start + rng.randint(1, 8)]
        return rng.choice([scrap, scrap, chr(point), rng.choice(" \n\t\r"), " ", rng.choice(added)])

    return ("".join(part() for _ in range(rng.randint(1, 12))) for _ in range(count))


def code_points(step: int = 1) -> Iterator[str]:
    words = [f"a{chr(p)}b" for p in range(0, sys.maxunicode + 1, step) if not 0xD800 <= p < 0xE000]
    starts = range(0, len(words), _POINTS_PER_TEXT)
    return (" ".join(words[start : start + _POINTS_PER_TEXT]) for start in starts)


def sweep(label: str, subject: Subject, texts: Iterable[str]) -> int:
    """Print and return the number of texts that differ, with the shortest of them."""
    count, found, began = 0, [], time.process_time()
    for batch in batches(texts, _BATCH_CHARACTERS):
        count += len(batch)
        found += subject.differences(batch)
    seconds = time.process_time() - began
    print(f"{label}: {len(found):,} of {count:,} differ ({seconds:.0f} s)", flush=True)
    for aspect, text in sorted(found, key=lambda item: len(item[1]))[:3]:
        print(f"    {aspect}: {text[:200]!a}", flush=True)
    return len(found)


def made_up_texts(tok: tokkit.Tokenizer) -> Iterator[str]:
    return chain(hard_texts(), random_texts(tok, 20_000), code_points())


def main() -> int:
    subjects = published() | shapes()
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("corpora", nargs="*", type=Path, metavar="CORPUS")
    parser.add_argument("--only", action="append", choices=subjects, metavar="NAME")
    arguments = parser.parse_args()
    total = 0
    gc.disable()  # every offset is a tuple, and the collector would look at them all
    for corpus in [None, *arguments.corpora]:  # the quickest texts first
        for name in arguments.only or subjects:
            with tempfile.TemporaryDirectory() as folder:
                subject = subjects[name](Path(folder))
            texts = tokkit.read_texts([corpus]) if corpus else made_up_texts(subject.tok)
            total += sweep(f"{corpus.name if corpus else 'made-up texts'}, {name}", subject, texts)
            gc.collect()
    print(f"{total:,} texts differ.")
    return int(total > 0)


if __name__ == "__main__":
    sys.exit(main())
