import base64
import random
from dataclasses import replace
from functools import cache

import pytest
import tiktoken
from tiktoken_ext import openai_public

import support
import tokkit
from tokkit import ConfigError, DifferenceWarning, FormatError, UnsupportedError
from tokkit.plugin import AddedToken, ByteLevel, Pattern, Split, Template, TemplatePart

BYTES = [bytes([byte]) for byte in range(256)]
SPECIAL = {"<|endoftext|>": 1301, "<|endofprompt|>": 1320}
SHAPES = {"gpt2": "r50k_base", "cl100k": "cl100k_base", "o200k": "o200k_base"}


@cache
def published_regex(split):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(openai_public, "load_tiktoken_bpe", lambda *args, **kwargs: {})
        return getattr(openai_public, SHAPES[split])()["pat_str"]


@cache
def peer_tokens(library, split):
    """The tokens of a vocabulary that tokenizers trains."""
    steps = library.pre_tokenizers
    regex = library.Regex(published_regex(split).replace("{1,3}+", "{1,3}"))
    peer = library.Tokenizer(library.models.BPE())
    peer.pre_tokenizer = steps.Sequence(
        [steps.Split(regex, "isolated"), steps.ByteLevel(add_prefix_space=False, use_regex=False)]
    )
    trainer = library.trainers.BpeTrainer(
        vocab_size=1300, initial_alphabet=steps.ByteLevel.alphabet(), show_progress=False
    )
    peer.train_from_iterator(support.corpus() + [t[:200] for t in support.hard_texts()], trainer)
    return [tokkit.plugin.spelled_bytes(peer.id_to_token(token)) for token in range(1300)]


def write_ranks(folder, tokens):
    path = folder / "test.tiktoken"
    path.write_bytes(b"".join(b"%s %d\n" % (base64.b64encode(t), i) for i, t in enumerate(tokens)))
    return path


def in_tiktoken(tokens, regex, special=None):
    ranks = {token: rank for rank, token in enumerate(tokens)}
    return tiktoken.Encoding(
        "t", pat_str=regex, mergeable_ranks=ranks, special_tokens=special or {}
    )


@pytest.mark.parametrize("split", SHAPES)
def test_published_shapes_give_tiktokens_ids(library, split, texts, tmp_path):
    tokens = peer_tokens(library, split)
    peer = in_tiktoken(tokens, published_regex(split), SPECIAL)
    path = write_ranks(tmp_path, tokens)
    tok = tokkit.load(path, split=split, special_tokens=SPECIAL)
    assert tok.vocab_size == peer.n_vocab
    assert tok.spec == tokkit.load(path, split_pattern=peer._pat_str, special_tokens=SPECIAL).spec
    chooser = random.Random(0)
    parts = [*SPECIAL, "'S", "'ll", "the", "The", "123", "한국어", *"  \n\r\t/.ſ\u0301\U00010940"]
    texts = texts + ["".join(chooser.choices(parts, k=8)) for _ in range(300)]
    assert tok.encode_batch(texts) == list(map(peer.encode_ordinary, texts))
    rows = [peer.encode(text, allowed_special="all") for text in texts]
    assert tok.encode_batch(texts, allowed_special="all") == rows
    rows += [chooser.choices(range(1300), k=6) for _ in range(300)]
    assert tok.decode_batch(rows) == list(map(peer.decode, rows))
    tok.save(tmp_path / "again.tiktoken")
    assert (tmp_path / "again.tiktoken").read_bytes() == path.read_bytes()


def test_text_that_the_regex_misses_is_dropped(tmp_path):
    tokens = [*BYTES, b"bc", b"ab", b"abc"]
    tok = tokkit.load(write_ranks(tmp_path, tokens), split_pattern=r"[a-z]+$|\d")
    text = "ab\n12 abcd"
    assert tok.encode(text) == in_tiktoken(tokens, r"[a-z]+$|\d").encode(text) == [49, 50, 258, 100]


def test_an_empty_token_as_in_whisper(tmp_path):
    path = write_ranks(tmp_path, BYTES)
    path.write_text(path.read_text() + "= 256\n")
    tok = tokkit.load(path, split="gpt2")
    assert (tok.vocab_size, tok.encode("a"), tok.decode([97, 256])) == (257, [97], "a")


def test_a_resaved_file_reads_alike(resave, tmp_path):
    path = write_ranks(tmp_path, [*BYTES, b"ab"])
    clean = tokkit.load(path, split="gpt2").spec
    resave(path)
    assert tokkit.load(path, split="gpt2").spec == clean


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "does not hold the regex"),
        ({"split": "cl100k_base"}, "Did you mean 'cl100k'"),
        ({"split": "gpt2", "split_pattern": "."}, "not both"),
        ({"split_pattern": "("}, "never closed"),
        ({"split": "gpt2", "special_tokens": ["<s>"]}, "map each token to its id"),
        ({"split": "gpt2", "special_tokens": {"<s>": 97}}, "Ids from 256 are free"),
        ({"split": "gpt2", "special_tokens": {"<s>": 300, "</s>": 300}}, "same id"),
    ],
)
def test_missing_and_wrong_settings(options, message, tmp_path):
    with pytest.raises(ConfigError, match=message):
        tokkit.load(write_ranks(tmp_path, BYTES), **options)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[: text.index(" 200")] + " 200\n", "no token for the byte"),
        (lambda text: text[:-2], "used twice"),
        (lambda text: text[:-5], "line 257: expected base64"),
        (lambda text: text[text.index("YQ== 97") :] + text[:-9].replace(" ", " 1000"), "twice"),
        (lambda text: text + "YWJj -1\n", "rank -1"),
        (lambda text: text + "YWJj 99999999999\n", "limit"),
        (lambda text: text + "YW!j 300\n", "expected base64"),
        (lambda text: "version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
    ],
)
def test_damaged_files(damage, message, tmp_path):
    path = write_ranks(tmp_path, [*BYTES, b"ab"])
    path.write_text(damage(path.read_text()))
    with pytest.raises(FormatError, match=rf"test\.tiktoken.*{message}"):
        tokkit.load(path, split="gpt2")


def trained(**changes):
    spec = support.trained("bbpe", special_tokens=("<s>", "</s>")).spec
    return tokkit.Tokenizer(replace(spec, **changes))


SPLITS = [Pattern.named("o200k"), Pattern(r"^\w{1,2}+|\s", "oniguruma"), Pattern(".")]


@pytest.mark.parametrize("splitters", [[], *([Split(pattern)] for pattern in SPLITS)])
def test_the_backend_gives_the_specs_results(splitters, texts):
    added = (*trained().spec.added_tokens, AddedToken(1500, "tokkit"))
    template = Template((TemplatePart(ids=(added[0].id,)), TemplatePart("A")), trim_offsets=True)
    tok = trained(splitters=(*splitters, ByteLevel()), added_tokens=added, template=template)
    peer = tok.with_backend("tiktoken")
    texts = [*texts, "<s>a tokkit</s>"]
    for settings in [{}, {"allowed_special": ["<s>"], "add_special_tokens": True, "threads": 2}]:
        rows = tok.encode_batch(texts, **settings)
        assert peer.encode_batch(texts, **settings) == rows
    for text in texts[::4] + texts[-1:]:
        settings = {"allowed_special": "all", "add_special_tokens": True}
        assert peer.segment(text, **settings) == tok.segment(text, **settings)
    for skip in (False, True):
        expected = tok.decode_batch(rows, skip_special_tokens=skip)
        assert peer.decode_batch(rows, skip_special_tokens=skip) == expected
    stream = peer.decoder()
    ids = tok.encode("a 𓀀 𓀀")[:-1]
    assert "".join(map(stream.push, ids)) + stream.finish() == tok.decode(ids)


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: support.trained("wordpiece"), "not byte-level BPE"),
        (lambda: support.trained("bbpe", normalize="nfc"), "normalizer"),
        (lambda: trained(splitters=(Split(Pattern("a*", "fancy")), ByteLevel())), "empty"),
        (lambda: trained(added_tokens=[AddedToken(1500, "<x>", lstrip=True)]), "lstrip"),
        (
            lambda: trained(added_tokens=[AddedToken(1500, "<x"), AddedToken(1501, "<x>")]),
            "starts with another",
        ),
    ],
)
def test_what_tiktoken_cannot_hold_is_refused(make, reason, tmp_path):
    with pytest.raises(UnsupportedError, match=reason):
        make().with_backend("tiktoken")
    with pytest.raises(UnsupportedError, match=reason):
        make().save(tmp_path / "x.tiktoken")


def test_saving_warns_of_a_lost_template(tmp_path):
    tok = trained(template=Template((TemplatePart(ids=(0,)), TemplatePart("A"))))
    with pytest.warns(DifferenceWarning, match="template-not-stored"):
        tok.save(tmp_path / "x.tiktoken")
