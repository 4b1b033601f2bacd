"""Which tokens steer a chat, and so may not come from a message."""

import re
from collections.abc import Sequence

from tokkit.interop.transformers_files.metadata import AS_LOADED
from tokkit.spec import Spec
from tokkit.stages.added_tokens import AddedToken

_BRACKETED = re.compile(r"\s*(<.+>|\[.+\])\s*")
_HTML = re.compile(
    "</?(a|b|blockquote|body|caption|code|div|em|footer|h[1-6]|html|i|iframe|img|li|s|span|strong"
    "|sub|sup|table|tbody|td|tfoot|th|thead|tr|u|ul)>"
)


def control_tokens(spec: Spec, literals: str) -> Sequence[AddedToken]:
    """`literals` is the chat templates' text. docs/guides/encode-chats.md has the rule."""
    tokens = {token.content: token for token in (*_user_defined(spec), *spec.added_tokens)}
    declared = spec.metadata.get(AS_LOADED, {}).get("chat_control_tokens") or ()
    named = {*spec.roles.values(), *declared}
    has_html = "<table>" in tokens  # as Gemma does. Elsewhere, </s> is no HTML

    def is_control(text: str) -> bool:
        if text in literals and not _is_ordinary(text):
            return True
        return bool(_BRACKETED.fullmatch(text)) and not (has_html and _HTML.fullmatch(text))

    return [t for t in tokens.values() if t.special or t.content in named or is_control(t.content)]


def _is_ordinary(text: str) -> bool:
    """Whitespace, a character or a word, which a template writes as anyone would."""
    core = text.strip()
    return len(core) <= 1 or (core.isalnum() and not core.isupper())


def _user_defined(spec: Spec) -> list[AddedToken]:
    """sentencepiece's own added tokens, which its model matches in normalized text."""
    types = spec.model.piece_types
    ids = () if types is None else types.user_defined
    return [AddedToken(id, spec.model.vocab[id] or "", normalized=True) for id in ids]
