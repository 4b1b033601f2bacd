import json
import random
from copy import deepcopy

import pytest
import tokenizers

import support
import tokkit
from support.documents import (
    IS_OLD,
    added,
    bpe,
    byte_fallback,
    byte_level,
    in_library,
    needs_new,
    needs_old,
    numbered,
)
from tokkit import FormatError
from tokkit.plugin import Metaspace
from tokkit.text import unicode
from tokkit_plugins.huggingface.scores import misread, spell

PADDING = {
    "strategy": {"Fixed": 8},
    "direction": "Left",
    "pad_to_multiple_of": None,
    "pad_id": 1,
    "pad_type_id": 0,
    "pad_token": "b",
}
TRUNCATION = {"direction": "Right", "max_length": 2, "strategy": "LongestFirst", "stride": 0}


def unigram(vocab):
    return {"model": {"type": "Unigram", "vocab": vocab, "unk_id": 0}}


def with_model(**settings):
    return bpe() | {"model": bpe()["model"] | settings}


def test_old_shapes(load_document):
    metaspace = {"type": "Metaspace", "replacement": "▁", "add_prefix_space": True, "str_rep": "▁"}
    model = {"vocab": numbered(["▁", "#", "▁#"]), "merges": ["#version: 0.2", "▁ #"]}
    untyped = {"strip_left": True, "strip_right": True}
    tok = load_document({"model": model, "pre_tokenizer": metaspace, "normalizer": untyped})
    assert tok.spec.splitters == (Metaspace(),)
    assert tok.encode("# #  ") == [2, 2]


@pytest.mark.parametrize(
    ("model", "kind"),
    [
        ({"vocab": [["?", 0]], "unk_id": 0}, "unigram"),
        ({"vocab": {"?": 0}, "unk_token": "?"}, "lookup"),
        ({"vocab": {"?": 0}, "unk_token": "?", "continuing_subword_prefix": "##"}, "wordpiece"),
    ],
)
def test_a_model_without_a_type(model, kind, load_document):
    assert load_document({"model": model}).spec.model.kind == kind


@pytest.mark.parametrize(
    ("document", "named"),
    [
        (bpe(colour="red"), "'colour'"),
        (bpe(version="3.0"), "'3.0'.*upgrade tokkit"),
        (bpe(piece_normalizer={"type": "PrefixSpace"}), "'piece_normalizer'"),
        (bpe(normalizer={"type": "Uppercase"}), "'Uppercase'"),
        (bpe(pre_tokenizer={"type": "Punctuation", "behavior": "Kept"}), "'Kept'"),
        (bpe(added_tokens=[{"id": 3, "content": "c"}]), "lacks the setting 'special'"),
        (bpe(padding=PADDING | {"strategy": {"Random": 1}}), "padding strategy"),
        (with_model(fuse_unk="yes"), "'fuse_unk'.*true or false"),
        (with_model(vocab={"a": 0, "b": 0, "ab": 1}), "id 0 is given to both 'a' and 'b'"),
        (with_model(vocab={"a": 0, "b": 1, "ab": 2**40}), "limit"),
        (with_model(merges=[["a", "c"]]), "merge needs 'c'"),
        (with_model(merges=[["b", "a"]]), "merge needs 'ba'"),
        (with_model(merges=["a b c"]), "merge 'a b c'"),
        (with_model(unk_token="<unk>"), "'<unk>' is not in the vocabulary"),
        (bpe(added_tokens=[added(3, "c"), added(3, "d")]), "id 3 is given to both"),
        (bpe(added_tokens=[added(1, "c")]), "id 1 is given to both"),
        (unigram([["a", float("nan")]]), "NaN"),
        ({"model": {"vocab": [["a", 0.0], ["a", -1.0]], "unk_id": 1}}, "already has the id 0"),
        (unigram([["a"]]), "a piece and its score"),
        (unigram([]), "unk_id"),
        (bpe(normalizer={"type": "Precompiled", "precompiled_charsmap": "AAAA"}), "charsmap"),
        ({"a": 0, "b": 1}, "not a tokenizer.json"),
        ([], "not a tokenizer.json"),
    ],
)
def test_what_is_unknown_or_damaged_is_refused_by_name(document, named, load_document):
    with pytest.raises(FormatError, match=f"tokenizer.json.*{named}"):
        load_document(document)


def test_sequences_nested_past_the_limit_are_refused(load_document):
    normalizer = {"type": "NFC"}
    for _ in range(40):
        normalizer = {"type": "Sequence", "normalizers": [normalizer]}
    with pytest.raises(FormatError, match="limit of 32 nested"):
        load_document(bpe(normalizer=normalizer))


def test_a_file_cut_anywhere_is_refused(tmp_path):
    path, data = tmp_path / "cut.json", json.dumps(bpe(added_tokens=[added(3, "c")])).encode()
    for size in range(len(data)):
        path.write_bytes(data[:size])
        with pytest.raises(FormatError, match=r"cut\.json"):
            tokkit.load(path)


def test_a_wrong_value_anywhere_is_a_format_error_or_loads(load_document):
    from support.random_files import RandomFile

    def places(value):
        keys = value if isinstance(value, dict) else range(len(value))
        for key in list(keys)[:9]:
            yield value, key
            if isinstance(value[key], dict | list):
                yield from places(value[key])

    rng, refused = random.Random(0), 0
    for seed in range(300):
        document = RandomFile(seed % 30).document() | {"padding": deepcopy(PADDING)}
        owner, key = rng.choice(list(places(document)))
        owner[key] = rng.choice([None, -1, 2**70, 1.5, True, "", "\ud800", [], [[]], {}, {"": 0}])
        try:
            load_document(document).encode("a b", add_special_tokens=True)
        except FormatError:
            refused += 1
        except tokkit.InputError:
            pass
    assert refused > 150


def test_added_tokens_after_a_gap_are_renumbered_as_tokenizers_does(load_document):
    document = bpe(added_tokens=[added(7, "c"), added(9, "d")])
    assert load_document(document).encode("cd") == in_library(document).encode("cd").ids == [3, 4]


def test_an_unknown_token_that_is_never_needed_may_be_missing(load_document):
    document = byte_level()
    document["model"]["unk_token"] = "<unk>"
    assert load_document(document).encode("é") == in_library(document).encode("é").ids


@pytest.mark.parametrize("backend", ["native", "huggingface"])
def test_padding_truncation_and_dropout_are_kept_but_not_applied(backend, load_document, tmp_path):
    document = with_model(dropout=1.0) | {"padding": PADDING, "truncation": TRUNCATION}
    tok = load_document(document, backend=backend)
    assert tok.encode("ababab") == [2, 2, 2]
    assert tok.fingerprint == load_document(bpe()).fingerprint
    tok.save(tmp_path / "again.json")
    again = json.loads((tmp_path / "again.json").read_text())
    assert (again["padding"], again["truncation"]) == (PADDING, TRUNCATION)
    assert again["model"]["dropout"] == 1.0


def test_the_files_beside_it_give_metadata(load_document, tmp_path):
    config = {
        "eos_token": {"content": "</s>"},
        "pad_token": "absent",
        "add_bos_token": True,
        "model_max_length": 64,
        "chat_template": "old",
    }
    (tmp_path / "tokenizer_config.json").write_text(json.dumps(config))
    document = bpe(added_tokens=[added(3, "</s>", special=True)])
    expected = {"roles": {"eos_token": "</s>"}, "model_max_length": 64, "chat_template": "old"}
    as_loaded = {"transformers": {"add_bos_token": True, "model_max_length": 64}}
    assert load_document(document).spec.metadata == expected | as_loaded

    (tmp_path / "chat_template.jinja").write_bytes(b"\xef\xbb\xbfnew\r\n")
    assert tokkit.load(tmp_path).spec.metadata["chat_template"] == "new\n"
    (tmp_path / "tokenizer.json").rename(tmp_path / "other.json")
    assert tokkit.load(tmp_path / "other.json").spec.metadata == {}


def test_a_damaged_config_is_named(load_document, tmp_path):
    (tmp_path / "tokenizer_config.json").write_text("{")
    with pytest.raises(FormatError, match=r"tokenizer_config\.json"):
        load_document(bpe())


def test_scores_are_read_as_tokenizers_reads_them(tmp_path):
    rng = random.Random(0)
    literals = [repr(-rng.random() * 10 ** rng.randint(-8, 3)) for _ in range(2000)]
    literals += ["-1.2345678901234567890123456", "123456789012345678901234.5", "-1E+2", "1e-320"]
    entries = ",".join(f'["p{at}", {literal}]' for at, literal in enumerate(literals))
    path = tmp_path / "scores.json"
    path.write_text(f'{{"model": {{"type": "Unigram", "unk_id": 0, "vocab": [{entries}]}}}}')
    printed = json.loads(tokenizers.Tokenizer.from_file(str(path)).to_str())["model"]["vocab"]
    scores = tokkit.load(path).spec.model.scores
    assert scores == tuple(score for _, score in printed)
    assert scores != tuple(map(float, literals))
    assert tuple(misread(spell(score)) for score in scores) == scores


def test_a_normalized_token_decodes_as_the_text_that_it_matches(load_document):
    document = byte_fallback(
        normalizer={"type": "Prepend", "prepend": "_"},
        added_tokens=[added(256, "<x>", normalized=True)],
    )
    assert load_document(document).decode([256]) == in_library(document).decode([256]) == "_<x>"


def test_a_file_saved_by_version_one_gives_its_ids():
    tok = tokkit.load(support.FIXTURES / "formats" / "tokenizer-2.0.json")
    ids = tok.encode("ab \t\U0001f16c!", add_special_tokens=True)
    assert ids == [1, 3, 4, 2, 5, 6, 1]  # as tokenizers 1.0 gives; 0.23 does not know U+1F16C
    assert tok.decode(ids, skip_special_tokens=True) == "ab MR!"


@needs_new
def test_version_two_marks_words_without_cutting(load_document):
    document = byte_fallback(["▁"], version="2.0")
    for scheme in ("always", "first", "never"):
        settings = {"replacement": "▁", "prepend": scheme, "whitespace_match": "any_unicode"}
        document["piece_normalizer"] = {"type": "Metaspace", **settings}
        document["added_tokens"] = [added(257, "|", control=True)]
        for text in ("a  b", " \ta ▁b\n", "a|b c", " "):
            assert load_document(document).encode(text) == in_library(document).encode(text).ids


def edges():
    """The ends of every range that a Unicode version added, and their neighbours."""
    points = {
        point + step
        for version in range(unicode.OLDEST, unicode.LATEST + 1)
        for name in ("L", "M", "Mn", "N", "P", "Cf", "Uppercase")
        for span in unicode.ranges(name, version)
        for point in span
        for step in (0, 1)
    }
    return [chr(point) for point in sorted(points) if not 0xD800 <= point < 0xE000]


BERT = {"clean_text": True, "handle_chinese_chars": True, "strip_accents": True, "lowercase": True}


@pytest.mark.parametrize(
    "section",
    [
        *({"normalizer": {"type": kind}} for kind in ("NFKC", "Lowercase", "StripAccents", "Nmt")),
        {"normalizer": {"type": "BertNormalizer", **BERT}},
        *(
            {"pre_tokenizer": {"type": k}}
            for k in ("BertPreTokenizer", "UnicodeScripts", "Whitespace")
        ),
        {"pre_tokenizer": {"type": "Digits", "individual_digits": True}},
        {"pre_tokenizer": {"type": "Punctuation", "behavior": "Contiguous"}},
    ],
    ids=str,
)
def test_each_table_is_of_the_unicode_version_that_the_release_has(section, load_document):
    document = byte_fallback(**section)
    document["model"]["end_of_word_suffix"] = "|"  # shows each cut in the ids
    library = in_library(document)
    if not IS_OLD:
        document = json.loads(tokenizers.Tokenizer.from_str(json.dumps(document)).to_str())
    tok, texts = load_document(document), [f"a{char}b" for char in edges()]
    rows = zip(texts, tok.encode_batch(texts), strict=True)
    assert [text for text, ids in rows if ids != library.encode(text).ids] == []


def template(single, pair):
    def item(word):
        name, _, type_id = word.partition(":")
        kind = "Sequence" if name in "AB" else "SpecialToken"
        return {kind: {"id": name, "type_id": int(type_id or 0)}}

    return {
        "type": "TemplateProcessing",
        "single": list(map(item, single.split())),
        "pair": list(map(item, pair.split())),
        "special_tokens": {"!": {"id": "!", "ids": [33], "tokens": ["!"]}},
    }


PROCESSORS = {
    "bert": {"type": "BertProcessing", "cls": ["<", 60], "sep": [">", 62]},
    "roberta": {
        "type": "RobertaProcessing",
        "cls": ["(", 40],
        "sep": [")", 41],
        "trim_offsets": False,
        "add_prefix_space": False,
    },
    "template": template("! A:1", "! A:1 !:2 B:3"),
    "plain": template("A", "A B:1"),
}


@needs_old
@pytest.mark.parametrize("first", PROCESSORS)
@pytest.mark.parametrize("second", PROCESSORS)
def test_post_processors_act_in_turn(first, second, load_document):
    members = [PROCESSORS[first], PROCESSORS[second]]
    document = byte_level(post_processor={"type": "Sequence", "processors": members})
    if (first, second) == ("template", "plain"):  # tokenizers fails on a pair
        ids = load_document(document).encode("a b", add_special_tokens=True)
        assert ids == in_library(document).encode("a b").ids
        return
    if first == second == "template":
        with pytest.raises(BaseException, match="not yet implemented"):  # a panic
            in_library(document).encode("a", "b")
        with pytest.raises(FormatError, match="one TemplateProcessing after another"):
            load_document(document)
        return
    tok, library = load_document(document), in_library(document)
    for pair in (None, "c d"):
        expected = library.encode("a b", pair)
        batch = tok.encode_padded(["a b"], pairs=pair and [pair], pad_token="a")
        assert batch["input_ids"].tolist() == [expected.ids]
        assert batch["token_type_ids"].tolist() == [expected.type_ids]
    assert tok.encode("a b") == library.encode("a b", add_special_tokens=False).ids


@needs_old
@pytest.mark.parametrize("first", [False, True])
@pytest.mark.parametrize("second", [False, True])
def test_each_post_processor_trims_offsets_again(first, second, load_document, tmp_path):
    members = [
        {"type": "ByteLevel", "trim_offsets": True, "add_prefix_space": first},
        PROCESSORS["roberta"] | {"trim_offsets": True, "add_prefix_space": second},
    ]
    document = byte_level(
        post_processor={"type": "Sequence", "processors": members},
        added_tokens=[added(256, " word ")],
    )
    tok, text = load_document(document), " word and word  again"
    expected = in_library(document).encode(text).offsets
    tok.save(tmp_path / "again.json")
    assert in_library(tmp_path / "again.json").encode(text).offsets == expected
    for backend in ("native", "reference", "huggingface"):
        tokens = tok.with_backend(backend).segment(text, add_special_tokens=True)
        assert [(token.start, token.end) for token in tokens] == expected
