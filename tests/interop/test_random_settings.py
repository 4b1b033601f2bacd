"""Folders with random settings give AutoTokenizer's ids or are refused, also once saved again."""

import json
import random
import warnings
from collections import Counter

import pytest

import tokkit
from support.model_folders import MODEL_TYPES, auto, bare_folder, model_ids, whole_folder, write
from tokkit import DifferenceWarning, TokkitError

pytest.importorskip("transformers")

FOLDERS = 24
NEW = ["<q>", "[PAD2]", "Zorb", "<|im_end|>", "the"]
SPECIAL = ["<s>", "</s>", "<unk>", "<pad>", "<mask>", "[CLS]", "[SEP]", "[MASK]", "<|endoftext|>"]
PARTS = [
    *NEW * 2,
    *SPECIAL,
    *["<extra_id_0>", "<extra_id_3>", "<user>", "[INST]", "<bos>", ">>fra<<", "<s>NOTUSED"],
    *["Hello", "world", "zorb", "Café", "ﬁne", "``a''", "x(y).", "中文", "𓀀", "12345", "\n", "▁"],
    *[" "] * 14,
]
SWITCHES = [
    *("add_prefix_space", "do_lower_case", "strip_accents", "tokenize_chinese_chars"),
    *("keep_accents", "split_by_punct", "add_bos_token", "add_eos_token"),
]


def random_folder(rng, path, name):
    def chance(share):
        return rng.random() < share

    def flags():
        names = ["lstrip", "rstrip", "normalized", "single_word"]
        return {flag: chance(0.3) for flag in names}

    def named(**marks):
        token = rng.choice(NEW)
        return {"content": token, **flags(), **marks} if chance(0.4) else token

    is_whole = name != "Marian" and chance(0.5)
    (whole_folder if is_whole else bare_folder)(path, name)
    config = {key: chance(0.5) for key in SWITCHES if chance(0.25)}
    if not is_whole:  # these rebuild the pipeline, where a tokenizer.json wins
        config |= {"legacy": chance(0.5)} if chance(0.4) else {}
        config |= {"extra_ids": 4} if chance(0.4) else {}
        config |= {"do_lower_case": chance(0.5)} if name in ("Bert", "MPNet") else {}
    if chance(0.25):
        write(path, config={"model_type": MODEL_TYPES[name]})
    else:
        is_generic = (is_whole or name == "Llama") and chance(0.3)
        config["tokenizer_class"] = "PreTrainedTokenizerFast" if is_generic else f"{name}Tokenizer"
        if name == "Llama" and chance(0.3):
            write(path, config={"model_type": "mistral"})
    plain = auto(write(path, tokenizer_config=config))

    ids, listed = plain.get_vocab(), {}
    next_id = len(plain)
    for token in rng.sample(NEW, rng.randrange(3)):
        listed[token] = ids.get(token, next_id + chance(0.05))
        next_id += token not in ids
    if chance(0.5):
        entries = {id: token.__getstate__() for id, token in plain.added_tokens_decoder.items()}
        for token, id in listed.items():
            entries[id] = {"content": token, "special": chance(0.5), **flags()}
        config["added_tokens_decoder"] = entries
    if listed and chance(0.7):
        write(path, added_tokens=listed)

    # A role that moves frees its old token, which transformers then drops from a tokenizer.json.
    can_move = not is_whole or "added_tokens_decoder" in config
    roles = ["pad_token", "eos_token", "bos_token", "sep_token"] * can_move + ["image_token"]
    old = {role: named() for role in roles if chance(0.12)}
    for role in roles:
        if chance(0.15):
            config[role] = None if chance(0.2) else named(__type="AddedToken")
    for file in config, old:
        if chance(0.3) and (can_move or name not in ("T5", "Camembert")):
            key = rng.choice(["additional_special_tokens", "extra_special_tokens"])
            file[key] = rng.sample(NEW, 2)
    if chance(0.1):
        config["extra_special_tokens"] = {"boi_token": rng.choice(NEW)}
    return write(path, tokenizer_config=config, **({"special_tokens_map": old} if old else {}))


def described(path):
    names = "config", "tokenizer_config", "special_tokens_map", "added_tokens"
    files = [path / f"{name}.json" for name in names]
    return [p.name for p in path.iterdir()], [
        json.loads(p.read_text()) for p in files if p.exists()
    ]


def outcome_of(rng, path, name):
    random_folder(rng, path, name)
    texts = ["".join(rng.choices(PARTS, k=rng.randrange(1, 9))) for _ in range(60)]
    try:
        peer = auto(path)
        expected = [peer.encode(text) for text in texts]
    except Exception:
        return "transformers refuses"
    try:
        tok = tokkit.load(path)
    except TokkitError:
        return "refused"
    for text, ids in zip(texts, expected, strict=True):
        assert model_ids(tok, text) == ids, (text, described(path))
    assert tok.vocab_size == len(peer), described(path)

    for format in "huggingface", "gpt2", "bert":
        saved = path / format
        try:
            with warnings.catch_warnings(action="error", category=DifferenceWarning):
                warnings.filterwarnings("ignore", ".*texts. tokenizers-score-rounding: [^:]*$")
                tok.save(f"{saved}/", format=format)
        except (TokkitError, DifferenceWarning) as error:
            assert format != "huggingface" or name == "Marian", error
            continue
        again, peer_again = tokkit.load(saved), auto(saved)
        for text, ids in zip(texts, expected, strict=True):
            assert model_ids(again, text) == peer_again.encode(text) == ids, (
                text,
                described(saved),
            )
        assert list(peer_again("a")) == list(peer("a"))
        assert set(peer_again.all_special_ids) >= set(peer.all_special_ids), described(path)
    return "equal"


@pytest.mark.filterwarnings("ignore:Recommended. pip install sacremoses")
@pytest.mark.parametrize("name", MODEL_TYPES)
def test_a_folder_gives_the_ids_of_transformers_or_is_refused(name, tmp_path):
    outcomes = Counter(
        outcome_of(random.Random(f"{name}{seed}"), tmp_path / str(seed), name)
        for seed in range(FOLDERS)
    )
    assert outcomes["equal"] >= FOLDERS / 3, outcomes
