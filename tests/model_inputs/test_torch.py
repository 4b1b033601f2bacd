"""`as_transformers()` in a real pipeline, and in DataLoader workers."""

from functools import partial

import pytest

import support
import tokkit

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")
pytestmark = pytest.mark.torch


@pytest.mark.hub
def test_a_pipeline_gives_unchanged_output():
    task, name = "sentiment-analysis", "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
    texts = ["I loved this film.", "Dull, overlong and naïve — 최악 [SEP]", "so " * 600]
    theirs = transformers.pipeline(task, model=name)
    tokenizer = tokkit.load(f"hf://{name}").as_transformers()
    ours = transformers.pipeline(task, model=theirs.model, tokenizer=tokenizer)
    assert ours.tokenizer is tokenizer
    for batch_size in (1, 2):
        run = {"truncation": True, "batch_size": batch_size}
        assert ours(texts, **run) == theirs(texts, **run)


@pytest.mark.parametrize("strategy", ["simple", "first"])
def test_a_pipeline_that_needs_offsets_gives_unchanged_output(strategy, tmp_path):
    tok = support.trained("wordpiece")
    tok.save(tmp_path, format="huggingface")
    sizes = {"hidden_size": 12, "num_hidden_layers": 1, "intermediate_size": 12}
    torch.manual_seed(0)
    model = transformers.BertForTokenClassification(
        transformers.BertConfig(vocab_size=tok.vocab_size, **sizes)
    )
    ours, theirs = (
        transformers.pipeline(
            "ner", model=model.eval(), tokenizer=tokenizer, aggregation_strategy=strategy
        )("Unbelievably, the ferry 𓀀 left 부산.")
        for tokenizer in (
            tok.as_transformers(),
            transformers.AutoTokenizer.from_pretrained(tmp_path),
        )
    )
    assert ours == theirs != []


@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_a_collator_pads_in_dataloader_workers(start):
    tok, texts = support.trained("wordpiece"), support.corpus()[:16]
    tokenizer = tok.as_transformers()
    tok.encode_batch(support.corpus() * 20, threads=2)  # the parent has used its threads
    encoded = [tokenizer(text) for text in texts]
    padding = transformers.DataCollatorWithPadding(tokenizer)
    encoding = partial(tokenizer, padding=True, return_tensors="pt")
    for dataset, collate in ((encoded, padding), (texts, encoding)):
        loader = torch.utils.data.DataLoader(
            dataset, 8, collate_fn=collate, num_workers=1, multiprocessing_context=start
        )
        for batch, part in zip(loader, (texts[:8], texts[8:]), strict=True):
            expected = tok.encode_padded(part, allowed_special="all")
            assert {k: v.tolist() for k, v in batch.items()} == {
                k: v.tolist() for k, v in expected.items()
            }
