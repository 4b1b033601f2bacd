"""Files that look damaged, and that tokenizers opens."""

import json
import random
from copy import deepcopy
from string import ascii_lowercase, ascii_uppercase

import pytest
import tokenizers

import tokkit
from support.documents import added, bpe, in_library, needs_old
from support.random_files import RandomFile
from tokkit.vocab import extend, prune

pytestmark = needs_old

A, B = ({"Sequence": {"id": name, "type_id": 0}} for name in "AB")
TEMPLATE = {"type": "TemplateProcessing", "single": [A], "pair": [A, B], "special_tokens": {}}
TRIMS = {"add_prefix_space": True, "trim_offsets": True}
ENDS = {"cls": ["a", 0], "sep": ["b", 1]}


def objects_in(value):
    if isinstance(value, dict):
        yield value
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from objects_in(item)


@pytest.mark.parametrize("seed", range(12))
def test_a_spare_key_is_ignored_just_where_tokenizers_ignores_it(load_document, seed):
    document = json.loads(json.dumps(RandomFile(seed).document()))
    clean = load_document(document).spec
    for place in list(objects_in(document)):
        place["spare"] = True
        try:
            in_library(document)
        except Exception:
            with pytest.raises(tokkit.FormatError):
                load_document(document)
        else:
            assert load_document(document).spec == clean
        del place["spare"]


def test_a_template_with_the_keys_of_byte_level(load_document):
    document = bpe(post_processor=TEMPLATE | TRIMS | {"use_regex": True})
    assert load_document(document).spec == load_document(bpe(post_processor=TEMPLATE)).spec
    assert in_library(document).to_str() == in_library(bpe(post_processor=TEMPLATE)).to_str()


@pytest.mark.parametrize(
    "processor",
    [
        TEMPLATE | ENDS,
        {"type": "BertProcessing"} | ENDS | TRIMS,
        {"type": "ByteLevel"} | ENDS | TRIMS,
        {"type": "Sequence", "processors": []} | ENDS,
    ],
)
def test_spare_keys_that_change_the_type_are_refused(load_document, processor):
    document = bpe(post_processor=processor)
    run_as = json.loads(in_library(document).to_str())["post_processor"]["type"]
    with pytest.raises(tokkit.FormatError, match=f"settings of {run_as}"):
        load_document(document)


def assert_same(tok, library, texts):
    assert tok.vocab_size >= library.get_vocab_size(with_added_tokens=False)
    for text in texts:
        ids = library.encode(text).ids
        assert tok.encode(text, allowed_special="all") == ids
        assert tok.decode(ids) == library.decode(ids, skip_special_tokens=False)


@pytest.mark.parametrize("backend", ["reference", "native", "huggingface"])
@pytest.mark.parametrize("seed", range(8))
def test_a_piece_listed_twice_gives_the_ids_of_tokenizers(load_document, tmp_path, backend, seed):
    rng = random.Random(seed)
    pieces = ["?", *rng.choices(["a", "b", "ab", "ba", "aab", "?", "?a"], k=12)]
    vocab = [[piece, -rng.randrange(1, 160) / 8] for piece in pieces]
    document = {
        "model": {"type": "Unigram", "vocab": vocab, "unk_id": 0},
        "added_tokens": [added(len(vocab), "<x>")],
    }
    texts = ["".join(rng.choices(["a", "b", "?", "z", "<x>"], k=n % 9)) for n in range(150)]
    tok, library = load_document(deepcopy(document), backend=backend), in_library(document)
    assert_same(tok, library, texts)
    assert [tok.decode([id]) for id in range(len(pieces))] == pieces
    for name in ("again.json", "again.tokkit"):
        tok.save(tmp_path / name)
        assert tokkit.load(tmp_path / name).spec == tok.spec
    assert_same(tok, in_library(tmp_path / "again.json"), texts)


def test_a_trainer_lists_a_special_token_again(tmp_path):
    texts = [f"{a}</s>{b}" for a, b in zip(ascii_lowercase, ascii_uppercase, strict=True)] * 5
    library = tokenizers.Tokenizer(tokenizers.models.Unigram())
    trainer = tokenizers.trainers.UnigramTrainer(
        vocab_size=100, special_tokens=["<unk>", "</s>"], unk_token="<unk>", show_progress=False
    )
    library.train_from_iterator(texts, trainer)
    library.save(str(path := tmp_path / "tokenizer.json"))
    tok, library = tokkit.load(path), in_library(path)
    assert tok.spec.pieces.count("</s>") == 2
    assert_same(tok, library, [*texts, "a?b", "??<unk>?"])
    assert not set(tok.encode("a</s>b")) & {1, tok.special_tokens["</s>"]}
    report = tokkit.check(tok)
    assert report.ok, str(report)
    grown = extend(tok, ["xyz xyz"] * 9, add=4).tokenizer
    assert grown.spec.pieces[: tok.vocab_size] == tok.spec.pieces
    assert prune(tok, texts, vocab_size=tok.vocab_size - 1).tokenizer.encode("?") == [0]
