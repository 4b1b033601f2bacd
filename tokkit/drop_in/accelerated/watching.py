"""Notices changes to a `tokenizers.Tokenizer` and to its stages.

The class cannot be subclassed, and a proxy would be refused by `DecodeStream`. Comparing its state
on each call would take longer than encoding. So the methods that change one are wrapped, for the
whole process. They do what they did, and then leave a note.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any

from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, processors

WATCHER = "_tokkit"
"""The attribute of a backend that holds its watcher, whose `note` gets each changed part's name."""
stage_edits = 0
"""Grows when any stage is edited in place. A stage does not know which tokenizers hold it."""


def _after(cls: type, name: str, note: Callable[..., None]) -> None:
    method = getattr(cls, name)

    @wraps(method)
    def noting(self: Any, /, *args: Any, **options: Any) -> Any:
        try:
            return method(self, *args, **options)
        finally:
            note(self, *args)

    setattr(cls, name, noting)


def _note_assignment(backend: Any, part: str, *_: object) -> None:
    if watcher := vars(backend).get(WATCHER):
        watcher.note(part)


def _note_vocabulary(backend: Any, *_: object) -> None:
    _note_assignment(backend, "model")


def _note_edit(*_: object) -> None:
    global stage_edits
    stage_edits += 1


_after(Tokenizer, "__setattr__", _note_assignment)
for _name in "add_tokens", "add_special_tokens", "train", "train_from_iterator", "__setstate__":
    _after(Tokenizer, _name, _note_vocabulary)
for _stage in (
    normalizers.Normalizer,
    pre_tokenizers.PreTokenizer,
    models.Model,
    processors.PostProcessor,
    decoders.Decoder,
):
    _after(_stage, "__setattr__", _note_edit)
for _sequence in normalizers.Sequence, pre_tokenizers.Sequence, processors.Sequence:
    _after(_sequence, "__setitem__", _note_edit)
