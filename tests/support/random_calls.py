"""Seeded random calls of a transformers tokenizer, and all that can be seen of their results."""

import random

import support

FIELDS = ("ids", "type_ids", "tokens", "offsets", "word_ids", "sequence_ids", "attention_mask")
LOOKUPS = (
    *("char_to_token", "char_to_word", "token_to_chars", "token_to_sequence", "token_to_word"),
    *("word_to_chars", "word_to_tokens"),
)


def random_calls(tokenizer, count, seed=0):
    """Pairs of arguments and options."""
    rng = random.Random(seed)
    scraps = "".join(text[:200] for text in support.hard_texts())
    words = " ".join(support.corpus()).split()
    added = list(tokenizer.get_added_vocab())[:8] or [""]

    def part():
        start = rng.randrange(len(scraps))
        scrap = scraps[start : start + rng.randint(1, 8)]
        rare = rng.choice([rng.choice(added), "  ", "\n", ""])
        return rng.choice([scrap, rare, *[f" {rng.choice(words)}" for _ in range(3)]])

    def text(in_words):
        parts = [part() for _ in range(rng.choice([0, 1, 3, 6, 12]))]
        return [word.strip(" ") for word in parts] if in_words else "".join(parts)

    choices = {
        "add_special_tokens": [True, False],
        "padding": [True, "max_length"],
        "padding_side": ["left", "right"],
        "pad_to_multiple_of": [4],
        "split_special_tokens": [True, False],
        "return_tensors": ["np"],
        "return_attention_mask": [True, False],
        "return_token_type_ids": [True, True, False],
        "return_special_tokens_mask": [True],
        "return_offsets_mapping": [True],
        "return_length": [True],
    }
    for _ in range(count):
        options = {key: rng.choice(among) for key, among in choices.items() if rng.random() < 0.35}
        in_words, size, sides = rng.random() < 0.25, rng.choice([0, 1, 3]), rng.choice([1, 2])
        if in_words:
            options["is_split_into_words"] = True
        if rng.random() < 0.5:
            options["truncation"] = rng.choice([True, True, "only_first", "only_second"])
            options["return_overflowing_tokens"] = rng.random() < 0.6
            options["stride"] = rng.choice([0, 0, 2])
        if "truncation" in options or options.get("padding") == "max_length":
            options["max_length"] = rng.choice([4, 12, 16, 24, 40])
        texts = [[text(in_words) for _ in range(size)] or text(in_words) for _ in range(sides)]
        if size and sides == 2 and rng.random() < 0.2:
            texts = [list(zip(*texts, strict=True))]
        yield texts, options, rng.choice(["left", "right"])


def outcome(tokenizer, texts, options, truncation_side):
    tokenizer.truncation_side = truncation_side
    try:
        batch = tokenizer(*texts, **options)
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # tokenizers panics on some strides
        return {"error": type(error).__name__}
    rows = range(len(batch._encodings))
    seen = {key: _plain(value) for key, value in batch.items()}
    seen["keys"], seen["n_sequences"] = list(batch), batch.n_sequences
    for name in "tokens", "word_ids", "sequence_ids":
        seen[name] = [getattr(batch, name)(row) for row in rows]
    rng = random.Random(repr(texts))
    seen["places"] = [_look_up(batch, row, rng) for row in rows for _ in range(5)]
    seen["encodings"] = [_fields(batch[row]) for row in reversed(rows)]
    seen["decoded"] = [
        tokenizer.decode(ids, skip_special_tokens=skip)
        for row in rows
        for ids in (batch[row].ids, batch[row].ids[::-1] * 2)
        for skip in (False, True)
    ]
    seen["batch"] = tokenizer.batch_decode(
        [batch[row].ids for row in rows], skip_special_tokens=True
    )
    return seen


def _look_up(batch, row, rng):
    name, place = rng.choice(LOOKUPS), rng.choice([-1, 0, 0, 1, 1, 2, 3, 5, 8, 13, 21])
    sequence = [] if name.startswith("token") else [rng.choice([0, 0, 1])]
    try:
        return name, getattr(batch, name)(row, place, *sequence)
    except Exception as error:
        return name, type(error)


def _fields(encoding):
    return [getattr(encoding, name) for name in FIELDS], list(map(_fields, encoding.overflowing))


def _plain(value):
    if not hasattr(value, "dtype"):
        return value
    return str(value.dtype), value.shape, [row.tolist() for row in value]


def roberta_folder(folder):
    """A small tokenizer of RoBERTa's own class."""
    from transformers import RobertaTokenizer

    special = ("<s>", "<pad>", "</s>", "<unk>", "<mask>")
    tok = support.trained("bbpe", split="gpt2", special_tokens=special)
    RobertaTokenizer(dict(tok.vocab), list(tok.spec.model.merges)).save_pretrained(folder)
    return folder
