"""How published byte-level tokenizers cut text into words."""

from tokkit.errors import ConfigError, unknown_name
from tokkit.stages.pattern import Pattern
from tokkit.stages.splitters import Split
from tokkit.text.patterns import KNOWN
from tokkit.text.patterns.known import DEEPSEEK_CHAIN

# Each pattern of a chain cuts the words of the one before.
_CHAINS = {"deepseek": DEEPSEEK_CHAIN}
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
