"""`tokkit train --sweep`: one tokenizer a size, and the curve of their compression."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from tokkit.cli.output import note, print_json, print_table, write_html
from tokkit.cli.trained_output import check_trained_output, finished, save_trained
from tokkit.errors import ConfigError
from tokkit.vocab.study.sizes import sweep

_BAR_WIDTH = 40


def run_sweep(
    algorithm: str,
    texts: Iterable[str],
    sizes: str,
    settings: dict[str, Any],
    *,
    finishing: dict[str, Any],
    output: str | None,
    format: str | None,
    html: Path | None,
    as_json: bool,
) -> None:
    numbers = _parse_sizes(sizes)
    paths = sized_outputs(output, sizes) if output else {}
    if finishing and not output:
        raise ConfigError("Templates and roles are for the files of -o. Give it, or drop them.")
    for path in paths.values():
        check_trained_output(path, format, algorithm, settings, finishing=finishing)
    result = sweep(algorithm, texts, numbers, **settings)
    for size, tokenizer in zip(numbers, result.tokenizers, strict=True):
        if output:
            save_trained(finished(tokenizer, finishing, paths[size], format), paths[size], format)
            note(f"Wrote {paths[size]}, trained without the held-out texts.")
    if html:
        write_html(html, result.to_html())
    if as_json:
        print_json(result.to_json())
        return
    best = max(row.bytes_per_token for row in result.rows) or 1.0
    print_table(
        ["ids", "bytes/token", f"on {result.rows[0].texts:,} held-out texts"],
        (
            [
                f"{row.vocab_size:,}",
                f"{row.bytes_per_token:.3f}",
                "█" * round(_BAR_WIDTH * row.bytes_per_token / best),
            ]
            for row in result.rows
        ),
    )


def _parse_sizes(given: str) -> list[int]:
    parts = given.replace(",", " ").split()
    # "2,000" is a size with a thousands separator, not the sizes 2 and 0.
    if not parts or not all(part.isdecimal() and part[0] != "0" for part in parts):
        raise ConfigError(
            f"--sweep takes sizes with no thousands separator, such as 2000,8000, not {given!r}."
        )
    return sorted(set(map(int, parts)))


def sized_outputs(output: str, sizes: str) -> dict[int, Path]:
    """Where the tokenizer of each size goes."""
    path = Path(output).absolute() if Path(output).name in ("", "..") else Path(output)
    return {n: path.with_name(f"{path.stem}-{n}{path.suffix}") for n in _parse_sizes(sizes)}
