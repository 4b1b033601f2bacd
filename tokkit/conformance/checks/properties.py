"""Checks of what one tokenizer promises by itself, on each backend."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import Any

from tokkit.conformance.checks.agreement import spans, with_special
from tokkit.conformance.harness.outcomes import (
    PLAIN,
    Raised,
    decode_all,
    encode_all,
    outcome,
    outcomes,
)
from tokkit.contracts.check import Check, CheckRequest, Finding
from tokkit.errors import UnsupportedError
from tokkit.tokenizer import Tokenizer

_SHORT_ROW = 12


def _encoded(tokenizer: Tokenizer, texts: Sequence[str]) -> dict[str, list[int]]:
    """The ids of each text that the tokenizer takes."""
    rows = zip(texts, encode_all(tokenizer, texts), strict=True)
    return {text: row for text, row in rows if not isinstance(row, Raised)}


class RoundTrip(Check):
    """Text comes back unchanged, if the stages up to the model lose nothing."""

    name = "round_trip"

    def run(self, request: CheckRequest) -> Iterator[Finding]:
        from tokkit.conformance.checks.lossless import unkept_strings

        if "unkept" not in request.cache:
            request.cache["unkept"] = unkept_strings(request.tokenizer.spec)
        unkept = request.cache["unkept"]
        texts = [text for text in request.texts if not any(map(text.__contains__, unkept))]
        rows = _encoded(request.tokenizer, texts)
        decoded = decode_all(request.tokenizer, list(rows.values()), PLAIN)
        for (text, row), back in zip(rows.items(), decoded, strict=True):
            if back == text:
                continue
            is_spec_row = encode_all(request.reference, [text]) == [row]
            spec_keeps_it = (
                outcome(lambda t: request.reference.decode(request.reference.encode(t)), text)
                == text
            )
            if is_spec_row or not spec_keeps_it:  # wrong ids are for their own check to place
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
        for text, row in _encoded(request.tokenizer, request.texts).items():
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
            for text, expected, actual in zip(request.texts, singles, rows, strict=True):
                if expected != actual and repr(expected) != repr(actual):
                    yield Finding(
                        cause=f"{name} and encode give different ids.",
                        stage="model",
                        text=text,
                        expected=expected,
                        actual=actual,
                        snippet=f'print(tok.encode(text), tok.{name}(["a", text, ""], threads=2))',
                    )


class StreamEqualsWhole(Check):
    """Decoding one id at a time adds up to `decode`, also when a character is cut."""

    name = "streaming"

    def run(self, request: CheckRequest) -> Iterator[Finding]:
        tok = request.tokenizer

        def streamed(ids: list[int]) -> str:
            stream = tok.decoder()
            return "".join(map(stream.push, ids)) + stream.finish()

        whole = _encoded(request.reference, request.texts)
        cut = {text: row[1:-1] for text, row in whole.items() if 2 < len(row) < _SHORT_ROW}
        for part, rows in ("", whole), ("[1:-1]", cut):
            decoded = decode_all(tok, list(rows.values()), PLAIN)
            for (text, row), expected in zip(rows.items(), decoded, strict=True):
                if (
                    not isinstance(expected, Raised)
                    and (actual := outcome(streamed, row)) != expected
                ):
                    yield Finding(
                        cause="The stream and decode give different texts.",
                        stage="decoder",
                        text=text,
                        expected=expected,
                        actual=actual,
                        snippet=f"ids, stream = reference.encode(text){part}, tok.decoder()\n"
                        "print(ascii([tok.decode(ids), *map(stream.push, ids), stream.finish()]))",
                    )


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
        for text, row in _encoded(request.tokenizer, texts).items():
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
        import pickle

        tok = request.tokenizer
        snippet = (
            "import pickle\nprint(tok.encode(text), pickle.loads(pickle.dumps(tok)).encode(text))"
        )
        finding = partial(Finding, stage="model", snippet=snippet)
        is_new = "copy" not in request.cache
        if is_new:
            request.cache["copy"] = outcome(lambda: pickle.loads(pickle.dumps(tok)))
        copy: Any = request.cache["copy"]
        if isinstance(copy, Raised):
            if is_new:
                yield finding(cause="The tokenizer cannot be pickled.", actual=copy)
            return
        if is_new and (copy.spec, copy.backend) != (tok.spec, tok.backend):
            yield finding(cause="The pickled copy has another spec or backend.")
        rows = _encoded(tok, request.texts)
        for (text, row), actual in zip(rows.items(), encode_all(copy, list(rows)), strict=True):
            if row != actual:
                cause = "The pickled copy gives other ids."
                yield finding(cause=cause, text=text, expected=row, actual=actual)
