import pytest

import support
from tokkit.plugin import Pattern, spelled_bytes

tiktoken = pytest.importorskip("tiktoken")

END = "<|endoftext|>"
TEXT = f"the 한국어 𓀀 text{END}"


@pytest.fixture(scope="module")
def both():
    tok = support.trained("bbpe", special_tokens=(END,))
    ranks = {spelled_bytes(piece): token for piece, token in tok.vocab.items() if piece != END}
    theirs = tiktoken.Encoding(
        "test",
        pat_str=Pattern.named("o200k").source,
        mergeable_ranks=ranks,
        special_tokens=dict(tok.special_tokens),
    )
    return tok.as_tiktoken(), theirs


def ids(e):
    return e.encode(TEXT, allowed_special="all")


CALLS = [
    ids,
    lambda e: e.encode(TEXT, allowed_special={END, "<|other|>"}),
    lambda e: e.encode(TEXT, disallowed_special=()),
    lambda e: e.encode(TEXT, disallowed_special=None),
    lambda e: e.encode_ordinary(TEXT),
    lambda e: e.encode_to_numpy(TEXT, allowed_special="all").tolist(),
    lambda e: e.encode_batch([TEXT, ""], allowed_special="all", num_threads=2),
    lambda e: e.encode_ordinary_batch(support.hard_texts()),
    lambda e: [e.encode_single_token(token) for token in (" the", b"\xff", END)],
    lambda e: [e.decode(ids(e)[:end]) for end in range(12)],
    lambda e: e.decode_batch([ids(e)[:end] for end in range(12)], errors="ignore"),
    lambda e: e.decode_bytes_batch([ids(e)[:end] for end in range(12)]),
    lambda e: e.decode_tokens_bytes(ids(e)),
    lambda e: e.decode_with_offsets(ids(e)),
    lambda e: e.token_byte_values(),
    lambda e: (e.n_vocab, e.max_token_value, e.eot_token, e.special_tokens_set),
]


@pytest.mark.parametrize("call", CALLS)
def test_a_call_gives_what_tiktoken_gives(call, both):
    assert call(both[0]) == call(both[1])


@pytest.mark.parametrize(
    ("call", "error"),
    [
        (lambda e: e.encode(TEXT), ValueError),
        (lambda e: e.encode_batch(["a", TEXT]), ValueError),
        (lambda e: e.encode_single_token("two words"), KeyError),
        (lambda e: e.decode([10**6]), KeyError),
        (lambda e: e.decode_single_token_bytes(10**6), KeyError),
    ],
)
def test_a_mistake_raises_what_tiktoken_raises(call, error, both):
    for encoding in both:
        with pytest.raises(error):
            call(encoding)


def test_a_token_keeps_its_leading_space_when_the_text_would_lose_it():
    encoding = support.trained("bpe").as_tiktoken()
    assert encoding.decode_tokens_bytes(encoding.encode("the the")) == [b" the", b" the"]
