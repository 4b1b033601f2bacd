"""Checks that a backend gives the reference's ids, offsets and decoded text."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from tokkit.conformance.harness.outcomes import (
    PLAIN,
    SKIPPING,
    SPECIAL,
    TEMPLATE,
    Keywords,
    Raised,
    decode_all,
    disagreements,
    encode_all,
    encoded,
    keywords,
    outcome,
    printing,
)
from tokkit.contracts.backend import Token
from tokkit.contracts.check import Check, CheckRequest, Finding
from tokkit.errors import UnsupportedError
from tokkit.stages.byte_pieces import fallback_ids
from tokkit.tokenizer import Tokenizer

_TEMPLATE_TEXTS = 50  # a template treats every text alike
_BYTE_SPELLED_LENGTH = 2
_NAMES = ("reference", "tok")  # of the two tokenizers, in a snippet
_NARROW = {point + 0xFEE0: point for point in range(0x21, 0x7F)}


def with_special(texts: Sequence[str], *tokenizers: Tokenizer) -> list[str]:
    """The texts in which a special token could match."""
    special = [t for tok in tokenizers for t in tok.spec.added_tokens if t.special]
    if any(token.normalized for token in special):
        return list(texts)
    starts = {token.content[:2] for token in special}
    if not any(tok.spec.normalizers for tok in tokenizers):
        return [text for text in texts if any(map(text.__contains__, starts))]
    # A model may find a special token in what the normalizers make of "<UNK>" or a wide form.
    starts = set(map(_folded, starts))
    return [text for text in texts if any(map(_folded(text).__contains__, starts))]


def _folded(text: str) -> str:
    """Each character is folded alone, so a text that holds a string still holds its folding."""
    return text.translate(_NARROW).casefold()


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
        for finding in disagreements(
            texts,
            encode_all(request.reference, texts, settings),
            rows,
            cause="The template is applied differently.",
            stage="template" if settings is TEMPLATE else None,
            aspect="ids",
            settings=settings,
            snippet=printing(f"{{0}}.encode(text{keywords(settings)})", _NAMES),
        ):
            failed.add(finding.text)
            yield finding


def span_findings(text: str, sides: Mapping[str, Tokenizer], settings: Keywords) -> list[Finding]:
    """How two tokenizers' spans differ, if their pieces agree. Each side is under its name."""
    old, new = (outcome(tok.segment, text, **settings) for tok in sides.values())
    if isinstance(old, Raised) or isinstance(new, Raised) or old == new:
        return []  # an error is for the checks of ids and of order to report
    if [token.piece for token in old] != [token.piece for token in new]:
        return []
    return [
        Finding(
            cause=cause,
            stage="offsets",
            text=text,
            expected=spans(old),
            actual=spans(new),
            aspect="offsets",
            settings=settings,
            snippet=printing(f"{{0}}.segment(text{keywords(settings)})", sides),
        )
        for cause in _span_causes(text, old, new)
    ]


def _span_causes(text: str, left: Sequence[Token], right: Sequence[Token]) -> list[str]:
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
        sides = {"reference": request.reference, "tok": request.tokenizer}
        for text in request.texts:
            yield from span_findings(text, sides, PLAIN)[:1]
        with suppress(UnsupportedError):
            for text in with_special(request.texts, request.reference):
                yield from span_findings(text, sides, {**SPECIAL, **TEMPLATE})[:1]


def wrong_decoding(
    request: CheckRequest, texts: Sequence[str], settings: Keywords, *, cut: bool = False
) -> Iterator[Finding]:
    """Texts whose ids, or with `cut` all but the last of them, the two decode differently."""
    whole = encoded(request.reference, texts, settings)
    rows = {text: row[:-1] if cut else row for text, row in whole.items()}
    made = f"reference.encode(text{keywords(settings)}){'[:-1]' * cut}"
    return _wrongly_decoded(request, rows, settings, made)


def _wrong_byte_decoding(request: CheckRequest, texts: Sequence[str]) -> Iterator[Finding]:
    """Texts spelled in byte pieces. Encoding seldom gives that, but a model may generate it."""
    model = request.reference.spec.model
    usable = texts if model.has_byte_fallback else ()
    rows = {text: list(ids) for text in usable if (ids := fallback_ids(text, model.ids))}
    made = '[reference.vocab[f"<0x{byte:02X}>"] for byte in text.encode()]'
    return _wrongly_decoded(request, rows, PLAIN, made)


def _wrongly_decoded(
    request: CheckRequest, rows: dict[str, list[int]], settings: Keywords, made: str
) -> Iterator[Finding]:
    """`made` is the expression that gives a row from its text, for the snippet."""
    wanted, decoded = (
        decode_all(tokenizer, list(rows.values()), settings)
        for tokenizer in (request.reference, request.tokenizer)
    )
    skip = ", skip_special_tokens=True" if settings.get("skip_special_tokens") else ""
    cause = "The same ids decode to another text."
    snippet = f"ids = {made}\n" + printing(f"ascii({{0}}.decode(ids{skip}))", _NAMES)
    for finding in disagreements(
        rows, wanted, decoded, cause=cause, stage="decoder", settings=settings, snippet=snippet
    ):
        yield replace(finding, aspect="decoded", ids=rows[finding.text])


class SameDecoding(Check):
    """The reference's text for the same ids: whole, cut short, in bytes, with special tokens."""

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
        short = [text for text in texts if len(text) <= _BYTE_SPELLED_LENGTH]
        for finding in _wrong_byte_decoding(request, short):
            found.setdefault(finding.text, finding)
        return iter(found.values())
