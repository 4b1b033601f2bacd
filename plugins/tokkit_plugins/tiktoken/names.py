"""`tiktoken://NAME`: an encoding from tiktoken's own registry and cache."""

import warnings
from typing import Any

from tokkit import ConfigError, DifferenceWarning, FormatError
from tokkit.plugin import fork_guard, missing_extra
from tokkit_plugins.tiktoken.encoding import Encoding


def named_encoding(name: str) -> Any:
    """The `tiktoken.Encoding` of that name, or that of the model of that name."""
    try:
        import tiktoken
    except ImportError:
        raise missing_extra("Opening tiktoken://", "tiktoken") from None
    names = tiktoken.list_encoding_names()
    try:
        chosen = name if name in names else tiktoken.encoding_name_for_model(name)
    except KeyError:
        raise ConfigError(
            f"tiktoken knows no encoding or model of this name. Give a model such as gpt-4o, or "
            f"one of {', '.join(names)}. A new model may need a newer tiktoken."
        ) from None
    try:
        with fork_guard:
            return tiktoken.get_encoding(chosen)
    except (ImportError, OSError, ValueError) as error:
        cause = str(error).partition("\n")[0]
        raise FormatError(
            f"tiktoken could not fetch {chosen} ({cause}). Offline, "
            "set TIKTOKEN_CACHE_DIR to a copy of the cache of a machine that has loaded it."
        ) from None


def parts_of(encoding: Any) -> Encoding:
    """An id keeps its first name. o200k_harmony also lists <|endofprompt|>'s as a reserved one."""
    parts = vars(encoding)  # tiktoken's README reads these too, to build on an encoding
    names: dict[int, str] = {}
    for content, id in parts["_special_tokens"].items():
        if names.setdefault(id, content) != content:
            warnings.warn(
                f"{encoding.name} gives the id {id} to both {names[id]} and {content}. tokkit "
                "keeps the first, so the second is plain text even where special tokens are "
                "allowed.",
                DifferenceWarning,
                stacklevel=6,
            )
    special = {content: id for id, content in names.items()}
    return Encoding(parts["_mergeable_ranks"], parts["_pat_str"], special)
