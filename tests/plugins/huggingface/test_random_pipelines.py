"""Every stage against tokenizers, on seeded random files and texts."""

import json
import random
import warnings

import pytest
import tokenizers

import tokkit
from support.documents import IS_OLD, in_library, needs_old
from support.random_files import RandomFile, random_text
from tokkit.engine.encoding import added_spellings
from tokkit.plugin import Mismatch

BLOCKS = range(0, 150, 50)
TEXTS = 10


def cases(first, load_document, *, upgrade=False):
    """Each file that the library takes, with its tokenizer."""
    count = 0
    for seed in range(first, first + BLOCKS.step):
        document = RandomFile(seed).document()
        tok = load_document(document)
        if "" in added_spellings(tok.spec, frozenset(tok.special_tokens), normalized=True):
            continue  # tokenizers would never return
        try:
            library = in_library(document)
            if upgrade:
                upgraded = tokenizers.Tokenizer.from_str(json.dumps(document)).to_str()
                tok = load_document(json.loads(upgraded))
        except ValueError:
            assert not IS_OLD  # 1.0 refuses many pipelines, and tokkit a few of its files
            continue
        count += 1
        yield random.Random(seed), tok, library
    assert count > BLOCKS.step / 2


def random_ids(rng, tok):
    ids = tok.encode(random_text(rng), allowed_special="all")
    for _ in range(rng.randint(0, 3)):
        ids.insert(rng.randint(0, len(ids)), rng.randrange(tok.vocab_size))
    return ids


def on_library(tok):
    with warnings.catch_warnings(action="ignore", category=tokkit.DifferenceWarning):
        try:
            return tok.with_backend("huggingface")
        except tokkit.UnsupportedError:
            assert not IS_OLD
            return None


def is_known(adapter, **mismatch):
    found = Mismatch(spec=adapter.spec, **mismatch)
    return any(difference.explains(found) for difference in adapter.runner.differences)


@pytest.mark.parametrize("first", BLOCKS)
def test_a_file_gives_the_ids_and_offsets_of_the_release_that_wrote_it(first, load_document):
    for rng, tok, library in cases(first, load_document, upgrade=not IS_OLD):
        model = tok.spec.model
        spells_affixes = (
            model.kind == "merges" and model.byte_fallback and model.prefix + model.suffix
        )
        for _ in range(TEXTS):
            text = random_text(rng)
            expected = library.encode(text)
            for backend in (tok, tok.with_backend("reference")):
                tokens = backend.segment(text, add_special_tokens=True, allowed_special="all")
                assert [token.id for token in tokens] == expected.ids, (tok.spec, text)
                if IS_OLD and not spells_affixes:
                    assert [(t.start, t.end) for t in tokens] == expected.offsets, (tok.spec, text)


@pytest.mark.parametrize("first", BLOCKS)
def test_the_adapter_departs_only_in_known_ways(first, load_document):
    for rng, tok, _ in cases(first, load_document):
        if (adapter := on_library(tok)) is None:
            continue
        allowed = frozenset(token for token in tok.special_tokens if rng.random() < 0.5)
        for _ in range(TEXTS):
            text = random_text(rng)
            ours, theirs = (t.encode(text, allowed_special=allowed) for t in (tok, adapter))
            same = {"text": text, "ids": tuple(ours), "allowed_special": allowed}
            assert ours == theirs or is_known(
                adapter, aspect="ids", expected=ours, actual=theirs, **same
            ), (tok.spec, text)

            ids, skip = random_ids(rng, tok), rng.random() < 0.5
            try:
                ours, theirs = (t.decode(ids, skip_special_tokens=skip) for t in (tok, adapter))
                stream = adapter.decoder(skip_special_tokens=skip)
                assert "".join(map(stream.push, ids)) + stream.finish() == theirs
            except tokkit.InputError:
                # The library's Strip panics on a piece shorter than what it may strip.
                assert any(getattr(decoder, "right", 0) for decoder in tok.spec.decoders)
                continue
            same = {"text": "", "ids": tuple(ids), "skip_special_tokens": skip}
            assert ours == theirs or is_known(
                adapter, aspect="decoded", expected=ours, actual=theirs, **same
            ), (tok.spec.decoders, ids)


@needs_old
def test_a_file_is_written_back_to_the_same_spec(load_document, tmp_path):
    for _, tok, _ in cases(0, load_document):
        tok.save(tmp_path / "again.json")
        assert tokkit.load(tmp_path / "again.json").spec == tok.spec


@pytest.mark.parametrize("backend", ["native", "reference"])
def test_a_stream_adds_up_to_the_whole_text(backend, load_document):
    for seed in range(1000, 1100):
        tok, rng = load_document(RandomFile(seed).document(), backend=backend), random.Random(seed)
        for _ in range(TEXTS):
            anything = rng.choices(range(tok.vocab_size), k=rng.randint(0, 8))
            for ids in (random_ids(rng, tok), anything):
                skip = rng.random() < 0.5
                stream = tok.decoder(skip_special_tokens=skip)
                streamed = "".join(map(stream.push, ids)) + stream.finish()
                assert streamed == tok.decode(ids, skip_special_tokens=skip), (
                    tok.spec.decoders,
                    ids,
                )
