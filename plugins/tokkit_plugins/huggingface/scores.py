"""Numbers as tokenizers reads them: all digits as one integer, divided by a power of ten.

That rounds twice, so about a quarter of published scores are off in the last bit, and a tie
between two segmentations falls the other way.
"""

import math

_MAX_SIGNIFICAND = 2**64 - 1
_POWERS = tuple(float(10**exponent) for exponent in range(309))


def misread(literal: str) -> float:
    """The value that tokenizers takes a JSON number for."""
    whole, _, decimals = literal.partition(".")
    if len(literal) <= 20 and decimals.isdigit():
        return int(whole + decimals) / _POWERS[len(decimals)]

    mantissa, _, written_exponent = literal.lower().partition("e")
    whole, _, decimals = mantissa.lstrip("-").partition(".")
    digits = (whole + decimals).lstrip("0") or "0"
    kept = digits[:20] if int(digits[:20]) <= _MAX_SIGNIFICAND else digits[:19]
    exponent = int(written_exponent or 0) - len(decimals) + len(digits) - len(kept)
    value = float(kept)
    while value and exponent < -308:
        value, exponent = value / 1e308, exponent + 308
    if value and exponent > 308:
        value = math.inf
    elif value:
        value = value * _POWERS[exponent] if exponent >= 0 else value / _POWERS[-exponent]
    return -value if literal.startswith("-") else value


def spell(score: float) -> str:
    """A literal that tokenizers reads as `score`, or the usual one if there is none."""
    usual = repr(score)
    if misread(usual) == score:
        return usual
    from fractions import Fraction

    # Each number of decimals gives the division one more chance to land on the score.
    fewest = 15 - math.floor(math.log10(abs(score)))
    for decimals in range(fewest, fewest + 5):
        significand = round(float(Fraction(abs(score)) * Fraction(10) ** decimals))
        digits = str(significand).rjust(decimals + 1, "0")
        body = (
            f"{digits[:-decimals]}.{digits[-decimals:]}"
            if 0 < decimals < 30
            else f"{significand}e{-decimals}"
        )
        if misread(literal := "-" * (score < 0) + body) == score:
            return literal
    return usual
