"""What harms a model even where every copy of its tokenizer agrees."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from tokkit.conformance.auditing.chat_advice import chat_advice
from tokkit.conformance.auditing.copies import Copy
from tokkit.conformance.auditing.written_ids import WrittenIds
from tokkit.conformance.checks.coverage import NothingDropped
from tokkit.conformance.harness.sides import reference_for
from tokkit.conformance.reports.report import Advice, plural
from tokkit.contracts.check import CheckRequest
from tokkit.interop.transformers_files.folder import MODEL_CONFIG
from tokkit.spec import Spec
from tokkit.text.display import quoted

_EXAMPLES = 6
# Between them, these hold every byte that UTF-8 has.
_LEADS = (*range(0x100, 0x800, 0x40), 0x800, *range(0x1000, 0x10000, 0x1000), 0x10000)
_CHARACTERS = [*map(chr, (*range(0x100), *_LEADS, *range(0x40000, 0x110000, 0x40000)))]


def advise(copies: Sequence[Copy], folder: Path) -> list[Advice]:
    """Each piece of advice once, with the copies that it is about."""
    written = WrittenIds(folder)
    found: dict[tuple[str, str], list[str]] = {}
    for copy in copies:
        spec = copy.spec
        items: list[tuple[str, str]] = []
        if not copy.is_bare:
            items += chat_advice(reference_for(spec), written.stop_ids)
            # A file that is opened again without the settings may lack the tokens that they add.
            if copy is next(c for c in copies if c.file == copy.file):
                items += written.against_roles(spec)
            # The other copies are held to the first, and may spell a token in their own way.
            if copy is copies[0]:
                items += written.against_vocabulary(spec)
        for item in (*items, *_padding(spec), *_dropped(spec), *_beyond(spec, written.vocab_size)):
            found.setdefault(item, []).append(copy.name)
    return [Advice(name, message, tuple(names)) for (name, message), names in found.items()]


def _listed(items: Sequence[str]) -> str:
    more = f" and {len(items) - _EXAMPLES:,} more" if len(items) > _EXAMPLES else ""
    return ", ".join(map(quoted, items[:_EXAMPLES])) + more


def _padding(spec: Spec) -> Iterator[tuple[str, str]]:
    if (pad := spec.roles.get("pad_token")) and pad == spec.roles.get("eos_token"):
        message = (
            f"The pad token is the EOS token, {quoted(pad)}. Training that masks padding by its id "
            "masks EOS too, and the model never learns to stop. Pad with another token, or mask "
            "by attention_mask."
        )
        yield "pad-is-eos", message


def _dropped(spec: Spec) -> Iterator[tuple[str, str]]:
    reference = reference_for(spec)
    request = CheckRequest(tokenizer=reference, reference=reference, texts=_CHARACTERS)
    if lost := [found.text for found in NothingDropped().run(request) if not found.advisory]:
        message = (
            f"Some characters lose bytes or vanish, and no token stands for them: {_listed(lost)}. "
            "Remove or replace them before encoding."
        )
        yield "dropped-bytes", message


def _beyond(spec: Spec, rows: int | None) -> Iterator[tuple[str, str]]:
    if rows is not None and (beyond := [p for p in spec.pieces[rows:] if p is not None]):
        message = (
            f"{MODEL_CONFIG} has vocab_size {rows:,}, so the model has no embedding for "
            f"{plural(len(beyond), 'token')}: {_listed(beyond)}. Resize the embeddings, or keep "
            "these out of its input."
        )
        yield "ids-beyond-vocab-size", message
