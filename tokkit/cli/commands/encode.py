"""`tokkit encode`: a line of ids for each text."""

from typing import Annotated

from typer import Option

from tokkit.cli import options
from tokkit.cli.output import print_lines, stream_progress, to_json
from tokkit.corpus.readers.reader import texts_of
from tokkit.support.terminal import printable


def command(
    source: options.Tokenizer,
    files: options.OptionalFiles = None,
    pieces: Annotated[bool, Option("--pieces", help="Print pieces in place of ids.")] = False,
    add_special_tokens: options.AddSpecialTokens = False,
    allowed_special: options.AllowedSpecial = None,
    *,
    loading: options.Loading,
    reading: options.Reading,
    threads: options.Threads = None,
    as_json: options.Json = False,
) -> None:
    """Print a line of ids for each text. Reads standard input without FILE."""
    corpus = reading.corpus(files or "-")
    tokenizer = loading.open(source)
    allowed = options.allowed_special(allowed_special)

    def encode(texts: list[str]) -> list[list[int]]:
        return tokenizer.encode_batch(
            texts, add_special_tokens=add_special_tokens, allowed_special=allowed, threads=threads
        )

    encode([])  # a wrong option is refused before any input is waited for
    spell = (to_json if as_json else _plain_piece) if pieces else None
    spellings = [
        spell(piece or "") if spell else str(token)
        for token, piece in enumerate(tokenizer.spec.pieces)
    ]
    separator, template = (", ", "[{}]") if as_json else (" ", "{}")
    with stream_progress() as progress:
        for batch in corpus.batches(progress):
            rows = encode(texts_of(batch))
            lines = (separator.join([spellings[token] for token in row]) for row in rows)
            print_lines(list(map(template.format, lines)))


def _plain_piece(piece: str) -> str:
    """One word on one line, so that a line has as many words as tokens."""
    shown = printable(piece).replace(" ", r"\x20")
    return shown if shown.isprintable() else "".join(map(_unspaced, shown))


def _unspaced(character: str) -> str:
    return ascii(character)[1:-1] if character.isspace() else character
