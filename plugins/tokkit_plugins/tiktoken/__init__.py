"""tiktoken's rank files, and the backend that runs tiktoken."""

from tokkit.plugin import Backend, Format, hookimpl
from tokkit_plugins.tiktoken.backend import TiktokenBackend
from tokkit_plugins.tiktoken.format import TiktokenFormat


@hookimpl
def tokkit_formats() -> list[Format]:
    return [TiktokenFormat()]


@hookimpl
def tokkit_backends() -> list[Backend]:
    return [TiktokenBackend()]
