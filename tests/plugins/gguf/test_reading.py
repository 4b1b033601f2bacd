"""A GGUF file gives the ids of the tokenizer that it was converted from."""

import struct
import tracemalloc
from itertools import pairwise

import gguf
import numpy as np
import pytest
import tokenizers

import support
import tokkit
from support import gguf_files
from support.gguf_files import CONTROL, NORMAL, ORIGINALS, UNUSED, USER_DEFINED, byte_level, write
from tokkit import ConfigError, DifferenceWarning, FormatError, UnsupportedError
from tokkit.plugin import BYTE_ALPHABET, spell_bytes
from tokkit_plugins.gguf.pre import PRES

TEXTS = [*support.corpus()[::9], "", " ", "  a\n\n\tB  ", "Öl<think> 1234 ½ ﬁ e\u0301 한 𓀀"]


@pytest.fixture
def load(tmp_path):
    def load(settings, *, more=(), architecture="llama", **options):
        path = write(tmp_path / "model.gguf", settings, more=more, architecture=architecture)
        return tokkit.load(path, **options)

    return load


def ids_of(original, text):
    encoded = original.encode(text)
    return getattr(encoded, "ids", encoded)


@pytest.mark.parametrize("model", ORIGINALS)
def test_the_ids_are_the_originals(model, load):
    original, settings = ORIGINALS[model]()
    tok = load(settings)
    for text in TEXTS:
        ids = tok.encode(text)
        assert ids == ids_of(original, text), text
        if model != "bert":
            assert tok.decode(ids) == (original.decode(ids) if model == "t5" else text)


@pytest.mark.filterwarnings("ignore::tokkit.DifferenceWarning")
@pytest.mark.parametrize("model", ORIGINALS)
def test_a_padded_vocabulary_saves_as_tokenizer_json(model, load, tmp_path):
    original, settings = ORIGINALS[model]()
    size = len(settings["tokens"])
    filler = {"tokens": f"[PAD{size}]", "token_type": UNUSED, "scores": -1e4}
    tok = load(settings | {k: [*settings[k], v] for k, v in filler.items() if k in settings})
    assert tok.vocab_size == size
    tok.save(tmp_path / "tokenizer.json")
    saved = tokenizers.Tokenizer.from_file(str(tmp_path / "tokenizer.json"))
    for text in TEXTS[:9]:
        assert saved.encode(text, add_special_tokens=False).ids == ids_of(original, text)
    with pytest.raises(UnsupportedError, match="does not write"):
        tok.save(tmp_path / "out.gguf")


def test_a_cased_bert_is_known_by_its_capitals(load):
    original, settings = gguf_files.bert(lowercase=False)
    assert load(settings).encode("The Café") == ids_of(original, "The Café")
    lowered = ids_of(original, "the cafe")
    assert load(settings, lowercase=True).encode("The Café") == lowered
    assert load(settings | {"normalizer.lowercase": True}).encode("The Café") == lowered
    assert load(settings).decode(lowered) == "the cafe"


@pytest.mark.parametrize(
    ("pre", "words"),
    [
        ("gpt-2", "aB|'|S| 12345|.|\n|x"),
        ("llama-bpe", "aB|'S| |123|45|.\n|x"),
        ("qwen2", "aB|'S| |1|2|.\n|x"),
        ("gpt-4o", "a|B'S| |123|45|.\n/|x"),
        ("tekken", "é|Éé|'s| |1|2"),
        ("tekken-num3", "a| |12|345"),
        ("tiny_aya", "a| |12|345"),
        ("falcon-h1", "a|B|'|s| |1|2"),
        ("gigachat", "a|B's| |123|4"),
        ("laguna", "a|.|\r\n\n|b|\n| c"),
        ("youtu", "a|\u1112\u1161한|一"),
        ("starcoder", "a|  |1|2"),
        ("deepseek-llm", "a|é|\n| ?!|가一|1|2"),
        ("deepseek-v3", ".a| b|123|4|一あ|c"),
        ("seed-coder", "a|..|\n|1|2"),
        ("ufakzeka", "Ali|'den"),
        ("k2-horizon", "a\u200cb| c"),
        ("jais-2", "a|    | b"),
        ("exaone-moe", "a b c|.\n|1"),
        ("bloom", "a1| b|,| c"),
        ("kimi-k2", "a|一二|Bc"),
    ],
)
def test_a_name_gives_its_split(pre, words, load):
    from tokkit.engine.encoding import Encoder

    found = Encoder(load(byte_level(pre=pre)).spec, frozenset()).words(words.replace("|", ""))
    assert [word.text for _, word in found] == [spell_bytes(w.encode()) for w in words.split("|")]


@pytest.mark.parametrize("pre", ["falcon", "falcon3", "minerva-7b"])
def test_steps_around_the_byte_alphabet(pre, load):
    cuts = tokenizers.pre_tokenizers
    falcon = cuts.Punctuation("contiguous"), cuts.ByteLevel(add_prefix_space=False)
    steps = {
        "falcon": [*falcon, cuts.Digits(), cuts.Split(tokenizers.Regex("[0-9]{3}"), "isolated")],
        "falcon3": [*falcon, cuts.Digits(individual_digits=True)],
        "minerva-7b": [cuts.ByteLevel(add_prefix_space=True)],
    }
    text = "мир, ス 12345 ½6 it's"
    spelled = spell_bytes(text.encode())
    merges = list(dict.fromkeys(pairwise(spelled)))
    settings = byte_level([" ".join(pair) for pair in merges], pre=pre)
    vocab = {piece: id for id, piece in enumerate(settings["tokens"])}
    original = tokenizers.Tokenizer(tokenizers.models.BPE(vocab, merges))
    original.pre_tokenizer = cuts.Sequence(steps[pre])
    assert load(settings).encode(text) == original.encode(text).ids


@pytest.mark.parametrize("pre", {pre: name for name, pre in PRES.items() if pre.steps}.values())
def test_every_split_keeps_all_text(pre, load):
    tok = load(byte_level(pre=pre))
    text = " It's  ab\r\n\n 12345 一あ가, x\t"
    assert tok.decode(tok.encode(text)) == text


def test_a_name_decides_nfc_and_whole_words(load):
    assert load(byte_level(pre="qwen2")).encode("e\u0301") == [0xC3, 0xA9]
    assert load(byte_level(pre="gpt-2")).encode("e\u0301") == [0x65, 0xCC, 0x81]
    stated = {"normalizer.nfc": True, "normalizer.lowercase": True}
    assert load(byte_level() | stated).encode("E\u0301") == [0xC3, 0xA9]
    for pre, ids in ("llama-bpe", [257]), ("dbrx", [256, ord("c")]):
        assert load(byte_level(pre=pre, appended=[("abc", NORMAL)])).encode("abc") == ids


@pytest.mark.parametrize(("pre", "message"), [("new", "'new'.*split="), (None, "does not name")])
def test_an_unknown_split_is_asked_for(pre, message, load):
    settings = byte_level(["1 2"], pre=pre)
    with pytest.raises(ConfigError, match=message):
        load(settings)
    assert load(settings, split="cl100k").encode("12") == [256]
    assert load(settings, split="smollm").encode("12") == [49, 50]
    assert load(settings, split_pattern=".").encode("12") == [49, 50]


def test_an_option_of_another_model_is_refused(load):
    with pytest.raises(ConfigError, match="split is for a gpt2 tokenizer"):
        load(gguf_files.llama()[1], split="gpt2")
    with pytest.raises(ConfigError, match="lowercase is for a bert tokenizer"):
        load(byte_level(), lowercase=True)


def test_token_types(load):
    appended = [("<c>", CONTROL), ("[PAD258]", USER_DEFINED), ("<u>", USER_DEFINED)]
    tok = load(byte_level(appended=appended))
    assert tok.encode("<c><u>") == [*b"<c>", 259]
    assert tok.encode("<c>[PAD258]", allowed_special="all") == [257, *b"[PAD258]"]


def test_phi_3s_tokens_take_the_whitespace_after_them(load):
    _, settings = gguf_files.llama()
    end = {"tokens": "<|end|>", "token_type": CONTROL, "scores": -1e3}
    settings = settings | {key: [*settings[key], value] for key, value in end.items()}
    for architecture, strips in ("phi3", True), ("llama", False):
        tok = load(settings, architecture=architecture)
        assert (tok.encode("<|end|>\n", allowed_special="all") == [900]) == strips


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, [97]),
        ({"pre": "llama-bpe"}, [257, 97]),
        ({"pre": "llama-bpe", "add_bos_token": False, "add_eos_token": True}, [97, 258]),
    ],
)
def test_the_template_and_the_roles(settings, expected, load):
    roles = {"bos_token_id": 257, "eos_token_id": 258, "padding_token_id": 2**32 - 1}
    tok = load(byte_level(appended=[("<a>", CONTROL), ("<z>", NORMAL)], **roles, **settings))
    assert tok.encode("a", add_special_tokens=True) == expected
    assert tok.spec.roles == {"bos_token": "<a>", "eos_token": "<z>"}
    assert tok.spec.special_tokens == {"<a>": 257, "<z>": 258}


@pytest.mark.parametrize(
    ("model", "ids"), [("llama", [1]), ("t5", [1]), ("bert", [2, 3]), ("gemma4", [0])]
)
def test_each_models_own_template(model, ids, load):
    assert load(ORIGINALS[model]()[1]).encode("", add_special_tokens=True) == ids


def test_chat_templates(load):
    def stored(template):
        more = {"tokenizer.chat_template": template}
        return load(byte_level(), more=more).spec.metadata["chat_template"]

    assert stored("{{ é }}") == "{{ é }}"
    named = {"default": "a", "tool_use": "b"}
    assert stored([{"name": name, "template": text} for name, text in named.items()]) == named


def test_a_llama_vocabulary_whose_scores_are_all_the_same(load):
    tokens = ["<unk>", "▁", "a", "b", "c", "ab", "bc"]
    settings = {"model": "llama", "tokens": tokens, "scores": [-1e3] * 7}
    assert load(settings | {"merges": ["b c", "a b"]}).encode("abc") == [1, 2, 6]
    with pytest.warns(DifferenceWarning, match="lost the order"):
        assert load(settings).encode("abc") == [1, 5, 4]


def test_big_endian(tmp_path):
    original, settings = gguf_files.llama()
    path = write(tmp_path / "model.gguf", settings, endianess=gguf.GGUFEndian.BIG)
    assert tokkit.load(path).encode(TEXTS[0]) == original.encode(TEXTS[0])


def test_a_split_model_opens_from_any_part(tmp_path):
    weights = [np.zeros(8, np.float32)] * 3
    write(tmp_path / "m.gguf", byte_level(), weights=weights, split_max_tensors=1)
    last = tmp_path / "m-00003-of-00003.gguf"
    assert tokkit.load(last).encode("ab") == tokkit.load(tmp_path).encode("ab") == [256]
    (tmp_path / "m-00001-of-00003.gguf").unlink()
    with pytest.raises(FormatError, match=r"00001-of.*first part"):
        tokkit.load(last)


def test_a_folder_of_quantizations(tmp_path):
    for name in "m-Q4_K_M.gguf", "m-Q8_0.gguf":
        write(tmp_path / name, byte_level(), more={"general.name": name})
    write(projector := tmp_path / "a-vision.gguf", {}, architecture="clip")
    assert tokkit.load(tmp_path).encode("ab") == [256]
    with pytest.raises(FormatError, match="holds no tokenizer"):
        tokkit.load(projector)
    write(tmp_path / "m-Q2_K.gguf", byte_level(["b a"]))
    with pytest.raises(FormatError, match=r"several tokenizers \(m-Q2_K.gguf, m-Q4_K_M.gguf\)"):
        tokkit.load(tmp_path)


def test_a_blob_is_recognized(tmp_path):
    from tokkit_plugins.gguf.format import GgufFormat

    blob = write(tmp_path / "sha256-00", byte_level())
    assert GgufFormat().recognizes(blob)
    assert tokkit.load(blob, format="gguf").encode("ab") == [256]
    blob.write_text("{}")
    assert not GgufFormat().recognizes(blob)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"model": "rwkv"}, "'rwkv'"),
        ({"merges": None}, "no merges"),
        ({"merges": ["ab"]}, "not two pieces"),
        ({"merges": ["b a"]}, "needs 'ba'"),
        ({"token_type": [1]}, "257 tokens but 1"),
        ({"token_type": [9] * 257}, "unknown type"),
        ({"tokens": [*BYTE_ALPHABET, "a"]}, "twice"),
        ({"tokens": [b"\xff"]}, "not UTF-8"),
        ({"add_bos_token": "no"}, "wrong type"),
        ({"add_bos_token": True}, "names no token"),
    ],
)
def test_unsound_metadata(change, message, load):
    with pytest.raises(FormatError, match=message):
        load(byte_level() | change)


_KEY = struct.pack("<QQ", 1, 1) + b"k"


@pytest.mark.parametrize(
    "claim",
    [
        struct.pack("<Q", 1 << 60),
        struct.pack("<Q", 60_000),
        struct.pack("<QQ", 1, 1 << 33),
        _KEY + struct.pack("<IQ", 8, 1 << 33),
        _KEY + struct.pack("<IIQ", 9, 8, 1 << 24),
        _KEY + struct.pack("<IIQ", 9, 6, 1 << 63),
        _KEY + struct.pack("<IIQ", 9, 9, 1) * 5000,
    ],
    ids=range(7),
)
def test_a_huge_claim_in_a_huge_file_takes_little_memory(claim, tmp_path, load):
    load(byte_level())
    with (path := tmp_path / "huge.gguf").open("wb") as file:
        file.write(b"GGUF" + struct.pack("<IQ", 3, 0) + claim)
        file.truncate(1 << 34)
    tracemalloc.start()
    try:
        with pytest.raises(FormatError, match="again"):
            tokkit.load(path)
        assert tracemalloc.get_traced_memory()[1] < 1 << 20
    finally:
        tracemalloc.stop()
