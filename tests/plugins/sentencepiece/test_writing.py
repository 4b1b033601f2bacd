"""Other tokenizers as `.model` files and on the sentencepiece backend, and the way back."""

import random
import warnings
from dataclasses import replace

import pytest
import sentencepiece

import support
import tokkit
from support.sentencepiece_models import charsmap, random_model, random_text, save_model
from tokkit import DifferenceWarning, Spec, Tokenizer, UnsupportedError
from tokkit.plugin import (
    AddedToken,
    MergeBpe,
    Metaspace,
    Mismatch,
    Pattern,
    Precompiled,
    Prepend,
    Replace,
    Template,
    TemplatePart,
    UnicodeForm,
    Whitespace,
    with_sentencepiece_stages,
    without_sentencepiece_stages,
)

pytestmark = pytest.mark.filterwarnings("error::tokkit.DifferenceWarning")

TEXTS = [
    *(text for text in support.hard_texts() if len(text) < 300),
    *support.corpus()[::8],
    *(random_text(random.Random(seed)) for seed in range(150)),
]


def saved(tok, tmp_path):
    tok.save(tmp_path / "t.model")
    return sentencepiece.SentencePieceProcessor(str(tmp_path / "t.model"))


def names(differences):
    return {difference.name for difference in differences if difference.aspect == "ids"}


def assert_only_named_departures(spec, differences, encode, texts=TEXTS):
    """Returns how many texts depart."""
    tok, count = Tokenizer(spec), 0
    for text in texts:
        ids, actual = tok.encode(text), encode(text)
        mismatch = Mismatch(
            spec=spec, aspect="ids", text=text, ids=tuple(ids), expected=ids, actual=actual
        )
        if ids != actual:
            count += 1
            assert any(difference.explains(mismatch) for difference in differences), ascii(mismatch)
            wrong = replace(mismatch, actual=[*actual, len(spec.pieces) - 1])
            assert not any(difference.explains(wrong) for difference in differences), ascii(
                mismatch
            )
    return count


@pytest.mark.parametrize("algorithm", ["bpe", "unigram"])
@pytest.mark.parametrize(
    "options",
    [{}, {"lowercase": True, "byte_fallback": False, "split": "whitespace", "vocab_size": 1200}],
)
def test_trained_subwords_are_exact(algorithm, options, tmp_path):
    tok = support.trained(algorithm, special_tokens=("<s>", "</s>"), **options)
    if algorithm == "unigram" and options:  # "<S>" is lowered to a special token, if allowed
        with pytest.warns(DifferenceWarning, match="special-token-after-normalizing"):
            peer = saved(tok, tmp_path)
    else:
        peer = saved(tok, tmp_path)
    assert peer.encode(TEXTS) == tok.encode_batch(TEXTS)
    assert [peer.id_to_piece(id) for id in range(len(peer))] == list(tok.spec.pieces)
    assert (peer.unk_id(), peer.bos_id(), peer.eos_id(), peer.pad_id()) == (0, 1, 2, -1)
    listing = (tmp_path / "t.vocab").read_text(encoding="utf-8").split("\n")
    assert len(listing) == tok.vocab_size + 1
    assert listing[0] == "<unk>\t0"


@pytest.mark.parametrize("algorithm", ["bpe", "unigram", "word", "char"])
@pytest.mark.parametrize("lowercase", [False, True])
def test_the_backend_gives_the_native_results(algorithm, lowercase):
    tok = support.trained(algorithm, special_tokens=("<s>", "</s>"), lowercase=lowercase)
    if matches_lowered := lowercase and algorithm in ("unigram", "word"):
        with pytest.warns(DifferenceWarning, match="special-token-after-normalizing"):
            other = tok.with_backend("sentencepiece")
    else:
        other = tok.with_backend("sentencepiece")
    for allowed in [()] if matches_lowered else [(), "all"]:
        rows = tok.encode_batch(TEXTS, allowed_special=allowed)
        assert other.encode_batch(TEXTS, allowed_special=allowed) == rows
        for text in TEXTS:
            expected = tok.segment(text, allowed_special=allowed)
            assert other.segment(text, allowed_special=allowed) == expected, text
    rng = random.Random(0)
    rows += [[tok.vocab_size - 1, *rng.choices(range(100), k=3)] for _ in range(20)]
    if algorithm in ("bpe", "unigram"):
        rows += [rng.choices(range(130, 300), k=5) for _ in range(200)]
    for row in rows:
        assert other.decode_bytes(row) == tok.decode_bytes(row)
        for skip in (False, True):
            text = tok.decode(row, skip_special_tokens=skip)
            assert other.decode(row, skip_special_tokens=skip) == text
            stream = other.decoder(skip_special_tokens=skip)
            assert "".join(map(stream.push, row)) + stream.finish() == text


def test_the_backend_streams_each_character_when_it_is_whole():
    tok = support.trained("bpe").with_backend("sentencepiece")
    stream = tok.decoder()
    assert list(map(stream.push, tok.encode("a 𓀀"))) == ["a", " ", "", "", "", "𓀀"]


@pytest.mark.parametrize("algorithm", ["word", "char"])
def test_levels_differ_only_in_runs_of_unknown_text(algorithm, tmp_path):
    tok = tokkit.train(algorithm, [*support.corpus(), "a▁b ▁"])
    with pytest.warns(DifferenceWarning, match="unknown-runs"):
        peer = saved(tok, tmp_path)
    _, differences = with_sentencepiece_stages(tok.spec)
    assert names(differences) == {"unknown-runs"}
    assert assert_only_named_departures(tok.spec, differences, peer.encode)
    seen = [*support.corpus(), "a▁b ▁"]
    assert peer.encode(seen) == tok.encode_batch(seen)


@pytest.mark.parametrize("seed", range(40))
def test_any_merge_list_is_exact(seed, tmp_path):
    """Such lists have merges out of order, twice over, or that can never fire."""
    rng = random.Random(seed)
    pieces, merges = [*"ab▁"], []
    for _ in range(25):
        merges.append((rng.choice(pieces[:9]), rng.choice(pieces)))
        pieces.append("".join(merges[-1]))
    if seed % 2:
        rng.shuffle(merges)
    model = MergeBpe(("<unk>", *dict.fromkeys(pieces)), tuple(merges), "<unk>", fuse_unknown=True)
    splitters = (Metaspace(prepend="never", cut=seed % 3 > 0),)
    tok = Tokenizer(Spec(model, normalizers=(Prepend("▁"),), splitters=splitters))
    texts = ["".join(rng.choices("aaabbb x", k=rng.randrange(20))) for _ in range(100)]
    assert saved(tok, tmp_path).encode(texts) == tok.encode_batch(texts)


def llama_shape():
    spec = support.trained("bpe", special_tokens=("<s>", "</s>")).spec
    ids = spec.model.ids
    splits = [(p[:at], p[at:]) for p in ids for at in range(1, len(p)) if p[0] != "<"]
    merges = tuple(pair for pair in splits if pair[0] in ids and pair[1] in ids)
    return replace(
        spec,
        model=replace(spec.model, merges=merges),
        normalizers=(Prepend("▁"), Replace(Pattern(" "), "▁")),
        splitters=(),
        template=Template((TemplatePart(ids=(1,)), TemplatePart("A"))),
    )


def test_the_old_llama_shape_is_exact(tmp_path):
    tok = Tokenizer(llama_shape())
    assert saved(tok, tmp_path).encode(TEXTS) == tok.encode_batch(TEXTS)
    expected = tok.encode_batch(TEXTS, add_special_tokens=True)
    for other in tok.with_backend("sentencepiece"), tokkit.load(tmp_path / "t.model", add_bos=True):
        assert other.encode_batch(TEXTS, add_special_tokens=True) == expected


def shapes():
    bpe, unigram = support.trained("bpe").spec, support.trained("unigram").spec
    rough = replace(unigram.model, scores=[score / 3 for score in unigram.model.scores])
    yield (
        replace(llama_shape(), normalizers=(), splitters=(Metaspace(prepend="first", cut=False),)),
        {"prefix-before-space"},
    )
    yield (
        replace(
            unigram,
            model=replace(rough, match_byte_pieces=True),
            normalizers=(Precompiled(charsmap()),),
            splitters=(Whitespace(), Metaspace()),
        ),
        {"charsmap-by-cluster", "whitespace-rules", "float32-sums", "typed-reserved-piece"},
    )
    yield replace(bpe, normalizers=(UnicodeForm("nfkc"), Prepend("▁"))), {"normalizers-as-table"}
    added = (*bpe.added_tokens, AddedToken(1502, "[U]"))
    yield replace(bpe, added_tokens=added), {"added-token-matching"}


@pytest.mark.parametrize("index", range(4))
def test_each_departure_is_named(index, tmp_path):
    spec, expected = list(shapes())[index]
    _, differences = with_sentencepiece_stages(spec, fold_added_tokens=True)
    assert names(differences) - {"special-token-after-normalizing"} == expected
    with pytest.warns(DifferenceWarning):
        peer = saved(Tokenizer(spec), tmp_path)
    texts = [*TEXTS, "a\u0301\u0323"]
    assert assert_only_named_departures(spec, differences, peer.encode, texts)
    if index == 2:
        usual = [
            *support.corpus(),
            "ﬁ ①ｶ e\u0301 \u1100\u1161\u11a8 가\u11a8 e\u0323\u0302 ê\u0301",
        ]
        assert peer.encode(usual) == Tokenizer(spec).encode_batch(usual)


def test_the_backend_matches_added_tokens_exactly():
    tok = Tokenizer(list(shapes())[3][0])
    assert tok.with_backend("sentencepiece").encode_batch(TEXTS) == tok.encode_batch(TEXTS)


@pytest.mark.parametrize(
    ("algorithm", "options", "reason"),
    [
        ("bbpe", {}, "byte-level"),
        ("wordpiece", {}, "no wordpiece model"),
        ("bpe", {"end_of_word": "</w>"}, "mark for the end"),
    ],
)
def test_what_cannot_be_held_is_refused(algorithm, options, reason, tmp_path):
    tok = support.trained(algorithm, vocab_size=700, **options)
    for attempt in (
        lambda: tok.save(tmp_path / "t.model"),
        lambda: tok.with_backend("sentencepiece"),
    ):
        with pytest.raises(UnsupportedError, match=reason):
            attempt()
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("model_type", ["unigram", "bpe", "word", "char"])
@pytest.mark.parametrize("seed", range(8))
def test_a_model_in_tokenizers_stages(model_type, seed, tmp_path):
    tok = tokkit.load(save_model(random_model(seed, model_type, plain=True), tmp_path))
    target, differences = without_sentencepiece_stages(tok.spec)
    texts = TEXTS[-150:]
    assert assert_only_named_departures(tok.spec, differences, Tokenizer(target).encode, texts) < 99


@pytest.mark.hub
def test_t5_from_tokenizer_json(tmp_path):
    tok = tokkit.load("hf://google-t5/t5-small")
    with warnings.catch_warnings(action="ignore"):
        peer = saved(tok, tmp_path)
    _, differences = with_sentencepiece_stages(tok.spec)
    assert assert_only_named_departures(tok.spec, differences, peer.encode) < len(TEXTS) / 3
    assert peer.eos_id() == 1


def test_the_backend_passes_the_check_on_a_shape_with_a_charsmap():
    spec = list(shapes())[1][0]
    rules = charsmap((("▁", " "), ("\u1103\u1161", "다"), ("ﬁ", "fi")))
    tok = Tokenizer(replace(spec, normalizers=(Precompiled(rules),)))
    with pytest.warns(DifferenceWarning):
        other = tok.with_backend("sentencepiece")
    assert other.segment("#▁x") == tok.segment("#▁x")
    report = tokkit.check(tok, texts=["\u1103\u1161"], backends=["reference", "sentencepiece"])
    assert report.ok, str(report)


def test_text_that_normalizes_to_an_allowed_special_token_is_named(tmp_path):
    tok = support.trained("unigram", special_tokens=("<s>", "</s>"), lowercase=True)
    with pytest.warns(DifferenceWarning):
        tok.save(tmp_path / "t.model")
    model = tokkit.load(tmp_path / "t.model")
    for source, restate in (tok, with_sentencepiece_stages), (model, without_sentencepiece_stages):
        target, differences = restate(source.spec)
        expected, actual = (
            each.encode("<S>", allowed_special="all") for each in (source, Tokenizer(target))
        )
        mismatch = Mismatch(
            spec=source.spec,
            aspect="ids",
            text="<S>",
            ids=tuple(expected),
            expected=expected,
            actual=actual,
            allowed_special=frozenset(source.special_tokens),
        )
        assert expected != actual
        named = [difference.name for difference in differences if difference.explains(mismatch)]
        assert named == ["special-token-after-normalizing"]
