"""What a `.model` file or a charsmap can get wrong."""

import math
import struct
import subprocess
import sys

import pytest
import sentencepiece

import tokkit
from support.sentencepiece_models import RULES, Piece, charsmap, pb, random_model, save_model
from tokkit import ConfigError, FormatError
from tokkit.stages.sentencepiece.charsmap import Charsmap, compile_charsmap


def small_model():
    model = pb.ModelProto(normalizer_spec={"name": "identity"})
    model.pieces.add(piece="<unk>", type=Piece.UNKNOWN)
    for piece in ("▁", "a", "b"):
        model.pieces.add(piece=piece, score=-1)
    return model


@pytest.mark.parametrize(
    ("piece", "cause"),
    [
        ({"piece": "a"}, "twice"),
        ({"piece": ""}, "empty piece"),
        ({"piece": "a\0"}, "NUL"),
        ({"piece": "c", "score": math.nan}, "score of 'c' is nan"),
        ({"piece": "c", "type": Piece.UNKNOWN}, "more than one unknown"),
        ({"piece": "<0x41>", "type": Piece.BYTE}, "256 byte pieces"),
        ({"piece": "c" * 8000}, "limit"),
    ],
)
def test_a_piece_that_sentencepiece_refuses(piece, cause, tmp_path):
    model = small_model()
    model.pieces.add(**piece)
    path = save_model(model, tmp_path)
    with pytest.raises((OSError, RuntimeError, ValueError)):
        sentencepiece.SentencePieceProcessor(str(path))
    with pytest.raises(FormatError, match=f"random.model: .*{cause}"):
        tokkit.load(path)


def test_a_cut_file_that_sentencepiece_takes_is_refused(tmp_path):
    model = small_model()
    model.ClearField("normalizer_spec")
    path = save_model(model, tmp_path)
    assert len(sentencepiece.SentencePieceProcessor(str(path))) == 4
    with pytest.raises(FormatError, match="cut short"):
        tokkit.load(path)


def test_ranks_under_the_name_of_a_model(tmp_path):
    (tmp_path / "tokenizer.model").write_text("IQ== 0\nIg== 1\n")
    with pytest.raises(FormatError, match='format="tiktoken"'):
        tokkit.load(tmp_path, format="sentencepiece")


def test_a_missing_role_is_named(tmp_path):
    with pytest.raises(ConfigError, match="no bos piece"):
        tokkit.load(save_model(small_model(), tmp_path), add_bos=True)


def test_zero_outranks_minus_zero_in_bpe(tmp_path):
    model = small_model()
    model.trainer_spec.model_type = pb.TrainerSpec.BPE
    model.pieces.add(piece="ab", score=-0.0)
    model.pieces.add(piece="ba", score=0.0)
    tok = tokkit.load(save_model(model, tmp_path))
    expected = sentencepiece.SentencePieceProcessor(str(tmp_path / "random.model")).encode("aba")
    assert tok.encode("aba") == tok.with_backend("sentencepiece").encode("aba") == expected
    assert expected == [1, 2, 5]


def test_reading_does_not_import_sentencepiece(tmp_path):
    path = save_model(random_model(0, "bpe"), tmp_path)
    script = "import sys, tokkit; tokkit.load(sys.argv[1]).encode('a'); print([*sys.modules])"
    output = subprocess.check_output([sys.executable, "-c", script, path], text=True)
    assert "'sentencepiece'" not in output
    assert "'google.protobuf'" in output


@pytest.mark.parametrize(
    "data", [charsmap(), compile_charsmap(dict(RULES))], ids=["theirs", "ours"]
)
def test_a_charsmap_holds_its_rules(data):
    rules = Charsmap(data)
    assert {key: rules.matches(key)[-1][1] for key in list(rules.keys())} == dict(RULES)


def with_unit(data, label, change):
    """`data`, with the unit of the trie's edge `label` changed."""
    units = list(struct.unpack_from("<256I", data, 4))
    at = next(at for at, unit in enumerate(units) if unit & 0x800000FF == label)
    units[at] = change(at, units[at], units[0] >> 10)
    return data[:4] + struct.pack("<256I", *units) + data[1028:]


WHOLE = compile_charsmap({"é": "가"})


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (WHOLE[:500], "size"),
        (WHOLE[:-1], "cut short"),
        (WHOLE[:-2] + b"\0", "not UTF-8"),
        (with_unit(WHOLE, 0xC3, lambda at, unit, root: unit | 1 << 25), "outside"),
        (with_unit(WHOLE, 0xC3, lambda at, unit, root: unit | 0x100), "inside a character"),
        (with_unit(WHOLE, 0xA9, lambda at, unit, root: (at ^ root) << 10 | 0xA9), "loops"),
    ],
    ids=range(6),
)
def test_a_damaged_charsmap_names_its_fault(data, cause):
    with pytest.raises(ConfigError, match=cause):
        Charsmap(data)
