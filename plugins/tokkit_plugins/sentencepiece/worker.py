"""Runs sentencepiece's trainer in a process of its own, which can be stopped and kept quiet.

Standard input is a stream of pickles from the parent: its import path, the trainer's settings,
then lists of texts. Standard output is the model.
"""

import os
import pickle
import sys
import threading
import time
from collections.abc import Iterator


def _texts() -> Iterator[str]:
    while batch := pickle.load(sys.stdin.buffer):
        yield from batch


def _end_with(parent: int) -> None:
    """A parent that is killed cannot stop this process, which then gets another parent."""
    while os.getppid() == parent:
        time.sleep(0.1)
    os._exit(1)


def main() -> None:
    threading.Thread(target=_end_with, args=[os.getppid()], daemon=True).start()
    sys.path[:] = pickle.load(sys.stdin.buffer)
    import sentencepiece

    settings = pickle.load(sys.stdin.buffer)
    try:
        rules = sentencepiece.SentencePieceNormalizer(normalizer_spec=settings.pop("normalizer"))
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=_texts(), normalizer=rules, model_writer=sys.stdout.buffer, **settings
        )
    except (OSError, RuntimeError, ValueError) as error:
        sys.exit(" ".join(str(error).split()))


if __name__ == "__main__":
    main()
