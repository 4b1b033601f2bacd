"""What the code that ships with a published rank file adds to it: a split and special tokens."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from tokkit.plugin import ModelFolder


class Published(NamedTuple):
    split: str
    special_tokens: Callable[[int], list[str]]
    """The names of the ids that follow the ranks, given the first of those ids."""
    starts_with_bos: bool = False
    """`add_special_tokens=True` puts the first special token before a text."""
    pad: str | None = None


def _numbered(prefix: str, start: int, end: int) -> list[str]:
    return [f"{prefix}reserved_special_token_{number}" for number in range(start, end)]


def _llama3_tokens(first: int) -> list[str]:
    names = [
        *("begin_of_text", "end_of_text", *_numbered("", 0, 2), "finetune_right_pad_id"),
        *("step_id", "start_header_id", "end_header_id", "eom_id", "eot_id", "python_tag"),
        *("image", *_numbered("", 2, 246)),
    ]
    return [f"<|{name}|>" for name in names]


def _llama4_tokens(first: int) -> list[str]:
    text, vision = "text_post_train_", "vision_"
    names = [
        *("begin_of_text", "end_of_text", "fim_prefix", "fim_middle", "fim_suffix"),
        *("header_start", "header_end", "eom", "eot", "step", *_numbered(text, 0, 6)),
        *("python_start", "python_end", "finetune_right_pad", *_numbered(text, 8, 69)),
        *("image_start", "image_end", *_numbered(vision, 0, 2)),
        *("tile_x_separator", "tile_y_separator", *_numbered(vision, 2, 6)),
        *("image", *_numbered(vision, 6, 7), "patch", *_numbered(vision, 7, 1048)),
        *(*_numbered("reasoning_", 0, 8), "reasoning_thinking_start", "reasoning_thinking_end"),
        *_numbered("", 0, 904),
    ]
    return [f"<|{name}|>" for name in names]


def _kimi_tokens(first: int) -> list[str]:
    """Its tokenizer_config.json renames those that are in use."""
    return [f"<|reserved_token_{id}|>" for id in range(first, first + 256)]


LLAMA3 = Published("llama3", _llama3_tokens, True, "<|finetune_right_pad_id|>")
LLAMA4 = Published("o200k", _llama4_tokens, True, "<|finetune_right_pad|>")
KIMI = Published("kimi", _kimi_tokens)

BY_DIGEST = {
    "50c68c779195ea98c99157c6fd4ea34b38b1b924d17922d3fe965f9fd8e44cb0": LLAMA3,
    "fa0bf13b425ecb3857cb86acd754f2811741ec8d01be0ddaea01bb44e52c52a0": LLAMA4,
    "cf53b4b620e7005b5130354fca328bb315990c7a3431e9206b9441bbbcbafd36": KIMI,
}


def digest(vocab: Sequence[str | None]) -> str:
    """Of the tokens and not the file, so that line ends do not count."""
    import hashlib

    return hashlib.sha256(" ".join([piece or "" for piece in vocab]).encode()).hexdigest()


def published_as(vocab: Sequence[str | None], folder: ModelFolder) -> Published | None:
    """The model that these ranks belong to, by the code that their folder names or by content."""
    if "tokenization_kimi." in str(folder.config.get("auto_map")):
        return KIMI
    return BY_DIGEST.get(digest(vocab))
