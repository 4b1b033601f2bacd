"""BPE gives the library's files, byte for byte. Unigram gives its settings and special pieces."""

import io
import logging
import random
from pathlib import Path

import pytest
import sentencepiece
from sentencepiece.sentencepiece_model_pb2 import ModelProto

import support
from tokkit.drop_in import sentencepiece as spm

ODD = [
    "a<s>b </s> <unk> foo<0x41>",
    "\ufeffＡ\tb  c \r",
    "x\u0301б カーな漢 1２3",
    "a\0b\x1fc ▁▁d",
    "a▅",
    '"\ua7b9ji \u0561\u0589',  # Unicode 9, which the library has, counts these two as punctuation
]
HONOURED = {
    "vocab_size": [900, 1100, "1000"],
    "character_coverage": [0.98, 0.995, 1.0],
    "normalization_rule_name": ["identity", "nfkc_cf", "nmt_nfkc_cf"],
    "add_dummy_prefix": [False],
    "remove_extra_whitespaces": [False],
    "user_defined_symbols": [["foo", "e", ","], "the,th,▁a", ["<s>", "Ａ", "\t"]],
    "control_symbols": [["<cls>", "in"]],
    "byte_fallback": [True],
    "split_digits": [True],
    "split_by_unicode_script": [False],
    "split_by_whitespace": [True],
    "max_sentencepiece_length": [4, 40],
    "max_sentence_length": [300],
    "input_sentence_size": [100_000],
    "pad_id": [3, 4],
    "bos_id": [-1],
    "unk_piece": ["[UNK]"],
    "unk_surface": ["?"],
    "hard_vocab_limit": [False, "true"],
    "vocabulary_output_piece_score": [False],
    "num_threads": [1],
    "train_extremely_large_corpus": [True],
}


@pytest.fixture(autouse=True)
def corpus(tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    caplog.set_level(logging.INFO, "tokkit.drop_in")
    sentencepiece.set_min_log_level(2)
    Path("a.txt").write_bytes("\n".join(support.corpus()).encode())
    Path("b.txt").write_bytes("\n".join([*ODD * 30, "", "long " * 999]).encode())
    Path("latin.txt").write_bytes(b"caf\xe9\n" * 30)


def outcome(module, *args, **flags):
    try:
        result = module.SentencePieceTrainer.train(*args, **flags)
    except Exception as error:
        return type(error)
    files = [Path("m.model"), Path("m.vocab")]
    contents = [file.read_bytes() for file in files]
    for file in files:
        file.unlink()
    return result, *contents


def usual(**flags):
    files = {"input": "a.txt,b.txt", "model_prefix": "m"}
    return {**files, "vocab_size": 1000, "model_type": "bpe", **flags}


@pytest.mark.parametrize("seed", range(12))
def test_random_flags_give_the_librarys_bpe(seed, caplog):
    rng = random.Random(seed)
    flags = usual(**{k: rng.choice(v) for k, v in HONOURED.items() if rng.random() < 0.25})
    expected = outcome(sentencepiece, **flags)
    assert outcome(spm, **flags) == expected
    assert bool(caplog.messages) == isinstance(expected, type)


def test_the_default_size(caplog):
    rng = random.Random(0)
    Path("c.txt").write_text("\n".join(f"{rng.getrandbits(64):b} {n}" for n in range(3000)))
    flags = {"input": "c.txt", "model_prefix": "m", "model_type": "bpe"}
    assert outcome(spm, **flags) == outcome(sentencepiece, **flags)
    assert not caplog.messages


@pytest.mark.parametrize(
    "flag", ["normalization_rule_tsv", "denormalization_rule_tsv", "normalizer"]
)
def test_rules_of_ones_own(flag, caplog):
    Path("rules.tsv").write_text("74 68\t54\n")
    rules = (
        spm.SentencePieceNormalizer(norm_map=[("th", "T")]) if flag == "normalizer" else "rules.tsv"
    )
    assert outcome(spm, **usual(**{flag: rules})) == outcome(
        sentencepiece, **usual(**{flag: rules})
    )
    assert not caplog.messages


def test_the_flag_string(caplog):
    command = (
        "--input=a.txt --model_prefix=m --vocab_size=900 --model_type=bpe --vocab_size=7 "
        "--split_digits --user_defined_symbols=<a>,<b> --input_sentence_size=101 "
        "--shuffle_input_sentence=false"
    )
    assert outcome(spm, command) == outcome(sentencepiece, command)
    assert outcome(spm, command)[0]
    assert not caplog.messages


@pytest.mark.parametrize(
    "flags",
    [
        {"model_type": "char"},
        {"split_by_number": False},
        {"treat_whitespace_as_suffix": True},
        {"required_chars": "Ω"},
        {"user_defined_symbols": ["of▁the"]},
        {"input_sentence_size": 120},
        {"eos_id": 999},
        {"input": ["a.txt", "latin.txt"]},
        {"pretokenizer": lambda text: [text[:3], text[3:]]},
        {"vocab_size": 30_000, "hard_vocab_limit": False},
        {"model_type": "unigram", "shrinking_factor": 0.75, "num_threads": 1, "vocab_size": 800},
        *({"vocab_size": size} for size in (30_000, 20, -1, "many")),
        {"input": "missing.txt"},
        {"model_prefix": "missing/m"},
        {"model_writer": io.BytesIO()},
        {"bos_id": 0},
        {"no_such_flag": 1},
    ],
    ids=lambda flags: "-".join(flags),
)
def test_the_library_takes_what_tokkit_cannot_do(flags, caplog):
    assert outcome(spm, **usual(**flags)) == outcome(sentencepiece, **usual(**flags))
    assert len(caplog.messages) == 1


def failing():
    yield from support.corpus()
    raise KeyError


@pytest.mark.parametrize(
    "sentences",
    [
        lambda: (f"{line}\r\n" for line in support.corpus()),
        lambda: io.BytesIO(Path("a.txt").read_bytes()),
        lambda: iter([*support.corpus()[:70], b"\xff", *support.corpus()[70:]]),
        lambda: iter([*support.corpus(), 5]),
        lambda: iter([*support.corpus(), "\ud800"]),
        lambda: iter([]),
        support.corpus,
        failing,
    ],
)
def test_an_iterator(sentences):
    flags = {"model_prefix": "m", "model_type": "bpe", "vocab_size": 900}
    ours, theirs = (
        outcome(m, sentence_iterator=sentences(), **flags) for m in (spm, sentencepiece)
    )
    assert ours == theirs


def test_unigram_differs_only_in_its_learned_pieces(caplog):
    def trained(module):
        written = io.BytesIO()
        module.SentencePieceTrainer.Train(
            input="a.txt", model_writer=written, vocab_size=800, user_defined_symbols="th", pad_id=4
        )
        processor = sentencepiece.SentencePieceProcessor(model_proto=written.getvalue())
        rows = processor.encode(support.corpus())
        model = ModelProto.FromString(written.getvalue())
        special = [(id, str(p)) for id, p in enumerate(model.pieces) if p.type != p.NORMAL]
        model.ClearField("pieces")
        return sum(map(len, rows)), (len(processor), special, model, processor.decode(rows))

    (our_tokens, ours), (their_tokens, theirs) = trained(spm), trained(sentencepiece)
    assert not caplog.messages
    assert ours == theirs
    assert our_tokens < 1.02 * their_tokens


def test_the_log_does_not_tell_of_other_training(capfd):
    with open("log", "w") as log:
        spm.SentencePieceTrainer.train(logstream=log, **usual(minloglevel=0))
    sentencepiece.set_min_log_level(2)
    assert Path("log").read_text() == "Trained 1000 pieces in tokkit.\n"
    assert capfd.readouterr() == ("", "")
