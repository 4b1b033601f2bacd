"""Messages to text, by the tokenizer's chat template."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from tokkit.errors import ConfigError, InputError, InputWarning, TokkitError, unknown_name
from tokkit.model_inputs.chat.compiling import compile_template
from tokkit.model_inputs.chat.inputs import traced_messages, traced_tools, traced_value
from tokkit.model_inputs.chat.sandbox import RUN, Generation, LoopMark, Run, check_size
from tokkit.model_inputs.chat.traced import DATA, TEMPLATE, Traced, joined, plain, written_by
from tokkit.spec import Spec
from tokkit.stages.aligned import Span

_TRANSFORMERS_OPTIONS = (
    *("continue_final_message", "max_length", "padding", "return_assistant_tokens_mask"),
    *("return_dict", "return_tensors", "tokenize", "tokenizer_kwargs", "truncation"),
)


@dataclass(frozen=True)
class Prepared:
    """A template, and all that it sees."""

    source: str
    variables: Mapping[str, Any]


@dataclass(frozen=True)
class Rendered:
    text: Traced
    turns: list[tuple[int, Span]]
    """A message's index, and what a loop over the messages wrote for it."""
    generations: list[Span]
    """The `{% generation %}` blocks. Empty if the place of any is unknown."""
    blurred: set[str]


def render_chat(
    spec: Spec,
    messages: Any,
    /,
    *,
    add_generation_prompt: bool = False,
    tools: Any = None,
    chat_template: str | None = None,
    **variables: Any,
) -> str:
    """The text that transformers' `apply_chat_template(tokenize=False)` gives."""
    prepared = prepare(spec, messages, add_generation_prompt, tools, chat_template, variables)
    return plain(render(prepared).text)


def templates_of(spec: Spec) -> Mapping[str, str]:
    """The tokenizer's chat templates, by name."""
    stored = spec.metadata.get("chat_template") or {}
    named = {"default": stored} if isinstance(stored, str) else stored
    if not isinstance(named, Mapping) or not all(isinstance(t, str) for t in named.values()):
        raise ConfigError("chat_template must be a text, or a mapping of names to texts.")
    return named


def prepare(
    spec: Spec,
    messages: Any,
    add_generation_prompt: bool,
    tools: Any,
    chat_template: str | None,
    variables: Mapping[str, Any],
) -> Prepared:
    source = _choose(templates_of(spec), chat_template, has_tools=tools is not None)
    compiled = compile_template(source)
    try:
        given = {name: traced_value(value, DATA, name) for name, value in variables.items()}
        seen = {
            "documents": None,
            **{role: written_by(TEMPLATE, token) for role, token in spec.roles.items()},
            **given,
            "messages": traced_messages(messages, compiled.roles),
            "tools": traced_tools(tools),
            "add_generation_prompt": bool(add_generation_prompt),
        }
    except RecursionError:
        raise InputError("The chat is nested too deeply, or holds itself.") from None
    for name in sorted({*given, *(["tools"] if seen["tools"] else [])} - compiled.names):
        if name in _TRANSFORMERS_OPTIONS:
            raise ConfigError(f"{name} is an option of transformers, not of tokkit. Leave it out.")
        message = f"The chat template does not read {name!r}, so the model will not see it."
        warnings.warn(message, InputWarning, stacklevel=4)
    return Prepared(source, seen)


def render(prepared: Prepared) -> Rendered:
    template = compile_template(prepared.source).template
    indexes = {id(message): at for at, message in enumerate(prepared.variables["messages"])}
    parts: list[str] = []
    turns: list[tuple[int, Span]] = []
    generations: list[Span] = []
    turn: LoopMark | None = None
    start = size = 0
    outer = RUN.set(run := Run())
    try:
        for part in template.generate(prepared.variables):
            if isinstance(part, LoopMark) and (turn is None or part.depth <= turn.depth):
                if turn is not None:
                    turns.append((indexes[id(turn.item)], (start, size)))
                turn, start = part if id(part.item) in indexes else None, size
            elif isinstance(part, Generation):
                generations.append((size, size + len(part)))
            if part:
                parts.append(part)
                check_size(size := size + len(part))
        text = joined(parts)
    except TokkitError:
        raise
    except Exception as error:  # a template is a program, and may fail in any way
        raise InputError(
            f"The chat template failed on this chat, with {type(error).__name__}: {error}. "
            "Check that each message has the fields, and the types, that the template reads."
        ) from error
    finally:
        RUN.reset(outer)
    are_placed = len(generations) == run.generations
    return Rendered(text, turns, generations if are_placed else [], run.blurred)


def _choose(templates: Mapping[str, str], wanted: str | None, *, has_tools: bool) -> str:
    if wanted is not None and not isinstance(wanted, str):
        raise ConfigError(f"chat_template must be a name or a template, not {wanted!r}.")
    if wanted is not None and "{" in wanted:
        return wanted
    if not templates:
        raise ConfigError(
            "This tokenizer has no chat template. Load the folder of an instruction-tuned model, "
            "or give the template's text as chat_template."
        )
    name = wanted or ("tool_use" if has_tools and "tool_use" in templates else "default")
    if name not in templates:
        raise ConfigError(unknown_name("chat template", name, templates))
    return templates[name]
