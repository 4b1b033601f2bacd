"""`tokkit explain`: one text's way through a tokenizer."""

from typing import Annotated

from typer import Argument, Option

from tokkit.cli import options
from tokkit.cli.output import print_json, write_html


def command(
    source: options.Tokenizer,
    text: Annotated[str, Argument(metavar="TEXT", help="The text itself, not a file.")],
    paths: Annotated[int, Option(metavar="N", help="How many Unigram paths to show.")] = 3,
    add_special_tokens: options.AddSpecialTokens = False,
    allowed_special: options.AllowedSpecial = None,
    *,
    stored: options.Stored,
    as_json: options.Json = False,
    html: options.Html = None,
) -> None:
    """Show the text after each stage, and each step of the model."""
    from rich.console import Console

    from tokkit.vocab.study.explanation import explain

    explanation = explain(
        stored.open(source),
        text,
        add_special_tokens=add_special_tokens,
        allowed_special=options.allowed_special(allowed_special),
        paths=paths,
    )
    if html:
        write_html(html, explanation.to_html())
    if as_json:
        print_json(explanation.to_json())
    else:
        Console().print(explanation, soft_wrap=True)
