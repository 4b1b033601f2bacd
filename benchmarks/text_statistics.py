"""Times `tokkit.stats` on a text file: the vectorizers against scikit-learn's, and a trigram model.

python benchmarks/text_statistics.py reviews-ko.txt
python benchmarks/text_statistics.py novels-en.txt --mb 8 --tokenizer hf://openai-community/gpt2
"""

import argparse
import math
import resource
import time
from collections.abc import Callable, Iterator
from functools import partial
from statistics import median
from typing import Any

import tokkit
from tokkit import stats


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    started = time.perf_counter()
    result = work()
    return time.perf_counter() - started, result


def language_model(tok: tokkit.Tokenizer, texts: list[str]) -> None:
    model = stats.NgramModel(tok, order=3, smoothing="modified_kneser_ney")
    seconds, _ = timed(lambda: model.fit(texts))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"Kneser-Ney: {model.counts} n-grams, {seconds:.1f} s, process peak {peak:.0f} MB")


def vectorizers(spec: tokkit.Spec, texts: list[str], repeats: int) -> None:
    from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer

    for ours, peer in (stats.BagOfWords, CountVectorizer), (stats.TfIdf, TfidfVectorizer):
        our_times, peer_times = [], []
        for _ in range(repeats):
            # Each side gets a tokenizer of its own, with a cold cache. The peer is handed bare
            # ids, the quickest tokens that it takes; its columns are then in order of id.
            mine, theirs = ours(fresh(spec)), peer(analyzer=fresh(spec).encode)
            seconds, matrix = timed(partial(mine.fit_transform, texts))
            our_times.append(seconds)
            seconds, expected = timed(partial(theirs.fit_transform, texts))
            peer_times.append(seconds)
        our_seconds, peer_seconds = median(our_times), median(peer_times)
        columns = [theirs.vocabulary_[id] for id in mine.features_[:, 0].tolist()]
        print(
            f"{ours.__name__}: {our_seconds:.3f} s, {peer.__name__}: {peer_seconds:.3f} s, "
            f"ratio {peer_seconds / our_seconds:.1f}, "
            f"largest difference {abs(matrix - expected[:, columns]).max():.1g}"
        )


def fresh(spec: tokkit.Spec) -> tokkit.Tokenizer:
    tok = tokkit.Tokenizer(spec)
    tok.encode("a")  # so that building its tables is not timed
    return tok


def first_texts(path: str, megabytes: float) -> Iterator[str]:
    room = megabytes * 1e6
    for text in tokkit.read_texts([path]):
        if room <= 0:
            return
        room -= len(text.encode())
        yield text


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    parser.add_argument("--mb", type=float, default=math.inf, help="read only this much")
    parser.add_argument("--repeats", type=int, default=3, help="the median is reported")
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--algorithm", default="bpe", help="train this, at 8,000 ids")
    source.add_argument("--tokenizer", nargs="+", help="time only the vectorizers, with these")
    arguments = parser.parse_args()
    texts = list(first_texts(arguments.file, arguments.mb))
    for name in arguments.tokenizer or ():
        print(name)
        vectorizers(tokkit.load(name).spec, texts, arguments.repeats)
    if not arguments.tokenizer:
        tok = tokkit.train(arguments.algorithm, texts, vocab_size=8000)
        language_model(tok, texts)
        vectorizers(tok.spec, texts, arguments.repeats)


if __name__ == "__main__":
    main()
