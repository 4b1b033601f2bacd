"""Several packed folders as one, blocks, and exports."""

import errno
import os
import pickle
import shutil
import struct
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import support
import tokkit
from tokkit import ConfigError, TokkitError
from tokkit.cli.app import run
from tokkit.corpus import open_packed
from tokkit.corpus.packs.blocks import shuffled
from tokkit.plugin import AddedToken

END = "<|end|>"
FIRST, SECOND = ["", *support.corpus()[:20]], [*support.corpus()[20:30], ""]


@pytest.fixture(autouse=True)
def work(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def tokenizer():
    return support.trained("bbpe", vocab_size=400, special_tokens=(END,))


def pack(folder, tokenizer, texts, *options):
    tokenizer.save("t.tokkit")
    Path("a.txt").write_text("".join(f"{text}\n" for text in texts), encoding="utf-8")
    assert run(["pack", "t.tokkit", "a.txt", "-o", folder, "--shard-size", "150", *options]) == 0
    return folder


def widened(tokenizer, vocab_size):
    far = AddedToken(id=vocab_size - 1, content="<far>")
    return tokkit.Tokenizer(replace(tokenizer.spec, added_tokens=(far,)))


@pytest.fixture
def packed(tokenizer):
    parts = {"first": FIRST, "no-ids": ["", ""], "second": SECOND}
    return open_packed(pack(folder, tokenizer, texts) for folder, texts in parts.items())


@pytest.fixture
def documents(tokenizer):
    return tokenizer.encode_batch([*FIRST, "", "", *SECOND])


def lists(arrays):
    return [array.tolist() for array in arrays]


def cut(documents, length):
    ids = [token for document in documents for token in document]
    return [ids[end - length : end] for end in range(length, len(ids) + 1, length)]


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def test_several_folders_are_one_corpus(packed, documents):
    assert lists(packed) == lists(pickle.loads(pickle.dumps(packed))) == documents
    assert packed.tokens == sum(map(len, documents))


def test_folders_that_do_not_belong_together_are_refused(tokenizer):
    pack("a", tokenizer, FIRST)
    for other, cause in [
        (pack("b", widened(tokenizer, 500), SECOND), "different tokenizers"),
        (pack("c", tokenizer, SECOND, "--end-token", END), "end_id=None"),
        (shutil.copytree("a", "copy"), "the same texts"),
        ("a", "the same texts"),
    ]:
        with pytest.raises(ConfigError, match=cause):
            open_packed(["a", other])
    with pytest.raises(ConfigError, match="No folder"):
        open_packed([])


def test_blocks_run_across_texts_shards_and_folders(packed, documents):
    for length in (1, 7, 400, packed.tokens):
        assert lists(packed.blocks(length)) == cut(documents, length)
    blocks = packed.blocks(7)
    assert lists([blocks[-1], *blocks[2:9:3]]) == [cut(documents, 7)[n] for n in (-1, 2, 5, 8)]
    assert (blocks[0].dtype, blocks[0].flags.writeable) == (np.int64, True)
    for length, seed in [(0, None), (2.5, None), (packed.tokens + 1, None), (7, "a"), (7, False)]:
        with pytest.raises(ConfigError):
            packed.blocks(length, seed=seed)


def test_a_seed_shuffles_blocks_and_a_pickle_holds_no_ids(packed, documents):
    blocks = packed.blocks(7, seed=0)
    assert sorted(lists(blocks)) == sorted(cut(documents, 7))
    assert cut(documents, 7) != lists(blocks) != lists(packed.blocks(7, seed=1))
    stored = pickle.dumps(blocks)
    assert len(stored) < 1000 < packed.tokens
    assert lists(pickle.loads(stored)) == lists(blocks)


def test_the_shuffle_is_an_unbiased_permutation_of_any_size():
    for count in [*range(1, 35), 255, 256, 257]:
        assert sorted(shuffled(index, count, 5) for index in range(count)) == list(range(count))
    pairs = Counter((shuffled(0, 5, seed), shuffled(1, 5, seed)) for seed in range(4000))
    assert len(pairs) == 20
    assert all(140 < times < 260 for times in pairs.values())  # 200, give or take 4 deviations
    assert len({shuffled(index, 10**12, 0) // 10**11 for index in range(100)}) == 10


def test_the_order_for_a_seed_never_changes():
    assert [shuffled(index, 10, 0) for index in range(10)] == [9, 2, 3, 6, 0, 1, 8, 5, 7, 4]


@pytest.mark.torch
@pytest.mark.parametrize("start", ["fork", "spawn"])
@pytest.mark.filterwarnings("error:.*not writable")
def test_a_data_loader_with_two_workers_sees_each_block_once(packed, documents, start):
    torch = pytest.importorskip("torch")
    loader = torch.utils.data.DataLoader(
        packed.blocks(16, seed=3), batch_size=5, num_workers=2, multiprocessing_context=start
    )
    seen = torch.cat(list(loader))
    assert seen.dtype == torch.int64
    assert sorted(seen.tolist()) == sorted(cut(documents, 16))


def test_the_files_for_megatron(tokenizer):
    a, b = tokenizer.encode("ab")[0], tokenizer.encode("!")[0]
    texts = [tokenizer.decode([a, b]), "", "!"]
    written = open_packed(pack("a", tokenizer, texts)).export("out/v1.2")
    assert written == [Path("out/v1.2.bin"), Path("out/v1.2.idx")]
    assert written[0].read_bytes() == struct.pack("<3H", a, b, b)
    header = b"MMIDIDX\0\0" + struct.pack("<QBQQ", 1, 8, 3, 4)
    assert written[1].read_bytes() == header + struct.pack("<3i3q4q", 2, 0, 1, 0, 4, 4, 0, 1, 2, 3)


@pytest.mark.torch
@pytest.mark.parametrize("vocab_size", [65_499, 65_500, 70_000])
@pytest.mark.filterwarnings("ignore")
def test_megatron_reads_the_export_and_would_write_the_same(tokenizer, vocab_size):
    megatron = pytest.importorskip("megatron.core.datasets.indexed_dataset")
    wide = widened(tokenizer, vocab_size)
    parts = {"a": FIRST, "b": ["<far>", *SECOND]}
    folders = [pack(name, wide, texts, "--allowed-special", "all") for name, texts in parts.items()]
    open_packed(folders).export("ours")
    documents = wide.encode_batch(parts["a"] + parts["b"], allowed_special="all")
    assert [vocab_size - 1] in documents
    for mmap in (True, False):
        dataset = megatron.IndexedDataset("ours", mmap=mmap)
        assert lists(dataset[n] for n in range(len(dataset))) == documents
    dtype = megatron.DType.optimal_dtype(vocab_size)
    builder = megatron.IndexedDatasetBuilder("theirs.bin", dtype=dtype)
    for ids in documents:
        builder.add_document(ids, [len(ids)])
    builder.finalize("theirs.idx")
    for suffix in (".bin", ".idx"):
        assert Path("ours" + suffix).read_bytes() == Path("theirs" + suffix).read_bytes()


def test_a_bare_bin(packed, documents, tokenizer):
    assert packed.export("train.bin", format="bin") == [Path("train.bin")]
    assert [np.fromfile("train.bin", "<u2").tolist()] == cut(documents, packed.tokens)
    wide = open_packed(pack("wide", widened(tokenizer, 70_000), [""], "--end-token", "<far>"))
    with pytest.warns(UserWarning, match="holds uint32"):
        wide.export("train", format="bin")
    assert np.fromfile("train.bin", "<u4").tolist() == [69_999]


def test_a_refused_export_changes_nothing(packed):
    packed.export("old")
    Path("shard.bin").symlink_to("second/00000.ids.npy")
    Path("manifest.idx").symlink_to("first/manifest.json")
    Path("twin.idx").symlink_to("twin.bin")
    before = files()
    for prefix, format, cause in [
        ("shard", "bin", "a file of the packed corpus"),
        ("manifest", "megatron", "a file of the packed corpus"),
        ("twin", "megatron", "the same file"),
        ("old", "bin", "would not match"),
        ("first/", "bin", "is a folder"),
        ("new", "npy", "format must be one of"),
    ]:
        with pytest.raises(ConfigError, match=cause):
            packed.export(prefix, format=format)
    with pytest.raises(ConfigError, match="no ids"):
        open_packed("no-ids").export("new")
    assert files() == before


def test_a_full_disk_leaves_the_earlier_export_whole(packed, monkeypatch):
    open_packed("first").export("out")
    before, synced = files(), []

    def full_at_the_index(descriptor):
        if synced:
            raise OSError(errno.ENOSPC, "No space left on device")
        synced.append(descriptor)

    monkeypatch.setattr(os, "fsync", full_at_the_index)
    with pytest.raises(TokkitError, match=r"out\.idx: No space"):
        packed.export("out")
    assert files() == before
