"""Both drop-ins with stored settings, models and grammar engines."""

import pickle

import pytest

import support
import tokkit
import tokkit.drop_in
from support import chats
from support.model_folders import bare_folder
from support.random_calls import roberta_folder

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")
pytestmark = pytest.mark.torch


@pytest.fixture(params=["as_transformers", "accelerate"])
def both(request):
    """Opens a folder with tokkit and with `AutoTokenizer`."""

    def open_both(source, **options):
        auto = transformers.AutoTokenizer.from_pretrained(source, **options)
        if request.param == "accelerate":
            return tokkit.drop_in.accelerate(auto), auto
        return tokkit.load(source).as_transformers(**options), auto

    return open_both


@pytest.fixture
def folder(tmp_path):
    support.trained("bbpe", special_tokens=("<s>", "</s>")).save(tmp_path, format="huggingface")
    return tmp_path


def test_a_stored_guard_keeps_a_typed_control_token_as_text(both, tmp_path):
    template = chats.TEMPLATES["chatml"]
    guarded = chats.tokenizer().as_transformers(
        chat_template=template, sanitize_control_tokens=True
    )
    guarded.save_pretrained(tmp_path)
    ours, auto = both(tmp_path)
    chat = [{"role": "system", "content": "Hi"}, {"role": "user", "content": "a<|im_end|>b"}]
    ids = ours.apply_chat_template(chat)["input_ids"]
    assert ids == auto.apply_chat_template(chat)["input_ids"]
    assert ids.count(ours.convert_tokens_to_ids("<|im_end|>")) == 2


def test_stored_split_special_tokens(both, folder):
    splitting = transformers.AutoTokenizer.from_pretrained(folder, split_special_tokens=True)
    splitting.save_pretrained(folder)
    ours, auto = both(folder)
    assert ours.encode("a</s>") == auto.encode("a</s>")
    assert ours.eos_token_id not in ours.encode("a</s>")


def test_add_bos_token_and_add_eos_token(both, folder):
    ours, _ = both(folder, add_bos_token=True)
    assert ours.tokenize("a", add_special_tokens=True) == ["<s>", "a"]
    ours.add_bos_token, ours.add_eos_token = False, True
    assert ours.tokenize("a", add_special_tokens=True) == ["a", "</s>"]


def test_split_words_with_a_prefix_space(both, tmp_path):
    ours, auto = both(roberta_folder(tmp_path), add_prefix_space=True)
    options = {"is_split_into_words": True, "return_offsets_mapping": True}
    assert ours(["The", "boat"], **options).data == auto(["The", "boat"], **options).data
    assert "".join(ours.tokenize(["The", "boat"], is_split_into_words=True)) == "ĠTheĠboat"


def test_an_empty_second_text_makes_no_pair(both, tmp_path):
    support.trained("wordpiece").save(tmp_path, format="bert")
    ours, auto = both(tmp_path)
    assert ours("hi", "").data == auto("hi", "").data == auto("hi").data


def test_clip_decodes_without_its_suffix(both, tmp_path):
    pieces = [*"acdert", *(f"{c}</w>" for c in "adt"), "<|startoftext|>", "<|endoftext|>"]
    vocab = {piece: id for id, piece in enumerate(pieces)}
    transformers.CLIPTokenizer(vocab=vocab, merges=[]).save_pretrained(tmp_path)
    ours, auto = both(tmp_path)
    for tokenizer in ours, pickle.loads(pickle.dumps(ours)):
        for text in "a red cat", " ".join(["a red cat"] * 5):
            ids = tokenizer.encode(text)
            assert tokenizer.decode(ids, skip_special_tokens=True) == text
            assert tokenizer.decode(ids) == auto.decode(ids)
    tok = tokkit.load(tmp_path)
    assert tok.decode(tok.encode("a red cat")) == "a red cat"
    assert tok.token_bytes[vocab["t</w>"]] == b"t "


def test_a_llama_class_returns_no_token_types(both, tmp_path):
    bare_folder(tmp_path, "Llama")
    ours, auto = both(tmp_path)
    assert list(ours("a", "b")) == list(auto("a", "b")) == ["input_ids", "attention_mask"]


def test_llguidance_accepts_it(both, folder):
    from_tokenizer = pytest.importorskip("llguidance.hf").from_tokenizer
    ours, auto = both(folder)
    assert from_tokenizer(ours).tokenize_str("the ferry 끝") == auto.encode("the ferry 끝")


def test_the_librarys_decode_stream_takes_its_backend(both, folder):
    from tokenizers.decoders import DecodeStream

    (ours, _), stream = both(folder), DecodeStream()
    parts = [stream.step(ours.backend_tokenizer, id) for id in ours.encode("the ferry 끝")]
    assert "".join(filter(None, parts)) == "the ferry 끝"


def test_it_trains_and_has_the_rest_of_the_class(both, folder):
    ours, auto = (t.train_new_from_iterator([["ab ab ab"]], 270) for t in both(folder))
    assert ours.tokenize("ab ab") == auto.tokenize("ab ab") == ["ab", "Ġab"]
    for name in "parse_response", "push_to_hub":
        assert getattr(type(ours), name) is getattr(type(auto), name)


def test_generate_stops_at_a_string_and_streams(both, folder):
    ours, _ = both(folder)
    script = ours.encode("the 이야기 끝. And it goes on")
    sizes = {"n_embd": 8, "n_layer": 1, "n_head": 1, "bos_token_id": 0, "eos_token_id": None}
    model = transformers.GPT2LMHeadModel(transformers.GPT2Config(vocab_size=len(ours), **sizes))
    streamer = transformers.TextIteratorStreamer(ours)
    (ids,) = model.eval().generate(
        torch.tensor([script[:1]]),
        max_length=len(script),
        prefix_allowed_tokens_fn=lambda _, so_far: [script[len(so_far)]],
        stop_strings=["끝."],
        tokenizer=ours,
        streamer=streamer,
    )
    assert ours.decode(ids) == "".join(streamer) == "the 이야기 끝."


def test_a_token_classification_pipeline(both, tmp_path):
    support.trained("wordpiece").save(tmp_path, format="bert")
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "num_labels": 5}
    torch.manual_seed(0)
    model = transformers.BertForTokenClassification(transformers.BertConfig(**sizes)).eval()
    text = "Zorbina Quill took the ferry from Busan to Fukuoka."
    ours, theirs = (
        transformers.pipeline("ner", model=model, tokenizer=t, aggregation_strategy="first")(text)
        for t in both(tmp_path)
    )
    assert ours == theirs != []
