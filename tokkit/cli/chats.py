"""Reads chats from JSON Lines or a JSON array, for `tokkit encode --chat`."""

from collections.abc import Iterator
from typing import Any

from tokkit.corpus.readers.fields import Tally, Wanted
from tokkit.corpus.readers.json_lines import json_records
from tokkit.corpus.readers.lines import as_utf8
from tokkit.corpus.readers.reader import Corpus
from tokkit.corpus.readers.suffixes import FORMATS
from tokkit.errors import InputError

_VARIABLES = "chat_template_kwargs"
_OWN_ARGUMENTS = {
    "add_generation_prompt",
    "allowed_in_answers",
    "chat_template",
    "messages",
    "self",
}


def read_chats(corpus: Corpus) -> Iterator[tuple[str, dict[str, Any]]]:
    """The place of each row, and its arguments for `encode_chat`."""
    tally = Tally()
    for source in corpus.sources:
        if FORMATS.get(source.suffix, "json") != "json":
            raise InputError(
                f"--chat reads JSON Lines or a JSON array, which {source} is not. Convert it."
            )
        wanted = Wanted(str(source), [corpus.field or "messages"], tally)
        utf8 = as_utf8(source.blocks(), wanted.name, corpus.encoding)
        for place, record in json_records(utf8, wanted):
            (column,) = wanted.columns(list(record), place)
            messages = list(record.values())[column]
            yield place, {"messages": messages, **_variables(record, place)}
    tally.warn()


def _variables(record: dict[str, Any], place: str) -> dict[str, Any]:
    variables = record.get(_VARIABLES) or {}
    if not isinstance(variables, dict) or _OWN_ARGUMENTS & variables.keys():
        raise InputError(f"{place}: {_VARIABLES} must be an object of the template's variables.")
    return {name: record[name] for name in ("tools", "documents") if record.get(name)} | variables
