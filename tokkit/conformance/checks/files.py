"""Checks of the files written for a tokenizer, in each format that can hold it."""

from collections.abc import Iterator
from itertools import zip_longest

from tokkit.conformance.checks.agreement import wrong_decoding, wrong_ids
from tokkit.conformance.harness.outcomes import PLAIN, SPECIAL, disagreements, encode_all, outcomes
from tokkit.conformance.harness.spelling import Spelling
from tokkit.contracts.check import Check, CheckRequest, Finding
from tokkit.contracts.format import ReadRequest
from tokkit.contracts.registry import registry
from tokkit.errors import UnsupportedError


class SavesAndLoads(Check):
    """Read back by tokkit, the files give the same vocabulary, ids and decoded text."""

    name = "save_load"
    scope = "format"

    def run(self, request: CheckRequest) -> Iterator[Finding]:
        before, after = request.reference.spec, request.tokenizer.spec
        if "same" not in request.cache:
            request.cache["same"] = before.fingerprint == after.fingerprint
            yield from self._lost_pieces(request)
        if not request.cache["same"]:
            yield from wrong_ids(request)
            if before.pieces == after.pieces:
                yield from wrong_decoding(request, request.texts, PLAIN)

    def _lost_pieces(self, request: CheckRequest) -> Iterator[Finding]:
        before, after = request.reference, request.tokenizer
        for id, (old, new) in enumerate(zip_longest(before.spec.pieces, after.spec.pieces)):
            # A format may mark the start of a word where the spec does not.
            if old is not None and (new is None or old.strip("▁ ") != new.strip("▁ ")):
                text = (Spelling(before.spec).texts(old) or [old])[0]
                yield Finding(
                    cause="A piece does not come back under its id.",
                    stage="model",
                    text=text,
                    expected=encode_all(before, [text], SPECIAL)[0],
                    actual=encode_all(after, [text], SPECIAL)[0],
                    aspect="ids",
                    settings=SPECIAL,
                    snippet=f"print(reference.spec.pieces[{id}], tok.spec.pieces[{id}:][:1])",
                )


class OwnerAgrees(Check):
    """Opened by the library that owns their format, the files give the same ids."""

    name = "owner"
    scope = "format"

    def run(self, request: CheckRequest) -> Iterator[Finding]:
        if "owner" not in request.cache and request.path:
            format = registry.get("format", request.format)
            options = format.options.from_json(request.load_options)
            read = ReadRequest(path=request.path, options=options)
            request.cache["owner"] = format.open_with_owner(read)
        owner = request.cache.get("owner")
        if owner is None:
            raise UnsupportedError("No other library owns this format.")
        settings = SPECIAL if owner.matches_special else PLAIN
        found = disagreements(
            request.texts,
            encode_all(request.reference, request.texts, settings),
            outcomes(owner.encode_batch, request.texts),
            cause=f"{owner.library} gives other ids.",
            aspect="ids",
            settings=settings,
            snippet=f"print(reference.encode(text, **{settings}))\n"
            f"# Now open the saved file in {owner.library}, and encode the text there.",
        )
        # A library refuses bad input with an error of its own.
        yield from (f for f in found if isinstance(f.expected, list) or isinstance(f.actual, list))
