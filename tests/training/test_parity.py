import json
from itertools import islice

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tokkit
from support import corpus, hard_texts
from tokkit.conformance import check
from tokkit.corpus import InputWarning, Mix
from tokkit.training import feeding
from tokkit.vocab import sweep

GROUPS = {
    "latin": [text for text in corpus() if text.isascii()],
    "hangul": [text for text in corpus() if any("가" <= char <= "힣" for char in text)],
    "tiny": ["το πλοίο φεύγει από το λιμάνι"] * 3,
}
PARALLEL = {
    "latin": ["The ferry leaves the harbour.", "It is raining today."],
    "hangul": ["배가 항구를 떠난다.", "오늘은 비가 온다."],
    "tiny": ["το πλοίο φεύγει", "βρέχει"],
}
TARGETS = [{}, {"ratios": {"tiny": 0.5, "latin": 1, "hangul": 1.3}}, {"parallel": PARALLEL}]
VARIANTS = [
    {},
    {"global_merges": 150},
    {"window_size": 20, "alpha": 1.6},
    {"global_merges": 40, "window_size": 7, "min_frequency": 2},
]


def train(groups=GROUPS, **options):
    if "parallel" not in options:
        options.setdefault("ratios", dict.fromkeys(groups, 1))
    return tokkit.train("parity_bpe", Mix(groups), **options)


def merges(groups=GROUPS, **options):
    return list(map(" ".join, train(groups, **options).spec.model.merge_pairs))


def test_a_worked_example():
    groups = {"big": ["abc"] * 9 + ["ab"], "small": ["xyz"]}
    # Both start at 1 byte a token, and the first wins the tie. Then big has 29/19, small 3/2.
    assert merges(groups, merges=4) == ["a b", "y z", "x yz", "ab c"]
    assert merges(groups, merges=4, ratios={"big": 2, "small": 1})[:2] == ["a b", "ab c"]
    assert merges(groups, merges=4, global_merges=2)[:2] == ["a b", "ab c"]
    parallel = {"big": ["ab"], "small": ["xyzxyz"]}
    assert merges(groups, merges=4, parallel=parallel) == ["y z", "x yz", "a b", "ab c"]
    in_turns = merges(groups, merges=4, parallel=parallel, window_size=1, alpha=1)
    assert in_turns == ["y z", "a b", "x yz", "ab c"]


@pytest.mark.parametrize("variant", VARIANTS, ids=str)
@pytest.mark.parametrize("target", TARGETS, ids=["equal", "ratios", "parallel"])
def test_the_merges_are_those_of_tokenizers(library, target, variant):
    peer = library.Tokenizer(library.models.BPE())
    peer.pre_tokenizer = library.pre_tokenizers.ByteLevel(add_prefix_space=False)
    trainer = library.trainers.ParityBpeTrainer(
        num_merges=500,
        variant="window" if "window_size" in variant else "base",
        show_progress=False,
        **variant,
    )
    aim = {"ratio": [target.get("ratios", {}).get(name, 1) for name in GROUPS]}
    if "parallel" in target:
        aim = {"dev_iterators": list(PARALLEL.values())}
    trainer.train_from_iterator(peer, list(GROUPS.values()), **aim)
    expected = list(map(" ".join, json.loads(peer.to_str())["model"]["merges"]))
    assert merges(merges=500, split="gpt2", **target, **variant) == expected


TEXTS = st.lists(st.text("aab é", min_size=1, max_size=12), min_size=2, max_size=2)


@settings(max_examples=80)
@given(
    st.lists(st.tuples(TEXTS, TEXTS, st.sampled_from([0.5, 1, 2])), min_size=2, max_size=4),
    st.booleans(),
    st.sampled_from([{}, {"window_size": 1, "alpha": 1}, {"window_size": 4, "alpha": 1.5}]),
    st.fixed_dictionaries(
        {
            "merges": st.integers(4, 14),
            "global_merges": st.integers(0, 3),
            "min_frequency": st.integers(0, 2),
            "max_piece_length": st.sampled_from([None, 3]),
            "tie_break": st.sampled_from(["lowest_id", "subword_nmt"]),
            "special_tokens": st.sampled_from([[], ["ab"], ["aa", " b"]]),
        }
    ),
)
def test_the_kernel_equals_the_reference(rows, by_parallel, window, options):
    groups, parallel, ratios = ({str(n): row[at] for n, row in enumerate(rows)} for at in range(3))
    options = options | window | ({"parallel": parallel} if by_parallel else {"ratios": ratios})

    def outcome(backend):
        events = []
        try:
            result = train(groups, backend=backend, progress=events.append, **options).spec
        except tokkit.ConfigError as error:
            assert "cannot fill" in str(error)
            result = str(error)
        return result, [(e.step, e.summary) for e in events if e.step or e.summary]

    assert outcome("native") == outcome("reference")


def test_groups_counted_in_parts_give_the_same_tokenizer(monkeypatch):
    whole, in_parts = [], []
    expected = train(merges=300, progress=whole.append).spec
    monkeypatch.setattr(feeding, "_HELD_CHARACTERS", 3000)
    streams = {name: iter(texts) for name, texts in GROUPS.items()}
    assert train(streams, merges=300, progress=in_parts.append).spec == expected
    assert in_parts[-1].summary == whole[-1].summary
    assert whole[-1].summary.tokens == len(train(merges=300).encode_flat(list(Mix(GROUPS)))[0])


def test_one_group_is_bbpe_with_a_warning():
    options = {"vocab_size": 600, "tie_break": "lowest_id", "lowercase": True}
    with pytest.warns(InputWarning, match="nothing to balance"):
        alone = tokkit.train("parity_bpe", corpus(), **options)
    assert alone.fingerprint == tokkit.train("bbpe", corpus(), **options).fingerprint


def test_the_result_is_an_ordinary_tokenizer(library, tmp_path):
    tok = train(vocab_size=800, parallel=PARALLEL, special_tokens=["<|end|>"])
    texts = [text for text in hard_texts() + corpus()[::9] if "<|end|>" not in text]
    assert check(tok, texts=texts[:40]).ok
    tok.save(tmp_path, format="huggingface")
    stock = library.Tokenizer.from_file(str(tmp_path / "tokenizer.json"))
    assert [row.ids for row in stock.encode_batch(texts)] == tok.encode_batch(texts)
    auto = pytest.importorskip("transformers").AutoTokenizer.from_pretrained(tmp_path)
    assert auto(texts)["input_ids"] == tok.encode_batch(texts)


def test_the_parallel_text_is_not_saved():
    options = train(merges=5, parallel=PARALLEL).spec.metadata["training"]["options"]
    assert options["parallel"] == {name: {"texts": 2} for name in GROUPS}


def test_a_sweep_keeps_the_groups():
    parallel = {name: iter(texts) for name, texts in PARALLEL.items()}
    result = sweep("parity_bpe", Mix(GROUPS), [300, 400], parallel=parallel)
    rest = {name: [t for n, t in enumerate(each, 1) if n % 20] for name, each in GROUPS.items()}
    assert result.tokenizers[1].spec == train(rest, vocab_size=400, parallel=PARALLEL).spec


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"ratios": {"latin": 1}}, "must name the mix's groups"),
        ({"ratios": None}, "what is fair"),
        ({"ratios": {}}, "must name the mix's groups"),
        ({"ratios": [1, 1, 1]}, "must be a mapping"),
        ({"ratios": dict.fromkeys(GROUPS, 0)}, "above 0"),
        ({"ratios": dict.fromkeys(GROUPS, 1), "parallel": PARALLEL}, "not both"),
        ({"parallel": dict.fromkeys(GROUPS, "dev.txt")}, "list of texts"),
        ({"parallel": dict.fromkeys(GROUPS, islice("", 0))}, "is empty"),
        ({"parallel": PARALLEL | {"tiny": ["a"]}}, "'tiny' has 1"),
        ({"alpha": 1.5}, "Set window_size"),
        ({"window_size": 9, "alpha": 3}, "never limit"),
        ({"window_size": 0}, "window_size must"),
        ({"global_merges": 10}, "leaves none"),
        ({"tie_break": "first_seen"}, "tie_break must"),
        ({"backend": "huggingface"}, "native backend"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_wrong_setting_is_refused(library, options, cause):
    with pytest.raises(tokkit.TokkitError, match=cause):
        train(merges=10, **options)
