"""What `extend` and `prune` share: their output files, and their report."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from tokkit.cli.output import print_json
from tokkit.cli.paths import Writes, add_companions, main_file
from tokkit.cli.trained_output import save_trained
from tokkit.contracts.format import WriteRequest
from tokkit.errors import TokkitError
from tokkit.storage.writing import destination
from tokkit.support.files import write_files
from tokkit.support.terminal import printable
from tokkit.tokenizer import Tokenizer

if TYPE_CHECKING:
    from tokkit.vocab import Extended, Pruned

ID_MAP_VERSION = 1

Output = Annotated[
    str, Option("--output", "-o", metavar="OUT", help="The file to write."), Writes(main_file)
]


class Resizing:
    """Made before the work, to refuse files that could not be written after it."""

    def __init__(self, old: Tokenizer, output: str, name: str | None, id_map: Path | None) -> None:
        self._old, self._output, self._format, self._id_map = old, output, name, id_map
        format, self._target, is_folder = destination(output, name)
        try:  # the result will have the same files as the old tokenizer
            written = format.write(
                WriteRequest(spec=old.spec, path=self._target, is_folder=is_folder)
            )
        except TokkitError:
            return  # saving the result has the last word
        add_companions(written.files, self._target)

    def finish(self, result: "Extended | Pruned", ids: str, as_json: bool) -> None:
        """Save the result, with its attribute `ids` as the id map, and say what changed."""
        old, new, before, after = self._old, result.tokenizer, result.before, result.after
        save_trained(new, self._output, self._format)
        if self._id_map is not None:
            fingerprints = {"old_fingerprint": old.fingerprint, "new_fingerprint": new.fingerprint}
            data = {"version": ID_MAP_VERSION, **fingerprints, ids: dict(getattr(result, ids))}
            write_files({self._id_map: json.dumps(data).encode() + b"\n"})
        if as_json:
            print_json(
                {
                    "output": str(self._target),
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
        print(printable(f"Wrote {self._target}: {new.vocab_size:,} ids, from {old.vocab_size:,}."))
