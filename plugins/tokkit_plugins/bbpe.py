"""Byte-level BPE, as in the GPT models."""

from tokkit.plugin import Algorithm, ByteLevelBpe, hookimpl


class ByteBpe(ByteLevelBpe):
    """Byte-level BPE: starts from the 256 bytes, so every text decodes to itself."""

    name = "bbpe"


@hookimpl
def tokkit_algorithms() -> list[Algorithm]:
    return [ByteBpe()]
