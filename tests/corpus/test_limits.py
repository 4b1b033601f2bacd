import json
import os

import pytest

import support
import tokkit
from tokkit import FormatError, InputError
from tokkit.support import limits


@pytest.mark.parametrize("backend", ["native", "reference"])
def test_a_tokenizer_refuses_a_text_past_the_limit(backend):
    tokenizer = support.trained("char").with_backend(backend)
    text = "a" * (limits.MAX_TEXT_CHARACTERS + 1)
    for encode in (tokenizer.encode, lambda text: tokenizer.encode_flat(["a", text])):
        with pytest.raises(InputError, match="over the limit of 268,435,456 characters"):
            encode(text)


def load_json(tmp_path, normalizer=None, highest_id=1):
    model = {"type": "WordLevel", "vocab": {"?": 0, "a": highest_id}, "unk_token": "?"}
    path = tmp_path / "tokenizer.json"
    path.write_text(json.dumps({"version": "1.0", "normalizer": normalizer, "model": model}))
    return tokkit.load(path)


def sequence(*members):
    return {"type": "Sequence", "normalizers": members}


def test_nesting_of_stages(tmp_path):
    normalizer = {"type": "Lowercase"}
    for _ in range(limits.MAX_NESTING):
        normalizer = sequence(normalizer)
    assert load_json(tmp_path, normalizer).encode("A") == [1]
    with pytest.raises(FormatError, match="limit of 32 nested"):
        load_json(tmp_path, sequence(normalizer))


def test_number_of_stages(tmp_path):
    with pytest.raises(FormatError, match="limit of 256 stages"):
        load_json(tmp_path, sequence(*[{"type": "Lowercase"}] * (limits.MAX_STAGES + 1)))


def test_size_of_a_vocabulary(tmp_path):
    with pytest.raises(FormatError, match="limit of 16,777,215"):
        load_json(tmp_path, highest_id=limits.MAX_VOCAB_SIZE)


@pytest.mark.parametrize("name", ["a.tokkit", "a.json", "a.model", "vocab.txt"])
def test_size_of_a_tokenizer_file(tmp_path, name):
    (tmp_path / name).touch()
    os.truncate(tmp_path / name, limits.MAX_TOKENIZER_FILE_BYTES + 1)  # sparse: it takes no room
    with pytest.raises(FormatError, match="limit of 512 MiB"):
        tokkit.load(tmp_path / name)
