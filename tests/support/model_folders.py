"""Small model folders for each class of transformers, made by the peers from our own text."""

import io
import json
from functools import cache

import sentencepiece
import tokenizers

from support import corpus

SPM_CLASSES = {
    "Llama": ("tokenizer.model", "llama"),
    "Gemma": ("tokenizer.model", "gemma"),
    "T5": ("spiece.model", "t5"),
    "Albert": ("spiece.model", "albert"),
    "XLMRoberta": ("sentencepiece.bpe.model", "xlm-roberta"),
    "Camembert": ("sentencepiece.bpe.model", "camembert"),
    "DebertaV2": ("spm.model", "deberta-v2"),
}
_RAW_BPE = {
    "model_type": "bpe",
    "byte_fallback": True,
    "normalization_rule_name": "identity",
    "remove_extra_whitespaces": False,
    "allow_whitespace_only_pieces": True,
    "user_defined_symbols": ["<user>"],
}
_NO_ENDS = {"pad_id": 0, "bos_id": -1, "eos_id": -1}
_TRAINERS = {
    "Llama": _RAW_BPE | {"control_symbols": ["[INST]"]},
    "Gemma": _RAW_BPE
    | {"pad_id": 0, "eos_id": 1, "bos_id": 2, "unk_id": 3, "add_dummy_prefix": False}
    | {"bos_piece": "<bos>", "eos_piece": "<eos>"},
    "T5": _NO_ENDS | {"eos_id": 1, "unk_id": 2},
    "Albert": _NO_ENDS
    | {"unk_id": 1, "control_symbols": ["[CLS]", "[SEP]", "[MASK]"], "user_defined_symbols": ["("]},
    "DebertaV2": {"pad_id": 0, "bos_id": 1, "eos_id": 2, "unk_id": 3, "pad_piece": "[PAD]"}
    | {"bos_piece": "[CLS]", "eos_piece": "[SEP]", "unk_piece": "[UNK]"},
}
MODEL_TYPES = {name: model_type for name, (_, model_type) in SPM_CLASSES.items()} | {
    "Bert": "bert",
    "MPNet": "mpnet",
    "GPT2": "gpt2",
    "Roberta": "roberta",
    "Qwen2": "qwen2",
    "Marian": "marian",
}


@cache
def spm_bytes(name, size=600):
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(corpus()),
        model_writer=model,
        vocab_size=size + 256 * (name in ("Llama", "Gemma")),
        character_coverage=0.98,
        minloglevel=2,
        num_threads=1,
        **_TRAINERS.get(name, {}),
    )
    return model.getvalue()


@cache
def _trained(name):
    if name in ("Bert", "MPNet"):
        tok = tokenizers.BertWordPieceTokenizer(lowercase=False)
        ends = ["[PAD]", "[CLS]", "[SEP]", "[MASK]"]
        special = ["[UNK]", *(ends if name == "Bert" else ["<s>", "<pad>", "</s>", "<mask>"])]
    else:
        tok = tokenizers.ByteLevelBPETokenizer()
        roberta = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
        special = roberta if name == "Roberta" else ["<|endoftext|>"]
    tok.train_from_iterator(corpus(), vocab_size=700, special_tokens=special, show_progress=False)
    return tok


def _marian_vocab():
    """Both models' pieces in another order, less some of each, with a few that neither has."""
    models = [spm_bytes("Marian"), spm_bytes("Marian", 450)]
    pieces = {
        piece
        for processor in (sentencepiece.SentencePieceProcessor(model_proto=m) for m in models)
        for piece in processor.id_to_piece(list(range(3, len(processor))))
    }
    kept = [piece for at, piece in enumerate(sorted(pieces)) if at % 11]
    pieces = dict.fromkeys(["</s>", "<unk>", ">>fra<<", "𓀀", *kept, "<pad>"])
    return {piece: id for id, piece in enumerate(pieces)}


def bare_folder(path, name):
    """The vocabulary files of the class `name`, with no tokenizer.json and no settings."""
    path.mkdir(exist_ok=True)
    if name in SPM_CLASSES:
        (path / SPM_CLASSES[name][0]).write_bytes(spm_bytes(name))
    elif name == "Marian":
        (path / "source.spm").write_bytes(spm_bytes(name))
        (path / "target.spm").write_bytes(spm_bytes(name, 450))
        write(path, vocab=_marian_vocab())
    else:
        _trained(name).save_model(str(path))
    return path


def whole_folder(path, name):
    """The same with the tokenizer.json that the class makes of them."""
    write(bare_folder(path, name), tokenizer_config={"tokenizer_class": f"{name}Tokenizer"})
    auto(path).backend_tokenizer.save(str(path / "tokenizer.json"))
    (path / "tokenizer_config.json").unlink()
    return path


def write(path, **files):
    """Each keyword is a JSON file's name."""
    for name, content in files.items():
        (path / f"{name}.json").write_text(json.dumps(content), encoding="utf-8")
    return path


def auto(path):
    from transformers import AutoTokenizer

    return AutoTokenizer.from_pretrained(path)


def model_ids(tok, text):
    return tok.encode(text, add_special_tokens=True, allowed_special="all")
