"""Times `sample` against the peers' sampling, one text at a time on one thread.

    python benchmarks/sampling.py CORPUS [--megabytes 1]

Each tokenizer has 8,000 ids, trained on the text that is then sampled. The result is a Markdown
table of megabytes for each second of CPU.
"""

import argparse
import json
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import sentencepiece
import tokenizers

import tokkit


def speed(sample: Callable[[str], object], texts: list[str]) -> str:
    sample(texts[0])
    start = time.process_time()
    for text in texts:
        sample(text)
    return f"{sum(len(text.encode()) for text in texts) / 1e6 / (time.process_time() - start):.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--megabytes", type=float, default=1)
    args = parser.parse_args()
    with args.corpus.open(encoding="utf-8") as file:
        texts = [line.rstrip("\n") for line in file.readlines(int(args.megabytes * 1e6))]

    print("| Model | tokkit | sentencepiece | tokenizers |\n|---|---|---|---|")
    for algorithm, option in ("bpe", "dropout"), ("unigram", "alpha"):
        tok = tokkit.train(algorithm, texts, vocab_size=8000)
        with tempfile.TemporaryDirectory() as folder:
            tok.save(model := Path(folder, "t.model"))
            tok.save(file := Path(folder, "t.json"))
            processor = sentencepiece.SentencePieceProcessor(str(model))
            document = json.loads(file.read_text(encoding="utf-8"))
        row = [
            speed(partial(tok.sample, seed=0, **{option: 0.1}), texts),
            speed(partial(processor.encode, enable_sampling=True, alpha=0.1, nbest_size=-1), texts),
            "",
        ]
        if algorithm == "bpe":
            document["model"]["dropout"] = 0.1
            row[2] = speed(tokenizers.Tokenizer.from_str(json.dumps(document)).encode, texts)
        print(f"| {algorithm}, `{option}=0.1` | {' | '.join(row)} |")


if __name__ == "__main__":
    main()
