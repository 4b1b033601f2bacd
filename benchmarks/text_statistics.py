"""Times `tokkit.stats` on a text file: the vectorizers against scikit-learn's, and a trigram model.

python benchmarks/text_statistics.py reviews-ko.txt
"""

import argparse
import resource
import time
from collections.abc import Callable
from functools import partial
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


def vectorizers(spec: tokkit.Spec, texts: list[str]) -> None:
    from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer

    for ours, peer in (stats.BagOfWords, CountVectorizer), (stats.TfIdf, TfidfVectorizer):
        # Each side gets a tokenizer of its own, with a cold cache. The peer is handed bare ids,
        # the quickest tokens that it takes; its columns are then in order of id.
        mine, theirs = ours(tokkit.Tokenizer(spec)), peer(analyzer=tokkit.Tokenizer(spec).encode)
        our_seconds, matrix = timed(partial(mine.fit_transform, texts))
        peer_seconds, expected = timed(partial(theirs.fit_transform, texts))
        columns = [theirs.vocabulary_[spec.model.ids[p]] for p in mine.get_feature_names_out()]
        print(
            f"{ours.__name__}: {our_seconds:.2f} s, {peer.__name__}: {peer_seconds:.2f} s, "
            f"ratio {peer_seconds / our_seconds:.1f}, "
            f"largest difference {abs(matrix - expected[:, columns]).max():.1g}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    parser.add_argument("--algorithm", default="bpe")
    arguments = parser.parse_args()
    texts = list(tokkit.read_texts([arguments.file]))
    tok = tokkit.train(arguments.algorithm, texts, vocab_size=8000)
    language_model(tok, texts)
    vectorizers(tok.spec, texts)


if __name__ == "__main__":
    main()
