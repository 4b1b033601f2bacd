"""`accelerate`, and the methods that it puts between a model's class and transformers' own."""

import copy
import json
from functools import cache, wraps
from itertools import chain
from operator import index
from typing import Any, TypeVar

import tokenizers
from transformers import PreTrainedTokenizerBase, TokenizersBackend, is_torch_available
from transformers.tokenization_utils_base import TruncationStrategy
from transformers.utils import PaddingStrategy

from tokkit.drop_in.accelerated import follower
from tokkit.drop_in.accelerated.batch import BatchEncoding, as_tensor
from tokkit.drop_in.accelerated.follower import Follower, warn_not_faster
from tokkit.drop_in.accelerated.rows import LeftToBackend, Padding, Rows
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
_NO_PADDING, _NO_TRUNCATION = PaddingStrategy.DO_NOT_PAD, TruncationStrategy.DO_NOT_TRUNCATE
_FEW_IDS = 16  # tokenizers decodes so many in less time than it takes to reach the kernel
_CHARACTERS_PER_TEXT = 100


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
                return self._encode_on_tokkit(text, text_pair, options)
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

    def _encode_on_tokkit(self, text: Any, text_pair: Any, options: dict[str, Any]) -> Any:
        option, backend = options.get, self._tokenizer
        in_words, adds = option("is_split_into_words", False), option("add_special_tokens", True)
        if type(in_words) is not bool or type(adds) is not bool or "encode_batch" in vars(backend):
            raise LeftToBackend
        texts, is_batch, is_pair = _texts_of(text, text_pair, in_words)
        work = len(texts) + len(texts[0]) * len(texts) // _CHARACTERS_PER_TEXT
        if (current := Follower.of(backend).current(backend, work)) is None:
            raise LeftToBackend
        rows = Rows(*current, texts, is_pair, in_words, adds)

        splits = option("split_special_tokens")
        if self.split_special_tokens if splits is None else splits:
            # With no special token in the texts, the setting makes no difference.
            special_ids = current[0].special_ids
            if not special_ids.isdisjoint(chain.from_iterable(rows.ids)):
                raise LeftToBackend
        self._truncate_and_pad(rows, options)
        data = self._fields(rows, options)

        tensors = option("return_tensors")
        if tensors is None and not is_batch and not option("return_overflowing_tokens"):
            data = {key: value if key == "length" else value[0] for key, value in data.items()}
        batch = BatchEncoding.of(data, rows, 1 + is_pair)
        if tensors is not None:
            is_known = tensors == "np" or (tensors == "pt" and is_torch_available())
            widths = set(map(len, data["input_ids"]))
            if is_known and len(widths) == 1 and 0 not in widths:
                for key in data.keys() - {"offset_mapping", "length", "overflow_to_sample_mapping"}:
                    data[key] = as_tensor(data[key], tensors)
            batch.convert_to_tensors(tensors)
        return batch

    def _truncate_and_pad(self, rows: Rows, options: dict[str, Any]) -> None:
        option = options.get
        max_length: Any = option("max_length")
        if (strategy := option("truncation_strategy", _NO_TRUNCATION)) != _NO_TRUNCATION:
            keeps = bool(option("return_overflowing_tokens"))
            stride = index(option("stride", 0))
            rows.truncate(index(max_length), strategy.value, self.truncation_side, stride, keeps)
        if (strategy := option("padding_strategy", _NO_PADDING)) != _NO_PADDING:
            length = rows.longest if strategy == PaddingStrategy.LONGEST else index(max_length)
            multiple = option("pad_to_multiple_of") or 1
            side = self.padding_side if option("padding_side") is None else option("padding_side")
            if side not in ("left", "right") or length < 0 or multiple < 0:
                raise LeftToBackend
            token = self.pad_token
            pad_id = self.convert_tokens_to_ids(token)
            length += -length % multiple
            rows.padding = Padding(length, side, pad_id, self.pad_token_type_id, token)

    def _fields(self, rows: Rows, options: dict[str, Any]) -> dict[str, Any]:
        option, every = options.get, range(len(rows))
        ids = rows.column("ids", every)
        data: dict[str, Any] = {"input_ids": ids}
        for key, name in ("token_type_ids", "type_ids"), ("attention_mask", "attention_mask"):
            wanted = option("return_" + key)
            if key in self.model_input_names if wanted is None else wanted:
                data[key] = rows.column(name, every)
        if option("return_special_tokens_mask"):
            data["special_tokens_mask"] = rows.column("special_tokens_mask", every)
        if option("return_offsets_mapping"):
            if not rows.has_exact_offsets():
                raise LeftToBackend
            data["offset_mapping"] = rows.column("offsets", every)
        if option("return_length"):
            data["length"] = list(map(len, ids))
        if option("return_overflowing_tokens"):
            examples = [example for example, _ in rows.windows] if rows.windows else list(every)
            data["overflow_to_sample_mapping"] = examples
        longest = max(ids, key=len) if len(ids) > 1 else ids[0]
        self._eventual_warn_about_too_long_sequence(
            longest, option("max_length"), option("verbose", True)
        )
        return data

    @wraps(TokenizersBackend.decode)
    def decode(self, token_ids: Any, skip_special_tokens: bool = False, **options: Any) -> Any:
        if type(token_ids) is int or (
            type(token_ids) is list and token_ids and type(token_ids[0]) is int
        ):  # transformers would first check the type of each id
            return self._decode(token_ids, skip_special_tokens=skip_special_tokens, **options)
        return super().decode(token_ids, skip_special_tokens, **options)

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
        vars(self).update(state)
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
    cls = type(tokenizer)
    if not issubclass(cls, TokenizersBackend):
        warn_not_faster(f"{cls.__name__} does not run on the tokenizers library.")
    elif _bypasses_tokkit(cls):
        warn_not_faster(f"{cls.__name__} encodes in a way of its own.")
    else:
        tokenizer.__class__ = cls if issubclass(cls, Accelerated) else _accelerated(cls)
        backend = tokenizer.backend_tokenizer
        Follower.of(backend).current(backend, follower.PATIENCE)
    return tokenizer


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


def _texts_of(text: Any, pair: Any, in_words: bool) -> tuple[list[Any], bool, bool]:
    """Every first text and then every second, whether it is a batch, and whether of pairs."""
    if not isinstance(text, list | tuple):
        is_batch, texts = False, [text, pair] if pair else [text]
    elif not text:
        raise LeftToBackend
    elif in_words and not isinstance(text[0], list | tuple):
        is_batch, texts = False, [text, pair] if pair else [text]
    elif pair is not None:
        if not isinstance(pair, list | tuple) or len(pair) != len(text):
            raise LeftToBackend
        is_batch, texts = True, [*text, *pair]
    elif not in_words and all(type(item) in (list, tuple) and len(item) == 2 for item in text):
        return _texts_of(*zip(*text, strict=True), in_words=False)
    else:
        is_batch, texts = True, list(text)
    if not (pair is None or isinstance(pair, str | list | tuple)):
        raise LeftToBackend
    if in_words:
        if not all(isinstance(words, list | tuple) for words in texts):
            raise LeftToBackend
        texts = list(map(tuple, texts))
    return texts, is_batch, len(texts) > (len(text) if is_batch else 1)
