"""The part of the `.model` protobuf schema that decides results."""

from enum import IntEnum
from functools import cache
from typing import Any


class PieceType(IntEnum):
    NORMAL = 1
    UNKNOWN = 2
    CONTROL = 3
    USER_DEFINED = 4
    UNUSED = 5
    BYTE = 6


MODEL_TYPES = {"unigram": 1, "bpe": 2, "word": 3, "char": 4}
ROLES = {"bos": "<s>", "eos": "</s>", "pad": "<pad>"}
"""The control pieces that sentencepiece knows by role, and their usual spelling."""

# Each field is (number, type, default). Text is bytes and enums are numbers, so that a bad
# value reaches the reader; protobuf would put the default in its place.
_MESSAGES: dict[str, dict[str, tuple[int, str, str | None]]] = {
    "Piece": {"text": (1, "bytes", None), "score": (2, "float", None), "type": (3, "int32", "1")},
    "Trainer": {
        "model_type": (3, "int32", "1"),
        "vocab_size": (4, "int32", None),
        "whitespace_as_suffix": (24, "bool", None),
        "byte_fallback": (35, "bool", None),
        "unk_id": (40, "int32", None),
        "bos_id": (41, "int32", None),
        "eos_id": (42, "int32", None),
        "pad_id": (43, "int32", None),
        "unk_surface": (44, "bytes", r" \342\201\207 "),
        "unk_piece": (45, "bytes", None),
        "bos_piece": (46, "bytes", None),
        "eos_piece": (47, "bytes", None),
        "pad_piece": (48, "bytes", None),
    },
    "Normalizer": {
        "name": (1, "bytes", None),
        "charsmap": (2, "bytes", None),
        "add_dummy_prefix": (3, "bool", "true"),
        "remove_extra_whitespaces": (4, "bool", "true"),
        "escape_whitespaces": (5, "bool", "true"),
    },
    "Model": {
        "pieces": (1, "Piece", None),
        "trainer": (2, "Trainer", None),
        "normalizer": (3, "Normalizer", None),
        "denormalizer": (5, "Normalizer", None),
    },
}
SPACE_FLAGS = ("add_dummy_prefix", "remove_extra_whitespaces", "escape_whitespaces")


@cache
def model_message() -> Any:
    """The message class of a whole file. It has its own pool, so it clashes with no other."""
    from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

    types: Any = descriptor_pb2.FieldDescriptorProto
    file = descriptor_pb2.FileDescriptorProto(name="model.proto", syntax="proto2")
    for message_name, fields in _MESSAGES.items():
        message = file.message_type.add(name=message_name)
        for name, (number, kind, default) in fields.items():
            is_message = kind in _MESSAGES
            message.field.add(
                name=name,
                number=number,
                label=types.LABEL_REPEATED if name == "pieces" else types.LABEL_OPTIONAL,
                type=getattr(types, "TYPE_MESSAGE" if is_message else f"TYPE_{kind.upper()}"),
                type_name=f".{kind}" if is_message else None,
                default_value=default,
            )
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("Model"))
