"""What `extend` and `prune` share: their output files, and their report."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from tokkit.cli.output import check_output, print_json
from tokkit.cli.trained_output import save_trained
from tokkit.errors import ConfigError
from tokkit.files import write_files
from tokkit.saving import destination
from tokkit.terminal import printable
from tokkit.tokenizer import Tokenizer

if TYPE_CHECKING:
    from tokkit.corpus.reader import Corpus
    from tokkit.vocab import Extended, Pruned

ID_MAP_VERSION = 1

Output = Annotated[str, Option("--output", "-o", metavar="OUT", help="The file to write.")]


class Resizing:
    """Made before the work, to refuse files that could not be written after it."""

    def __init__(
        self, source: str, corpus: "Corpus", output: str, format: str | None, id_map: Path | None
    ) -> None:
        self._output, self._format, self._id_map = output, format, id_map
        self._target = destination(output, format)[1]
        check_output(self._target, corpus.sources)
        if id_map is not None:
            check_output(id_map, corpus.sources)
            if id_map.resolve() in (self._target.resolve(), Path(source).resolve()):
                raise ConfigError("--id-map and a tokenizer name the same file. Change --id-map.")

    def finish(self, old: Tokenizer, result: "Extended | Pruned", ids: str, as_json: bool) -> None:
        """Save the result, with its attribute `ids` as the id map, and say what changed."""
        new, before, after = result.tokenizer, result.before, result.after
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
