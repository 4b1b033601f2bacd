"""Other libraries' own objects in load, check and diff."""

import json
import pickle
from dataclasses import replace

import pytest
import sentencepiece
import tokenizers

import tokkit
from support import corpus, model_folders, trained
from tokkit import plugin

pytestmark = pytest.mark.usefixtures("few_probes")


def in_tokenizers(tok, tmp_path):
    tok.save(tmp_path / "own.json")
    return tokenizers.Tokenizer.from_file(str(tmp_path / "own.json"))


def processor(**options):
    return sentencepiece.SentencePieceProcessor(
        model_proto=model_folders.spm_bytes("XLMRoberta"), **options
    )


def encoding(cls=None):
    tiktoken = pytest.importorskip("tiktoken")
    pieces = trained("bbpe").spec.model.vocab
    ranks = {plugin.spelled_bytes(piece): id for id, piece in enumerate(pieces) if piece}
    return (cls or tiktoken.Encoding)(
        "own", pat_str=r" ?\w+|\s|[^\s\w]+", mergeable_ranks=ranks, special_tokens={"<|end|>": 2000}
    )


@pytest.fixture(params=["T5", "Bert", "Roberta", "Llama"])
def auto(request, tmp_path, library):
    pytest.importorskip("transformers")
    folder = model_folders.bare_folder(tmp_path, request.param)
    config = {"tokenizer_class": f"{request.param}Tokenizer", "chat_template": "{{ messages }}"}
    return model_folders.auto(model_folders.write(folder, tokenizer_config=config))


@pytest.mark.parametrize("algorithm", ["bbpe", "unigram", "wordpiece"])
def test_a_tokenizers_object_loads_and_equals_its_copy(algorithm, tmp_path, texts):
    theirs = in_tokenizers(trained(algorithm), tmp_path)
    tok = tokkit.load(theirs)
    run = theirs.compile() if hasattr(theirs, "compile") else theirs
    assert [model_folders.model_ids(tok, text) for text in texts] == [
        run.encode(text).ids for text in texts
    ]
    report = tokkit.diff(theirs, tok)
    assert report.ok, str(report)
    assert "tokenizers" in report.versions["A"]


def test_scores_are_those_of_the_object_and_not_of_a_file(library):
    scores = [("<unk>", 0.0), *((f"p{n}", -n / 7.1234567) for n in range(1, 99))]
    theirs = library.Tokenizer(library.models.Unigram(scores, 0))
    assert list(tokkit.load(theirs).spec.model.scores) == [score for _, score in scores]


def test_padding_and_truncation_are_off_in_a_diff_and_stay_on(tmp_path, library):
    theirs = in_tokenizers(trained("wordpiece"), tmp_path)
    theirs.enable_padding(length=9)
    theirs.enable_truncation(5)
    before = theirs.to_str()
    assert tokkit.diff(theirs, trained("wordpiece")).ok
    assert tokkit.load(theirs).spec.metadata["truncation"]["max_length"] == 5
    assert theirs.to_str() == before


def test_a_transformers_object_loads_and_is_left_alone(auto, texts):
    auto.add_tokens(["zebra"])
    auto.backend_tokenizer.enable_truncation(4)
    before = auto.backend_tokenizer.to_str(), json.dumps(vars(auto), default=repr)
    tok = tokkit.load(auto)
    report = tokkit.diff(tok, auto)
    assert (auto.backend_tokenizer.to_str(), json.dumps(vars(auto), default=repr)) == before
    assert not [cause for cause in report.differences if cause.check != "decoding"], str(report)
    texts = [*texts, "a zebra"]
    assert [model_folders.model_ids(tok, text) for text in texts] == auto(texts)["input_ids"]
    assert tok.spec.roles == auto.special_tokens_map
    assert tok.spec.metadata["chat_template"] == "{{ messages }}"
    assert pickle.loads(pickle.dumps(tok)).fingerprint == tok.fingerprint


def test_a_transformers_object_in_python_loads(tmp_path):
    pytest.importorskip("transformers")
    folder = model_folders.bare_folder(tmp_path, "Marian")
    model_folders.write(folder, tokenizer_config={"tokenizer_class": "MarianTokenizer"})
    theirs = model_folders.auto(folder)
    assert model_folders.model_ids(tokkit.load(theirs), corpus()[0]) == theirs.encode(corpus()[0])


def test_a_processor_loads_with_its_ends(texts):
    theirs = processor(add_bos=True)
    assert tokkit.load(theirs).encode_batch(texts, add_special_tokens=True) == theirs.encode(texts)
    report = tokkit.diff(processor(add_bos=True, enable_sampling=True), tokkit.load(theirs))
    assert report.ok, str(report)
    assert tokkit.diff(theirs, processor()).differences[0].stage == "template"


def test_an_encoding_loads(texts):
    theirs, texts = encoding(), [*texts, "a<|end|>"]
    tok = tokkit.load(theirs)
    assert tok.encode_batch(texts) == theirs.encode_ordinary_batch(texts)
    assert tok.encode("a<|end|>", allowed_special="all")[-1] == 2000
    assert tokkit.diff(theirs, tok).ok


def test_check_takes_an_object():
    report = tokkit.check(processor(), backends=["native", "reference"], formats=[])
    assert report.ok, str(report)


def test_an_object_is_run_itself_and_is_refused_where_tokkit_would_differ():
    class Shouting(type(encoding())):
        def encode(self, text, **options):
            return super().encode(text.replace("q", "Q"), **options)

    report = tokkit.diff(encoding(Shouting), encoding(), texts=["a quail"])
    assert [cause.minimal for cause in report.differences] == ["q"]
    with pytest.raises(tokkit.UnsupportedError, match="cannot read from it"):
        tokkit.load(encoding(Shouting))


def test_the_snippet_calls_the_object_in_its_own_way(tmp_path, capsys):
    tok = trained("bbpe")
    a = in_tokenizers(tok, tmp_path)
    b = tokkit.Tokenizer(replace(tok.spec, normalizers=[plugin.Lowercase()]))
    cause = tokkit.diff(a, b).differences[0]
    assert cause.stage == "normalizer"
    exec(cause.snippet, {"a": a, "b": b})
    assert capsys.readouterr().out.splitlines() == [str(list(x.ids)) for x in cause.answers]


def test_a_special_token_that_one_object_lacks_is_found(tmp_path):
    plain = in_tokenizers(trained("bbpe"), tmp_path)
    more = in_tokenizers(trained("bbpe").with_tokens(["<|end|>"], special=True), tmp_path)
    assert tokkit.diff(plain, more).differences[0].minimal == "<|end|>"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: tokkit.load(3), "not int"),
        (lambda: tokkit.load(processor(), format="bert"), "Leave out format="),
        (lambda: tokkit.load(processor(), add_bos=True), "Leave out add_bos="),
        (lambda: tokkit.load(processor(reverse=True)), "reverse=True"),
        (lambda: tokkit.load(sentencepiece.SentencePieceProcessor()), "holds no model"),
        (lambda: tokkit.audit(processor()), "use tokkit.diff"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(tokkit.TokkitError, match=message):
        call()


def test_the_drop_ins_own_objects():
    pytest.importorskip("tiktoken")
    from tokkit.drop_in import sentencepiece as spm
    from tokkit.drop_in import tiktoken

    ours = spm.SentencePieceProcessor(model_proto=processor().serialized_model_proto())
    bert = trained("wordpiece")
    bare = tokkit.Tokenizer(replace(bert.spec, template=plugin.Template()))
    pairs = (
        (ours, processor()),
        (encoding(tiktoken.Encoding), encoding()),
        (bert.as_tiktoken(), bare),
    )
    for given, original in pairs:
        assert tokkit.diff(given, original).ok
        assert tokkit.diff(tokkit.load(given), original).ok
