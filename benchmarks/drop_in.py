"""Times `accelerate(AutoTokenizer)` against `AutoTokenizer`, call by call.

    python benchmarks/drop_in.py CORPUS [--model NAME]... [--texts 256] [--characters 300]

The corpus is cut into texts of about that many characters. Each round gives both tokenizers the
same texts, and runs every call on them. The result is a Markdown table of how many times as fast
tokkit is by the clock, as the median of the rounds. `as_transformers()` runs the same code.
"""

import argparse
import statistics
import textwrap
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import transformers

from tokkit.drop_in import accelerate

MODELS = ["openai-community/gpt2", "google-bert/bert-base-uncased", "google-t5/t5-small"]
ROUNDS = 5
TENSORS = "pt" if transformers.is_torch_available() else "np"
PADDED = {"padding": True, "truncation": True, "max_length": 64, "return_tensors": TENSORS}
WINDOWS = {"truncation": "only_second", "max_length": 48, "stride": 8}


class Sample(NamedTuple):
    texts: list[str]
    words: list[list[str]]
    ids: list[list[int]]


def each_row(batch: Any, method: str, *args: int) -> object:
    return [getattr(batch, method)(row, *args) for row in range(len(batch["input_ids"]))]


CALLS: dict[str, Callable[[Any, Sample], object]] = {
    "Batch": lambda t, s: t(s.texts),
    "Batch, as padded tensors": lambda t, s: t(s.texts, **PADDED),
    "Batch of pairs": lambda t, s: t(s.texts, s.texts[::-1]),
    "Batch with offsets": lambda t, s: t(s.texts, return_offsets_mapping=True),
    "Batch with `word_ids`": lambda t, s: each_row(t(s.texts), "word_ids"),
    "Batch of split words, with `word_ids`": lambda t, s: each_row(
        t(s.words, is_split_into_words=True), "word_ids"
    ),
    "Batch in windows": lambda t, s: t(
        ["Who left?"] * len(s.texts), s.texts, return_overflowing_tokens=True, **WINDOWS
    ),
    "Batch with `char_to_token`": lambda t, s: each_row(t(s.texts), "char_to_token", 20),
    "Batch with `encodings`": lambda t, s: t(s.texts).encodings,
    "One text": lambda t, s: [t(text) for text in s.texts],
    "One text, as tensors": lambda t, s: [t(text, return_tensors=TENSORS) for text in s.texts],
    "One text with `word_ids`": lambda t, s: [t(text).word_ids() for text in s.texts],
    "`encode`": lambda t, s: [t.encode(text) for text in s.texts],
    "`tokenize`": lambda t, s: [t.tokenize(text) for text in s.texts],
    "`decode`": lambda t, s: [t.decode(ids) for ids in s.ids],
    "`decode`, one id": lambda t, s: [t.decode([id]) for ids in s.ids for id in ids[:4]],
    "`batch_decode`": lambda t, s: t.batch_decode(s.ids),
}


def seconds(call: Callable[[Any, Sample], object], tokenizer: Any, sample: Sample) -> float:
    start = time.perf_counter()
    call(tokenizer, sample)
    return time.perf_counter() - start


def speedups(model: str, texts: list[str], size: int) -> list[float]:
    auto = transformers.AutoTokenizer.from_pretrained(model)
    auto.pad_token = auto.pad_token or auto.eos_token
    ours = accelerate(auto)
    ratios: dict[str, list[float]] = {name: [] for name in CALLS}
    for start in range(0, ROUNDS * size, size):
        part = texts[start : start + size]

        sample = Sample(part, [text.split() for text in part], auto(part)["input_ids"])
        for name, call in CALLS.items():
            ratios[name].append(seconds(call, auto, sample) / seconds(call, ours, sample))
    return [statistics.median(found) for found in ratios.values()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--model", action="append")
    parser.add_argument("--texts", type=int, default=256)
    parser.add_argument("--characters", type=int, default=300)
    args = parser.parse_args()
    with args.corpus.open(encoding="utf-8") as file:
        texts = textwrap.wrap(file.read(2 * ROUNDS * args.texts * args.characters), args.characters)
    if len(texts) < ROUNDS * args.texts:
        parser.error(f"{args.corpus} is too short. Lower --texts or --characters.")

    models = args.model or MODELS
    columns = [speedups(model, texts, args.texts) for model in models]
    print(f"| Call | {' | '.join(Path(model).name for model in models)} |")
    print("|---" * (1 + len(models)) + "|")
    for name, *row in zip(CALLS, *columns, strict=True):
        print(f"| {name} | {' | '.join(f'{ratio:.1f}' for ratio in row)} |")


if __name__ == "__main__":
    main()
