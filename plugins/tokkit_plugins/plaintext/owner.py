"""Opens vocabulary files with tokenizers' own readers, which it has before version 1.0."""

from collections.abc import Callable
from typing import Any

from tokkit import Spec
from tokkit.plugin import Owner


def open_in_tokenizers(spec: Spec, build: Callable[[Any], Any]) -> Owner | None:
    """`build` gets the library and returns its tokenizer. `spec` supplies the added tokens."""
    import tokenizers

    if not hasattr(tokenizers.models.BPE, "from_file"):
        return None
    tokenizer = build(tokenizers)
    for token in spec.added_tokens:
        flags = {key: value for key, value in token.to_json().items() if key != "id"}
        add = tokenizer.add_special_tokens if token.special else tokenizer.add_tokens
        add([tokenizers.AddedToken(**flags)])
    return Owner(
        library=f"tokenizers {tokenizers.__version__}",
        encode_batch=lambda texts: [
            row.ids for row in tokenizer.encode_batch(list(texts), add_special_tokens=False)
        ],
        matches_special=True,
    )
