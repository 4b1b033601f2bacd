"""What a format that holds little more than a vocabulary loses of a spec."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial

from tokkit.contracts.difference import Difference, Mismatch
from tokkit.engine.decoding import Detokenizer
from tokkit.engine.encoding import Encoder
from tokkit.spec import Spec
from tokkit.stages.added_tokens import AddedToken


def _holds_any(text: str, contents: Iterable[str]) -> bool:
    return any(content.lower() in text.lower() for content in contents)


def _encodes_as(reread: Spec, mismatch: Mismatch) -> bool:
    allowed = [mismatch.allowed_special]
    if mismatch.allowed_special >= mismatch.spec.special_tokens.keys():
        allowed.append(frozenset(reread.special_tokens))  # "all" covers those that the files add
    encoders = (Encoder(reread, tokens) for tokens in allowed)
    answers = (encoder.segment(mismatch.text, mismatch.add_special_tokens) for encoder in encoders)
    return any([match[0] for match in matches] == list(mismatch.actual) for matches in answers)


def _has_template_of(reread: Spec, mismatch: Mismatch) -> bool:
    """Whether the answer is the spec's own ids for the text, inside the other template."""
    own = Encoder(mismatch.spec, mismatch.allowed_special).segment(mismatch.text, False)
    predicted = [token for token, _, _ in reread.template.apply(own)]
    return mismatch.add_special_tokens and predicted == list(mismatch.actual)


def _decodes_as(reread: Spec, mismatch: Mismatch) -> bool:
    decoded = Detokenizer(reread).decode(mismatch.ids, mismatch.skip_special_tokens)
    return bool(mismatch.actual == decoded)


# These excuse nothing until `losses` gives each its test, from the spec read back.
_LIBRARY = "formats that hold little more than a vocabulary"
_ADDED_TOKENS = Difference(
    name="added-tokens-not-stored",
    cause="The files do not keep every added token as it is.",
    aspect="ids",
    library=_LIBRARY,
    example="<added>",
    explains=lambda mismatch: False,
)
_TEMPLATE = Difference(
    name="template-not-stored",
    cause="The files do not keep what add_special_tokens=True adds.",
    aspect="ids",
    library=_LIBRARY,
    example="a",
    explains=lambda mismatch: False,
)
_DECODERS = Difference(
    name="decoders-not-stored",
    cause="The files do not keep the decoders, so the format's usual ones are used.",
    aspect="decoded",
    library=_LIBRARY,
    example="a b",
    explains=lambda mismatch: False,
)

LOSSES = (_ADDED_TOKENS, _TEMPLATE, _DECODERS)
"""Every difference that `losses` may give."""


def losses(spec: Spec, reread: Spec) -> Iterator[Difference]:
    """How `reread`, which is what reading the written files gives, departs from `spec`."""

    def added(of: Spec) -> set[AddedToken]:
        return {t if spec.normalizers else replace(t, normalized=False) for t in of.added_tokens}

    def template(of: Spec) -> list[object]:
        return [item for part in of.template.single for item in part.ids or part.sequence or ()]

    if changed := sorted({token.content for token in added(spec) ^ added(reread)}):
        yield replace(
            _ADDED_TOKENS,
            cause=f"The files do not keep added tokens such as {changed[0]!r} as they are.",
            example=changed[0],
            explains=lambda m: _holds_any(m.text, changed) and _encodes_as(reread, m),
        )
    if template(spec) != template(reread):
        yield replace(_TEMPLATE, explains=partial(_has_template_of, reread))
    if spec.decoders != reread.decoders:
        yield replace(_DECODERS, explains=partial(_decodes_as, reread))
