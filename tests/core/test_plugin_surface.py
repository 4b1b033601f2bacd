"""tokkit.plugin is enough for the built-in plugins, and holds nothing unlisted."""

import ast
import json
import re
from dataclasses import replace
from pathlib import Path

import pytest

import tokkit
import tokkit_plugins
from support import corpus, trained
from tokkit import plugin

SOURCE = Path(plugin.__file__).read_text(encoding="utf-8")
RELEASED = """
BYTE_ALPHABET BYTE_PIECES SENTENCEPIECE_DIFFERENCES AddedToken Algorithm Aligned Backend
ByteFallbackDecoder ByteLevel ByteLevelDecoder Check CheckRequest CleanControls CtcDecoder
DecodeRequest Decoder Denormalizer Difference Digits EncodeRequest Finding FixedLength Format Join
Layout LoadOptions Lookup Lowercase MarkWords MarkedSpaceOptions Match MergeBpe MergeOptions
MergeTask Metaspace MetaspaceDecoder Mismatch Model Nmt Normalizer Options Owner Pattern PieceTypes
Precompiled PrefixSpace Prepend Progress Punctuation RankBpe ReadRequest Replace ReplaceDecoder
RunRequest Runner ScoredBpe Scripts SentencePieceDecoder SentencePieceLookup SentencePieceNormalizer
SpaceIdeographs SpellBytes Split Splitter Stage Stream Strip StripDecoder StripMarks SuffixDecoder
Summary Template TemplatePart TrainRequest UnicodeForm Unigram UnigramTask Whitespace Word
WordCounts WordPiece WordPieceDecoder WordPipeline WordRuns WriteRequest Written choose_alphabet
chosen_normalizers count_words each_text hookimpl learn_merges learn_pieces learn_wordpieces
marked_spaces missing_extra read_bytes read_json read_text report_summary spell_bytes spelled_bytes
"""


def imports(source):
    """The (module, name) of each import. A whole module has the name None."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.ImportFrom):
            yield from ((node.module, alias.name) for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from ((alias.name, None) for alias in node.names)


def test_the_built_in_plugins_use_only_listed_names():
    files = Path(tokkit_plugins.__file__).parent.rglob("*.py")
    found = {pair for file in files for pair in imports(file.read_text(encoding="utf-8"))}
    used = {(module, name) for module, name in found if module.split(".")[0] == "tokkit"}
    listed = {(package.__name__, name) for package in (tokkit, plugin) for name in package.__all__}
    assert ("tokkit.plugin", "hookimpl") in used
    assert used - listed == set()


def test_every_name_is_listed_once_and_can_be_had():
    assert sorted(plugin.__all__) == [n for n in dir(plugin) if n[0] != "_" and n != "deferred"]
    for name in plugin.__all__:
        getattr(plugin, name)
    with pytest.raises(AttributeError, match="has no attribute 'registry'"):
        _ = plugin.registry


def test_every_released_name_stays():
    assert set(RELEASED.split()) <= set(plugin.__all__)


def test_the_docs_have_a_row_for_each_group():
    page = (Path(__file__).parents[2] / "docs/guides/write-a-plugin.md").read_text(encoding="utf-8")
    table = page.partition("| Group |")[2].partition("\n\n")[0]
    assert re.findall(r"^\| (.+?) \|", table, re.M) == re.findall(r"^    # (.+)", SOURCE, re.M)


@pytest.mark.parametrize("algorithm", ["bpe", "bbpe", "wordpiece", "unigram"])
def test_a_spec_as_tokenizer_json_gives_its_ids_in_the_library(algorithm):
    from tokenizers import Tokenizer

    tok = trained(algorithm)
    library = Tokenizer.from_str(plugin.written_as(tok.spec, "huggingface").main.decode())
    for text in corpus()[:20]:
        assert library.encode(text, add_special_tokens=False).ids == tok.encode(text)


def test_a_backend_gets_no_setting_that_would_change_the_ids(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("tokenizer_config.json").write_text("damaged")
    settings = {"dropout": 0.5, "truncation": {"max_length": 2}, "padding": {"pad_id": 0}}
    written = plugin.written_as(replace(trained("bbpe").spec, metadata=settings), "huggingface")
    document = json.loads(written.main)
    assert [document["model"]["dropout"], document["truncation"], document["padding"]] == [None] * 3
    assert [path.name for path in tmp_path.iterdir()] == ["tokenizer_config.json"]


@pytest.mark.filterwarnings("ignore::tokkit.DifferenceWarning")
@pytest.mark.parametrize(
    ("algorithm", "format", "name"),
    [
        ("bbpe", "tiktoken", "a.tiktoken"),
        ("wordpiece", "bert", "vocab.txt"),
        ("unigram", "sentencepiece", "a.model"),
    ],
)
def test_the_main_file_of_another_format_is_as_saved(tmp_path, algorithm, format, name):
    spec = replace(trained(algorithm).spec, metadata={})
    tokkit.Tokenizer(spec).save(tmp_path / name)
    assert plugin.written_as(spec, format).main == (tmp_path / name).read_bytes()
