"""A tokkit tokenizer as an object of transformers' own class."""

from dataclasses import replace
from typing import Any

from tokkit.errors import ConfigError, missing_extra, unknown_name
from tokkit.interop.transformers_files.metadata import AS_LOADED
from tokkit.interop.transformers_files.pipelines import with_prefix_space
from tokkit.model_inputs.padding import stored_side
from tokkit.spec import Spec
from tokkit.storage import writing
from tokkit.support.temporary import scratch_folder

try:
    import transformers

    from tokkit.drop_in.accelerated.tokenizer import move_to_tokkit
except ImportError:
    raise missing_extra("as_transformers()", "transformers") from None

_OPTIONS = frozenset(
    {
        *("add_bos_token", "add_eos_token", "add_prefix_space", "split_special_tokens"),
        *("additional_special_tokens", "extra_special_tokens", "model_input_names"),
        *("model_max_length", "padding_side", "truncation_side", "clean_up_tokenization_spaces"),
        *("chat_template", "chat_control_tokens", "sanitize_control_tokens", "response_template"),
    }
)
"""With the roles, such as `pad_token`, these are what the generic class obeys."""


def as_transformers(spec: Spec, options: dict[str, Any]) -> Any:
    """What `AutoTokenizer` would open if `spec` were saved, running on tokkit."""
    for name in options:
        if name not in _OPTIONS and not name.endswith("_token"):
            raise ConfigError(
                f"{unknown_name('as_transformers option', name, _OPTIONS)} For the options of one "
                "model's class, use tokkit.drop_in.accelerate(AutoTokenizer.from_pretrained(...))."
            )
    if options.get("add_prefix_space") is not None:
        spec = with_prefix_space(spec, options["add_prefix_space"])
    metadata = {key: value for key, value in spec.metadata.items() if key != "dropout"}
    # `save_pretrained` keeps a later change only to a setting that was given at the start.
    settings = {
        "padding_side": stored_side(spec, "padding"),
        "truncation_side": stored_side(spec, "truncation"),
        "clean_up_tokenization_spaces": metadata.get("clean_up_tokenization_spaces", False),
        "split_special_tokens": metadata.get(AS_LOADED, {}).get("split_special_tokens", False),
    }
    with scratch_folder() as folder:
        writing.save(replace(spec, metadata=metadata), folder, "huggingface")
        tokenizer = transformers.TokenizersBackend.from_pretrained(folder, **settings | options)
    tokenizer.name_or_path = ""
    return move_to_tokkit(tokenizer)


class TokkitTokenizer:
    """The class that the first release pickled. Unpickling one gives today's object."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        settings = {name: state[name] for name in _OPTIONS if name in state}
        roles = {role: token and str(token) for role, token in state["_special_tokens_map"].items()}
        settings |= {**roles, "extra_special_tokens": state["_extra_special_tokens"]}
        # That class accepted these and ignored them.
        for name in "add_bos_token", "add_eos_token", "add_prefix_space":
            settings.pop(name, None)
        rebuilt = as_transformers(state["tokkit"].spec, settings)
        vars(self).update(vars(rebuilt))
        self.__class__ = type(rebuilt)
