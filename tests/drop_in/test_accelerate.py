"""`accelerate`, against the tokenizer that it was given."""

import copy
import multiprocessing
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import support
import tokkit
from support.random_calls import outcome, random_calls

transformers = pytest.importorskip("transformers")
pytestmark = pytest.mark.torch

import tokenizers  # noqa: E402
from tokenizers import decoders, models, normalizers, pre_tokenizers, processors  # noqa: E402

import sweep_published  # noqa: E402
from tokkit.drop_in import accelerate  # noqa: E402
from tokkit.drop_in.accelerated import follower  # noqa: E402

TEXT = "The Ferryman left <s> at 1726, and the harbour café was quiet again by then. " * 2
# Their classes rebuild the pipeline or read its scores otherwise, and `load` keeps the file's.
REBUILT = {
    "HuggingFaceTB/SmolLM2-135M-Instruct",
    "FacebookAI/xlm-roberta-base",
    "google/flan-t5-small",
}
OTHERS = (
    "albert/albert-base-v2",
    "distilbert/distilbert-base-uncased-finetuned-sst-2-english",
    "dslim/bert-base-NER",
    "google/flan-t5-small",
    "sentence-transformers/all-mpnet-base-v2",
)


def opened(folder, algorithm="bbpe"):
    tok = support.trained(algorithm, special_tokens=("<s>", "</s>", "<pad>"), vocab_size=1000)
    tok.save(folder, format="huggingface")
    return transformers.AutoTokenizer.from_pretrained(folder)


def is_on_tokkit(tokenizer):
    return type(tokenizer(TEXT)) is not transformers.BatchEncoding


def assert_alike(theirs, *ours, count):
    for tokenizer in theirs, *ours:
        tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    for call in random_calls(theirs, count):
        expected = outcome(theirs, *call)
        for tokenizer in ours:
            assert outcome(tokenizer, *call) == expected, call
    assert all(map(is_on_tokkit, ours))


@pytest.mark.parametrize("algorithm", ["bpe", "bbpe", "wordpiece", "unigram", "word"])
def test_random_calls(algorithm, tmp_path):
    auto = opened(tmp_path, algorithm)
    assert_alike(auto, accelerate(auto), tokkit.load(tmp_path).as_transformers(), count=120)


@pytest.mark.hub
@pytest.mark.parametrize("name", [*sweep_published.PUBLISHED, *OTHERS])
def test_random_calls_on_a_published_tokenizer(name):
    auto = transformers.AutoTokenizer.from_pretrained(name)
    fast, drop_in = accelerate(auto), tokkit.load(f"hf://{name}").as_transformers()
    for setting in "special_tokens_map", "chat_template", "model_max_length", "model_input_names":
        assert getattr(drop_in, setting) == getattr(auto, setting)
    if name in REBUILT:
        assert_alike(auto, fast, count=100)
        roles = {**auto.special_tokens_map, "extra_special_tokens": auto.extra_special_tokens}
        generic = transformers.PreTrainedTokenizerFast.from_pretrained(name, **roles)
        assert_alike(generic, drop_in, count=100)
    else:
        assert_alike(auto, fast, drop_in, count=100)


def assign(name, value):
    return lambda t: setattr(t, name, value)


def assign_stage(name, make):
    return lambda t: setattr(t.backend_tokenizer, name, make(t))


def replace_backend(tokenizer):
    tokenizer._tokenizer = copy.deepcopy(tokenizer._tokenizer)
    tokenizer._tokenizer.normalizer = normalizers.Lowercase()


def edit_model(tokenizer):
    model = tokenizer.backend_tokenizer.model
    model.end_of_word_suffix = "e"
    model._clear_cache()  # or the library goes on with the old ids of the words that it has seen


def template(single):
    return assign_stage(
        "post_processor",
        lambda _: processors.TemplateProcessing(single, "$B <s> $A", [("<s>", 0)]),
    )


def roberta(keeps_space):
    processor = processors.RobertaProcessing(("</s>", 1), ("<s>", 0), True, keeps_space)
    return assign_stage("post_processor", lambda _: processor)


CHANGES = {
    "add_tokens": lambda t: t.add_tokens(["Ferryman", "café"]),
    "add_special_tokens": lambda t: t.add_special_tokens({"mask_token": "harbour"}),
    "flags": lambda t: t.add_tokens([transformers.AddedToken("<s>", lstrip=True, special=True)]),
    "backend's add_tokens": lambda t: t.backend_tokenizer.add_tokens(["Ferryman"]),
    "add_bos_token": assign("add_bos_token", True),
    "add_eos_token": assign("add_eos_token", True),
    "split_special_tokens": assign("split_special_tokens", True),
    "padding_side": assign("padding_side", "left"),
    "pad_token": assign("pad_token", "</s>"),
    "model_input_names": assign("model_input_names", ["input_ids", "token_type_ids"]),
    "normalizer": assign_stage("normalizer", lambda _: normalizers.Lowercase()),
    "pre_tokenizer": assign_stage("pre_tokenizer", lambda _: pre_tokenizers.ByteLevel(True)),
    "decoder": assign_stage("decoder", lambda _: decoders.Fuse()),
    "model": assign_stage("model", lambda t: models.BPE(t.get_vocab(), [])),
    "template": template("<s> $A:1"),
    "repeating template": template("$A <s> $A"),
    "trimming": roberta(False),
    "trimming but the first space": roberta(True),
    "model's setting": edit_model,
    "backend": replace_backend,
}


def seen(tokenizer):
    options = {"padding": True, "return_offsets_mapping": True}
    return outcome(tokenizer, [[TEXT, "a"]], options, "right")


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_is_followed(change, tmp_path, monkeypatch):
    auto = opened(tmp_path)
    ours, before = accelerate(auto), seen(auto)
    assert seen(ours) == before
    CHANGES[change](ours)
    assert seen(auto) == before
    CHANGES[change](auto)
    assert seen(ours) == seen(auto) != before
    monkeypatch.setattr(follower, "PATIENCE", 0)
    assert seen(ours) == seen(auto)
    for call in random_calls(auto, 25):
        assert outcome(ours, *call) == outcome(auto, *call), call
    assert is_on_tokkit(ours) == (change not in ("split_special_tokens", "repeating template"))


def test_an_edit_through_a_stage_that_was_kept_is_followed(tmp_path, monkeypatch):
    monkeypatch.setattr(follower, "PATIENCE", 0)
    ours = accelerate(opened(tmp_path))
    backend = ours.backend_tokenizer
    backend.normalizer = normalizers.Sequence([normalizers.Prepend("a"), normalizers.NFC()])
    stages = backend.normalizer
    first, results = stages[0], [ours.encode(TEXT)]
    for edit in (
        lambda: setattr(first, "prepend", "b"),
        lambda: stages.__setitem__(1, normalizers.Lowercase()),
    ):
        edit()
        assert ours.encode(TEXT) == backend.encode(TEXT).ids not in results
        results.append(ours.encode(TEXT))
    assert is_on_tokkit(ours)


def test_an_added_token_under_an_edited_normalizer(tmp_path, monkeypatch):
    monkeypatch.setattr(follower, "PATIENCE", 0)
    ours = accelerate(opened(tmp_path))
    backend = ours.backend_tokenizer
    backend.normalizer = normalizers.BertNormalizer(lowercase=False)
    ours.add_tokens(["Ferryman"])
    backend.normalizer.lowercase = True
    with pytest.warns(RuntimeWarning, match="no longer fits 'Ferryman'"):
        assert ours.encode(TEXT) == backend.encode(TEXT).ids


def test_tokkit_takes_over_again_after_a_change(tmp_path):
    ours = accelerate(opened(tmp_path))
    ours.add_tokens(["Ferryman"])
    assert not is_on_tokkit(ours)
    ours(["a"] * follower.PATIENCE)
    assert is_on_tokkit(ours)


def test_a_batch_is_not_changed_by_what_happens_later(tmp_path):
    auto, texts = opened(tmp_path), [TEXT]
    ours = accelerate(auto)
    batch = ours(texts)
    texts[0], ours.add_bos_token = "a", True
    ours.add_tokens(["Ferryman"])
    batch["input_ids"][0].clear()
    assert (batch.tokens(), batch[0].ids) == (auto.tokenize(TEXT), auto.encode(TEXT))


def test_encodings_are_the_librarys_own(tmp_path):
    def use(tokenizer):
        batch = tokenizer([TEXT, "a ferry"])
        batch[0].truncate(3)
        merged = tokenizers.Encoding.merge(batch.encodings)
        slices = [row.ids for row in batch[::-1]]
        return batch.word_ids(0), merged.offsets, slices, copy.deepcopy(batch).tokens(-1)

    auto = opened(tmp_path)
    assert use(accelerate(auto)) == use(auto)


@pytest.mark.parametrize(
    "texts", [[[]], [[1]], [["a", None]], ["\ud800"], [["a"], "b"], [["a"], ["b", "c"]], ["a", 3]]
)
def test_bad_input_raises_what_it_did(texts, tmp_path):
    auto = opened(tmp_path)
    expected = outcome(auto, texts, {}, "right")
    assert "error" in expected
    assert outcome(accelerate(auto), texts, {}, "right") == expected


def test_the_class_is_kept_in_copies_and_saved_folders(tmp_path):
    auto = transformers.BertTokenizer(vocab=dict(support.trained("wordpiece").vocab))
    ours = accelerate(auto)
    assert type(auto) is transformers.BertTokenizer
    assert not is_on_tokkit(auto)
    for made in ours, copy.deepcopy(ours), pickle.loads(pickle.dumps(ours)), accelerate(ours):
        assert isinstance(made, transformers.BertTokenizer)
        made(["a"] * follower.PATIENCE)
        assert is_on_tokkit(made)
        assert seen(made) == seen(auto)
    ours.save_pretrained(tmp_path)
    saved = transformers.AutoTokenizer.from_pretrained(tmp_path)
    assert (type(saved), seen(saved)) == (transformers.BertTokenizer, seen(auto))


def test_a_class_that_switches_languages():
    auto = transformers.NllbTokenizer(src_lang="eng_Latn", tgt_lang="fra_Latn")
    ours = accelerate(auto)
    for language in "deu_Latn", "kor_Hang":
        ours.src_lang = auto.src_lang = language
        assert ours("a", text_target="b").data == auto("a", text_target="b").data
        assert is_on_tokkit(ours)


def test_it_says_what_it_cannot_speed_up(tmp_path, monkeypatch):
    with pytest.warns(RuntimeWarning, match="ByT5Tokenizer does not run on"):
        assert accelerate(transformers.ByT5Tokenizer()).encode("a") == [100, 1]
    with pytest.warns(RuntimeWarning, match="way of its own"):
        accelerate(transformers.LayoutLMv2Tokenizer())
    auto = opened(tmp_path)
    ours = accelerate(auto)
    auto.backend_tokenizer.model.dropout = 1.0
    with pytest.warns(RuntimeWarning, match="at random"):
        assert accelerate(auto).encode(TEXT) == auto.encode(TEXT)
    with pytest.raises(tokkit.ConfigError, match="as_transformers"):
        accelerate(support.trained("bbpe"))

    class Lowering:
        def normalize(self, text):
            text.lowercase()

    monkeypatch.setattr(follower, "PATIENCE", 0)
    expected = ours.encode(TEXT.lower())
    ours.backend_tokenizer.normalizer = normalizers.Normalizer.custom(Lowering())
    with pytest.warns(RuntimeWarning, match="written in Python"):
        assert ours.encode(TEXT) == expected


def test_threads_with_different_settings(tmp_path):
    auto = opened(tmp_path)
    ours = accelerate(auto)

    def call(tokenizer, n):
        options = {"truncation": True, "max_length": 5 + n % 7, "split_special_tokens": n % 2 == 0}
        return tokenizer([TEXT] * 4, **options).data

    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(call, [ours] * 200, range(200)))
    assert found == [call(auto, n) for n in range(200)]


def test_a_batch_on_several_threads(tmp_path, monkeypatch):
    monkeypatch.delenv("TOKENIZERS_PARALLELISM")
    auto, texts = opened(tmp_path), [TEXT[at % 90 :] for at in range(600)]
    ours, theirs = (t(texts, return_offsets_mapping=True) for t in (accelerate(auto), auto))
    assert ours.data == theirs.data
    assert list(map(ours.word_ids, range(600))) == list(map(theirs.word_ids, range(600)))


def test_a_few_lookups_make_no_encoding(tmp_path):
    auto = opened(tmp_path)
    ours, theirs = (t([TEXT, "a"], ["b", TEXT], padding=True) for t in (accelerate(auto), auto))
    assert ours.char_to_token(1, 20, sequence_index=1) == theirs.char_to_token(1, 20, 1)
    assert ours.word_to_chars(1) == theirs.word_to_chars(1) == (3, 12)
    assert not ours._encodings.made
    ours[0].truncate(1)
    assert ours.char_to_token(0, 20) is None


def test_a_forked_worker(tmp_path, monkeypatch):
    monkeypatch.delenv("TOKENIZERS_PARALLELISM")
    auto, texts = opened(tmp_path), support.corpus() * 20
    ours, forking = accelerate(auto), multiprocessing.get_context("fork")
    ours(texts)  # the parent has used its threads
    receiver, sender = forking.Pipe(False)
    worker = forking.Process(target=lambda: sender.send(ours(texts).data), daemon=True)
    worker.start()
    assert receiver.poll(60)
    assert receiver.recv() == auto(texts).data
    worker.join()


def test_the_package_imports_transformers_only_for_accelerate():
    code = "import sys, tokkit.drop_in; assert not {'transformers', 'tokenizers'} & {*sys.modules}"
    subprocess.run([sys.executable, "-c", code], check=True)
