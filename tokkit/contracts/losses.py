"""What a format that holds little more than a vocabulary loses of a spec."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial

from tokkit.contracts.difference import Difference, Mismatch
from tokkit.spec import Spec
from tokkit.stages.added_tokens import AddedToken


def _only_special_ids_differ(mismatch: Mismatch) -> bool:
    spec = mismatch.spec
    fixed = {*spec.special_tokens.values(), *(i for part in spec.template.single for i in part.ids)}
    expected, actual = (
        [token for token in ids if token not in fixed]
        for ids in (mismatch.expected, mismatch.actual)
    )
    return expected == actual


def _holds_any(text: str, contents: Iterable[str]) -> bool:
    return any(content.lower() in text.lower() for content in contents)


def _decodes_as(reread: Spec, mismatch: Mismatch) -> bool:
    from tokkit.engine.decoding import Detokenizer

    decoded = Detokenizer(reread).decode(mismatch.ids, mismatch.skip_special_tokens)
    return bool(mismatch.actual == decoded)


_LIBRARY = "the tiktoken, gpt2, bert and subword-nmt formats"
_ADDED_TOKENS = Difference(
    name="added-tokens-not-stored",
    cause="The files do not keep every added token as it is.",
    aspect="ids",
    library=_LIBRARY,
    example="<added>",
    explains=lambda m: _holds_any(m.text, (token.content for token in m.spec.added_tokens)),
)
_TEMPLATE = Difference(
    name="template-not-stored",
    cause="The files do not keep what add_special_tokens=True adds.",
    aspect="ids",
    library=_LIBRARY,
    example="a",
    explains=lambda m: m.aspect == "ids" and m.add_special_tokens and _only_special_ids_differ(m),
)
_DECODERS = Difference(
    name="decoders-not-stored",
    cause="The files do not keep the decoders, so the format's usual ones are used.",
    aspect="decoded",
    library=_LIBRARY,
    example="a b",
    explains=lambda mismatch: False,  # `losses` gives it a test, from the spec read back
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
            explains=lambda mismatch: _holds_any(mismatch.text, changed),
        )
    if template(spec) != template(reread):
        yield _TEMPLATE
    if spec.decoders != reread.decoders:
        yield replace(_DECODERS, explains=partial(_decodes_as, reread))
