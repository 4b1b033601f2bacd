"""Encodes a rendered chat, with a control id only where the template wrote one.

The text is encoded in one piece, which is right for a harmless chat. If another control id shows
up, it is encoded again with every control token hidden and a secret alias in place of each of the
template's. Encoding the parts one by one would not do: stages tell a text's start from its middle.
"""

import re
import secrets
from collections.abc import Collection, Iterator
from dataclasses import replace

from tokkit.contracts.backend import Backend, EncodeRequest, Runner, RunRequest
from tokkit.engine.encoding import normalize
from tokkit.errors import InputError, UnsupportedError
from tokkit.model_inputs.chat.controls import control_tokens
from tokkit.model_inputs.chat.operations import own_runs
from tokkit.model_inputs.chat.rendering import Rendered
from tokkit.model_inputs.chat.traced import ANSWER, TEMPLATE, origins_of, plain
from tokkit.spec import Spec
from tokkit.stages.added_tokens import AddedToken
from tokkit.stages.aligned import Aligned
from tokkit.stages.base import Match
from tokkit.support.arguments import check_text
from tokkit.support.caching import cached_property

_BRAILLE = [chr(point) for point in range(0x2801, 0x2900)]  # no normalizer changes these
_ALIAS_LENGTH = 12


class Guard:
    """For one tokenizer and the `literals` of its chat templates."""

    def __init__(self, spec: Spec, backend: Backend, runner: Runner, literals: str) -> None:
        self._spec, self._backend, self._runner = spec, backend, runner
        self.controls = {token.id: token for token in control_tokens(spec, literals)}
        self.ids = {token.content: token.id for token in self.controls.values()}
        self._unconditional = {id for id, t in self.controls.items() if self._matches_anywhere(t)}
        self._special = spec.allowed("all")
        spellings = sorted(self.ids, key=len, reverse=True)
        self._spelling = re.compile("|".join(map(re.escape, spellings)) or "(?!)")
        self._aliases = {
            id: "".join(secrets.choice(_BRAILLE) for _ in range(_ALIAS_LENGTH))
            for id in self.controls
        }

    def segment(self, chat: Rendered, allowed_in_answers: Collection[str]) -> list[Match]:
        """The tokens. The range of a control token leaves out the whitespace that it strips."""
        text, origins = check_text(plain(chat.text)), origins_of(chat.text)
        request = EncodeRequest(texts=[text], allowed_special=self._special)
        matches = self._runner.segment_batch(request)[0]
        wanted, is_harmless = set(self._written(chat)), True
        found = set()
        for at in self._control_places(matches, text):
            spelling = self.controls[matches[at][0]].content
            _, start, end = matches[at] = _narrowed(matches[at], spelling, text)
            writers, is_allowed = origins[start:end], spelling in allowed_in_answers
            if set(writers) == {TEMPLATE} or (is_allowed and set(writers) == {ANSWER}):
                found.add(matches[at])
            else:
                _require_typed(spelling, writers, chat.blurred)
                is_harmless = False
        if is_harmless and wanted <= found:
            return matches
        return self._segment_by_alias(text, sorted(wanted | found, key=lambda m: (m[1], -m[2])))

    def _written(self, chat: Rendered) -> Iterator[Match]:
        """The tokens that the template spells, which no text beside them may swallow."""
        text = plain(chat.text)
        for start, end in own_runs(chat.text):
            for spelled in self._spelling.finditer(text, start, end):
                if (token := self.ids[spelled[0]]) in self._unconditional:
                    yield token, *spelled.span()

    def _matches_anywhere(self, token: AddedToken) -> bool:
        """Not so a normalized token that gains a prefix: Llama's `▁</s>` needs a space before it."""
        if token.single_word or not token.normalized:
            return not token.single_word
        alone, inside = (
            normalize(Aligned.of(text), self._spec.normalizers).text
            for text in (token.content, f"a{token.content}a")
        )
        return alone in inside

    def _control_places(self, matches: list[Match], text: str) -> list[int]:
        """The unknown token is no control where it stands for text that the vocabulary lacks."""
        controls, unknown = self.controls, self._spec.model.unknown_id
        return [
            at
            for at, (token, start, end) in enumerate(matches)
            if token in controls
            and (token != unknown or controls[token].content in text[start:end])
        ]

    def _segment_by_alias(self, text: str, wanted: list[Match]) -> list[Match]:
        parts: list[str] = []
        placed: list[Match] = []
        done = 0
        for token, start, end in wanted:
            if start >= done:
                parts += text[done:start], self._aliases[token]
                placed.append((token, start, done := end))
        request = EncodeRequest(texts=["".join([*parts, text[done:]])])
        runner, original_ids = self._hiding
        matches: list[Match] = []
        pending, shift = placed[::-1], 0
        for token, start, end in runner.segment_batch(request)[0]:
            if pending and original_ids.get(token) == pending[-1][0]:
                matches.append(match := pending.pop())
                shift += match[2] - match[1] - _ALIAS_LENGTH
            elif token in self.controls and token != self._spec.model.unknown_id:
                raise InputError(
                    f"The chat holds {self.controls[token].content!r}, which this vocabulary can "
                    "spell only as a control token. Remove it from the chat."
                )
            else:
                matches.append((token, start + shift, end + shift))
        if pending or any(token in original_ids for token, _, _ in matches):
            raise UnsupportedError(
                "The chat holds the spelling of a control token, and this tokenizer's stages "
                "cannot keep it apart from the template's. Remove it from the chat."
            )
        return matches

    @cached_property
    def _hiding(self) -> tuple[Runner, dict[int, int]]:
        """A runner that knows the control tokens only by alias, and the id of each alias."""
        spec = self._spec
        added = [token for token in spec.added_tokens if token.id in self.controls]
        tokens = [token for token in spec.added_tokens if token.id not in self.controls]
        original_ids = {}
        for id, token in enumerate(added, len(spec.pieces)):
            alias = replace(token, id=id, content=self._aliases[token.id], single_word=False)
            tokens += replace(token, special=True), replace(alias, special=False)
            original_ids[id] = token.id
        if symbols := self.controls.keys() - original_ids.values():  # the model itself finds these
            vocab = [
                self._aliases[i] if i in symbols else p for i, p in enumerate(spec.model.vocab)
            ]
            spec = replace(spec, model=replace(spec.model, vocab=tuple(vocab)))
            original_ids |= {id: id for id in symbols}
        try:
            runner = self._backend.load(RunRequest(spec=replace(spec, added_tokens=tuple(tokens))))
        except UnsupportedError as error:
            raise UnsupportedError(
                f"The chat holds the spelling of a control token, which the {self._backend.name} "
                "backend cannot keep as text. Use the native backend."
            ) from error
        return runner, original_ids


def _narrowed(match: Match, spelling: str, text: str) -> Match:
    """Without the whitespace that the token strips, which anyone may have written."""
    token, start, end = match
    covered = text[start:end]
    core = spelling if spelling in covered else covered.strip()
    start += covered.index(core)
    return token, start, start + len(core)


def _require_typed(spelling: str, writers: str, blurred: Collection[str]) -> None:
    """Raises if the template may have meant this token, which text would silently replace."""
    if writers[:1] == writers[-1:] == TEMPLATE:
        raise InputError(
            f"The chat template would build the control token {spelling!r} from a role or another "
            "field of the chat. Use a role that the template is meant for, such as 'user'."
        )
    if any(spelling in text for text in blurred):
        raise UnsupportedError(
            f"The chat template passes {spelling!r} and text of the chat through one filter, after "
            "which they cannot be told apart. Have the template write the token outside it."
        )
