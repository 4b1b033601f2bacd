"""`--mix` and `--parallel`: texts in named groups, from a TOML file."""

import warnings
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Option

from tokkit.cli.options import Reading
from tokkit.cli.paths import Arguments, Reads
from tokkit.corpus.mix_file import read_mix, sources_of
from tokkit.corpus.readers.reader import Corpus
from tokkit.errors import ConfigError, TokkitError
from tokkit.training.mix import Mix


def _files(path: Path, arguments: Arguments) -> list[Path]:
    # The command gives the warnings and errors, when it reads.
    with warnings.catch_warnings(action="ignore"), suppress(TokkitError):
        return [path, *(source.path for source in sources_of(read_mix(path)) if source.path)]
    return [path]


MixFile = Annotated[
    Path | None,
    Option("--mix", metavar="FILE.toml", help="Groups of files with weights, in place of FILE."),
    Reads(_files),
]
ParallelFile = Annotated[
    Path | None,
    Option("--parallel", metavar="FILE.toml", help="A mix whose groups translate one another."),
    Reads(_files),
]


def files_or_mix(
    files: list[str] | None, mix: Path | None, reading: Reading, *, engine: str = "local"
) -> Corpus | Mix:
    """The texts of a command that takes either."""
    if mix is None:
        if not files:
            raise ConfigError("Name the files of texts, or give --mix FILE.toml.")
        return reading.corpus(files)
    if files:
        raise ConfigError(f"Give either files or a mix. To read {files[0]}, add it to {mix}.")
    if reading != Reading():
        raise ConfigError(f"With a mix, set field, encoding and whole_file in each group of {mix}.")
    if engine != "local":
        raise ConfigError("A mix is read in one process, so --mix does not go with --engine.")
    return read_mix(mix)
