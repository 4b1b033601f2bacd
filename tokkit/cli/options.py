"""The arguments and options that mean the same in every command."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import tokkit
from tokkit.cli import flags
from tokkit.cli.paths import Reads, Writes, reading_inputs, text_files
from tokkit.contracts.registry import registry
from tokkit.corpus.readers.reader import Corpus
from tokkit.corpus.readers.sources import Paths
from tokkit.errors import ConfigError
from tokkit.records import Record, field_types
from tokkit.storage.reading import locate, read_spec
from tokkit.support.frozen import frozen

_OWN_FLAGS = {
    "vocab_size": "--vocab-size",
    "special_tokens": "--special-token",
    "whole_tokens": "--whole-token",
    "allowed_special": "--allowed-special",
    "backend": "--backend",
}
_SHOWN_OPTIONS = 1000
TOKENIZER_HELP = "A file, a folder, hf://org/name[@revision], or tiktoken://NAME."
FILES_HELP = "Text, JSON, CSV, TSV, xlsx, Parquet or Arrow files, folders or globs; - is stdin."

Tokenizer = Annotated[str, Argument(metavar="TOKENIZER", help=TOKENIZER_HELP), Reads()]
Algorithm = Annotated[str, Argument(metavar="ALGORITHM", help="Such as bpe or unigram.")]
Files = Annotated[list[str], Argument(metavar="FILE", help=FILES_HELP), Reads(text_files)]
OptionalFiles = Annotated[
    list[str] | None, Argument(metavar="FILE", help=FILES_HELP), Reads(text_files)
]

Backend = Annotated[
    str, Option("--backend", metavar="NAME", help="The backend. `tokkit list` shows them.")
]
From = Annotated[
    str | None,
    Option("--from", metavar="FORMAT", help="The tokenizer's format, if its name does not tell."),
]
Format = Annotated[
    str | None,
    Option("--format", metavar="FORMAT", help="The format to write, if the name does not tell."),
]
LoadSet = Annotated[
    list[str] | None,
    Option("--load-set", metavar="OPTION=VALUE", help="A setting that the tokenizer's files lack."),
]
Set = Annotated[
    list[str] | None,
    Option("--set", metavar="OPTION=VALUE", help="A training option. `tokkit list` shows them."),
]
Field = Annotated[
    str | None,
    Option(
        "--field",
        metavar="NAME",
        help="The key, dotted path, column or column number that holds the text. Default: text.",
    ),
]
Encoding = Annotated[
    str | None,
    Option(
        "--encoding", metavar="NAME", help="The files' encoding, such as cp949. Default: UTF-8."
    ),
]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Html = Annotated[
    Path | None, Option("--html", metavar="PATH", help="Also write an HTML page."), Writes()
]
Threads = Annotated[
    int | None, Option("--threads", metavar="N", help="Threads to use. Default: every core.")
]
Engine = Annotated[
    str, Option("--engine", metavar="NAME", help="Where the work runs: local or ray.")
]
RayAddress = Annotated[
    str | None,
    Option("--ray-address", metavar="ADDRESS", help="The Ray cluster. Default: start one here."),
]
Count = Annotated[int, Option("-n", metavar="N", min=1, help="How many to list.")]
Seed = Annotated[int, Option("--seed", metavar="N", help="The same seed gives the same result.")]
AddSpecialTokens = Annotated[
    bool, Option("--add-special-tokens", help="Apply the template, such as [CLS] ... [SEP].")
]
AllowedSpecial = Annotated[
    list[str] | None,
    Option(
        "--allowed-special",
        metavar="TOKEN",
        help="Let this spelling in the text become its special id. Repeat it, or give `all`.",
    ),
]
WholeTokens = Annotated[
    list[str] | None,
    Option("--whole-token", metavar="TOKEN", help="Text that is always one token. Repeat it."),
]


def allowed_special(given: list[str] | None) -> Any:
    """`--allowed-special` as `encode` takes it."""
    return "all" if given and "all" in given else tuple(given or ())


@frozen(kw_only=True)
class Stored:
    """How to read the files of TOKENIZER."""

    from_format: From = None
    load_set: LoadSet = None

    @reading_inputs()
    def read(self, source: str, backend: str) -> tuple[tokkit.Spec, dict[str, Any]]:
        """The spec, and the load options that it was read with."""
        registry.get("backend", backend)  # a misspelt name should not wait for a download
        found = locate(source, self.from_format)
        settings = parse_settings(self.load_set, found.format.options, flag="--load-set")
        return read_spec(found, settings), settings

    def open(self, source: str, backend: str = "native") -> tokkit.Tokenizer:
        return tokkit.Tokenizer(self.read(source, backend)[0], backend=backend)


@frozen(kw_only=True)
class Loading:
    """How to read TOKENIZER, and what to run it on."""

    backend: Backend = "native"
    stored: Stored

    def open(self, source: str) -> tokkit.Tokenizer:
        return self.stored.open(source, self.backend)


@frozen(kw_only=True)
class Reading:
    """How to read the texts of FILE."""

    field: Field = None
    encoding: Encoding = None
    whole_file: Annotated[bool, Option("--whole-file", help="Read each file as one text.")] = False

    def corpus(self, files: Paths) -> Corpus:
        return Corpus(files, field=self.field, encoding=self.encoding, whole_file=self.whole_file)


def how_to_load(load_options: Mapping[str, Any]) -> str:
    """A line with the `--load-set` flags that written files need."""
    shown = " ".join(flags.load_set(name, value) for name, value in load_options.items())
    if len(shown) > _SHOWN_OPTIONS:
        shown = f"{' and '.join(load_options)}, which --json prints"
    return f"The files do not hold every setting. Load them with {shown}"


def training_options(
    algorithm: str, given: list[str] | None, whole: list[str] | None, allowed: list[str] | None
) -> dict[str, Any]:
    """`--set`, `--whole-token` and `--allowed-special` as the keywords of `tokkit.train`."""
    from tokkit.training.options import parse_options

    trainer = registry.get("algorithm", algorithm)
    settings = parse_settings(given, trainer.options, flag="--set")
    for name, flag in _OWN_FLAGS.items():
        if name in settings:
            raise ConfigError(f"{name} is not set with --set. Use {flag}.")
    tokens = {"whole_tokens": whole, "allowed_special": allowed_special(allowed)}
    settings |= {name: value for name, value in tokens.items() if value}
    parse_options(trainer, {k: v for k, v in settings.items() if k not in ("progress", "threads")})
    return settings


def parse_settings(given: list[str] | None, record: type[Record], *, flag: str) -> dict[str, Any]:
    """Each OPTION=VALUE, read as the type of that field of `record`."""
    settings: dict[str, Any] = {}
    for item in given or ():
        name, equals, value = item.partition("=")
        name = name.strip().replace("-", "_")
        if not equals or not name:
            raise ConfigError(f"{flag} takes OPTION=VALUE, not {item!r}.")
        if name in settings:
            raise ConfigError(f"{flag} gives {name} twice. Keep one.")
        settings[name] = _parse_value(value, field_types(record).get(name))
    return settings


def _parse_value(value: str, hint: Any) -> Any:
    if hint in (str, str | None):
        return value  # a regex such as [0] or a marker such as 1 is still text
    words = {"true": True, "false": False, "none": None}
    if value in _choices(hint):
        return value
    if value.lower() in words:
        return words[value.lower()]
    try:
        return json.loads(value)
    except (ValueError, RecursionError):
        return value


def _choices(hint: Any) -> list[Any]:
    """The leaves of a union or a `Literal`."""
    parts = getattr(hint, "__args__", None)
    return [leaf for part in parts for leaf in _choices(part)] if parts else [hint]
