"""Hugging Face tokenizers: the tokenizer.json format, and the library as a backend."""

from collections.abc import Sequence
from pathlib import Path

from tokkit import Spec
from tokkit.plugin import Format, ReadRequest, WriteRequest, Written, hookimpl


class HuggingFaceFormat(Format):
    """tokenizer.json. In a folder, with the files that transformers reads beside it."""

    name = "huggingface"
    suffixes = (".json",)
    file_names = ("tokenizer.json",)
    folder_rank = 10

    def find(self, folder: Path) -> list[Path]:
        # A model's folder is full of other JSON files.
        return [path for name in self.file_names if (path := folder / name).is_file()]

    def read(self, request: ReadRequest) -> Spec:
        from tokkit_plugins.huggingface.reading import read_file

        return read_file(request.path)

    def write(self, request: WriteRequest) -> Written:
        raise NotImplementedError


@hookimpl
def tokkit_formats() -> Sequence[Format]:
    return [HuggingFaceFormat()]
