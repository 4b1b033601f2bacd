"""`tokkit.corpus.pack`: the command of that name, as a function."""

import os

from tokkit.corpus.packs.packed import Packed, open_packed
from tokkit.corpus.readers.reader import Corpus
from tokkit.corpus.readers.sources import Paths
from tokkit.corpus.workers.pool import Engine
from tokkit.errors import ConfigError
from tokkit.spec import AllowedSpecial
from tokkit.support.files import as_path
from tokkit.support.progress import Listener, listening
from tokkit.tokenizer import Tokenizer

SHARD_SIZE = 1 << 25


def pack(
    tokenizer: Tokenizer,
    paths: Paths,
    folder: str | os.PathLike[str],
    *,
    end_token: str | None = None,
    shard_size: int = SHARD_SIZE,
    add_special_tokens: bool = False,
    allowed_special: AllowedSpecial = (),
    field: str | None = None,
    encoding: str | None = None,
    whole_file: bool = False,
    threads: int | None = None,
    engine: str = "local",
    ray_address: str | None = None,
    progress: bool | Listener = False,
) -> Packed:
    """Encode the texts of `paths` into shards in `folder`, and open them. Call again to resume."""
    from tokkit.corpus.packs.packing import pack_corpus  # it imports NumPy

    if not isinstance(tokenizer, Tokenizer):
        raise ConfigError(f"Expected a Tokenizer, not {tokenizer!r:.60}. Use tokkit.load.")
    with listening(progress) as listener:
        pack_corpus(
            tokenizer,
            Corpus(paths, field=field, encoding=encoding, whole_file=whole_file),
            as_path(folder),
            shard_size=shard_size,
            engine=Engine(name=engine, ray_address=ray_address, threads=threads),
            end_token=end_token,
            add_special_tokens=add_special_tokens,
            allowed_special=allowed_special,
            progress=listener,
        )
    return open_packed(folder)
