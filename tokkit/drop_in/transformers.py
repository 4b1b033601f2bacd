"""A transformers tokenizer that runs on a tokkit backend."""

import os
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from tokkit.drop_in.rows import EncodedText, Reader, Row
from tokkit.errors import InputError, UnsupportedError, missing_extra
from tokkit.interop.transformers_files.metadata import SETTINGS, transformers_settings
from tokkit.model_inputs.padding import Padding, pad_id, stored_side
from tokkit.model_inputs.truncation import Truncation, template_parts
from tokkit.stages.added_tokens import FLAGS, AddedToken
from tokkit.storage import writing
from tokkit.tokenizer import Tokenizer

try:
    import transformers
except ImportError:
    raise missing_extra("as_transformers()", "transformers") from None

_FIELDS = {
    "token_type_ids": "type_ids",
    "attention_mask": "attention_mask",
    "special_tokens_mask": "special_tokens_mask",
    "offsets_mapping": "offsets",
}
"""The attribute of a row that each `return_...` argument asks for."""


class TokkitTokenizer(transformers.PreTrainedTokenizerBase):  # type: ignore[misc]
    """As in transformers, a typed special token is that token, unless `split_special_tokens`."""

    is_fast = True

    def __init__(self, tok: Tokenizer) -> None:
        spec = tok.spec
        self.tokkit = tok
        # The token-classification pipeline looks here to tell the pieces of one word.
        prefix = spec.model.continuation_prefix or None
        self._tokenizer = SimpleNamespace(model=SimpleNamespace(continuing_subword_prefix=prefix))
        settings = {
            **transformers_settings(spec),
            "chat_template": spec.metadata.get("chat_template"),
            "padding_side": stored_side(spec, "padding"),
            "truncation_side": stored_side(spec, "truncation"),
        }
        others = [token for token in spec.special_tokens if token not in spec.roles.values()]
        super().__init__(**settings, **spec.roles, extra_special_tokens=others)

    def __len__(self) -> int:
        return self.tokkit.vocab_size

    @property
    def vocab_size(self) -> int:
        """As in transformers, without the added tokens that lie outside the model."""
        return len(self.tokkit.spec.model.ids)

    def get_vocab(self) -> dict[str, int]:
        return dict(self.tokkit.vocab)

    vocab = property(get_vocab)

    def get_added_vocab(self) -> dict[str, int]:
        return {token.content: token.id for token in self.tokkit.spec.added_tokens}

    added_tokens_encoder = property(get_added_vocab)

    @property
    def added_tokens_decoder(self) -> dict[int, Any]:
        return {
            token.id: transformers.AddedToken(token.content, **_flags(token))
            for token in self.tokkit.spec.added_tokens
        }

    def _add_tokens(self, new_tokens: Sequence[Any], special_tokens: bool = False) -> int:
        tok, added = self.tokkit, {token.content: token for token in self.tokkit.spec.added_tokens}
        next_id, changed = tok.vocab_size, 0
        for token in filter(str, new_tokens):
            content = str(token)
            flags = {"normalized": not special_tokens} if isinstance(token, str) else _flags(token)
            flags["special"] = special_tokens or flags.get("special", False)
            token_id = added[content].id if content in added else tok.vocab.get(content, next_id)
            next_id += token_id == next_id
            new = AddedToken(token_id, content, **flags)
            changed += added.get(content) != new
            added[content] = new
        spec = replace(tok.spec, added_tokens=tuple(added.values()))
        self.tokkit = Tokenizer(spec, backend=tok.backend)
        return changed

    def num_special_tokens_to_add(self, pair: bool = False) -> int:
        template = self.tokkit.spec.template
        return sum(len(part.ids) for part in (template.pair if pair else template.single))

    def _convert_token_to_id_with_added_voc(self, token: str) -> int | None:
        vocab = self.tokkit.vocab
        return vocab.get(token, vocab.get(self.unk_token))

    def _convert_id_to_token(self, index: int) -> str | None:
        pieces = self.tokkit.spec.pieces
        return pieces[index] if 0 <= index < len(pieces) else None

    def convert_ids_to_tokens(self, ids: Any, skip_special_tokens: bool = False) -> Any:
        if isinstance(ids, int):
            return self._convert_id_to_token(ids)
        skipped = set(self.all_special_ids if skip_special_tokens else ())
        return [self._convert_id_to_token(i) for i in map(int, ids) if i not in skipped]

    def convert_tokens_to_string(self, tokens: Sequence[str]) -> str:
        vocab = self.tokkit.vocab
        if all(token in vocab for token in tokens):
            return self.tokkit.decode([vocab[token] for token in tokens])
        pieces = list(tokens)  # pipelines pass the text that an unknown token stood for
        for decoder in self.tokkit.spec.decoders:
            pieces = decoder.decode(pieces)
        return "".join(pieces).encode("utf-8", "surrogateescape").decode("utf-8", "replace")

    def tokenize(
        self, text: str, pair: str | None = None, add_special_tokens: bool = False, **options: Any
    ) -> list[str]:
        batch = self(text, pair, add_special_tokens=add_special_tokens, **options)
        return list(batch.tokens())

    def _decode(
        self,
        token_ids: Any,
        skip_special_tokens: bool = False,
        clean_up_tokenization_spaces: bool | None = None,
        **_: Any,
    ) -> str:
        ids = token_ids["input_ids"] if isinstance(token_ids, dict) else token_ids
        # Many models have more embeddings than tokens, and transformers passes over those ids.
        known = [
            token
            for token in ([ids] if isinstance(ids, int) else ids)
            if token < 0 or self._convert_id_to_token(token) is not None
        ]
        text = self.tokkit.decode(known, skip_special_tokens=skip_special_tokens)
        if clean_up_tokenization_spaces is None:
            clean_up_tokenization_spaces = self.clean_up_tokenization_spaces
        is_bpe = self.tokkit.spec.model.kind in ("merges", "ranks", "scored_merges")
        if clean_up_tokenization_spaces and not is_bpe:  # transformers spares BPE too
            return str(self.clean_up_tokenization(text))
        return text

    def _encode_plus(self, text: Any, text_pair: Any = None, **options: Any) -> Any:
        if options.get("sanitize_control_tokens"):
            raise UnsupportedError("as_transformers() does not offer sanitize_control_tokens.")
        in_words = bool(options.get("is_split_into_words"))
        is_batch = _is_batch(text, in_words)
        examples = _examples(text, text_pair, in_words) if is_batch else [(text, text_pair)]
        by_example = self._rows(self._sources(examples, in_words, options), options)
        rows = list(chain.from_iterable(by_example))
        self._pad_rows(rows, options)

        data: dict[str, Any] = {"input_ids": [row.ids for row in rows]}
        for name, attribute in _FIELDS.items():
            wanted = options.get(f"return_{name}")
            if name in self.model_input_names if wanted is None else wanted:
                data[name.replace("offsets", "offset")] = [getattr(row, attribute) for row in rows]
        if options.get("return_length"):
            data["length"] = list(map(len, rows))
        for row in rows:
            self._eventual_warn_about_too_long_sequence(
                row.ids, options.get("max_length"), options.get("verbose", True)
            )
        if options.get("return_overflowing_tokens"):
            numbers = [number for number, found in enumerate(by_example) for _ in found]
            data["overflow_to_sample_mapping"] = numbers
        elif not is_batch and options.get("return_tensors") is None:
            data = {key: value if key == "length" else value[0] for key, value in data.items()}
        return transformers.BatchEncoding(data, rows, tensor_type=options.get("return_tensors"))

    def _sources(
        self, examples: list[tuple[Any, Any]], in_words: bool, options: dict[str, Any]
    ) -> list[list[EncodedText]]:
        """The one or two texts of each example, encoded in one batch."""
        splits = options.get("split_special_tokens")
        splits = self.split_special_tokens if splits is None else splits
        reader = Reader(self.tokkit, frozenset(() if splits else self.tokkit.special_tokens))
        texts = [[first] if second is None else [first, second] for first, second in examples]
        flat = chain.from_iterable(texts)
        words = chain.from_iterable(flat) if in_words else flat
        encoded = iter(self.tokkit.encode_batch(words, allowed_special=reader.allowed))

        def ids(text: Any) -> list[int]:
            return list(chain(*islice(encoded, len(text)))) if in_words else next(encoded)

        return [[EncodedText(reader, text, ids(text)) for text in example] for example in texts]

    def _rows(self, examples: list[list[EncodedText]], options: dict[str, Any]) -> list[list[Row]]:
        truncation = None
        if (strategy := options["truncation_strategy"].value) != "do_not_truncate":
            stride = options.get("stride", 0) if options.get("return_overflowing_tokens") else None
            truncation = Truncation(options["max_length"], strategy, self.truncation_side, stride)
        template, adds = self.tokkit.spec.template, options.get("add_special_tokens", True)
        rows = []
        for number, sources in enumerate(examples):
            parts = template_parts(template, is_pair=len(sources) > 1, add_special_tokens=adds)
            first, second = len(sources[0].ids), sum(len(source.ids) for source in sources[1:])
            windows = (
                truncation.windows(first, second, truncation.room(parts), number)
                if truncation
                else [(0, first, 0, second)]
            )
            rows.append([Row(sources, parts, window) for window in windows])
        return rows

    def _pad_rows(self, rows: list[Row], options: dict[str, Any]) -> None:
        if (strategy := options["padding_strategy"].value) == "do_not_pad":
            return
        padding = Padding(
            strategy,
            options.get("padding_side") or self.padding_side,
            options.get("pad_to_multiple_of") or None,
            pad_id(self.tokkit.spec, self.tokkit.vocab, self.pad_token),
            self.pad_token_type_id,
        )
        width = padding.width(max(map(len, rows), default=0), options.get("max_length"))
        for row in rows:
            row.pad(width, padding.padding_side, padding.pad_id, padding.pad_type_id)

    def save_pretrained(
        self, save_directory: str | os.PathLike[str], *, push_to_hub: bool = False, **_: Any
    ) -> tuple[str, ...]:
        """Write a folder that `AutoTokenizer` and `tokkit.load` open."""
        if push_to_hub:
            raise UnsupportedError("Save the folder first, then upload it with `hf upload`.")
        spec = self.tokkit.spec
        settings = {key: getattr(self, key) for key in (*SETTINGS, "chat_template")}
        metadata = {**spec.metadata, **settings, "roles": self.special_tokens_map}
        folder = f"{Path(save_directory)}{os.sep}"
        written = writing.save(replace(spec, metadata=metadata), folder, "huggingface")
        return tuple(map(str, written.files))


def _flags(token: Any) -> dict[str, bool]:
    return {flag: getattr(token, flag) for flag in FLAGS}


def _is_batch(text: Any, in_words: bool) -> bool:
    if in_words and isinstance(text, str):
        raise InputError("With is_split_into_words, a text is a list of words, not one str.")
    if not isinstance(text, list | tuple):
        return False
    return not in_words or (bool(text) and isinstance(text[0], list | tuple))


def _examples(texts: Any, pairs: Any, in_words: bool) -> list[tuple[Any, Any]]:
    if pairs is None:
        return [
            (text[0], text[1]) if _is_batch(text, in_words) and len(text) == 2 else (text, None)
            for text in texts
        ]
    if isinstance(pairs, str) or len(pairs) != len(texts):
        raise InputError(f"text_pair must be a list of {len(texts)} texts, as text is.")
    return list(zip(texts, pairs, strict=True))
