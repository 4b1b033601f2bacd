"""Checks of what one tokenizer promises by itself, on each backend."""

import pickle
from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from typing import Any

from tokkit.conformance.checks.agreement import spans, with_special
from tokkit.conformance.checks.lossless import unkept_strings
from tokkit.conformance.harness.outcomes import (
    PLAIN,
    Raised,
    decode_all,
    disagreements,
    encode_all,
    encoded,
    outcome,
    outcomes,
)
from tokkit.contracts.check import Check, CheckRequest, Finding
from tokkit.errors import UnsupportedError

_SHORT_ROW = 12


class RoundTrip(Check):
    """Text comes back unchanged, if the stages up to the model lose nothing."""

    name = "round_trip"

    def run(self, request: CheckRequest) -> Iterator[Finding]:
        if "unkept" not in request.cache:
            request.cache["unkept"] = unkept_strings(request.tokenizer.spec)
        unkept = request.cache["unkept"]
        texts = [text for text in request.texts if not any(map(text.__contains__, unkept))]
        rows = encoded(request.tokenizer, texts)
        decoded = decode_all(request.tokenizer, list(rows.values()), PLAIN)
        for (text, row), back in zip(rows.items(), decoded, strict=True):
            if back == text:
                continue
            own = encoded(request.reference, [text])
            spec_keeps_it = decode_all(request.reference, list(own.values()), PLAIN) == [text]
            if own == {text: row} or not spec_keeps_it:  # wrong ids have their own check
                yield Finding(
                    cause="A lossless tokenizer does not give its text back.",
                    stage="decoder",
                    text=text,
                    expected=text,
                    actual=back,
                    aspect="decoded" if spec_keeps_it else None,
                    snippet="print(ascii(tok.decode(tok.encode(text))))",
                )


class OffsetsInOrder(Check):
    """`segment` gives the ids of `encode`, with spans that lie in the text and never go back."""

    name = "offset_order"

    def run(self, request: CheckRequest) -> Iterator[Finding]:
        for text, row in encoded(request.tokenizer, request.texts).items():
            tokens = outcome(request.tokenizer.segment, text)
            if isinstance(tokens, Raised):
                cause = f"segment raises {tokens.name}."
            elif [token.id for token in tokens] != row:
                cause = "segment and encode give different ids."
            elif not all(0 <= token.start <= token.end <= len(text) for token in tokens):
                cause = "A span lies outside the text, or ends before it starts."
            elif any(after.start < before.start for before, after in pairwise(tokens)):
                cause = "A token starts before the one ahead of it."
            else:
                continue
            actual = tokens if isinstance(tokens, Raised) else spans(tokens)
            snippet = "print(tok.segment(text))"
            yield Finding(cause=cause, stage="offsets", text=text, actual=actual, snippet=snippet)


class BatchEqualsSingle(Check):
    """A text gives the same ids alone, in a batch on two threads, and in a flat batch."""

    name = "batch"

    def run(self, request: CheckRequest) -> Iterator[Finding]:
        tok = request.tokenizer

        def flat(texts: list[str]) -> list[list[int]]:
            ids, starts = tok.encode_flat(texts, threads=2)
            return [ids[start:end].tolist() for start, end in pairwise(starts)]

        singles = [outcome(tok.encode, text) for text in request.texts]
        calls: dict[str, Any] = {
            "encode_batch": partial(tok.encode_batch, threads=2),
            "encode_flat": flat,
        }
        for name, call in calls.items():
            # Never alone or first, so that shrinking keeps a fault that needs company.
            rows = outcomes(call, ["the first text in a batch", *request.texts, ""])[1:-1]
            cause = f"{name} and encode give different ids."
            snippet = f'print(tok.encode(text), tok.{name}(["a", text, ""], threads=2))'
            found = disagreements(
                request.texts, singles, rows, cause=cause, stage="model", snippet=snippet
            )
            yield from (f for f in found if repr(f.expected) != repr(f.actual))


class StreamEqualsWhole(Check):
    """Decoding one id at a time adds up to `decode`, also when a character is cut."""

    name = "streaming"

    def run(self, request: CheckRequest) -> Iterator[Finding]:
        tok = request.tokenizer

        def streamed(ids: list[int]) -> str:
            stream = tok.decoder()
            return "".join(map(stream.push, ids)) + stream.finish()

        whole = encoded(request.reference, request.texts)
        cut = {text: row[1:-1] for text, row in whole.items() if 2 < len(row) < _SHORT_ROW}
        for part, rows in ("", whole), ("[1:-1]", cut):
            decoded = decode_all(tok, list(rows.values()), PLAIN)
            found = disagreements(
                rows,
                decoded,
                (outcome(streamed, row) for row in rows.values()),
                cause="The stream and decode give different texts.",
                stage="decoder",
                snippet=f"ids, stream = reference.encode(text){part}, tok.decoder()\n"
                "print(ascii([tok.decode(ids), *map(stream.push, ids), stream.finish()]))",
            )
            yield from (finding for finding in found if not isinstance(finding.expected, Raised))


class SpecialStaysText(Check):
    """A special token's spelling gives its id only where the caller allows it."""

    name = "special_text"

    def run(self, request: CheckRequest) -> Iterator[Finding]:
        spec = request.tokenizer.spec
        # Any text may give the unknown token, and nothing else could spell a single byte.
        forbidden = {
            id
            for content, id in spec.special_tokens.items()
            if content != spec.model.unknown_piece
            and not (spec.is_byte_level and len(content) == 1)
        }
        if not forbidden:
            raise UnsupportedError("The tokenizer has no special token that text could spell.")
        texts = with_special(request.texts, request.tokenizer)
        for text, row in encoded(request.tokenizer, texts).items():
            if not forbidden.isdisjoint(row):
                yield Finding(
                    cause="Text becomes a special id, though no special token is allowed.",
                    stage="added_tokens",
                    text=text,
                    actual=row,
                    snippet="print(tok.encode(text), tok.special_tokens)",
                )


class Pickles(Check):
    """A pickled copy has the same spec and gives the same ids."""

    name = "pickling"

    def run(self, request: CheckRequest) -> Iterator[Finding]:
        tok = request.tokenizer
        snippet = (
            "import pickle\nprint(tok.encode(text), pickle.loads(pickle.dumps(tok)).encode(text))"
        )
        common: dict[str, Any] = {"stage": "model", "snippet": snippet}
        is_new = "copy" not in request.cache
        if is_new:
            request.cache["copy"] = outcome(lambda: pickle.loads(pickle.dumps(tok)))
        copy: Any = request.cache["copy"]
        if isinstance(copy, Raised):
            if is_new:
                yield Finding(cause="The tokenizer cannot be pickled.", actual=copy, **common)
            return
        if is_new and (copy.spec, copy.backend) != (tok.spec, tok.backend):
            yield Finding(cause="The pickled copy has another spec or backend.", **common)
        rows = encoded(tok, request.texts)
        cause, copied = "The pickled copy gives other ids.", encode_all(copy, list(rows))
        yield from disagreements(rows, rows.values(), copied, cause=cause, **common)
