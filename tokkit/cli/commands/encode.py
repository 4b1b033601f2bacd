"""`tokkit encode`: a line of ids for each text."""

from collections.abc import Callable
from typing import Annotated

from typer import Option

from tokkit.cli import options
from tokkit.cli.chats import read_chats
from tokkit.cli.output import print_lines, stream_progress, to_json
from tokkit.corpus.readers.batches import texts_of
from tokkit.engine.readable import Readable
from tokkit.errors import ConfigError, InputError, UnsupportedError
from tokkit.support.terminal import printable
from tokkit.tokenizer import Tokenizer


def command(
    source: options.Tokenizer,
    files: options.OptionalFiles = None,
    pieces: Annotated[bool, Option("--pieces", help="Print pieces in place of ids.")] = False,
    add_special_tokens: options.AddSpecialTokens = False,
    allowed_special: options.AllowedSpecial = None,
    *,
    readable: Annotated[
        bool,
        Option("--readable", help="Print pieces, byte-level ones as the text that they spell."),
    ] = False,
    chat: Annotated[
        bool, Option("--chat", help="Read JSON rows of `messages`, and apply the chat template.")
    ] = False,
    add_generation_prompt: Annotated[
        bool, Option("--add-generation-prompt", help="With --chat: open the assistant's turn.")
    ] = False,
    assistant_mask: Annotated[
        bool, Option("--assistant-mask", help="With --chat: print JSON that also has the mask.")
    ] = False,
    allowed_in_answers: Annotated[
        list[str] | None,
        Option(
            "--allowed-in-answers",
            metavar="TOKEN",
            help="With --chat: let the assistant's messages spell this control token. Repeat it.",
        ),
    ] = None,
    loading: options.Loading,
    reading: options.Reading,
    threads: options.Threads = None,
    as_json: options.Json = False,
) -> None:
    """Print a line of ids for each text. Reads standard input without FILE."""
    chat_flags = {
        "--add-generation-prompt": add_generation_prompt,
        "--assistant-mask": assistant_mask,
        "--allowed-in-answers": allowed_in_answers,
    }
    text_flags = {
        "--add-special-tokens": add_special_tokens,
        "--allowed-special": allowed_special,
        "--whole-file": reading.whole_file,
        "--threads": threads is not None,
    }
    for flag, is_given in (text_flags if chat else chat_flags).items():
        if is_given:
            raise ConfigError(f"{flag} {'does not go with' if chat else 'needs'} --chat.")
    pieces = pieces or readable
    corpus = reading.corpus(files or "-")
    tokenizer = loading.open(source)
    line_of = _line_writer(
        tokenizer, pieces=pieces, readable=readable, as_json=as_json or assistant_mask
    )
    if chat:
        for place, arguments in read_chats(corpus):
            try:
                encoded = tokenizer.encode_chat(
                    **arguments,
                    add_generation_prompt=add_generation_prompt,
                    allowed_in_answers=allowed_in_answers or (),
                )
                line = line_of(encoded.ids)
                if assistant_mask:
                    key = "pieces" if pieces else "ids"
                    line = f'{{"{key}": {line}, "assistant_mask": {encoded.assistant_mask}}}'
            except (InputError, UnsupportedError) as error:
                raise type(error)(f"{place}: {error}") from None
            print_lines([line])
        return
    allowed = options.allowed_special(allowed_special)

    def encode(texts: list[str]) -> list[list[int]]:
        return tokenizer.encode_batch(
            texts, add_special_tokens=add_special_tokens, allowed_special=allowed, threads=threads
        )

    encode([])  # a wrong option is refused before any input is waited for
    with stream_progress() as progress:
        for batch in corpus.batches(progress):
            print_lines(list(map(line_of, encode(texts_of(batch)))))


def _line_writer(
    tokenizer: Tokenizer, *, pieces: bool, readable: bool, as_json: bool
) -> Callable[[list[int]], str]:
    spell = (to_json if as_json else _plain_piece) if pieces else None
    show = Readable(tokenizer.spec) if readable else str
    spellings = [
        spell(show(piece or "")) if spell else str(token)
        for token, piece in enumerate(tokenizer.spec.pieces)
    ]
    separator, template = (", ", "[{}]") if as_json else (" ", "{}")
    return lambda row: template.format(separator.join([spellings[token] for token in row]))


def _plain_piece(piece: str) -> str:
    """One word on one line, so that a line has as many words as tokens."""
    shown = printable(piece).replace(" ", r"\x20")
    return shown if shown.isprintable() else "".join(map(_unspaced, shown))


def _unspaced(character: str) -> str:
    return ascii(character)[1:-1] if character.isspace() else character
