"""Lines for the kernel's reader of JSON Lines, and the check that tests and the fuzzer share."""

import json

from tokkit.engine.native.buffers import json_texts, texts_in


def random_line(rng):
    text = "".join(rng.choices('ab "\\/\n\t\b\f\r\0é한😀\ufeff', k=rng.choice([0, 3, 30])))
    other = rng.choice([1, -0.5e-7, None, True, [], {}, [1, {"text": "inner"}], "x" * 70])
    items = [("text", text + "y" * rng.choice([0, 63, 130])), ("other", other)]
    return json.dumps(dict(rng.sample(items, 2)), ensure_ascii=rng.random() < 0.5)


def kernel_takes(lines):
    """Whether the kernel reads the lines. If it does, it must read them as Python does."""
    texts = json_texts("".join(f"{line}\n" for line in lines).encode(), "text")
    if texts:
        parse = json.JSONDecoder(strict=False).decode
        assert texts_in(texts) == [parse(line)["text"] for line in lines], lines
    return bool(texts)
