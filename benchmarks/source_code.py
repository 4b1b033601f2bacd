"""Bytes per token of `bpe` and `unigram` on held-out source code and prose, beside sentencepiece.

    python benchmarks/source_code.py [PROSE.txt...] [--megabytes 4] [--size 8000]

The code is the top level of Python's standard library, by line and as whole files. Every tenth
file or line of prose is held out. With `--speed`, it times encoding instead.
"""

import argparse
import io
import sysconfig
import timeit
from collections.abc import Iterator
from functools import partial
from itertools import accumulate
from pathlib import Path

import sentencepiece

import tokkit

ALGORITHMS = ("bpe", "unigram")
Texts = list[str]


def parted(texts: Texts, megabytes: float) -> tuple[Texts, Texts]:
    ends = accumulate(len(text.encode()) for text in texts)
    kept = [text for text, end in zip(texts, ends, strict=True) if end <= megabytes * 1e6]
    return [text for at, text in enumerate(kept) if at % 10], kept[::10]


def corpora(prose: list[Path], megabytes: float) -> Iterator[tuple[str, Texts, Texts]]:
    paths = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    seen, unseen = parted(list(tokkit.read_texts(paths, whole_file=True)), megabytes)
    yield "Python, whole files", seen, unseen
    yield "Python, by line", "".join(seen).split("\n"), "".join(unseen).split("\n")
    for path in prose:
        yield path.name, *parted(list(tokkit.read_texts(path)), megabytes)


def peer_ids(algorithm: str, seen: Texts, unseen: Texts, size: int) -> list[list[int]]:
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(seen),
        model_writer=model,
        model_type=algorithm,
        vocab_size=size,
        allow_whitespace_only_pieces=True,
        normalization_rule_name="identity",
        remove_extra_whitespaces=False,
        byte_fallback=True,
        max_sentence_length=1 << 30,
        bos_id=-1,
        eos_id=-1,
        minloglevel=2,
    )
    return list(sentencepiece.SentencePieceProcessor(model_proto=model.getvalue()).encode(unseen))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prose", nargs="*", type=Path)
    parser.add_argument("--megabytes", type=float, default=4)
    parser.add_argument("--size", type=int, default=8000)
    parser.add_argument("--speed", action="store_true")
    args = parser.parse_args()
    print("corpus, algorithm: default, sentencepiece_rules=True, sentencepiece")
    for name, seen, unseen in corpora(args.prose, args.megabytes):
        for algorithm in ALGORITHMS:
            train = partial(tokkit.train, algorithm, seen, vocab_size=args.size)
            ours = [train(), train(sentencepiece_rules=True)]
            if args.speed:
                sides = [*ours, ours[0].with_backend("sentencepiece")]
                runs = [partial(side.encode_batch, unseen, threads=1) for side in sides]
                costs = [min(timeit.repeat(run, number=1, repeat=5)) * 1e6 for run in runs]
            else:
                rows = [side.encode_batch(unseen) for side in ours]
                rows.append(peer_ids(algorithm, seen, unseen, args.size))
                costs = [sum(map(len, ids)) for ids in rows]
            size = len("".join(unseen).encode())
            figures = ", ".join(f"{size / cost:.4f}" for cost in costs)
            print(f"{name}, {algorithm}: {figures} {'MB/s' if args.speed else 'bytes a token'}")


if __name__ == "__main__":
    main()
