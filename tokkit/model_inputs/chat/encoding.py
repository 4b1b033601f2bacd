"""What `Tokenizer.encode_chat` runs, and what it returns."""

from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from functools import lru_cache, partial
from typing import Any

from tokkit.contracts.backend import Backend, Runner
from tokkit.errors import ConfigError, TokkitError, unknown_name
from tokkit.model_inputs.chat.answers import assistant_mask
from tokkit.model_inputs.chat.compiling import compile_template
from tokkit.model_inputs.chat.guarding import Guard
from tokkit.model_inputs.chat.rendering import prepare, render, templates_of
from tokkit.model_inputs.chat.traced import plain
from tokkit.spec import Spec
from tokkit.support.caching import cached_property

_KEPT_GUARDS = 4


class Chat:
    """The `ids` of a chat, and the `text` that its template wrote."""

    def __init__(self, ids: list[int], text: str, find_mask: Callable[[], list[int]]) -> None:
        self.ids: list[int] = ids
        """The ids of the whole chat, as the model takes them."""
        self.text: str = text
        """The chat as the template wrote it."""
        self._find_mask = find_mask

    @cached_property
    def assistant_mask(self) -> list[int]:
        """1 for each id of an answer or its end token. Raises if the template does not tell."""
        return self._find_mask()

    def __repr__(self) -> str:
        return f"<Chat of {len(self.ids):,} ids>"


class ChatEncoder:
    def __init__(self, spec: Spec, backend: Backend, runner: Runner) -> None:
        self._spec, self._backend, self._runner = spec, backend, runner
        self._guard_for = lru_cache(_KEPT_GUARDS)(self._new_guard)

    def encode(
        self,
        messages: Any,
        add_generation_prompt: bool,
        tools: Any,
        chat_template: str | None,
        allowed_in_answers: Collection[str],
        variables: Mapping[str, Any],
    ) -> Chat:
        spec = self._spec
        prepared = prepare(spec, messages, add_generation_prompt, tools, chat_template, variables)
        guard = self._guard_for(prepared.source)
        if isinstance(allowed_in_answers, str) or not isinstance(allowed_in_answers, Collection):
            raise ConfigError(
                f"allowed_in_answers takes a collection of tokens, not {allowed_in_answers!r}."
            )
        for token in allowed_in_answers:
            if token not in guard.ids:
                raise ConfigError(unknown_name("control token", token, guard.ids))
        chat = render(prepared)
        matches = guard.segment(chat, allowed_in_answers)
        eos = guard.ids.get(spec.roles.get("eos_token", ""))
        closers = guard.controls.keys() - ({spec.model.unknown_id} - {eos})
        find_mask = partial(assistant_mask, prepared, chat, matches, closers, eos)
        return Chat([token for token, _, _ in matches], plain(chat.text), find_mask)

    def _new_guard(self, source: str) -> Guard:
        """A token that any of the templates writes is a control under all of them."""
        literals = []
        for template in {source, *templates_of(self._spec).values()}:
            with suppress(TokkitError):  # a broken template fails when it is chosen
                literals.append(compile_template(template).literals)
        return Guard(self._spec, self._backend, self._runner, "\n".join(literals))
