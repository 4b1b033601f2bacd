"""`tokkit similar`: the nearest documents by TF-IDF cosine."""

import unicodedata
from collections.abc import Iterator
from difflib import get_close_matches
from typing import Annotated

from typer import Option

from tokkit import stats
from tokkit.cli import options
from tokkit.cli.output import note, print_json, print_table
from tokkit.errors import ConfigError, InputError

_EXCERPT = 60


def command(
    source: options.Tokenizer,
    files: options.Files,
    label: Annotated[
        str | None, Option(metavar="NAME", help="The key or column that holds each title.")
    ] = None,
    to: Annotated[str | None, Option(metavar="TITLE", help="Find documents like this.")] = None,
    number: Annotated[
        int | None, Option(metavar="N", min=1, help="Find documents like the Nth.")
    ] = None,
    query: Annotated[str | None, Option(metavar="TEXT", help="Find documents like a text.")] = None,
    count: options.Count = 10,
    *,
    min_df: Annotated[
        str, Option(metavar="N", help="Ignore pieces in fewer documents: 2, or a share, 0.01.")
    ] = "1",
    max_df: Annotated[
        str, Option(metavar="N", help="Ignore pieces in more documents: 100, or a share, 0.5.")
    ] = "1.0",
    stop_words: Annotated[
        str | None, Option(metavar="W,W...", help="Ignore these words. `english` adds a list.")
    ] = None,
    reading: options.Reading,
    loading: options.Loading,
    as_json: options.Json = False,
) -> None:
    """List the documents nearest to one of them, or to a query."""
    if [to, number, query].count(None) != 2:
        raise ConfigError("Give one of --to TITLE, --number N and --query TEXT.")
    if to is not None and label is None:
        raise ConfigError("--to needs the titles. Name their key or column, as in --label title.")
    if label is not None and reading.whole_file:
        raise ConfigError("--whole-file reads no fields. Drop either it or --label.")
    least, most = _frequency(min_df, "--min-df"), _frequency(max_df, "--max-df")
    corpus = reading.corpus(files)
    tok = loading.open(source)
    titles: list[str] = []

    def texts() -> Iterator[str]:
        excerpts = ((text, text[:_EXCERPT]) for text in corpus.texts())
        for text, title in excerpts if label is None else corpus.labelled(label):
            titles.append(title.strip())
            yield text

    index = stats.DocumentIndex(
        tok, texts(), min_df=least, max_df=most, stop_words=_stop_words(stop_words)
    )
    if query is not None:
        found = index.search(query, n=count)
    else:
        position = _find(to.strip(), titles) if to is not None else (number or 0) - 1
        if position >= len(titles):
            raise InputError(f"--number is {number}, but there are {len(titles):,} documents.")
        found = index.like(position, n=count)
    if not found:
        note(
            "No document shares a known piece with that text, or the text is empty or all ignored."
        )
    if as_json:
        print_json([{"number": at + 1, "label": titles[at], "cosine": c} for at, c in found])
    elif found:
        rows = ([f"{cosine:.4f}", at + 1, titles[at]] for at, cosine in found)
        print_table(["cosine", "number", label or "text"], rows)


def _frequency(given: str, flag: str) -> float:
    try:
        return int(given) if given.isdecimal() else float(given)
    except ValueError:
        raise ConfigError(
            f"{flag} takes a count such as 2 or a share such as 0.5, not {given!r}."
        ) from None


def _stop_words(given: str | None) -> list[str] | None:
    from tokkit.stats.stop_words import english

    if given is None:
        return None
    entries = given.replace(",", " ").split()
    return [word for e in entries for word in (english() if e.lower() == "english" else [e])]


def _find(title: str, titles: list[str]) -> int:
    places = [at for at, other in enumerate(titles) if other == title]
    if not places:  # one that looks the same, with a no-break space or decomposed letters
        typed = _as_typed(title)
        places = [at for at, other in enumerate(titles) if _as_typed(other) == typed]
    if not places:
        folded = {other.casefold(): other for other in titles}
        close = get_close_matches(title.casefold(), folded, n=3, cutoff=0.5)
        close += [other for other in folded if title.casefold() in other and other not in close]
        hint = ", ".join(repr(folded[other]) for other in close[:3]) or "none is close"
        raise InputError(f"No document has the title {title!r}. Nearest: {hint}.")
    if len(places) > 1:
        numbers = ", ".join(str(at + 1) for at in places[:10])
        note(
            f"warning: {len(places):,} documents have this title (numbers {numbers}). "
            "Using the first; --number picks another."
        )
    return places[0]


def _as_typed(title: str) -> list[str]:
    return unicodedata.normalize("NFC", title).split()
