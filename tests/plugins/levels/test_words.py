import pytest
import tokenizers

import tokkit
from support import corpus, hard_texts


def train(texts, **options):
    return tokkit.train("word", texts, split="punctuation", **options)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("aliens.", "aliens ."),
        ("don't don’t", "don ' t don ’ t"),
        ("e.g. 3.14", "e . g . 3 . 14"),
        ("“far”—well-known...", "“ far ” — well - known . . ."),
        ("$5 5€ 영화。 किताब", "$ 5 5€ 영화 。 किताब"),
    ],
)
def test_each_punctuation_character_is_a_word(text, words):
    assert [token.piece for token in train([text]).segment(text)] == words.split()


def test_it_runs_in_the_kernel_and_conforms():
    tok = train(corpus(), lowercase=True)
    assert tok.runs_in_kernel
    report = tokkit.check(tok)
    assert report.ok, str(report)


def test_tokenizers_gives_the_same_ids_for_the_saved_file(tmp_path):
    texts = corpus() + hard_texts()
    tok = train(texts)
    tok.save(tmp_path / "tokenizer.json")
    peer = tokenizers.Tokenizer.from_file(str(tmp_path / "tokenizer.json"))
    plain = [text for text in texts if "<unk>" not in text]
    assert [peer.encode(text).ids for text in plain] == tok.encode_batch(plain)


def test_other_trainers_honour_or_refuse_it():
    for backend in "reference", "huggingface":
        assert train(corpus(), backend=backend).vocab == train(corpus()).vocab
    with pytest.raises(tokkit.UnsupportedError, match="split='punctuation'"):
        train(corpus(), backend="sentencepiece")
