"""`tokkit pack`: a corpus as shards of ids, ready to train a model on."""

import os
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from tokkit.cli import options
from tokkit.cli.output import print_json, say
from tokkit.cli.paths import Arguments, Reads, Writes, add_companions, text_files
from tokkit.corpus.packs.folder import earlier_run
from tokkit.corpus.packs.pack import SHARD_SIZE
from tokkit.corpus.packs.packed import open_packed
from tokkit.corpus.workers.pool import Engine
from tokkit.errors import ConfigError
from tokkit.support.arguments import one_of
from tokkit.support.progress import listening


def _not_packed(value: Any, arguments: Arguments) -> list[Any]:
    """`pack` does not read what an earlier run left in its folder, and refuses anything else."""
    folder = arguments["output"].resolve()
    files = text_files(value, arguments)
    return [file for file in files if not isinstance(file, Path) or file.parent.resolve() != folder]


def _refuse_others(data: Path, index: Path, folder: Path) -> None:
    """The user named only the folder, so only what has the size of its export may be replaced."""
    earlier = earlier_run(folder) if folder.is_dir() else None
    if earlier and data.exists() and data.stat().st_size / max(earlier.tokens, 1) in (2, 4):
        return
    for path in filter(Path.exists, (data, index)):
        raise ConfigError(
            f"--export would replace {path}, which is no export of {folder} as it stands. "
            "Remove it, or pack into a folder of another name."
        )


def command(
    source: options.Tokenizer,
    files: Annotated[
        list[str], Argument(metavar="FILE", help=options.FILES_HELP), Reads(_not_packed)
    ],
    output: Annotated[
        Path,
        Option("--output", "-o", metavar="DIR", help="The folder to write."),
        Writes(is_folder=True),
    ],
    end_token: Annotated[
        str | None, Option(metavar="TOKEN", help="A token to put after each text, such as </s>.")
    ] = None,
    shard_size: Annotated[
        int, Option(metavar="N", help="A shard ends at N ids, or after 4 N bytes of input.")
    ] = SHARD_SIZE,
    export: Annotated[
        str | None,
        Option(metavar="FORMAT", help="Also write DIR.bin: megatron (with DIR.idx) or bin."),
    ] = None,
    add_special_tokens: options.AddSpecialTokens = False,
    allowed_special: options.AllowedSpecial = None,
    *,
    loading: options.Loading,
    reading: options.Reading,
    threads: options.Threads = None,
    engine: options.Engine = "local",
    ray_address: options.RayAddress = None,
    as_json: options.Json = False,
) -> None:
    """Encode a corpus into .npy shards. Run it again to resume."""
    from tokkit.corpus.packs.export import FORMATS
    from tokkit.corpus.packs.packing import pack_corpus

    prefix = Path(f"{os.path.abspath(output)}.bin")
    if export is not None:
        one_of(export, "export", FORMATS)
        add_companions([prefix, prefix.with_suffix(".idx")], output)
        _refuse_others(prefix, prefix.with_suffix(".idx"), output)
    workers = Engine(name=engine, ray_address=ray_address, threads=threads)
    corpus = reading.corpus(files)
    tokenizer = loading.open(source)
    with listening(True) as bars:
        manifest = pack_corpus(
            tokenizer,
            corpus,
            output,
            shard_size=shard_size,
            engine=workers,
            end_token=end_token,
            add_special_tokens=add_special_tokens,
            allowed_special=options.allowed_special(allowed_special),
            progress=bars,
        )
    exported = open_packed(output).export(prefix, format=export) if export else []
    if as_json:
        print_json(manifest.to_json())
    else:
        facts = f"{manifest.texts:,} texts, {manifest.tokens:,} tokens as {manifest.plan.dtype}"
        say(f"Packed {output}: {facts}; shards: {len(manifest.shards):,}.")
        if exported:
            say(f"Wrote {' and '.join(map(str, exported))}.")
