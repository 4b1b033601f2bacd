"""A library's tokenizer, opened again in tokkit to take over its hot calls."""

from typing import Any

from tokkit.errors import TokkitError
from tokkit.support.temporary import scratch_folder
from tokkit.tokenizer import Tokenizer, load


def twin_of(data: bytes, format: str, **options: Any) -> Tokenizer | None:
    """The tokenizer of a file with this content. None if tokkit refuses it, or has no kernel."""
    try:
        with scratch_folder() as folder:
            (folder / "twin").write_bytes(data)
            tok = load(folder / "twin", format=format, **options)
    except (TokkitError, OSError):
        return None
    return tok if tok.runner.implementation == "native" else None
