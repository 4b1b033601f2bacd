"""Checks the trainer that made a tokenizer against the other libraries' trainers."""

from collections.abc import Iterator

from tokkit.contracts.check import Check, CheckRequest, Finding
from tokkit.errors import UnsupportedError
from tokkit.support.bundled import fixture_path

_VOCAB_SIZE = 1_000


class TrainersAgree(Check):
    """On the bundled text, BPE learns each peer's merges. For the others, overlap is noted."""

    name = "trainers"
    scope = "spec"
    reads_texts = False

    def run(self, request: CheckRequest) -> Iterator[Finding]:
        from tokkit.conformance.checks.peer_trainers import SETTINGS, compare_with_peer

        training = request.tokenizer.spec.metadata.get("training")
        algorithm = training.get("algorithm") if isinstance(training, dict) else None
        texts = fixture_path("corpus.txt").read_text("utf-8").split("\n")
        refusal, has_compared = "It was not trained by an algorithm that a peer has too.", False
        for name, peer in (pair for pair in SETTINGS if pair[0] == algorithm):
            try:
                found = compare_with_peer(name, peer, texts, vocab_size=_VOCAB_SIZE)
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
