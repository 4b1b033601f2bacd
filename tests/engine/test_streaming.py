import random
from dataclasses import replace
from itertools import accumulate

import numpy as np
import pytest

import support
import tokkit
from support import kernel_cases, serving
from tokkit import ConfigError, InputError
from tokkit import plugin as p


def run(stream, ids):
    return [*map(stream.push, ids), stream.finish()]


def random_ids(rng, tok, most=12):
    used = [id for id, piece in enumerate(tok.spec.pieces) if piece is not None]
    return rng.choices(used, k=rng.randint(0, most))


def check_random_stream(seed):
    rng = random.Random(seed)
    native = tokkit.Tokenizer(kernel_cases.random_case(rng)[0])
    reference = native.with_backend("reference")
    for _ in range(8):
        ids, skip = random_ids(rng, native), rng.random() < 0.5
        parts = run(native.decoder(skip_special_tokens=skip), ids)
        assert "".join(parts) == reference.decode(ids, skip_special_tokens=skip)


def test_the_kernel_streams_the_whole_text_of_random_pipelines():
    for seed in range(150):
        check_random_stream(seed)


@pytest.mark.parametrize("shape", serving.SHAPES)
def test_the_kernel_releases_text_as_soon_as_its_twin(shape):
    rng, (native, reference, *_) = random.Random(shape), serving.on_every_backend(shape)
    for _ in range(40):
        ids = random_ids(rng, native, 3) + native.encode(" 🫠é▁ " + serving.mixed_text(rng, 1))
        ids = [id for id in ids if rng.random() < 0.9]
        ours, twins = (list(accumulate(run(tok.decoder(), ids))) for tok in (native, reference))
        assert ours[-1] == twins[-1]
        # The twin may be later with bytes that make no character.
        assert [text.rstrip("\ufffd") for text in ours] == [text.rstrip("\ufffd") for text in twins]


def before_the_first_stop(text, stops):
    for end in range(len(text) + 1):
        if found := [stop for stop in stops if text[:end].endswith(stop)]:
            return text[: end - max(map(len, found))], True
    return text, False


@pytest.mark.parametrize("shape", serving.SHAPES)
def test_a_prompt_and_stops_give_that_part_of_the_whole_text(shape):
    rng = random.Random(shape)
    for tok in serving.on_every_backend(shape):
        for _ in range(15):
            ids = serving.shaped(shape).encode(serving.mixed_text(rng, 2))
            at = rng.randint(0, len(ids))
            whole, prompt = tok.decode(ids), tok.decode(ids[:at])
            new = whole[len(prompt if whole.startswith(prompt) else prompt.rstrip("\ufffd")) :]
            starts = rng.choices(range(len(whole) + 1), k=rng.randint(0, 3))
            stops = [whole[i : i + rng.randint(1, 9)] + rng.choice(["", "", "~"]) for i in starts]
            stops = list(filter(None, stops))
            stream = tok.decoder(prompt=ids[:at], stop=stops)
            text = "".join(run(stream, ids[at:]))
            assert (text, stream.stopped) == before_the_first_stop(new, stops), tok


def test_only_what_may_become_a_stop_is_held_back():
    tok = support.trained("bbpe")
    ids = [tok.encode(char)[0] for char in "a<b<</x>y"]
    stream = tok.decoder(stop="</x>")
    assert [(stream.push(id), stream.stopped) for id in ids] == [
        *((text, False) for text in ("a", "", "<b", "", "<", "", "")),
        ("", True),
        ("", True),
    ]
    assert stream.finish() == ""
    assert run(tok.decoder(stop="</x>"), ids[:2]) == ["a", "", "<"]


def test_a_prompt_keeps_the_first_space_and_may_end_inside_a_character():
    llama = serving.shaped("llama")
    assert llama.decoder(prompt=llama.encode("at")).push(llama.vocab["▁the"]) == " the"
    tok = support.trained("bbpe")
    *prompt, last = tok.encode("a🫠")
    assert run(tok.decoder(prompt=np.array(prompt)), [np.int64(last)]) == ["🫠", ""]


def test_a_prompt_that_the_decoder_holds_back_is_not_repeated():
    spec = tokkit.Spec(p.Lookup(("a</w>", "b", "c</w>")), decoders=(p.SuffixDecoder(),))
    for backend in "native", "reference":
        stream = tokkit.Tokenizer(spec, backend=backend).decoder(prompt=[1, 0])
        assert run(stream, [1, 2]) == [" ", "b", "c"]


@pytest.mark.parametrize("backend", ["native", "reference", "huggingface", "tiktoken"])
def test_unused_ids_are_errors_unless_skipped(backend):
    spec = replace(support.trained("bbpe").spec, added_tokens=(p.AddedToken(1502, "<e>", True),))
    tok = tokkit.Tokenizer.quietly(spec, backend)
    ids = [*tok.encode("the"), 1501, np.int64(1503), *tok.encode(" ferry"), 1 << 70]
    assert tok.decode(ids, skip_unused=True) == "the ferry"
    assert tok.decode_batch([ids, [1500]], skip_unused=True) == ["the ferry", ""]
    assert "".join(run(tok.decoder(prompt=[1501], skip_unused=True), ids)) == "the ferry"
    if backend != "huggingface":
        assert tok.decode_bytes(ids, skip_unused=True) == b"the ferry"
    stream = tok.decoder()
    for call in lambda: tok.decode(ids), lambda: stream.push(1501):
        with pytest.raises(InputError, match="1501 is unused"):
            call()
    assert "".join(run(stream, tok.encode("at"))) == "at"
    for bad in -1, "a", 1.0:
        with pytest.raises(InputError):
            tok.decode([bad], skip_unused=True)
        with pytest.raises(InputError):
            tok.decoder(skip_unused=True).push(bad)


def test_mistakes():
    tok = support.trained("bbpe")
    for stop in "", [""], [7], b"x", None:
        with pytest.raises(ConfigError, match="stop takes"):
            tok.decoder(stop=stop)
    with pytest.raises(InputError, match="ids for the prompt"):
        tok.decoder(prompt="hello")
    stream = tok.decoder(skip_unused=True)
    assert stream.finish() == stream.finish() == ""
    for id in 5, 9999:
        with pytest.raises(InputError, match="has finished"):
            stream.push(id)
