"""Seeded random calls give what the library gives, errors included."""

import copy
import pickle
import random
from types import SimpleNamespace

import pytest
import sentencepiece

import support
from support.sentencepiece_models import random_model, random_text
from tokkit.drop_in import sentencepiece as spm

ENCODERS = ["encode", "Encode", "tokenize", "encode_as_ids", "EncodeAsIds", "encode_as_pieces"]
SETTINGS = {
    "add_bos": [True, True, False, 1, "x"],
    "add_eos": [True, True, False],
    "reverse": [True, False],
    "emit_unk_piece": [True, False],
    "out_type": [int, str, str, bytes, "numpy", "proto", "offset_mapping", float],
    "num_threads": [1, 2, 0, -1, 1 << 40, "2"],
    "nbest_size": [3, 1 << 40, 1.5],
    "alpha": [0.5, 1, "x"],
}


def outcome(processor, name, *args, **kwargs):
    try:
        return repr(getattr(processor, name)(*args, **kwargs))
    except Exception as error:
        return type(error)


def random_settings(rng):
    return {name: rng.choice(values) for name, values in SETTINGS.items() if rng.random() < 0.12}


def random_input(rng):
    if rng.random() < 0.1:
        return rng.choice([None, 5, b"ab \xff", "a\ud800", ("a",), [], [["a"]], ["a", b"b"], [1]])
    if rng.random() < 0.3:
        return [random_text(rng) for _ in range(rng.randrange(4))]
    return random_text(rng)


@pytest.mark.parametrize("model_type", ["unigram", "bpe", "word", "char"])
def test_random_calls(model_type, seeds=range(15)):
    for seed in seeds:
        rng, data = random.Random(seed), random_model(seed, model_type).SerializeToString()
        defaults = {name: True for name in ("add_bos", "reverse") if rng.random() < 0.2}
        ours = spm.SentencePieceProcessor(model_proto=data, **defaults)
        theirs = sentencepiece.SentencePieceProcessor(model_proto=data, **defaults)
        for _ in range(60):
            call, settings = (rng.choice(ENCODERS), random_input(rng)), random_settings(rng)
            assert outcome(ours, *call, **settings) == outcome(theirs, *call, **settings), seed


@pytest.fixture(scope="module")
def paths(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    for algorithm in ("bpe", "unigram"):
        support.trained(algorithm, special_tokens=("<s>", "</s>")).save(
            folder / f"{algorithm}.model"
        )
    return [str(folder / "bpe.model"), str(folder / "unigram.model")]


def test_the_hot_calls_do_not_reach_the_library(paths):
    text = " ".join(support.corpus()[:5])
    calls = [
        lambda sp: sp.encode(text, add_bos=True),
        lambda sp: sp.encode(support.hard_texts()),
        lambda sp: sp.EncodeAsPieces(text),
        lambda sp: sp.encode_as_pieces(support.hard_texts(), add_eos=True),
    ]
    theirs = sentencepiece.SentencePieceProcessor(paths[0])
    original = spm.SentencePieceProcessor(paths[0])
    for ours in (pickle.loads(pickle.dumps(original)), copy.deepcopy(original), original):
        ours.encode("")
        ours._processor._core = None
        assert [call(ours) for call in calls] == [call(theirs) for call in calls]


def test_loading_again_replaces_the_model(paths):
    ours, theirs = spm.SentencePieceProcessor(), sentencepiece.SentencePieceProcessor()
    for source in [None, *paths, "missing.model", __file__, paths[0]]:
        for call in [("load", source), ("encode", "The ferry left.")]:
            assert outcome(ours, *call) == outcome(theirs, *call)


def test_sampling_is_the_librarys(paths):
    ours = spm.SentencePieceProcessor(paths[1], enable_sampling=True)
    assert len({tuple(ours.encode("The ferry left at six.")) for _ in range(20)}) > 1


def test_the_module_has_the_librarys_names():
    assert {"SentencePieceNormalizer", "set_random_generator_seed"} < set(spm.__all__)
    ours = {name for name in spm.__all__ if getattr(spm, name) is not getattr(sentencepiece, name)}
    assert ours == {"SentencePieceProcessor", "SentencePieceTrainer"}
    assert spm.sentencepiece_model_pb2.ModelProto().trainer_spec.vocab_size == 8000


def test_a_call_that_may_change_the_model_hands_encoding_back(paths):
    """Older versions had SetEncodeExtraOptions and SetVocabulary, and a later one may again."""
    processor = spm.SentencePieceProcessor(model_file=str(paths[0]))
    ids, core = processor.encode("the cat"), processor._processor
    for name in dir(core._core):
        getattr(core, name, None)
    assert not core._may_change

    def reverse_from_now_on():
        core._core._EncodeAsIds = lambda *args: ids[::-1]

    core._core = SimpleNamespace(SetEncodeExtraOptions=reverse_from_now_on)
    core.SetEncodeExtraOptions()
    assert processor.encode("the cat") == ids[::-1] != ids


def test_its_modules_are_imported_by_name():
    pytest.importorskip("google.protobuf")
    from tokkit.drop_in.sentencepiece.sentencepiece_model_pb2 import ModelProto

    assert ModelProto is sentencepiece.sentencepiece_model_pb2.ModelProto
