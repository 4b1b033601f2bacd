"""What `extend` and `prune` share: their output files, and their report."""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated

from typer import Option

from tokkit.cli import options
from tokkit.cli.output import print_json, say
from tokkit.cli.paths import Writes, add_companions, main_file
from tokkit.cli.trained_output import save_trained
from tokkit.contracts.format import WriteRequest
from tokkit.errors import TokkitError
from tokkit.storage.writing import destination
from tokkit.support.files import write_files
from tokkit.support.progress import listening
from tokkit.vocab import Extended, Pruned

ID_MAP_VERSION = 1
Resize = Callable[..., Extended | Pruned]

Output = Annotated[
    str, Option("--output", "-o", metavar="OUT", help="The file to write."), Writes(main_file)
]


@dataclass(frozen=True, kw_only=True)
class Resizing:
    format: options.Format = None
    loading: options.Loading
    reading: options.Reading
    threads: options.Threads = None
    as_json: options.Json = False

    def run(
        self, resize: Resize, source: str, files: list[str], output: str, id_map: Path | None
    ) -> None:
        """Call `resize(tokenizer, texts, threads=, progress=)`, save it, and say what changed."""
        corpus, old = self.reading.corpus(files), self.loading.open(source)
        format, target, is_folder = destination(output, self.format)
        try:  # the result will have the same files as the old tokenizer
            written = format.write(WriteRequest(spec=old.spec, path=target, is_folder=is_folder))
        except TokkitError:
            pass  # saving the result has the last word
        else:
            add_companions(written.files, target)
        with listening(True) as bars:
            result = resize(old, corpus.texts(bars), threads=self.threads, progress=bars)
        new, before, after = result.tokenizer, result.before, result.after
        save_trained(new, output, self.format)
        if id_map is not None:
            fingerprints = {"old_fingerprint": old.fingerprint, "new_fingerprint": new.fingerprint}
            ids = (
                {"old_ids": dict(result.old_ids)}
                if isinstance(result, Extended)
                else {"new_ids": dict(result.new_ids)}
            )
            data = {"version": ID_MAP_VERSION, **fingerprints, **ids}
            write_files({id_map: json.dumps(data).encode() + b"\n"})
        if self.as_json:
            print_json(
                {
                    "output": str(target),
                    "fingerprint": new.fingerprint,
                    "before": {"vocab_size": old.vocab_size, **asdict(before)},
                    "after": {"vocab_size": new.vocab_size, **asdict(after)},
                }
            )
            return
        share = after.tokens / max(before.tokens, 1)
        print(f"Tokens in the texts: {before.tokens:,} before, {after.tokens:,} now ({share:.1%}).")
        if before.unknown or after.unknown:
            print(f"Unknown tokens among them: {before.unknown:,} before, {after.unknown:,} now.")
        say(f"Wrote {target}: {new.vocab_size:,} ids, from {old.vocab_size:,}.")
