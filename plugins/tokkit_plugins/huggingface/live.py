"""The objects of tokenizers and of transformers, run as they are."""

import json
import sys
import tempfile
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from typing import Any

from tokkit import FormatError, InputError, Spec, TokkitError, UnsupportedError, load
from tokkit.plugin import (
    DecodeRequest,
    EncodeRequest,
    FolderLoader,
    Live,
    Match,
    ModelFolder,
    fork_guard,
)
from tokkit_plugins.huggingface import library
from tokkit_plugins.huggingface.generations import OLD
from tokkit_plugins.huggingface.read.file import read_document

_SETTINGS = ("chat_template", "clean_up_tokenization_spaces", "model_input_names")
_SIDES = ("padding_side", "truncation_side")
_NO_MAX_LENGTH = 10**18  # transformers has 1e30 when there is none


def adopt(given: object) -> Live | None:
    if _is_a(given, "tokenizers", "Tokenizer"):
        return _LiveTokenizers(given)
    if _is_a(given, "tokenizers.implementations", "BaseTokenizer"):
        return _LiveTokenizers(vars(given)["_tokenizer"])
    if _is_a(given, "transformers.tokenization_utils_base", "PreTrainedTokenizerBase"):
        return _LiveTransformers(given)
    return None


def _is_a(given: object, module: str, name: str) -> bool:
    """A library that was never imported has made no object."""
    return isinstance(given, getattr(sys.modules.get(module), name, ()))


def _serialized(tokenizer: Any) -> str:
    with fork_guard, library.failures_as(UnsupportedError, "describe this tokenizer"):
        return str(tokenizer.to_str())


def _read(tokenizer: Any) -> Spec:
    # Scores are taken as written: it is only on reading a file that the library rounds them wrong.
    return read_document(json.loads(_serialized(tokenizer)))


def _twin(tokenizer: Any) -> Any:
    """A copy whose switches can be set. It shares a Unigram model, whose scores copy inexactly."""
    import tokenizers

    twin = library.parse(_serialized(tokenizer))
    if isinstance(tokenizer.model, tokenizers.models.Unigram):
        twin.model = tokenizer.model
    elif getattr(twin.model, "dropout", None):
        twin.model.dropout = None
    return twin


class _LiveTokenizers(Live):
    name = "tokenizers.Tokenizer"
    implementation = "tokenizers"
    matches_special = True

    def __init__(self, tokenizer: Any) -> None:
        self.version = library.version()
        self.spec = _read(tokenizer)
        self._library = library.Library(_twin(tokenizer))

    def encode_batch(self, request: EncodeRequest) -> list[list[int]]:
        return self._library.encode(request.texts, request.add_special_tokens, request.threads)

    def segment_batch(self, request: EncodeRequest) -> list[list[Match]]:
        library.require_old("offsets")
        return self._library.segment(request.texts, request.add_special_tokens, request.threads)

    def decode_batch(self, request: DecodeRequest) -> list[str]:
        return [self._library.decode(row, request.skip_special_tokens) for row in request.rows]

    def encode_source(self, variable: str, add_special_tokens: bool, allows_special: bool) -> str:
        compiled = variable if library.installed() is OLD else f"{variable}.compile()"
        return f"{compiled}.encode(text, add_special_tokens={add_special_tokens}).ids"


class _LiveTransformers(Live):
    implementation = "transformers"
    matches_special = True

    def __init__(self, tokenizer: Any) -> None:
        self.name = type(tokenizer).__name__
        self.version = sys.modules["transformers"].__version__
        # Every call writes its padding and truncation into the object, so a copy takes the calls.
        inner = getattr(tokenizer, "backend_tokenizer", None)
        twins = {id(inner): _twin(inner)} if _is_a(inner, "tokenizers", "Tokenizer") else {}
        self._tokenizer = deepcopy(tokenizer, dict(twins))
        self._tokenizer.split_special_tokens = False
        self._call([""], True)  # a translation model's class sets its template only now
        spec = _read(twins[id(inner)]) if twins else self._read_saved()
        self.spec = replace(spec, metadata={**spec.metadata, **self._settings()})

    def _read_saved(self) -> Spec:
        with tempfile.TemporaryDirectory() as folder:
            try:
                self._tokenizer.save_pretrained(folder)
                return load(folder, backend="reference").spec
            except (TokkitError, NotImplementedError) as error:
                reason = str(error).replace(folder, "its folder")
                raise UnsupportedError(f"tokkit cannot read a {self.name}: {reason}") from None

    def _settings(self) -> dict[str, Any]:
        tokenizer = self._tokenizer
        settings = {key: getattr(tokenizer, key) for key in (*_SETTINGS, *_SIDES)}
        if tokenizer.model_max_length < _NO_MAX_LENGTH:
            settings["model_max_length"] = int(tokenizer.model_max_length)
        roles = dict.fromkeys(tokenizer.SPECIAL_TOKENS_ATTRIBUTES) | tokenizer.special_tokens_map
        settings["roles"] = {role: name for role, name in roles.items() if role.endswith("_token")}
        return {key: value for key, value in settings.items() if value is not None}

    def _call(self, texts: list[str], add_special_tokens: bool, **options: bool) -> Any:
        if library.may_use_threads() or len(texts) == 1:
            with fork_guard, library.failures_as(InputError, "encode the text"):
                return self._tokenizer(
                    texts,
                    add_special_tokens=add_special_tokens,
                    return_attention_mask=False,
                    return_token_type_ids=False,
                    verbose=False,
                    **options,
                )
        rows = [self._call([text], add_special_tokens, **options) for text in texts]
        return {key: [row[key][0] for row in rows] for key in rows[0]}

    def encode_batch(self, request: EncodeRequest) -> list[list[int]]:
        texts = list(request.texts)
        return self._call(texts, request.add_special_tokens)["input_ids"] if texts else []

    def segment_batch(self, request: EncodeRequest) -> list[list[Match]]:
        if not self._tokenizer.is_fast:
            raise UnsupportedError(f"A {self.name} gives no offsets.")
        found = self._call(
            [*request.texts], request.add_special_tokens, return_offsets_mapping=True
        )
        return [
            [(id, *span) for id, span in zip(ids, spans, strict=True)]
            for ids, spans in zip(found["input_ids"], found["offset_mapping"], strict=True)
        ]

    def decode_batch(self, request: DecodeRequest) -> list[str]:
        decode, skip = self._tokenizer.decode, request.skip_special_tokens
        with fork_guard:
            return [decode(row, skip_special_tokens=skip) for row in request.rows]

    def encode_source(self, variable: str, add_special_tokens: bool, allows_special: bool) -> str:
        return f"{variable}.encode(text, add_special_tokens={add_special_tokens})"


def _open_folder(folder: Path) -> Live:
    try:
        from transformers import AutoTokenizer
    except ImportError as error:
        reason = str(error).partition("\n")[0]
        raise UnsupportedError(f"It needs transformers ({reason}).") from None
    try:
        with fork_guard:
            tokenizer = AutoTokenizer.from_pretrained(
                str(folder.absolute()), trust_remote_code=False, local_files_only=True
            )
    except Exception as error:  # each class fails in its own way
        if isinstance(error, ValueError) and ModelFolder(folder).config.get("auto_map"):
            raise UnsupportedError("It needs code of the model's own, which is not run.") from None
        reason = str(error).strip().partition("\n")[0]
        kind = UnsupportedError if isinstance(error, ImportError) else FormatError
        raise kind(f"It raises {type(error).__name__}: {reason}") from None
    try:
        return _LiveTransformers(tokenizer)
    except UnsupportedError as error:
        raise FormatError(str(error)) from None


AUTO_TOKENIZER = FolderLoader(
    name="AutoTokenizer",
    open=_open_folder,
    source="from transformers import AutoTokenizer\n"
    "{variable} = AutoTokenizer.from_pretrained({folder})",
)
