"""Shows whether an algorithm honours each of the options that every algorithm inherits."""

from collections.abc import Callable

from tokkit.tokenizer import Tokenizer

Train = Callable[..., Tokenizer]
"""Trains on a list of texts, with `SEPARATOR` as a special token and the options given."""

SEPARATOR = "<|first|>"
_WHOLE = "<|whole|>"
_LONGEST = 4
_FULL_WIDTH = {point: point + 0xFEE0 for point in range(ord("!"), ord("~") + 1)}


def lowercase(train: Train, texts: list[str]) -> bool:
    """With lowercase=True, capitals must get the ids of small letters."""
    tok, plain = train(texts, lowercase=True), _ascii(texts)
    return tok.encode(plain.upper()) == tok.encode(plain.lower())


def normalize(train: Train, texts: list[str]) -> bool:
    """With normalize="nfkc", full-width letters must get the ids of plain ones."""
    tok, plain = train(texts, normalize="nfkc"), _ascii(texts)
    return tok.encode(plain.translate(_FULL_WIDTH)) == tok.encode(plain)


def max_piece_length(train: Train, texts: list[str]) -> bool:
    """No known token may cover more characters than max_piece_length."""
    tok = train(texts, max_piece_length=_LONGEST)
    known = (t for t in tok.segment(_ascii(texts)) if t.id != tok.spec.model.unknown_id)
    return all(token.end - token.start <= _LONGEST for token in known)


def min_frequency(train: Train, texts: list[str]) -> bool:
    """A min_frequency that nothing in the texts reaches must change the vocabulary."""
    return train(texts, min_frequency=10**9).spec.model != train(texts).spec.model


def whole_tokens(train: Train, texts: list[str]) -> bool:
    """Nothing may be learned from a whole token. Read the texts with count_words or each_text."""
    return _learns_nothing_from(_WHOLE, train, texts, whole_tokens=[_WHOLE])


def allowed_special(train: Train, texts: list[str]) -> bool:
    """Nothing may be learned from an allowed token. Read texts with count_words or each_text."""
    return _learns_nothing_from(SEPARATOR, train, texts, allowed_special=[SEPARATOR])


def _learns_nothing_from(token: str, train: Train, texts: list[str], **option: list[str]) -> bool:
    marked = train([text + token for text in texts], **option)
    return marked.vocab == train(texts, **option).vocab


def _ascii(texts: list[str]) -> str:
    return " ".join(filter(str.isascii, texts))


PROBES = (lowercase, normalize, max_piece_length, min_frequency, whole_tokens, allowed_special)
