"""The tokenizer inside a GGUF file, as llama.cpp and Ollama run them."""

from tokkit.plugin import Format, hookimpl
from tokkit_plugins.gguf.format import GgufFormat


@hookimpl
def tokkit_formats() -> list[Format]:
    return [GgufFormat()]
