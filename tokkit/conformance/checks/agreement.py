"""Checks that a backend gives the reference's ids, offsets and decoded text."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from tokkit.conformance.outcomes import (
    PLAIN,
    SKIPPING,
    SPECIAL,
    TEMPLATE,
    Raised,
    Settings,
    decode_all,
    encode_all,
    keywords,
    outcome,
)
from tokkit.contracts.check import Check, CheckRequest, Finding
from tokkit.errors import UnsupportedError
from tokkit.tokenizer import Token, Tokenizer

_TEMPLATE_TEXTS = 50  # a template treats every text alike


def with_special(texts: Sequence[str], *tokenizers: Tokenizer) -> list[str]:
    """The texts in which a special token could match."""
    special = [t for tok in tokenizers for t in tok.spec.added_tokens if t.special]
    if any(token.normalized for token in special):
        return list(texts)
    starts = {token.content[:2] for token in special}
    return [text for text in texts if any(map(text.__contains__, starts))]


def wrong_ids(request: CheckRequest) -> Iterator[Finding]:
    """Texts on which the two differ: plainly, else with special tokens, else by the template."""
    failed: set[str] = set()
    for settings in PLAIN, SPECIAL, TEMPLATE:
        texts = [text for text in request.texts if text not in failed]
        if settings is SPECIAL:
            texts = with_special(texts, request.reference)
        if settings is TEMPLATE:
            texts = texts[:_TEMPLATE_TEXTS]
        try:
            rows = encode_all(request.tokenizer, texts, settings)
        except UnsupportedError:
            if settings is PLAIN:
                raise
            continue
        wanted = encode_all(request.reference, texts, settings)
        for text, expected, actual in zip(texts, wanted, rows, strict=True):
            if expected != actual:
                failed.add(text)
                yield Finding(
                    cause="The template is applied differently.",
                    stage="template" if settings is TEMPLATE else None,
                    text=text,
                    expected=expected,
                    actual=actual,
                    aspect="ids",
                    settings=settings,
                    snippet=_both(f"{{0}}.encode(text{keywords(settings)})"),
                )


def _both(call: str) -> str:
    return "\n".join(f"print({call.format(name)})" for name in ("reference", "tok"))


def span_causes(text: str, left: Sequence[Token], right: Sequence[Token]) -> list[str]:
    """A sentence for each kind of token whose span differs."""
    causes: dict[str, None] = {}
    for x, y in zip(left, right, strict=True):
        if (x.start, x.end) == (y.start, y.end):
            continue
        typed = [text[token.start : token.end] for token in (x, y)]
        if not x.piece.strip("▁Ġ "):
            cause = "A token that is only a space marker has another span."
        elif typed[0] != typed[1] and typed[0].strip() == typed[1].strip():
            cause = "A token's span takes in the space beside it on one side only."
        elif "" in typed:
            cause = "A token's span is empty on one side only."
        else:
            cause = "A token has another span."
        causes[cause] = None
    return list(causes)


def spans(tokens: Sequence[Token]) -> list[tuple[int, int]]:
    return [(token.start, token.end) for token in tokens]


class SameIds(Check):
    """The reference's ids, and so its pieces: plain, with special tokens, and with the template."""

    name = "ids"
    compares = True

    def run(self, request: CheckRequest) -> Iterator[Finding]:
        return wrong_ids(request)


class SameOffsets(Check):
    """The reference's offsets, wherever the ids agree."""

    name = "offsets"
    compares = True

    def run(self, request: CheckRequest) -> Iterator[Finding]:
        yield from self._compare(request, request.texts, PLAIN)
        with suppress(UnsupportedError):
            texts = with_special(request.texts, request.reference)
            yield from self._compare(request, texts, {**SPECIAL, **TEMPLATE})

    def _compare(
        self, request: CheckRequest, texts: Sequence[str], settings: Settings
    ) -> Iterator[Finding]:
        for text in texts:
            expected = outcome(request.reference.segment, text, **settings)
            actual = outcome(request.tokenizer.segment, text, **settings)
            if isinstance(expected, Raised) or isinstance(actual, Raised) or expected == actual:
                continue  # an error is for the checks of ids and of order to report
            if [token.id for token in expected] != [token.id for token in actual]:
                continue
            yield Finding(
                cause=span_causes(text, expected, actual)[0],
                stage="offsets",
                text=text,
                expected=spans(expected),
                actual=spans(actual),
                aspect="offsets",
                settings=settings,
                snippet=_both(f"{{0}}.segment(text{keywords(settings)})"),
            )


def wrong_decoding(
    request: CheckRequest, texts: Sequence[str], settings: Settings, *, cut: bool = False
) -> Iterator[Finding]:
    """Texts whose ids, or with `cut` all but the last of them, the two decode differently."""
    encoded = zip(texts, encode_all(request.reference, texts, settings), strict=True)
    rows = {text: row[:-1] if cut else row for text, row in encoded if isinstance(row, list)}
    wanted, decoded = (
        decode_all(tokenizer, list(rows.values()), settings)
        for tokenizer in (request.reference, request.tokenizer)
    )
    skip = ", skip_special_tokens=True" if settings.get("skip_special_tokens") else ""
    snippet = f"ids = reference.encode(text{keywords(settings)}){'[:-1]' * cut}\n"
    for (text, row), expected, actual in zip(rows.items(), wanted, decoded, strict=True):
        if expected != actual:
            yield Finding(
                cause="The same ids decode to another text.",
                stage="decoder",
                text=text,
                expected=expected,
                actual=actual,
                aspect="decoded",
                ids=row,
                settings=settings,
                snippet=snippet + _both(f"ascii({{0}}.decode(ids{skip}))"),
            )


class SameDecoding(Check):
    """The reference's text for the same ids: whole, cut short, and with special tokens."""

    name = "decoding"
    compares = True

    def run(self, request: CheckRequest) -> Iterator[Finding]:
        texts = request.texts
        special = list(
            dict.fromkeys([*texts[:_TEMPLATE_TEXTS], *with_special(texts, request.reference)])
        )
        found = {finding.text: finding for finding in wrong_decoding(request, texts, PLAIN)}
        for group, settings, cut in (
            ([text for text in texts if not text[-1:].isascii()], PLAIN, True),
            (special, {**SPECIAL, **TEMPLATE}, False),
            (special, SKIPPING, False),
        ):
            with suppress(UnsupportedError):
                for finding in wrong_decoding(request, group, settings, cut=cut):
                    found.setdefault(finding.text, finding)
        return iter(found.values())
