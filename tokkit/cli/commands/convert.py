"""`tokkit convert`: a tokenizer to another format, checked against the original."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from tokkit.cli import options
from tokkit.cli.output import print_json, print_lines, print_table, say
from tokkit.cli.paths import Reads, Writes, main_file, text_files
from tokkit.support.terminal import printable
from tokkit.text.display import quoted

if TYPE_CHECKING:
    from tokkit.convert import Conversion

_SHOWN_CHARACTERS, _SHOWN_IDS = 80, 12


def command(
    source: options.Tokenizer,
    target: Annotated[
        str,
        Argument(metavar="TARGET", help="The file to write or, with --format, a folder."),
        Writes(main_file),
    ],
    format: options.Format = None,
    verify: Annotated[
        list[str] | None,
        Option("--verify", metavar="FILE", help="Compare ids on this text too. Repeat it."),
        Reads(text_files),
    ] = None,
    *,
    stored: options.Stored,
    reading: options.Reading,
    as_json: options.Json = False,
) -> int:
    """Write a tokenizer in another format, and check that its ids stay."""
    from tokkit.convert import convert

    texts = reading.corpus(verify).texts() if verify else ()
    result = convert(stored.open(source), target, format=format, texts=texts)
    if as_json:
        print_json(_as_json(result))
    else:
        say(f"Wrote {', '.join(map(str, result.files[::-1]))} ({result.format}).")
        print_table(
            ["opened by", "texts", "same ids", "known difference", "different"],
            [[c.reader, c.texts, c.equal, c.known.total(), c.failed] for c in result.comparisons],
        )
        print_lines([printable(line) for line in _remarks(result)])
    return 0 if result.ok else 1


def _remarks(result: "Conversion") -> Iterator[str]:
    if result.owner is None and result.format != "tokkit":
        yield f"No installed library opens {result.format} files, so only tokkit has checked them."
    for difference in result.differences:
        if difference.warns:
            yield f"Known difference {difference.name}: {difference.cause}"
    if result.load_options:
        yield options.how_to_load(result.load_options)
    for comparison in result.comparisons:
        for example in comparison.examples:
            pairs = enumerate(zip(example.expected, example.actual, strict=False))
            at = next((i for i, (a, b) in pairs if a != b), max(len(example.expected) - 1, 0))
            expected, actual = (i[at : at + _SHOWN_IDS] for i in (example.expected, example.actual))
            yield (
                f"{comparison.reader} differs on {quoted(example.text[:_SHOWN_CHARACTERS])}: "
                f"from token {at}, {actual} and not {expected}"
            )
    if not result.ok:
        yield "The result does not give the original's ids. Do not use it with the same model."


def _as_json(result: "Conversion") -> dict[str, Any]:
    return {
        "ok": result.ok,
        "format": result.format,
        "files": list(map(str, result.files)),
        "load_options": result.load_options,
        "owner": result.owner,
        "differences": [
            {"name": item.name, "aspect": item.aspect, "cause": item.cause}
            for item in result.differences
        ],
        "comparisons": [
            {
                "reader": item.reader,
                "texts": item.texts,
                "equal": item.equal,
                "known": dict(item.known),
                "failed": item.failed,
                "examples": [
                    {"text": example.text, "expected": example.expected, "actual": example.actual}
                    for example in item.examples
                ],
            }
            for item in result.comparisons
        ],
    }
