"""Checks the trainer that made a tokenizer against the other libraries' trainers."""

import io
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import redirect_stderr
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

from tokkit.contracts.check import Check, CheckRequest, Finding
from tokkit.errors import UnsupportedError, missing_extra
from tokkit.support.bundled import fixture_path
from tokkit.tokenizer import Tokenizer
from tokkit.training.train import train

SETTINGS: dict[tuple[str, str], dict[str, Any]] = {
    ("bbpe", "huggingface"): {},
    ("bpe", "huggingface"): {"split": "whitespace", "character_coverage": 1.0},
    ("bpe", "sentencepiece"): {"tie_break": "sentencepiece", "sentencepiece_rules": True},
    ("bpe", "subword-nmt"): {
        "end_of_word": "</w>",
        "fuse_end_of_word": True,
        "tie_break": "subword_nmt",
    },
    ("wordpiece", "huggingface"): {},
    ("unigram", "huggingface"): {"split": "whitespace", "character_coverage": 1.0},
    ("unigram", "sentencepiece"): {},
}
"""For each (algorithm, peer), the options under which the two do the same job."""

_HELD_OUT_EVERY = 10
# What one library or another drops, cuts at or reserves. Both sides get a space for it.
_NOT_SHARED = re.compile(r"[\0\t\x1f\u2585]|<unk>|</w>|<0x[0-9A-F]{2}>")
# The sentencepiece backend breaks longer words, to keep that library's time in proportion.
_LONG_RUN = re.compile(r"[^ ]{4096}")


class TrainersAgree(Check):
    """On the bundled text, BPE learns each peer's merges. For the others, overlap is noted."""

    name = "trainers"
    scope = "spec"
    reads_texts = False

    def run(self, request: CheckRequest) -> Iterator[Finding]:
        training = request.tokenizer.spec.metadata.get("training")
        algorithm = training.get("algorithm") if isinstance(training, dict) else None
        texts = fixture_path("corpus.txt").read_text("utf-8").split("\n")
        refusal, has_compared = "It was not trained by an algorithm that a peer has too.", False
        for name, peer in (pair for pair in SETTINGS if pair[0] == algorithm):
            try:
                found = compare_with_peer(name, peer, texts)
            except UnsupportedError as error:
                refusal = str(error)
                continue
            has_compared = True
            start = f"Training {name} on the bundled text, against {peer}:"
            if found.difference:
                yield Finding(cause=f"{start} {found.difference}", stage="model")
            elif found.bytes_per_token:
                ours, theirs = found.bytes_per_token
                figures = f"{found.overlap:.0%} of pieces shared, {ours:.2f} bytes a token"
                yield Finding(cause=f"{start} {figures} against {theirs:.2f}", advisory=True)
            else:
                yield Finding(cause=f"{start} the same {found.merges:,} merges", advisory=True)
        if not has_compared:
            raise UnsupportedError(refusal)


@dataclass(frozen=True, kw_only=True)
class PeerResult:
    """`difference` is the verdict for BPE. The peers do not repeat their own other runs."""

    merges: int
    """How many were compared. 0 for WordPiece and Unigram."""
    difference: str | None = None
    """The first merge that differs."""
    overlap: float = 1.0
    """The share of tokkit's pieces that the peer has too."""
    bytes_per_token: tuple[float, float] | None = None
    """Of tokkit and of the peer, on every tenth text, which neither was trained on."""


def compare_with_peer(
    algorithm: str, peer: str, texts: Iterable[str], *, vocab_size: int = 1000
) -> PeerResult:
    """Compare one of `SETTINGS`. A peer that is missing or cannot train is `UnsupportedError`."""
    options = {**SETTINGS[algorithm, peer], "vocab_size": vocab_size}
    lines = [_LONG_RUN.sub(r"\g<0> ", _NOT_SHARED.sub(" ", text)) for text in texts]
    if peer == "subword-nmt":
        lines = [" ".join(line.split()) for line in lines]
        merges = _merges(train(algorithm, lines, **options))
        return _compare_merges(merges, _subword_nmt_merges(lines, len(merges)))

    is_bpe = algorithm in ("bpe", "bbpe")
    held_out = [] if is_bpe else lines[::_HELD_OUT_EVERY]
    if not is_bpe:
        del lines[::_HELD_OUT_EVERY]
    ours = train(algorithm, lines, **options)
    theirs = train(algorithm, lines, backend=peer, **options)
    if is_bpe:
        steps = _merged_pieces if peer == "sentencepiece" else _merges  # its files list no pairs
        return _compare_merges(steps(ours), steps(theirs))
    return PeerResult(
        merges=0,
        overlap=len(ours.vocab.keys() & theirs.vocab.keys()) / len(ours.vocab),
        bytes_per_token=(_bytes_per_token(ours, held_out), _bytes_per_token(theirs, held_out)),
    )


def _compare_merges(ours: Sequence[str], theirs: Sequence[str]) -> PeerResult:
    for number, (our, their) in enumerate(zip_longest(ours, theirs), 1):
        if our != their:
            difference = f"Merge {number} is {our!r} in tokkit and {their!r} in the peer."
            overlap = len(set(ours) & set(theirs)) / max(len(ours), 1)
            return PeerResult(merges=len(ours), difference=difference, overlap=overlap)
    return PeerResult(merges=len(ours))


def _merges(tokenizer: Tokenizer) -> list[str]:
    return list(map(" ".join, tokenizer.spec.model.merge_pairs or ()))


def _merged_pieces(tokenizer: Tokenizer) -> list[str]:
    pieces = filter(None, tokenizer.spec.pieces)
    return [piece for piece in pieces if len(piece) > 1 and not _NOT_SHARED.fullmatch(piece)]


def _subword_nmt_merges(lines: list[str], merges: int) -> list[str]:
    try:
        from subword_nmt.learn_bpe import learn_bpe
    except ImportError:
        raise missing_extra("Comparing with subword-nmt", "test") from None
    codes = io.StringIO()
    with redirect_stderr(io.StringIO()):  # it always draws a progress bar
        learn_bpe(io.StringIO("\n".join(lines)), codes, merges, min_frequency=1)
    return codes.getvalue().split("\n")[1:-1]


def _bytes_per_token(tokenizer: Tokenizer, texts: list[str]) -> float:
    tokens = sum(map(len, tokenizer.encode_batch(texts)))
    return sum(len(text.encode()) for text in texts) / max(tokens, 1)
