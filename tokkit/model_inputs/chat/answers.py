"""Finds the assistant's answers in a rendered chat.

Without `{% generation %}` marks, an answer is what the template writes in the assistant's round of
its loop, from the end of the generation prompt to the end token.
"""

import re
from bisect import bisect_left
from collections.abc import Collection, Sequence
from dataclasses import replace

from tokkit.errors import InputError, UnsupportedError
from tokkit.model_inputs.chat.rendering import Prepared, Rendered, render
from tokkit.model_inputs.chat.traced import ANSWER, PROMPT, TEMPLATE, origins_of, plain
from tokkit.stages.aligned import Span
from tokkit.stages.base import Match


def assistant_mask(
    prepared: Prepared,
    chat: Rendered,
    matches: Sequence[Match],
    controls: Collection[int],
    eos: int | None,
) -> list[int]:
    marks = [match for match in matches if match[0] in controls]
    spans = (chat.generations or _answers(prepared, chat, marks, eos))[::-1]
    mask = []
    for _, start, end in matches:
        while spans and start >= spans[-1][1]:
            spans.pop()
        # A token may have an empty range: a byte of a character, or a trimmed space.
        mask.append(int(bool(spans) and max(end, start + 1) > spans[-1][0]))
    return mask


def _answers(
    prepared: Prepared, chat: Rendered, marks: Sequence[Match], eos: int | None
) -> list[Span]:
    messages = prepared.variables["messages"]
    text, origins = plain(chat.text), origins_of(chat.text)
    turns: dict[int, list[Span]] = {
        at: [] for at, message in enumerate(messages) if message["role"] == "assistant"
    }
    if not turns:
        return []
    for at, (start, end) in chat.turns:
        if at in turns and text[start:end].strip():
            turns[at].append((start, end))
    opening = _generation_prompt(prepared, min(turns))
    spans = []
    for at, found in turns.items():
        if len(found) != 1:
            raise _unknowable(at, "is not written in one round of a loop over the messages")
        start, end = found[0]
        if opening and text.endswith(opening, start + 1, end) and end == len(text):
            end -= len(opening)  # the loop's last round wrote the generation prompt
        lead = text[start : end - len(origins[start:end].lstrip(TEMPLATE))]
        is_plain = isinstance(messages[at].get("content"), str) and not any(
            messages[at].get(field) for field in ("tool_calls", "reasoning_content")
        )
        header = _header_length(lead, opening, is_plain and ANSWER in origins[start:end])
        if header is None:
            raise _unknowable(at, "does not start with the template's generation prompt")
        start += header
        last = _end_token(marks, max(start, origins.rfind(ANSWER, start, end) + 1), end, eos)
        if last is None:
            raise _unknowable(at, "is not closed by a control token")
        if PROMPT in origins[start:end]:
            raise _unknowable(at, "has text of another message inside it")
        spans.append((start, last[2]))
    return sorted(spans)


def _generation_prompt(prepared: Prepared, first_answer: int) -> str:
    """What the template writes to have the model answer."""
    question = prepared.variables["messages"][:first_answer] or [{"role": "user", "content": "?"}]
    variables = {**prepared.variables, "messages": question}
    try:
        closed, opened = (
            render(replace(prepared, variables={**variables, "add_generation_prompt": is_open}))
            for is_open in (False, True)
        )
    except InputError as error:
        raise _unknowable(first_answer, "has no prompt that the template can write") from error
    text = plain(opened.text)
    if text != closed.text and text.startswith(closed.text):
        return text[len(closed.text) :]
    return text[max((end for _, (_, end) in opened.turns), default=len(text)) :]


def _header_length(lead: str, opening: str, is_plain: bool) -> int | None:
    """How much of `lead`, the template's text at the start of a turn, the model is given."""
    if not opening.strip():  # as in Mistral's, where the user's turn opens the answer
        has_header = "assistant" in lead.lower() or (is_plain and lead.strip())
        return None if has_header else 0
    # A prompt may go on, with <think> say, where a past turn does not.
    cuts = [len(opening), *reversed([tag.start() for tag in re.finditer("[<[]", opening)])]
    for header in (opening[:cut].lstrip() for cut in cuts):
        if header and header in lead:
            return lead.index(header) + len(header)
    return None


def _end_token(marks: Sequence[Match], start: int, end: int, eos: int | None) -> Match | None:
    """From `start`: the eos token, or else the turn's last control token, or an eos right after."""
    first, past = (bisect_left(marks, at, key=lambda mark: mark[1]) for at in (start, end))
    if closing := marks[first:past]:
        return next((mark for mark in closing if mark[0] == eos), closing[-1])
    return next((mark for mark in marks[past : past + 1] if mark[:2] == (eos, end)), None)


def _unknowable(at: int, problem: str) -> UnsupportedError:
    return UnsupportedError(
        f"There is no assistant_mask for this chat: messages[{at}] {problem}. "
        "Put {% generation %} and {% endgeneration %} around the answer in the chat template."
    )
