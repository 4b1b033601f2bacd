"""A spec running on a backend."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any, Literal, NoReturn, TypeVar

from tokkit.contracts.backend import (
    Backend,
    DecodeRequest,
    EncodeRequest,
    Runner,
    RunRequest,
    Token,
)
from tokkit.contracts.difference import warn_of
from tokkit.contracts.registry import registry
from tokkit.engine.streaming import TextStream, checked_ids
from tokkit.errors import ConfigError
from tokkit.records import FrozenDict
from tokkit.spec import AllowedSpecial, Spec
from tokkit.storage.reading import locate, read_spec
from tokkit.support import arguments
from tokkit.support.caching import cached_property

if TYPE_CHECKING:
    from tokkit.contracts.backend import Flat
    from tokkit.drop_in.tiktoken import TiktokenEncoding
    from tokkit.engine.cuts import Cuts
    from tokkit.engine.sampling.sampler import Sampler
    from tokkit.model_inputs.boundaries import Boundary
    from tokkit.model_inputs.chat.encoding import Chat, ChatEncoder
    from tokkit.model_inputs.padding import Numbers
    from tokkit.model_inputs.truncation import Side, Strategy

Result = TypeVar("Result")

_MAX_KEPT_ENCODERS = 32
_LONG_TO_COUNT = 1 << 12  # from here on, a list of ids costs more than a request


class Tokenizer:
    """Immutable, thread-safe, safe across `fork`, and picklable.

    A special token's spelling in a text is plain text, unless `allowed_special` ("all" or a
    collection) names it. `add_special_tokens=True` applies the template.
    """

    _spec: Spec
    _backend: Backend
    _runner: Runner
    _encoders: dict[Any, Callable[[str], list[int]]]

    def __init__(self, spec: Spec, *, backend: str = "native") -> None:
        if not isinstance(spec, Spec):
            raise ConfigError(
                f"Tokenizer takes a Spec, not {type(spec).__name__}. For a file, use tokkit.load."
            )
        self.__setstate__((spec, registry.get("backend", backend)))
        warn_of(self._runner.differences, f"The {backend} backend")

    @classmethod
    def quietly(cls, spec: Spec, backend: str | Backend) -> Tokenizer:
        """For a tool that reports the backend's differences itself, and wants no warning."""
        tokenizer = cls.__new__(cls)
        found = registry.get("backend", backend) if isinstance(backend, str) else backend
        tokenizer.__setstate__((spec, found))
        return tokenizer

    def __getstate__(self) -> tuple[Spec, Backend]:
        # The backend goes by class, not by name, so a spawned worker needs no `register` call.
        return self._spec, self._backend

    def __setstate__(self, state: tuple[Spec, Backend]) -> None:
        spec, backend = state
        runner = backend.load(RunRequest(spec=spec))
        vars(self).update(_spec=spec, _backend=backend, _runner=runner, _encoders={})

    def __deepcopy__(self, memo: object) -> Tokenizer:
        return self  # it is immutable, and scikit-learn copies it for every fit

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError(f"A Tokenizer is immutable, so {name} cannot be set.")

    def __delattr__(self, name: str) -> NoReturn:
        raise AttributeError(f"A Tokenizer is immutable, so {name} cannot be deleted.")

    def __repr__(self) -> str:
        return f"<Tokenizer {self._spec.model.kind}, {self.vocab_size:,} ids, on {self.backend}>"

    @property
    def spec(self) -> Spec:
        """The tokenizer as data: its stages, vocabulary and metadata."""
        return self._spec

    @property
    def backend(self) -> str:
        """The name of the backend that runs it."""
        return self._backend.name

    @property
    def runner(self) -> Runner:
        """The backend's own object, for tools. It checks no argument."""
        return self._runner

    @property
    def runs_in_kernel(self) -> bool:
        """False on another backend, or if any stage runs in Python. `explain` names those."""
        return not self._runner.outside_kernel

    @property
    def fingerprint(self) -> str:
        """A hash of all that decides ids, the same in every release."""
        return self._spec.fingerprint

    @cached_property
    def vocab(self) -> Mapping[str, int]:
        """The id of each piece. Byte-level pieces are spelled in GPT-2's alphabet."""
        added = {token.content: token.id for token in self._spec.added_tokens}
        return FrozenDict({**self._spec.model.ids, **added})

    @property
    def vocab_size(self) -> int:
        """The highest id plus one."""
        return len(self._spec.pieces)

    @property
    def special_tokens(self) -> Mapping[str, int]:
        """The id of each special token."""
        return self._spec.special_tokens

    @cached_property
    def token_bytes(self) -> tuple[bytes | None, ...]:
        """The bytes that each id adds in the middle of a text; None if special or unused."""
        from tokkit.engine.token_bytes import token_bytes

        return token_bytes(self._spec)

    def with_backend(self, backend: str) -> Tokenizer:
        """The same spec on another backend."""
        return Tokenizer(self._spec, backend=backend)

    def with_tokens(self, tokens: Iterable[str], *, special: bool = False) -> Tokenizer:
        """A tokenizer that also has these whole tokens. Every old id keeps its piece.

        A plain token matches wherever it is typed; a special one only under `allowed_special`.
        """
        from tokkit.engine.adding_tokens import with_tokens

        return Tokenizer(with_tokens(self._spec, tokens, special), backend=self.backend)

    def with_settings(
        self,
        *,
        template: str | None = None,
        pair_template: str | None = None,
        roles: Mapping[str, str | None] | None = None,
        chat_template: str | Mapping[str, str] | None = None,
    ) -> Tokenizer:
        """A tokenizer with these settings, whose tokens must be special or added ones.

        Templates read as in "<s> $A </s>", and `roles` as in {"bos_token": "<s>"}. What is left
        out stays, but a new `template` also goes around each text of a pair.
        """
        from tokkit.model_inputs.settings import with_settings

        spec = with_settings(self._spec, template, pair_template, roles, chat_template)
        return Tokenizer(spec, backend=self.backend)

    def save(self, path: str | os.PathLike[str], *, format: str | None = None) -> None:
        """Write the tokenizer in `format`, or in the one that the file's name implies."""
        from tokkit.storage.writing import save

        save(self._spec, path, format)

    def encode(
        self, text: str, *, add_special_tokens: bool = False, allowed_special: AllowedSpecial = ()
    ) -> list[int]:
        """The ids of one text."""
        key: Any = add_special_tokens
        if allowed_special != ():
            named = "all" if allowed_special == "all" else self._spec.allowed(allowed_special)
            key = add_special_tokens, named
        try:
            encoder = self._encoders[key]
        except KeyError:
            encoder = self._new_encoder(key, add_special_tokens, allowed_special)
        try:
            return encoder(text)
        except (TypeError, ValueError) as error:
            failure = error
        arguments.check_text(text)
        raise failure

    def encode_batch(
        self,
        texts: Iterable[str],
        *,
        add_special_tokens: bool = False,
        allowed_special: AllowedSpecial = (),
        threads: int | None = None,
    ) -> list[list[int]]:
        """The ids of each text."""
        run = self._runner.encode_batch
        return self._encode(run, texts, add_special_tokens, allowed_special, threads)

    def encode_flat(
        self,
        texts: Iterable[str],
        *,
        add_special_tokens: bool = False,
        allowed_special: AllowedSpecial = (),
        threads: int | None = None,
    ) -> Flat:
        """`(ids, starts)`, as uint32 and int64: text i has `ids[starts[i] : starts[i + 1]]`."""
        run = self._runner.encode_flat
        return self._encode(run, texts, add_special_tokens, allowed_special, threads)

    def segment(
        self, text: str, *, add_special_tokens: bool = False, allowed_special: AllowedSpecial = ()
    ) -> list[Token]:
        """The tokens of one text, with their places in it."""
        if make_tokens := self._runner.make_tokens:
            allowed = self._spec.allowed(allowed_special)
            return make_tokens(arguments.check_text(text), bool(add_special_tokens), allowed)
        texts, run = [arguments.check_text(text)], self._runner.segment_batch
        (matches,) = self._encode(run, texts, add_special_tokens, allowed_special, 1)
        pieces: Any = self._spec.pieces
        return [Token(token, pieces[token], start, end) for token, start, end in matches]

    def sample(
        self,
        text: str,
        *,
        seed: int | None = None,
        dropout: float | None = None,
        alpha: float | None = None,
        add_special_tokens: bool = False,
        allowed_special: AllowedSpecial = (),
    ) -> list[int]:
        """The ids of a random segmentation: by `dropout` for BPE, or by `alpha` for Unigram.

        One seed and one text give the same ids everywhere. With no seed, each call draws afresh.
        """
        sampler = self._sampler_for(self._spec.allowed(allowed_special))
        ids = sampler.sample(arguments.check_text(text), sampler.strength(dropout, alpha), seed)
        if dropout == 0:  # some models take a word whole that their merges would not build
            ids = self.encode(text, allowed_special=allowed_special)
        return self._spec.template.around(ids) if add_special_tokens else ids

    def nbest(
        self,
        text: str,
        n: int,
        *,
        add_special_tokens: bool = False,
        allowed_special: AllowedSpecial = (),
    ) -> list[list[int]]:
        """The ids of up to `n` segmentations under Unigram, best first; `encode`'s leads."""
        first = self.encode(text, allowed_special=allowed_special)
        sampler = self._sampler_for(self._spec.allowed(allowed_special))
        rows = sampler.nbest(text, arguments.positive_int(n, "n"), first)
        return list(map(self._spec.template.around, rows)) if add_special_tokens else rows

    def count(
        self, text: str, *, add_special_tokens: bool = False, allowed_special: AllowedSpecial = ()
    ) -> int:
        """The number of tokens in one text."""
        if self._runner.checks_input and type(text) is str and len(text) >= _LONG_TO_COUNT:
            with suppress(ValueError):  # `encode` says what is wrong, or does without cuts
                return self._runner.count(text, self._request(add_special_tokens, allowed_special))
        return len(
            self.encode(
                text, add_special_tokens=add_special_tokens, allowed_special=allowed_special
            )
        )

    def truncate(
        self,
        text: str,
        max_tokens: int,
        *,
        side: Side = "right",
        add_special_tokens: bool = False,
        allowed_special: AllowedSpecial = (),
    ) -> str:
        """`text`, cut at `side` so that it encodes to at most `max_tokens`."""
        from tokkit.model_inputs.clipping import truncate

        request = self._request(add_special_tokens, allowed_special)
        return truncate(self._runner, self._cuts, request, text, max_tokens, side)

    def chunks(
        self,
        text: str,
        max_tokens: int,
        *,
        boundary: Boundary = "word",
        overlap: int = 0,
        add_special_tokens: bool = False,
        allowed_special: AllowedSpecial = (),
    ) -> list[str]:
        """Slices of `text` that each encode to at most `max_tokens`, and end at a `boundary`.

        Each repeats up to `overlap` tokens of the one before. With none, they add up to `text`.
        """
        from tokkit.model_inputs.chunking import chunks

        request = self._request(add_special_tokens, allowed_special)
        text = arguments.check_text(text)
        return chunks(self._runner, request, text, max_tokens, overlap, boundary)

    def encode_padded(
        self,
        texts: Iterable[str],
        *,
        pairs: Iterable[str] | None = None,
        max_length: int | None = None,
        truncation: Strategy = "longest_first",
        truncation_side: Side | None = None,
        stride: int | None = None,
        padding: Literal["longest", "max_length"] = "longest",
        padding_side: Side | None = None,
        pad_to_multiple_of: int | None = None,
        pad_token: str | None = None,
        add_special_tokens: bool = True,
        allowed_special: AllowedSpecial = (),
        threads: int | None = None,
    ) -> dict[str, Numbers]:
        """`input_ids`, `attention_mask` and `token_type_ids`, as int64 arrays of one shape.

        With `stride`, a long text gives several rows that share so many tokens, and
        `overflow_to_sample_mapping` has each row's text. The sides and the padding token default
        to the tokenizer's own.
        """
        from tokkit.model_inputs.clipping import encode_enough
        from tokkit.model_inputs.padding import Padding, cutting, padded
        from tokkit.model_inputs.truncation import template_parts

        spec, is_pair = self._spec, pairs is not None
        cut = cutting(spec, max_length, truncation, truncation_side, stride, is_pair)
        fill = Padding.of(spec, self.vocab, padding, padding_side, pad_to_multiple_of, pad_token)
        parts = template_parts(
            spec.template, is_pair=is_pair, add_special_tokens=add_special_tokens
        )
        encode = partial(self.encode_flat, allowed_special=allowed_special, threads=threads)
        first, second = encode_enough(encode, self._cuts, texts, pairs, parts, cut)
        return padded(first, second, parts, cut, fill)

    def encode_chat(
        self,
        messages: Iterable[Any],
        *,
        add_generation_prompt: bool = False,
        tools: Iterable[Any] | None = None,
        chat_template: str | None = None,
        allowed_in_answers: Collection[str] = (),
        **variables: Any,
    ) -> Chat:
        """The `ids` and `assistant_mask` of a chat. Only its template can write a control id.

        `chat_template` is a template's name or text. `allowed_in_answers` names control tokens,
        such as `<think>`, that the assistant's messages may spell.
        """
        return self._chat_encoder.encode(
            messages, add_generation_prompt, tools, chat_template, allowed_in_answers, variables
        )

    def as_transformers(self, **transformers_options: Any) -> Any:
        """A `PreTrainedTokenizerFast` on tokkit's kernel. The options are `from_pretrained`'s."""
        from tokkit.drop_in.transformers import as_transformers

        return as_transformers(self._spec, transformers_options)

    def as_tiktoken(self) -> TiktokenEncoding:
        """This tokenizer with the methods of `tiktoken.Encoding`."""
        from tokkit.drop_in.tiktoken import TiktokenEncoding

        return TiktokenEncoding(self)

    def decode(
        self, ids: Iterable[int], *, skip_special_tokens: bool = False, skip_unused: bool = False
    ) -> str:
        """The text of `ids`. Bytes that make no character become U+FFFD.

        `skip_unused` drops the ids that have no piece, which a model with spare rows can give.
        """
        return self._decode(self._runner.decode_batch, [ids], skip_special_tokens, skip_unused)[0]

    def decode_batch(
        self,
        rows: Iterable[Iterable[int]],
        *,
        skip_special_tokens: bool = False,
        skip_unused: bool = False,
    ) -> list[str]:
        """The text of each row of ids."""
        rows = arguments.as_list(rows, "rows of ids")
        return self._decode(self._runner.decode_batch, rows, skip_special_tokens, skip_unused)

    def decode_bytes(
        self, ids: Iterable[int], *, skip_special_tokens: bool = False, skip_unused: bool = False
    ) -> bytes:
        """The UTF-8 of `ids`, with any cut character left as it is."""
        return self._decode(self._runner.decode_bytes, [ids], skip_special_tokens, skip_unused)[0]

    def decoder(
        self,
        *,
        prompt: Iterable[int] = (),
        stop: str | Iterable[str] = (),
        skip_special_tokens: bool = False,
        skip_unused: bool = False,
    ) -> TextStream:
        """A stream whose `push(id)` and `finish()` each return the newly final text.

        The text goes on from the ids of `prompt`, and ends before the first `stop` string.
        """
        return TextStream(
            self._runner,
            self._spec.pieces,
            prompt=prompt,
            stop=stop,
            skip_special_tokens=bool(skip_special_tokens),
            skip_unused=skip_unused,
        )

    @cached_property
    def _cuts(self) -> Cuts:
        from tokkit.engine.cuts import Cuts

        return Cuts(self._spec, self._runner.differences)

    @cached_property
    def _chat_encoder(self) -> ChatEncoder:
        from tokkit.model_inputs.chat.encoding import ChatEncoder

        return ChatEncoder(self._spec, self._backend, self._runner)

    @cached_property
    def _sampler_for(self) -> Callable[[frozenset[str]], Sampler]:
        from tokkit.engine.sampling.sampler import Sampler

        return lru_cache(4)(partial(Sampler, self._spec, use_kernel=self._runner.may_use_kernel))

    def _request(self, add_special_tokens: bool, allowed: AllowedSpecial) -> EncodeRequest:
        return EncodeRequest(
            add_special_tokens=bool(add_special_tokens), allowed_special=self._spec.allowed(allowed)
        )

    def _new_encoder(
        self, key: Any, add_special_tokens: bool, allowed: AllowedSpecial
    ) -> Callable[[str], list[int]]:
        run = self._runner.encoder(self._request(add_special_tokens, allowed))
        encoder = run if self._runner.checks_input else lambda text: run(arguments.check_text(text))
        if len(self._encoders) >= _MAX_KEPT_ENCODERS:
            self._encoders.clear()
        self._encoders[key] = encoder
        return encoder

    def _encode(
        self,
        run: Callable[[EncodeRequest], Result],
        texts: Iterable[str],
        add_special_tokens: bool,
        allowed: AllowedSpecial,
        threads: int | None,
    ) -> Result:
        arguments.require_texts(texts)
        request = EncodeRequest(
            texts=texts if type(texts) is list else list(texts),
            add_special_tokens=bool(add_special_tokens),
            allowed_special=self._spec.allowed(allowed),
            threads=arguments.thread_count(threads),
        )
        if self._runner.checks_input:
            try:
                return run(request)
            except (TypeError, ValueError):
                pass  # the check below finds the text and says what is wrong with it
        for row, text in enumerate(request.texts):
            arguments.check_text(text, row)
        return run(request)

    def _decode(
        self, run: Callable[[DecodeRequest], Result], rows: list[Any], skip: bool, skip_unused: bool
    ) -> Result:
        rows = [row if type(row) is list else arguments.as_list(row, "ids") for row in rows]
        if self._runner.checks_input:
            try:
                return run(DecodeRequest(rows=rows, skip_special_tokens=bool(skip)))
            except (TypeError, ValueError):
                pass  # the check below converts NumPy's integers, or names the bad id
        rows = [checked_ids(row, self._spec.pieces, skip_unused) for row in rows]
        return run(DecodeRequest(rows=rows, skip_special_tokens=bool(skip)))


def load(
    source: str | os.PathLike[str] | object,
    *,
    format: str | None = None,
    backend: str = "native",
    **options: Any,
) -> Tokenizer:
    """Open a file, a folder, `hf://org/name[@rev][/path]`, `tiktoken://NAME` or a library's object.

    A file gives the ids of the library that owns it, and so does one picked with `format`. A
    folder gives the model's ids, with all that its files declare. `options` supply what a
    format's files do not hold, such as a rank file's `split`.
    """
    registry.get("backend", backend)  # a misspelt name should not wait for a download
    if not isinstance(source, str | os.PathLike):
        from tokkit.storage.live import read_live

        return Tokenizer(read_live(source, format, options), backend=backend)
    return Tokenizer(read_spec(locate(source, format), options), backend=backend)


def require_tokenizer(value: object, name: str) -> None:
    if not isinstance(value, Tokenizer):
        raise ConfigError(
            f"{name} must be a tokkit.Tokenizer, not {type(value).__name__}. "
            "tokkit.load opens one from a file."
        )
