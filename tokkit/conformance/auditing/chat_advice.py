"""Advice on a chat template, from what it makes of a short chat."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress

from tokkit.conformance.auditing.written_ids import GENERATION_CONFIG
from tokkit.conformance.harness.outcomes import SPECIAL, encoded
from tokkit.errors import TokkitError
from tokkit.model_inputs.chat.rendering import render_chat, templates_of
from tokkit.text.display import quoted
from tokkit.tokenizer import Tokenizer

_ANSWER, _REPLY = "Good morning", "Thank you"
_CHAT = [
    {"role": "user", "content": "Hello"},
    {"role": "assistant", "content": _ANSWER},
    {"role": "user", "content": _REPLY},
]
_BARRED = r"<[|｜][\w▁.:-]+[|｜]>"
_BRACKETED = r"</?[a-z_]+>|\[/?[A-Z_]+\]"
"""Only in a plain chat: the source also has these in its prose about tools, and in its code."""


def chat_advice(tokenizer: Tokenizer, stop_ids: Collection[int]) -> Iterator[tuple[str, str]]:
    """The name and the message of each piece of advice. `stop_ids` are the model's own."""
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
            yield from _endless_turn(tokenizer, text, stop_ids)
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


def _endless_turn(
    tokenizer: Tokenizer, text: str, stop_ids: Collection[int]
) -> Iterator[tuple[str, str]]:
    spec, chats = tokenizer.spec, [text]
    with suppress(TokkitError):  # gpt-oss ends the last answer with a token of its own
        chats.append(render_chat(spec, _CHAT[:2]))
    endings = [chat.partition(_ANSWER)[2].partition(_REPLY)[0] for chat in chats]
    rows = encoded(tokenizer, endings, SPECIAL)
    ids = [id for ending in endings for id in rows.get(ending, ())]
    eos = spec.roles.get("eos_token")
    if any(id in stop_ids or spec.pieces[id] == eos for id in ids):
        return
    # Some vocabularies add runs of white space as tokens, and those end nothing.
    marks = {t.id: t.content for t in spec.added_tokens if t.content.strip(" ▁\t\r\n")}
    if closer := next((marks[id] for id in ids if id in marks and marks[id] in text), None):
        message = (
            f"The chat template ends an answer with {quoted(closer)}, but "
            f"{f'eos_token is {quoted(eos)}' if eos else 'there is no eos_token'} and no "
            "eos_token_id stops there, so generation runs on past the answer. Make it the "
            f"eos_token, and list its id under eos_token_id in {GENERATION_CONFIG}."
        )
        yield "eos-does-not-end-turn", message


def _missing(tokenizer: Tokenizer, markers: list[str]) -> Iterator[tuple[str, str]]:
    pieces, rows = tokenizer.spec.pieces, encoded(tokenizer, markers, SPECIAL)
    if lacking := [m for m in markers if m not in (pieces[id] for id in rows.get(m, ()))]:
        message = (
            f"The chat template writes {', '.join(map(quoted, lacking))}, which the tokenizer "
            "spells in pieces, as any user can. Unless the model was trained so, add the tokens "
            "or mend the template."
        )
        yield "control-token-missing", message
