"""Learns how a template opens and closes an answer, by rendering short chats."""

from dataclasses import replace
from typing import Any

from tokkit.errors import InputError, UnsupportedError
from tokkit.model_inputs.chat.rendering import Prepared, Rendered, render
from tokkit.model_inputs.chat.traced import ANSWER, PROMPT, origins_of, plain, written_by
from tokkit.support.caching import cached_property


class Probes:
    """Each chat has the tools and variables of `prepared`, and starts as it does."""

    def __init__(self, prepared: Prepared, first_answer: int) -> None:
        self._prepared, self._first_answer = prepared, first_answer
        self._messages = prepared.variables["messages"]
        self._question = self._messages[:first_answer] or [_message("user", PROMPT)]

    @cached_property
    def generation_prompt(self) -> str:
        """What the template writes to have the model answer."""
        closed, opened = (self._render(self._question, is_open) for is_open in (False, True))
        if opened.text != closed.text and opened.text.startswith(closed.text):
            return plain(opened.text)[len(closed.text) :]
        return _after_turns(opened)

    @cached_property
    def leaves_answers_open(self) -> bool:
        """Whether an answer ends only with the start of the next turn, as in GLM's template."""
        rest = [_message("assistant", ANSWER), _message("user", PROMPT)]
        try:
            turn = self._turn(self._render([*self._question, *rest], False))
        except UnsupportedError:  # it wants more of an answer, such as its thoughts
            return False
        return origins_of(turn)[: len(turn.rstrip())].endswith(ANSWER)

    def text_before(self, answer: int) -> str:
        """What the model is given for this answer, after the messages before it."""
        return _after_turns(self._render(self._messages[:answer], True))

    def turn_of(self, answer: Any) -> str:
        """What the template writes for this message, if the chat ends with it."""
        return self._turn(self._render([*self._question, answer], False)).rstrip()

    def _turn(self, chat: Rendered) -> str:
        spans = [span for at, span in chat.turns if at == len(self._question)]
        return max((chat.text[start:end] for start, end in spans), key=len, default="")

    def _render(self, messages: list[Any], add_generation_prompt: bool) -> Rendered:
        changes = {"messages": messages, "add_generation_prompt": add_generation_prompt}
        try:
            return render(
                replace(self._prepared, variables={**self._prepared.variables, **changes})
            )
        except InputError as error:
            problem = "has no prompt that the template can write"
            raise unknowable(self._first_answer, problem) from error


def unknowable(at: int, problem: str) -> UnsupportedError:
    return UnsupportedError(
        f"There is no assistant_mask for this chat: messages[{at}] {problem}. "
        "Put {% generation %} and {% endgeneration %} around the answer in the chat template."
    )


def _message(role: str, origin: str) -> dict[str, str]:
    return {"role": role, "content": written_by(origin, "?")}


def _after_turns(chat: Rendered) -> str:
    return plain(chat.text)[max((end for _, (_, end) in chat.turns), default=len(chat.text)) :]
