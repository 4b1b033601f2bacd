"""How published byte-level tokenizers cut text into words."""

from tokkit.errors import ConfigError, unknown_name
from tokkit.stages.pattern import Pattern
from tokkit.stages.splitters import Split
from tokkit.text.patterns import KNOWN

# Each pattern of a chain cuts the words of the one before. Spelled as in the model's own file.
_CHAINS = {
    "deepseek": (
        r"\p{N}{1,3}",
        "[\u4e00-\u9fa5\u3040-\u309f\u30a0-\u30ff]+",
        r"""[!"#$%&'()*+,\-./:;<=>?@\[\\\]^_`{|}~][A-Za-z]+|"""
        "[^\r\n\\p{L}\\p{P}\\p{S}]?[\\p{L}\\p{M}]+| ?[\\p{P}\\p{S}]+[\r\n]*|\\s*[\r\n]+|"
        r"\s+(?!\S)|\s+",
    ),
}
SPLIT_NAMES = (*KNOWN, *_CHAINS)


def named_splits(name: str) -> tuple[Split, ...]:
    """The stages that a `split=` option names."""
    if name in _CHAINS:
        return tuple(Split(Pattern(source, "oniguruma")) for source in _CHAINS[name])
    if name not in KNOWN:
        raise ConfigError(unknown_name("split pattern", name, SPLIT_NAMES))
    return (Split(Pattern.named(name)),)


def tiktoken_split(regex: str) -> Split:
    """The stage for a `pat_str`. Known patterns match all text; what another misses is dropped."""
    pattern = Pattern(regex, "fancy")
    name = pattern.name
    return Split(Pattern.named(name)) if name else Split(pattern, "removed", invert=True)
