"""The names of the dialects."""

from tokkit.errors import ConfigError, unknown_name

DIALECTS = ("literal", "oniguruma", "fancy", "fancy-oniguruma")

# The Unicode version of the classes in tokenizers 0.23, tokenizers 1.0 and tiktoken.
PEER_UNICODE = 16


def check_dialect(dialect: str) -> None:
    if dialect not in DIALECTS:
        raise ConfigError(unknown_name("pattern dialect", dialect, DIALECTS))
