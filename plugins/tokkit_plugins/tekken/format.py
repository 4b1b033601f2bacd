"""The `tekken` format."""

from pathlib import Path

from tokkit import Spec, UnsupportedError
from tokkit.plugin import (
    Format,
    Owner,
    ReadRequest,
    WriteRequest,
    Written,
    around_pipeline,
    file_or_model,
    read_json,
)
from tokkit_plugins.tekken.reading import read_tekken

# Whichever section comes first, one of these keys is near the start.
_OWN_KEYS = (b'"default_num_special_tokens":', b'"token_bytes":', b'"token_str":')


class TekkenFormat(Format):
    """Mistral's tekken.json: ranks, their regex and the special tokens. Read only."""

    name = "tekken"
    file_names = ("tekken.json",)
    folder_rank = 95
    applies_settings = True

    def recognizes(self, path: Path) -> bool:
        with path.open("rb") as file:
            start = file.read(4096)
        return b'"added_tokens"' not in start and any(key in start for key in _OWN_KEYS)

    def read(self, request: ReadRequest) -> Spec:
        return file_or_model(read_tekken(read_json(request.path)), request, around_pipeline)

    def write(self, request: WriteRequest) -> Written:
        raise UnsupportedError(
            "tokkit reads tekken.json and does not write it, since its version stands for a chat "
            "format of Mistral's. Save the tokenizer as tokenizer.json or as a .tokkit file."
        )

    def open_with_owner(self, request: ReadRequest) -> Owner | None:
        from importlib.metadata import version

        try:
            from mistral_common.tokens.tokenizers.tekken import Tekkenizer
        except ImportError:
            raise UnsupportedError("It needs mistral-common: pip install mistral-common") from None
        library = Tekkenizer.from_file(request.path)
        return Owner(
            library=f"mistral-common {version('mistral-common')}",
            encode_batch=lambda texts: [library.encode(t, bos=False, eos=False) for t in texts],
        )
