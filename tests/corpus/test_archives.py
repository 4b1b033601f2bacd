import bz2
import gzip
import io
import lzma
import struct
import sys
from importlib import import_module

import pytest

from tokkit import InputError, read_texts
from tokkit.corpus.readers import archives, sources

pytestmark = pytest.mark.filterwarnings("error")

zstd = import_module(archives._ZSTD)
COMPRESS = {".gz": gzip.compress, ".xz": lzma.compress, ".bz2": bz2.compress, ".zst": zstd.compress}
A, B = b"a\n" * 50, b"b\n" * 50


def long_window(data):
    """As `zstd --long=31` writes from a pipe: a frame that asks for 2 GiB, with one raw block."""
    return b"\x28\xb5\x2f\xfd\x00\xa8" + (len(data) << 3 | 1).to_bytes(3, "little") + data


def as_pzstd(data):
    frame = zstd.compress(data)
    return struct.pack("<III", 0x184D2A50, 4, len(frame)) + frame


@pytest.fixture(params=[1, 7, sources.BLOCK_BYTES])
def read(request, tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "BLOCK_BYTES", request.param)

    def read(name, content):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
        (tmp_path / name).write_bytes(content)
        return list(read_texts(name if name == "-" else tmp_path / name))

    return read


SOUND = {
    "padded.xz": lzma.compress(A) + bytes(4) + lzma.compress(B),
    "padded-end.xz": lzma.compress(A + B) + bytes(512),
    "padded.gz": gzip.compress(A) + gzip.compress(B) + bytes(9),
    "level-1.bz2": bz2.compress(A, 1) + bz2.compress(B, 5),
    "empty-first.bz2": bz2.compress(b"") + bz2.compress(A + B),
    "long.zst": long_window(A + B),
    "parallel.zst": as_pzstd(A) + as_pzstd(B),
}


@pytest.mark.parametrize("name", SOUND)
def test_a_sound_archive_is_read_whole(read, name):
    assert read(name, SOUND[name]) == read("-", SOUND[name]) == ["a"] * 50 + ["b"] * 50


@pytest.mark.parametrize("suffix", [".xz", ".bz2", ".gz"])
def test_no_changed_byte_of_the_last_stream_loses_a_text(read, suffix):
    first, last = COMPRESS[suffix](A), COMPRESS[suffix](B)
    for at in range(len(last)):
        try:
            texts = read("a" + suffix, first + last[:at] + bytes([last[at] ^ 255]) + last[at + 1 :])
        except InputError as error:
            assert "damaged" in str(error)
        else:  # such as gzip's timestamp
            assert texts == ["a"] * 50 + ["b"] * 50


@pytest.mark.parametrize("suffix", COMPRESS)
def test_a_last_stream_that_is_cut_anywhere_is_refused(read, suffix):
    first, last = COMPRESS[suffix](A), COMPRESS[suffix](B)
    for end in range(1, len(last)):
        with pytest.raises(InputError, match="cut short"):
            read("a" + suffix, first + last[:end])


@pytest.mark.parametrize("suffix", [".xz", ".bz2", ".zst"])
def test_zeros_that_are_no_padding_are_refused(read, suffix):
    with pytest.raises(InputError, match="zero bytes"):
        read("a" + suffix, COMPRESS[suffix](A) + bytes(3))


@pytest.mark.parametrize(
    ("suffix", "usual"), [(".gzip", ".gz"), (".ZSTD", ".zst"), (".bzip2", ".bz2"), (".gz", ".xz")]
)
def test_another_suffix_of_an_archive_hides_no_format(read, suffix, usual):
    assert read("a.csv" + suffix, COMPRESS[usual](b"id,text\n1,a\n")) == ["a"]
