import random

import numpy as np
import pytest
import tokenizers

import support
from support.documents import needs_old
from tokkit import ConfigError, InputError

FIELDS = {"input_ids": "ids", "attention_mask": "attention_mask", "token_type_ids": "type_ids"}


@pytest.fixture(scope="module")
def tok():
    return support.trained("wordpiece")


def random_options(rng, has_pairs):
    max_length = rng.choice([None, *range(5, 20)])
    return {
        "max_length": max_length,
        "truncation": rng.choice(["longest_first", "only_first", "only_second"][: 2 + has_pairs]),
        "truncation_side": rng.choice(["left", "right"]),
        "stride": max_length and rng.choice([None, None, 0, 1, 2]),
        "padding": rng.choice(["longest", "max_length"]) if max_length else "longest",
        "padding_side": rng.choice(["left", "right"]),
        "pad_to_multiple_of": rng.choice([None, 4]),
        "add_special_tokens": rng.random() < 0.8,
    }


def in_tokenizers(library, texts, pairs, options):
    library.no_truncation()
    if options["max_length"]:
        library.enable_truncation(
            options["max_length"],
            stride=options["stride"] or 0,
            strategy=options["truncation"],
            direction=options["truncation_side"],
        )
    library.enable_padding(
        direction=options["padding_side"],
        length=options["max_length"] if options["padding"] == "max_length" else None,
        pad_to_multiple_of=options["pad_to_multiple_of"],
    )
    examples = list(zip(texts, pairs, strict=True)) if pairs else texts
    encodings = library.encode_batch(examples, add_special_tokens=options["add_special_tokens"])
    has_windows = options["stride"] is not None
    rows = [(at, w) for at, e in enumerate(encodings) for w in [e, *e.overflowing * has_windows]]
    expected = {key: [getattr(row, name) for _, row in rows] for key, name in FIELDS.items()}
    return expected | (
        {"overflow_to_sample_mapping": [at for at, _ in rows]} if has_windows else {}
    )


@needs_old
def test_the_arrays_are_those_of_tokenizers(tok, tmp_path):
    tok.save(tmp_path / "t.json")
    library = tokenizers.Tokenizer.from_file(str(tmp_path / "t.json"))
    rng, words, compared = random.Random(0), " ".join(support.corpus()).split(), 0

    def some_texts():
        return [" ".join(rng.choices(words, k=rng.randint(0, 6))) for _ in range(3)]

    for _ in range(1000):
        texts, pairs = some_texts(), rng.choice([None, some_texts()])
        options = random_options(rng, has_pairs=bool(pairs))
        try:
            arrays = tok.encode_padded(texts, pairs=pairs, **options)
        except InputError as error:
            if "does not fit" in str(error):
                with pytest.raises(BaseException, match="too short|stride"):  # noqa: RUF043
                    in_tokenizers(library, texts, pairs, options)
            continue
        compared += 1
        actual = {key: array.tolist() for key, array in arrays.items()}
        assert actual == in_tokenizers(library, texts, pairs, options), (texts, pairs, options)
    assert compared > 600


def test_the_arrays_suit_a_model(tok):
    batch = tok.encode_padded(iter(["a", "a a a"]), pad_token="[MASK]", padding_side="left")
    assert {array.dtype for array in batch.values()} == {np.dtype(np.int64)}
    assert tok.decode(batch["input_ids"][0]) == "[MASK] [MASK] [CLS] a [SEP]"
    assert tok.encode_padded([], max_length=4, stride=0)["input_ids"].shape == (0, 0)


def test_typed_special_tokens_stay_text(tok):
    separator = tok.special_tokens["[SEP]"]
    for allowed, count in (((), 1), ("all", 2)):
        ids = tok.encode_padded(["[SEP]"], allowed_special=allowed)["input_ids"]
        assert (ids == separator).sum() == count


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"pairs": ["a", "b"]}, InputError, "1 texts but 2 pairs"),
        ({"pairs": "a"}, InputError, "not one str"),
        ({"max_length": 1}, ConfigError, "max_length=3 or more"),
        ({"max_length": 4, "stride": 2}, InputError, "stride=2 must be less than the 2 tokens"),
        ({"max_length": 4, "truncation": "middle"}, ConfigError, "truncation must be one of"),
        ({"max_length": 4, "truncation": "only_second"}, ConfigError, "needs pairs"),
        ({"stride": 1}, ConfigError, "needs max_length"),
        ({"padding": "max_length"}, ConfigError, "needs max_length"),
        ({"padding_side": "up"}, ConfigError, "padding_side must be one of"),
        ({"pad_token": "<pad>"}, ConfigError, "piece of the vocabulary"),
    ],
)
def test_a_mistake_is_named(tok, options, error, message):
    with pytest.raises(error, match=message):
        tok.encode_padded(["a a a a"], **options)


def test_a_tokenizer_with_no_padding_token_asks_for_one():
    with pytest.raises(ConfigError, match="pad_token='<unk>'"):
        support.trained("bpe").encode_padded(["a"])
