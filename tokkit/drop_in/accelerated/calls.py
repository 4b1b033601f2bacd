"""Answers `_encode_plus`, through which transformers makes every call that encodes."""

from itertools import chain
from operator import index
from typing import Any

from transformers import is_torch_available
from transformers.tokenization_utils_base import TruncationStrategy
from transformers.utils import PaddingStrategy

from tokkit.drop_in.accelerated.batch import BatchEncoding, as_tensor
from tokkit.drop_in.accelerated.follower import Follower
from tokkit.drop_in.accelerated.rows import LeftToBackend, Padding, Rows

_NO_PADDING, _NO_TRUNCATION = PaddingStrategy.DO_NOT_PAD, TruncationStrategy.DO_NOT_TRUNCATE
_CHARACTERS_PER_TEXT = 100


def encode(tokenizer: Any, text: Any, text_pair: Any, options: dict[str, Any]) -> Any:
    """Raises `TypeError` or `ValueError` for a call that is left to transformers."""
    option, backend = options.get, tokenizer._tokenizer
    in_words, adds = option("is_split_into_words", False), option("add_special_tokens", True)
    if type(in_words) is not bool or type(adds) is not bool or "encode_batch" in vars(backend):
        raise LeftToBackend
    texts, is_batch, is_pair = _texts_of(text, text_pair, in_words)
    work = len(texts) + len(texts[0]) * len(texts) // _CHARACTERS_PER_TEXT
    if (current := Follower.of(backend).current(backend, work)) is None:
        raise LeftToBackend
    rows = Rows(*current, texts, is_pair, in_words, adds, option("return_offsets_mapping", False))

    splits = option("split_special_tokens")
    if tokenizer.split_special_tokens if splits is None else splits:
        # With no special token in the texts, the setting makes no difference.
        special_ids = current[0].special_ids
        if not special_ids.isdisjoint(chain.from_iterable(rows.ids)):
            raise LeftToBackend
    _truncate_and_pad(tokenizer, rows, options)
    data = _fields(tokenizer, rows, options)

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


def _truncate_and_pad(tokenizer: Any, rows: Rows, options: dict[str, Any]) -> None:
    option = options.get
    max_length: Any = option("max_length")
    if (strategy := option("truncation_strategy", _NO_TRUNCATION)) != _NO_TRUNCATION:
        keeps = bool(option("return_overflowing_tokens"))
        stride = index(option("stride", 0))
        rows.truncate(index(max_length), strategy.value, tokenizer.truncation_side, stride, keeps)
    if (strategy := option("padding_strategy", _NO_PADDING)) != _NO_PADDING:
        length = rows.longest if strategy == PaddingStrategy.LONGEST else index(max_length)
        multiple = option("pad_to_multiple_of") or 1
        side = tokenizer.padding_side if option("padding_side") is None else option("padding_side")
        if side not in ("left", "right") or length < 0 or multiple < 0:
            raise LeftToBackend
        token = tokenizer.pad_token
        pad_id = tokenizer.convert_tokens_to_ids(token)
        length += -length % multiple
        rows.padding = Padding(length, side, pad_id, tokenizer.pad_token_type_id, token)


def _fields(tokenizer: Any, rows: Rows, options: dict[str, Any]) -> dict[str, Any]:
    option, every = options.get, range(len(rows))
    ids = rows.column("ids", every)
    data: dict[str, Any] = {"input_ids": ids}
    for key, name in ("token_type_ids", "type_ids"), ("attention_mask", "attention_mask"):
        wanted = option("return_" + key)
        if key in tokenizer.model_input_names if wanted is None else wanted:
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
    tokenizer._eventual_warn_about_too_long_sequence(
        longest, option("max_length"), option("verbose", True)
    )
    return data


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
        firsts, seconds = zip(*text, strict=True)
        return [*firsts, *seconds], True, True
    else:
        is_batch, texts = True, list(text)
    if not (pair is None or isinstance(pair, str | list | tuple)):
        raise LeftToBackend
    if in_words:
        if not all(isinstance(words, list | tuple) for words in texts):
            raise LeftToBackend
        texts = list(map(tuple, texts))
    return texts, is_batch, len(texts) > (len(text) if is_batch else 1)
