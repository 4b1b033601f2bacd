"""`accelerate`, and the methods that it puts between a model's class and transformers' own."""

import copy
import json
from functools import cache, wraps
from typing import Any, TypeVar

import tokenizers
from transformers import PreTrainedTokenizerBase, TokenizersBackend

from tokkit.drop_in.accelerated import calls, follower
from tokkit.drop_in.accelerated.follower import Follower, warn_not_faster
from tokkit.errors import ConfigError, UnsupportedError
from tokkit.support.forking import fork_guard

AnyTokenizer = TypeVar("AnyTokenizer")

_OPTIONS = frozenset(
    {
        *("add_special_tokens", "is_split_into_words", "split_special_tokens", "verbose"),
        *("max_length", "stride", "pad_to_multiple_of", "padding_side", "return_tensors"),
        *("return_token_type_ids", "return_attention_mask", "return_special_tokens_mask"),
        *("return_overflowing_tokens", "return_offsets_mapping", "return_length"),
    }
)
_CALL_OPTIONS = _OPTIONS | {"padding", "truncation"}
_ENCODE_OPTIONS = _OPTIONS | {"padding_strategy", "truncation_strategy", "sanitize_control_tokens"}
_FEW_IDS = 16  # tokenizers decodes so many in less time than it takes to reach the kernel


class Accelerated(TokenizersBackend):  # type: ignore[misc]
    """Stands just above `TokenizersBackend`, so whatever a model's class overrides still runs."""

    _original: type
    _has_own_call = False
    """Whether the model's class takes part in `__call__` before `_encode_plus`."""

    @wraps(TokenizersBackend.__call__)
    def __call__(self, text: Any = None, text_pair: Any = None, *args: Any, **options: Any) -> Any:
        if text is None or args or self._has_own_call or not _CALL_OPTIONS.issuperset(options):
            return super().__call__(text, text_pair, *args, **options)
        if options:
            padding, truncation, length, _ = self._get_padding_truncation_strategies(**options)
            options = {name: value for name, value in options.items() if name in _OPTIONS}
            options.update(padding_strategy=padding, truncation_strategy=truncation)
            options["max_length"] = length
        return self._encode_plus(text, text_pair, **options)

    def _encode_plus(self, text: Any, text_pair: Any = None, *args: Any, **options: Any) -> Any:
        is_known = not args and _ENCODE_OPTIONS.issuperset(options)
        if is_known and not options.get("sanitize_control_tokens"):
            try:
                return calls.encode(self, text, text_pair, options)
            except (TypeError, ValueError):
                pass  # transformers knows what to do with it, or has the error that callers expect
        backend = self._tokenizer
        # transformers keeps a call's padding and truncation on the backend, which threads share.
        with fork_guard, Follower.of(backend).lock:
            truncation, padding = backend.truncation, backend.padding
            splits = backend.encode_special_tokens
            try:
                return super()._encode_plus(text, text_pair, *args, **options)
            finally:
                backend.encode_special_tokens = splits
                backend.enable_truncation(**truncation) if truncation else backend.no_truncation()
                backend.enable_padding(**padding) if padding else backend.no_padding()

    @wraps(TokenizersBackend.decode)
    def decode(self, token_ids: Any, skip_special_tokens: bool = False, **options: Any) -> Any:
        if type(token_ids) is int or _is_row(token_ids):
            return self._decode(token_ids, skip_special_tokens=skip_special_tokens, **options)
        if _are_rows(token_ids):
            options["skip_special_tokens"] = skip_special_tokens
            return [self._decode(row, **options) for row in token_ids]
        return super().decode(token_ids, skip_special_tokens, **options)

    @wraps(TokenizersBackend.batch_decode)
    def batch_decode(self, sequences: Any, *args: Any, **options: Any) -> Any:
        if args or not _are_rows(sequences) or type(self).decode is not Accelerated.decode:
            return super().batch_decode(sequences, *args, **options)
        return self.decode(sequences, **options)

    def _decode(
        self,
        token_ids: Any,
        skip_special_tokens: bool = False,
        clean_up_tokenization_spaces: bool | None = None,
        **options: Any,
    ) -> Any:
        backend, text = self._tokenizer, None
        ids = [token_ids] if type(token_ids) is int else token_ids
        cleans = clean_up_tokenization_spaces
        cleans = self.clean_up_tokenization_spaces if cleans is None else cleans
        if type(ids) is not list or (cleans and type(backend.model) is tokenizers.models.BPE):
            return super()._decode(ids, skip_special_tokens, cleans, **options)
        is_wrapped = "decode" in vars(backend)  # as CLIP's is
        if len(ids) > _FEW_IDS and not is_wrapped:
            current = Follower.of(backend).current(backend, 1)
            text = current[0].decode(backend, ids, skip_special_tokens) if current else None
        if text is None:
            text = backend.decode(ids, skip_special_tokens=skip_special_tokens)
        return self.clean_up_tokenization(text) if cleans else text

    def __reduce_ex__(self, protocol: Any) -> Any:
        if "_original" not in vars(type(self)):  # a caller's subclass has a name to be found by
            return super().__reduce_ex__(protocol)
        return _blank, (self._original,), self.__getstate__()

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        _wrap_decode_again(self)


def accelerate(tokenizer: AnyTokenizer) -> AnyTokenizer:
    """A copy of a transformers tokenizer, with the same class and results, that runs on tokkit.

    If tokkit cannot speed it up, a `RuntimeWarning` says why, and the copy runs as the original.
    """
    if not isinstance(tokenizer, PreTrainedTokenizerBase):
        raise ConfigError(
            f"accelerate takes a tokenizer of transformers, not {type(tokenizer).__name__}. Pass a "
            "processor's `tokenizer`, or call as_transformers() on a tokkit.Tokenizer."
        )
    try:
        copied: Any = copy.deepcopy(tokenizer)
    except Exception as error:  # tokenizers raises no narrower class
        raise UnsupportedError(
            f"This tokenizer cannot be copied, so use it as it is. {error}"
        ) from error
    if isinstance(tokenizer, TokenizersBackend):
        _restore_model(copied.backend_tokenizer, tokenizer.backend_tokenizer)
        _wrap_decode_again(copied)
    return move_to_tokkit(copied)  # type: ignore[no-any-return]


def move_to_tokkit(tokenizer: Any) -> Any:
    """Accelerate this very object."""
    cls: Any = type(tokenizer)
    if TokenizersBackend not in cls.__mro__:
        warn_not_faster(f"{cls.__name__} does not run on the tokenizers library.")
    elif _bypasses_tokkit(cls):
        warn_not_faster(f"{cls.__name__} encodes in a way of its own.")
    else:
        tokenizer.__class__ = cls if Accelerated in cls.__mro__ else _accelerated(cls)
        backend = tokenizer.backend_tokenizer
        Follower.of(backend).current(backend, follower.PATIENCE)
    return tokenizer


def _is_row(ids: Any) -> bool:
    """transformers would check the type of every id, which takes longer than decoding."""
    return type(ids) is list and bool(ids) and type(ids[0]) is int


def _are_rows(rows: Any) -> bool:
    return type(rows) is list and bool(rows) and all(map(_is_row, rows))


def _bypasses_tokkit(cls: Any) -> bool:
    def is_own(name: str) -> bool:
        return getattr(cls, name) not in (
            getattr(TokenizersBackend, name),
            getattr(Accelerated, name),
        )

    if is_own("_convert_encoding") or is_own("set_truncation_and_padding"):
        return True
    return is_own("_encode_plus") and "super" not in cls._encode_plus.__code__.co_names


@cache
def _accelerated(cls: Any) -> type:
    """A subclass under the same name, which `save_pretrained` writes for `AutoTokenizer`."""
    has_own_call = cls._encode_plus is not TokenizersBackend._encode_plus or hasattr(
        cls, "_switch_to_input_mode"
    )
    members = {"__module__": cls.__module__, "_original": cls, "_has_own_call": has_own_call}
    members["__slotnames__"] = []  # or pickling adds it, which changes a dataset's fingerprint
    if cls is not TokenizersBackend and "__init__" in vars(cls):
        members["__init__"] = cls.__init__  # `from_pretrained` looks for it in the class itself
    bases = (Accelerated,) if cls is TokenizersBackend else (cls, Accelerated)
    return type(cls.__name__, bases, members)


def _blank(cls: type) -> Any:
    """Pickles name this function."""
    return object.__new__(_accelerated(cls))


def _restore_model(copied: Any, original: Any) -> None:
    """A copy goes through JSON, which loses a Unigram's sampling and some scores' last bit."""
    if isinstance(model := original.model, tokenizers.models.Unigram):
        state = json.loads(model.__getstate__())
        pieces = list(map(tuple, state["vocab"]))
        exact = tokenizers.models.Unigram(pieces, state["unk_id"], state["byte_fallback"])
        exact.alpha, exact.nbest_size = model.alpha, model.nbest_size
        copied.model = exact


def _wrap_decode_again(tokenizer: Any) -> None:
    """CLIP patches its backend's `decode`, and a copy of the backend lacks the patch."""
    wrap = getattr(tokenizer, "_wrap_decode_method_backend_tokenizer", None)
    if wrap and "decode" not in vars(tokenizer.backend_tokenizer):
        wrap()
