"""Trains GloVe and skip-gram on an English text file, and scores each on WordSim-353.

python benchmarks/word_vectors.py novels-en.txt

The score is Spearman's correlation between cosines and people's ratings, over the pairs whose two
words have vectors. The ratings are the WordSimilarity-353 Test Collection (Finkelstein,
Gabrilovich, Matias, Rivlin, Solan, Wolfman and Ruppin, 2002), read from gensim's copy.
"""

import argparse
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import tokkit
from tokkit import stats


def word_similarity(vectors: stats.Vectors) -> tuple[int, int, float]:
    """The pairs covered, all the pairs, and the correlation."""
    from gensim.test.utils import datapath
    from scipy.stats import spearmanr

    lines = Path(datapath("wordsim353.tsv")).read_text().lower().splitlines()
    rated = [line.split("\t") for line in lines if not line.startswith("#")]
    known = set(vectors.pieces)
    scores = [
        (vectors.similarity(a, b), float(rating)) for a, b, rating in rated if {a, b} <= known
    ]
    return len(scores), len(rated), spearmanr(scores).statistic


def measure(file: str, method: Any, threads: int) -> str:
    texts = list(tokkit.read_texts([file]))
    tok = tokkit.train("word", texts, lowercase=True, split="punctuation")
    started = time.perf_counter()
    vectors = stats.train_vectors(tok, texts, method=method, threads=threads)
    seconds = time.perf_counter() - started
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    covered, pairs, correlation = word_similarity(vectors)
    return (
        f"{method}, threads={threads}: {len(vectors.pieces):,} words, {seconds:.1f} s, process "
        f"peak {peak:.0f} MB, Spearman {correlation:.3f} on {covered} of {pairs} pairs"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    parser.add_argument("--methods", nargs="+", default=["glove", "skipgram"])
    parser.add_argument("--threads", type=int, default=2)
    arguments = parser.parse_args()
    for method in arguments.methods:
        with ProcessPoolExecutor(1) as fresh:  # so that each has a peak of its own
            line = fresh.submit(measure, arguments.file, method, arguments.threads).result()
        print(line, flush=True)


if __name__ == "__main__":
    main()
