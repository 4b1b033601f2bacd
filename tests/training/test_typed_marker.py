"""A typed `▁` comes back, with the same ids in every library."""

import pytest
import sentencepiece
import tokenizers

import support
import tokkit

TEXTS = ["a▁b", "▁▂▃", "▁", " ▁ ▁▁ the▁ ", "The ▁\u0301 End", "두▁낱말 ▁"]
BACKENDS = ["native", "reference", "huggingface", "sentencepiece"]


@pytest.fixture(scope="module", params=["bpe", "unigram"])
def algorithm(request):
    return request.param


@pytest.fixture(scope="module", params=["in bytes", "learned"])
def tok(request, algorithm):
    more = ["▁▂▃ ▁▁ x▁y"] * 200 if request.param == "learned" else []
    return tokkit.train(algorithm, [*support.corpus(), *more], vocab_size=1200)


def assert_comes_back(tok, rows):
    assert tok.encode_batch(TEXTS) == rows
    assert tok.decode_batch(rows) == TEXTS
    for text, ids in zip(TEXTS, rows, strict=True):
        stream = tok.decoder()
        assert "".join(map(stream.push, ids)) + stream.finish() == text
        assert tok.decode_bytes([*ids, tok.vocab["<0xEA>"]]) == text.encode() + b"\xea"


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("name", ["t.tokkit", "tokenizer.json", "t.model"])
def test_on_every_backend_after_saving_in_every_format(tok, backend, name, tmp_path):
    tok.save(tmp_path / name)
    assert_comes_back(tokkit.load(tmp_path / name, backend=backend), tok.encode_batch(TEXTS))


def test_in_the_libraries_themselves(tok, tmp_path):
    tok.save(tmp_path / "tokenizer.json")
    tok.save(tmp_path / "t.model")
    fast = tokenizers.Tokenizer.from_file(str(tmp_path / "tokenizer.json"))
    processor = sentencepiece.SentencePieceProcessor(str(tmp_path / "t.model"))
    for text in TEXTS:
        ids = tok.encode(text)
        assert fast.encode(text).ids == processor.encode(text) == ids
        assert fast.decode(ids) == processor.decode(ids) == text


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_stream_holds_no_whole_word_back(tok, backend):
    stream = tok.with_backend(backend).decoder()
    assert "".join(map(stream.push, tok.encode("a▁b and the"))) == "a▁b and the"


@pytest.mark.parametrize("backend", ["huggingface", "sentencepiece"])
def test_trained_through_a_library(algorithm, backend):
    tok = tokkit.train(algorithm, [*support.corpus(), *TEXTS], vocab_size=1400, backend=backend)
    assert_comes_back(tok, tok.with_backend("native").encode_batch(TEXTS))


@pytest.mark.filterwarnings("ignore::tokkit.DifferenceWarning")
@pytest.mark.parametrize("trainer", ["native", "sentencepiece"])
@pytest.mark.parametrize("backend", ["native", "sentencepiece"])
def test_beside_other_normalizers(algorithm, trainer, backend):
    tok = tokkit.train(
        algorithm, support.corpus(), vocab_size=1200, lowercase=True, backend=trainer
    )
    tok = tok.with_backend(backend)
    assert tok.decode(tok.encode("A▁B ▁")) == "a▁b ▁"


def test_the_stand_in_itself_comes_back_as_the_marker(tok):
    assert tok.decode(tok.encode("a\ufdd0b")) == "a▁b"


def test_without_the_escape_it_is_a_space(algorithm):
    tok = tokkit.train(algorithm, support.corpus(), vocab_size=1200, escape_marker=False)
    assert tok.encode("a▁b") == tok.encode("a b")


@pytest.mark.parametrize("text", ["ab\n", "ab\r\n", "\n", "a\tb", "a▅b", "a▁b c", "<unk>", " a  "])
def test_char_through_sentencepiece_learns_every_character(text):
    tok = tokkit.train("char", [text], backend="sentencepiece")
    assert tok.decode(tok.encode(text)) == text
    assert tok.vocab_size == tokkit.train("char", [text]).vocab_size


def test_a_last_line_end_is_learned_through_sentencepiece(algorithm):
    texts = [line + "\n" for line in support.corpus()]
    tok = tokkit.train(algorithm, texts, vocab_size=1200, backend="sentencepiece")
    assert "\n" in tok.vocab
