import json

import pytest

import support
import tokkit
from tokkit import ConfigError, FormatError, UnsupportedError

PIECES = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "play", "##er", "##ers", "\u2028", "##\u2028", "Play"]


@pytest.fixture
def path(tmp_path):
    (tmp_path / "vocab.txt").write_bytes("".join(f"{piece}\n" for piece in PIECES).encode())
    return tmp_path / "vocab.txt"


def write_config(path, **settings):
    path.with_name("tokenizer_config.json").write_text(json.dumps(settings))


@pytest.mark.parametrize(
    "options",
    [{"lowercase": False}, {"lowercase": True}, {"lowercase": True, "strip_accents": False}],
)
def test_files_written_by_tokenizers_give_its_results(library, options, texts, tmp_path):
    trainer = library.BertWordPieceTokenizer(**options)
    trainer.train_from_iterator(support.corpus(), 1500, show_progress=False)
    (path,) = trainer.save_model(str(tmp_path))
    peer, tok = library.BertWordPieceTokenizer(path, **options), tokkit.load(path, **options)
    for text in texts:
        expected = peer.encode(text)
        tokens = tok.segment(text, add_special_tokens=True, allowed_special="all")
        assert [token.id for token in tokens] == expected.ids
        assert [(token.start, token.end) for token in tokens] == expected.offsets
        assert tok.decode(expected.ids) == peer.decode(expected.ids, skip_special_tokens=False)


def test_lowercasing_is_asked_for_or_taken_from_the_config(path):
    with pytest.raises(ConfigError, match="lowercase=True"):
        tokkit.load(path)
    write_config(path, model_max_length=512)
    with pytest.raises(ConfigError, match="lowercase=True"):
        tokkit.load(path.parent)
    write_config(path, do_lower_case=True)
    assert tokkit.load(path.parent).encode("Players") == [4, 6]
    assert tokkit.load(path.parent, lowercase=False).encode("Players") == [9, 6]


def test_added_tokens_come_from_the_files_beside(path):
    path.with_name("added_tokens.json").write_text('{"covid": 10, "<e1>": 11}')
    write_config(path, do_lower_case=True, additional_special_tokens=["<e1>"])
    tok = tokkit.load(path)
    assert tok.encode("COVID<e1>", allowed_special="all") == [10, 11]
    assert 11 not in tok.encode("<e1>")


@pytest.mark.parametrize(
    "settings",
    [
        {"tokenizer_class": "BertJapaneseTokenizer"},
        {"do_basic_tokenize": False},
        {"never_split": ["a-b"]},
        {"do_lower_case": "false"},
        {"added_tokens_decoder": {"x": {"content": "a"}}},
    ],
)
def test_settings_that_cannot_be_followed_are_refused(settings, path):
    write_config(path, **{"do_lower_case": True, **settings})
    with pytest.raises(FormatError):
        tokkit.load(path)


def test_a_resaved_file_reads_alike(resave, path):
    resave(path)
    assert tokkit.load(path, lowercase=False).spec.model.vocab == tuple(PIECES)


def test_a_repeated_piece_has_its_last_id(library, path):
    path.write_bytes(path.read_bytes() + b"play\n")
    expected = library.BertWordPieceTokenizer(str(path)).encode("play", add_special_tokens=False)
    assert tokkit.load(path, lowercase=True).encode("play") == expected.ids == [10]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"[PAD]\n[UN", "lacks the unknown token"),
        (b"[UNK]\n\na\n", "line 2 is blank"),
        ("[UNK]\n".encode("utf-16"), "not UTF-8"),
        (b"", "empty"),
    ],
)
def test_damaged_files(data, message, path):
    path.write_bytes(data)
    with pytest.raises(FormatError, match=rf"vocab\.txt.*{message}"):
        tokkit.load(path, lowercase=False)


@pytest.mark.parametrize("lowercase", [False, True])
def test_a_round_trip_keeps_the_ids(lowercase, tmp_path):
    tok = support.trained("wordpiece", lowercase=lowercase)
    tok.save(tmp_path, format="bert")
    assert tokkit.load(tmp_path).fingerprint == tok.fingerprint


def test_another_pipeline_is_refused(tmp_path):
    with pytest.raises(UnsupportedError, match="normalizers"):
        support.trained("wordpiece", normalize="nfkc").save(tmp_path / "vocab.txt")


@pytest.mark.parametrize(
    ("name", "content", "is_folder"),
    [
        ("tokenizer_config.json", {"do_lower_case": True}, False),
        ("tokenizer_config.json", {"tokenize_chinese_chars": False}, False),
        ("tokenizer_config.json", {"cls_token": "<s>"}, False),
        ("added_tokens.json", {"covid": 1500}, False),
        ("added_tokens.json", {"covid": 1500}, True),
    ],
)
def test_saving_beside_settings_that_change_ids_is_refused(name, content, is_folder, tmp_path):
    (tmp_path / name).write_text(json.dumps(content))
    target = tmp_path if is_folder else tmp_path / "vocab.txt"
    with pytest.raises(ConfigError, match=f"{name} beside it, which would change its ids"):
        support.trained("wordpiece").save(target, format="bert")
    assert [path.name for path in tmp_path.iterdir()] == [name]


@pytest.mark.parametrize("format", ["bert", "huggingface"])
def test_saving_beside_its_own_settings_is_fine(format, tmp_path):
    tok = support.trained("wordpiece")
    tok.save(tmp_path, format=format)
    tok.save(tmp_path / "vocab.txt")
    assert tokkit.load(tmp_path / "vocab.txt", lowercase=False).fingerprint == tok.fingerprint


def test_a_file_that_ends_in_zero_bytes_is_refused(path):
    path.write_bytes(path.read_bytes()[:30].ljust(64, b"\0"))
    with pytest.raises(FormatError, match="line 6 holds a run of zero bytes"):
        tokkit.load(path, lowercase=False)
