"""Hugging Face tokenizers: the tokenizer.json format, and the library as a backend."""

from collections.abc import Sequence
from pathlib import Path

from tokkit import Spec
from tokkit.plugin import (
    FOLDER_SETTINGS,
    Backend,
    Difference,
    FolderLoader,
    Format,
    Live,
    ModelFolder,
    Owner,
    PrefixOptions,
    ReadRequest,
    Runner,
    RunRequest,
    TrainRequest,
    WriteRequest,
    Written,
    around_pipeline,
    file_or_model,
    hookimpl,
    with_prefix_space,
)


class HuggingFaceFormat(Format):
    """tokenizer.json. In a folder, with the files that transformers reads beside it."""

    name = "huggingface"
    suffixes = (".json",)
    file_names = ("tokenizer.json",)
    finds_by_suffix = False  # a model's folder is full of other JSON files
    folder_rank = 10
    options = PrefixOptions
    applies_settings = True

    def recognizes(self, path: Path) -> bool:
        with path.open("rb") as file:
            start = b"".join(file.read(64).removeprefix(b"\xef\xbb\xbf").split())
        return start.startswith((b'{"version":"1.0"', b'{"version":"2.0"'))

    def read(self, request: ReadRequest) -> Spec:
        from tokkit_plugins.huggingface.read.file import read_file

        spec, prefix = read_file(request.path), getattr(request.options, "wants_prefix", None)
        if prefix is not None:
            spec = with_prefix_space(spec, prefix)
        if request.path.name not in self.file_names:
            return spec  # it is not the file that its neighbours describe
        ModelFolder(request.path.parent)  # this file's roles are there, so damage is an error
        return file_or_model(
            spec,
            request,
            lambda spec, folder: around_pipeline(spec, folder.overridden(add_prefix_space=prefix)),
        )

    def write(self, request: WriteRequest) -> Written:
        from tokkit_plugins.huggingface.write.file import write_files

        return write_files(request)

    def owner_differences(self, request: WriteRequest) -> Sequence[Difference]:
        from tokkit_plugins.huggingface.differences import with_newer_tables
        from tokkit_plugins.huggingface.library import installed

        return with_newer_tables(request.spec, installed())

    def open_with_owner(self, request: ReadRequest) -> Owner:
        from tokkit_plugins.huggingface.library import open_file

        return open_file(request.path)

    def known_differences(self) -> Sequence[Difference]:
        from tokkit_plugins.huggingface.differences import known_differences
        from tokkit_plugins.huggingface.generations import OLD

        return (*known_differences(OLD), FOLDER_SETTINGS)


class HuggingFaceBackend(Backend):
    """The tokenizers library. Version 1.0 neither trains nor gives offsets."""

    name = "huggingface"

    def load(self, request: RunRequest) -> Runner:
        from tokkit_plugins.huggingface.backend.runner import HuggingFaceRunner

        return HuggingFaceRunner(request.spec)

    def adopt(self, given: object) -> Live | None:
        from tokkit_plugins.huggingface.live import adopt

        return adopt(given)

    def folder_loaders(self) -> Sequence[FolderLoader]:
        from tokkit_plugins.huggingface.live import AUTO_TOKENIZER

        return (AUTO_TOKENIZER,)

    def trains(self, algorithm: str) -> bool:
        from tokkit_plugins.huggingface.backend.training import can_train

        return can_train(algorithm)

    def train(self, request: TrainRequest) -> Spec:
        from tokkit_plugins.huggingface.backend.training import train

        return train(request)

    def known_differences(self) -> Sequence[Difference]:
        from tokkit_plugins.huggingface.differences import known_differences
        from tokkit_plugins.huggingface.generations import NEW, OLD

        both = (*known_differences(NEW), *known_differences(OLD))
        return list({difference.name: difference for difference in both}.values())


@hookimpl
def tokkit_formats() -> list[Format]:
    return [HuggingFaceFormat()]


@hookimpl
def tokkit_backends() -> list[Backend]:
    return [HuggingFaceBackend()]
