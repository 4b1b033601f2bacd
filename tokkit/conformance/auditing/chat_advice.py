"""Advice on a chat template, from what it makes of a short chat."""

import re
from collections.abc import Iterator

from tokkit.conformance.harness.outcomes import SPECIAL, encoded
from tokkit.errors import TokkitError
from tokkit.model_inputs.chat.rendering import render_chat, templates_of
from tokkit.text.display import quoted
from tokkit.tokenizer import Tokenizer

_CHAT = [{"role": role, "content": "Hello"} for role in ("user", "assistant", "user")]
_BARRED = r"<[|｜][\w▁.:-]+[|｜]>"
_BRACKETED = r"</?[a-z_]+>|\[/?[A-Z_]+\]"
"""Only in a plain chat: the source also has these in its prose about tools, and in its code."""


def chat_advice(tokenizer: Tokenizer) -> Iterator[tuple[str, str]]:
    """The name and the message of each piece of advice."""
    try:
        templates = templates_of(tokenizer.spec)
    except TokkitError as error:
        yield "chat-template-fails", str(error)
        return
    markers = [found for source in templates.values() for found in re.findall(_BARRED, source)]
    # Templates under other names want tools or documents.
    if "default" in templates:
        try:
            text = render_chat(tokenizer.spec, _CHAT, add_generation_prompt=True)
        except TokkitError as error:
            yield "chat-template-fails", f"What it writes could not be checked. {error}"
        else:
            markers += re.findall(f"{_BARRED}|{_BRACKETED}", text)
            yield from _doubled_bos(tokenizer, text)
    yield from _missing(tokenizer, list(dict.fromkeys(markers)))


def _doubled_bos(tokenizer: Tokenizer, text: str) -> Iterator[tuple[str, str]]:
    spec = tokenizer.spec
    added = spec.template.single[0].ids[:1]
    if added and tuple(encoded(tokenizer, [text], SPECIAL).get(text, [])[:1]) == added:
        message = (
            f"The chat template writes {quoted(spec.pieces[added[0]] or '')}, and "
            "add_special_tokens=True, the default of transformers, adds it again. Encode a "
            "rendered chat with add_special_tokens=False, or use encode_chat."
        )
        yield "doubled-bos", message


def _missing(tokenizer: Tokenizer, markers: list[str]) -> Iterator[tuple[str, str]]:
    pieces, rows = tokenizer.spec.pieces, encoded(tokenizer, markers, SPECIAL)
    if lacking := [m for m in markers if m not in (pieces[id] for id in rows.get(m, ()))]:
        message = (
            f"The chat template writes {', '.join(map(quoted, lacking))}, which the tokenizer "
            "spells in pieces, as any user can. Unless the model was trained so, add the tokens "
            "or mend the template."
        )
        yield "control-token-missing", message
