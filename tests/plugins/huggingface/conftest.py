import json

import pytest

import tokkit


@pytest.fixture
def load_document(tmp_path):
    """Load a tokenizer.json given as a dictionary."""

    def load(document, **options):
        path = tmp_path / "tokenizer.json"
        path.write_text(json.dumps(document), encoding="utf-8")
        return tokkit.load(path, **options)

    return load
