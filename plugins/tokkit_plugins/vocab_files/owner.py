"""Opens vocabulary files with tokenizers' own readers, which it has before version 1.0."""

from collections.abc import Callable
from typing import Any

from tokkit import Spec
from tokkit.plugin import FLAGS, Owner


def open_in_tokenizers(spec: Spec, build: Callable[[Any], Any]) -> Owner | None:
    """`build` gets the library and returns its tokenizer. `spec` supplies the added tokens."""
    import tokenizers

    if not hasattr(tokenizers.models.BPE, "from_file"):
        return None
    tokenizer = build(tokenizers)
    for token in spec.added_tokens:
        flags = {flag: getattr(token, flag) for flag in FLAGS}
        add = tokenizer.add_special_tokens if token.special else tokenizer.add_tokens
        add([tokenizers.AddedToken(token.content, **flags)])
    return Owner(
        library=f"tokenizers {tokenizers.__version__}",
        encode_batch=lambda texts: [
            row.ids for row in tokenizer.encode_batch(list(texts), add_special_tokens=False)
        ],
        matches_special=True,
    )
