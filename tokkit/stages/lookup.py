"""The model of word and character tokenizers."""

from tokkit.errors import InputError
from tokkit.stages.base import Match, Model, Word
from tokkit.support.frozen import frozen


@frozen
class Lookup(Model):
    """Each word is one token: its own, or `unknown`."""

    kind = "lookup"
    unknown: str | None = None
    """The piece for a word that the vocabulary lacks. With None, that is an `InputError`."""

    def validate(self) -> None:
        super().validate()
        self.require(self.unknown, "unknown token")

    def tokenize(self, word: Word) -> list[Match]:
        found = self.visible_id(word.text, word)
        if found is None:
            if self.unknown is None:
                raise InputError(
                    f"{word.text[:40]!r} is not in the vocabulary, which has no unknown token."
                )
            found = self.ids[self.unknown]
        return [(found, 0, len(word.text))]
