"""The flags of `train` that stand for `Tokenizer.with_settings`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from tokkit.cli.paths import Reads
from tokkit.errors import ConfigError
from tokkit.support.files import read_text


@dataclass(frozen=True, kw_only=True)
class Finishing:
    """What a model needs of its tokenizer beside the vocabulary."""

    template: Annotated[
        str | None,
        Option("--template", metavar="LAYOUT", help="What surrounds a text, as in '<s> $A </s>'."),
    ] = None
    pair_template: Annotated[
        str | None,
        Option("--pair-template", metavar="LAYOUT", help="The same for two texts, $A and $B."),
    ] = None
    role: Annotated[
        list[str] | None,
        Option("--role", metavar="ROLE=TOKEN", help="Such as 'bos_token=<s>'. Repeat it for more."),
    ] = None
    chat_template: Annotated[
        Path | None,
        Option("--chat-template", metavar="FILE", help="A file that holds a Jinja chat template."),
        Reads(),
    ] = None

    def settings(self) -> dict[str, Any]:
        """The keywords of `with_settings` that were given."""
        given = {
            "template": self.template,
            "pair_template": self.pair_template,
            "roles": _roles(self.role) if self.role else None,
            "chat_template": self.chat_template and _text(self.chat_template),
        }
        return {name: value for name, value in given.items() if value is not None}


def _roles(given: list[str]) -> dict[str, str | None]:
    roles: dict[str, str | None] = {}
    for item in given:
        role, _, token = item.partition("=")
        if not token:
            raise ConfigError(f"--role takes ROLE=TOKEN, such as 'bos_token=<s>', not {item!r}.")
        if role in roles:
            raise ConfigError(f"--role gives {role} twice. Keep one.")
        roles[role] = None if token.lower() == "none" else token
    return roles


def _text(path: Path) -> str:
    return read_text(path).replace("\r\n", "\n").replace("\r", "\n")  # as Jinja reads them
