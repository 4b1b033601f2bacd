"""Finds the assistant's answers in a rendered chat.

Without `{% generation %}` marks, an answer is what the template writes in the assistant's round of
its loop, from the end of the generation prompt to the end token.
"""

import re
import warnings
from bisect import bisect_left
from collections.abc import Collection, Sequence
from operator import itemgetter
from typing import Any

from tokkit.errors import InputWarning, UnsupportedError
from tokkit.model_inputs.chat.probes import Probes, unknowable
from tokkit.model_inputs.chat.rendering import Prepared, Rendered
from tokkit.model_inputs.chat.traced import ANSWER, PROMPT, TEMPLATE, origins_of, plain
from tokkit.stages.aligned import Span
from tokkit.stages.base import Match

_MAY_ANSWER = ("bot", "chatbot", "gpt", "model")
_TOOL_ROLES = ("function", "ipython", "observation", "tool")
_NO_END = (
    "The chat template writes no end token after the last answer, so assistant_mask has none "
    "there. To teach the model to stop, end the chat with a user's message, which may be empty."
)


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
    for at, role in enumerate(message["role"] for message in messages):
        if TEMPLATE not in origins_of(role) or role in _MAY_ANSWER:
            raise UnsupportedError(
                f"There is no assistant_mask for this chat: messages[{at}] has the role {role!r}, "
                "which may or may not be an answer. Use 'assistant', 'user', 'system' or 'tool'."
            )
    text = plain(chat.text)
    turns: dict[int, list[Span]] = {
        at: [] for at, message in enumerate(messages) if message["role"] == "assistant"
    }
    if not turns:
        return []
    for at, (start, end) in chat.turns:
        if at in turns and text[start:end].strip():
            turns[at].append((start, end))
    finder = _Finder(Probes(prepared, min(turns)), messages, chat, marks, eos)
    spans = []
    for at, found in turns.items():
        if len(found) != 1:
            raise unknowable(at, "is not written in one round of a loop over the messages")
        spans.append(finder.answer(at, *found[0]))
    return sorted(spans)


class _Finder:
    """`marks` are the chat's control tokens."""

    def __init__(
        self, probes: Probes, messages: Any, chat: Rendered, marks: Sequence[Match], eos: int | None
    ) -> None:
        self._probes, self._messages, self._marks, self._eos = probes, messages, marks, eos
        self._text, self._origins = plain(chat.text), origins_of(chat.text)
        self._after_tools: dict[str, int | None] = {}

    def answer(self, at: int, start: int, end: int) -> Span:
        """The answer in what the loop wrote for the message `at`."""
        opening = self._probes.generation_prompt
        if opening and self._text.endswith(opening, start + 1, end) and end == len(self._text):
            end -= len(opening)  # the loop's last round wrote the generation prompt
        if (header := self._header(at, start, end)) is None:
            raise unknowable(at, "does not start with the template's generation prompt")
        start += header
        if self._messages[at].get("tool_responses"):
            raise unknowable(at, "has the results of tools inside it")
        if PROMPT in self._origins[start:end]:
            return start, self._end_of_calls(at, start, end)
        return start, self._end(at, start, end)

    def _header(self, at: int, start: int, end: int) -> int | None:
        message, origins = self._messages[at], self._origins[start:end]
        lead = self._text[start : end - len(origins.lstrip(TEMPLATE))]
        is_plain = isinstance(message.get("content"), str) and not any(
            message.get(field) for field in ("tool_calls", "reasoning_content")
        )
        opening = self._probes.generation_prompt
        header = _header_length(lead, opening, is_plain and ANSWER in origins)
        follows_tool = at and self._messages[at - 1]["role"] in _TOOL_ROLES
        if header is not None or not follows_tool or not opening.strip():
            return header
        # After a tool's result, DeepSeek and Gemma go on with the turn that made the call.
        if lead not in self._after_tools:
            prompt = self._probes.text_before(at)
            header = _header_length(lead, prompt, False)
            if header is None and opening.strip()[1:].endswith(prompt.strip()):
                header = len(lead) - len(lead.lstrip())  # it is only the <think> of a prompt
            self._after_tools[lead] = header
        return self._after_tools[lead]

    def _end(self, at: int, start: int, end: int) -> int:
        """After the eos token, or else after the control token that closes the turn."""
        text = self._text
        said = max(start, self._origins.rfind(ANSWER, start, end) + 1)
        closing, following = self._within(said, end), self._within(end, end + 1)[:1]
        for token, _, past in (*closing, *following):
            if token == self._eos and (not closing or past <= end):
                return past
        if self._marks and self._probes.leaves_answers_open:
            opening = self._probes.generation_prompt.strip()
            if following and not (opening and text.startswith(opening, end)):
                return following[0][2]
            if not text[end:].strip():
                warnings.warn(_NO_END, InputWarning, stacklevel=1)
                return end
        if not closing:
            raise unknowable(at, "is not closed by a control token")
        return closing[-1][2]

    def _end_of_calls(self, at: int, start: int, end: int) -> int:
        """Gemma writes the results of calls in their turn, after the token that hands over."""
        message = self._messages[at]
        if message.get("tool_calls") and not message.get("content"):
            alone = self._probes.turn_of(message)
            for _, first, past in self._within(start, self._origins.index(PROMPT, start, end)):
                if alone.endswith(self._text[first:past]):
                    return past
        raise unknowable(at, "has text of another message inside it")

    def _within(self, start: int, end: int) -> Sequence[Match]:
        first, past = (bisect_left(self._marks, at, key=itemgetter(1)) for at in (start, end))
        return self._marks[first:past]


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
