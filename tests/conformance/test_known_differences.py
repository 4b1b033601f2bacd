"""Each entry of docs/reference/known-differences.md still occurs on its example."""

from dataclasses import replace

import pytest

import known_differences
import support
import tokkit
from tokkit import Spec, Tokenizer, plugin
from tokkit.conformance import checking
from tokkit.conformance.probes import Family, feeding
from tokkit.plugin import BYTE_PIECES, AddedToken, Metaspace, Unigram
from tokkit.stages.sentencepiece.charsmap import compile_charsmap
from tokkit.stages.sentencepiece.decoders import SentencePieceDecoder
from tokkit.stages.sentencepiece.models import ScoredBpe
from tokkit.stages.sentencepiece.normalizers import Precompiled, SentencePieceNormalizer
from tokkit.stages.sentencepiece.pieces import PieceTypes

# Those named after tokenizers depend on its version, so the adapter's tests have them.
# Those of llama.cpp need a GGUF file, so that format's tests have them.
KNOWN = {
    item.name: item
    for item in known_differences.declared()
    if not item.name.startswith(("tokenizers-", "llama-cpp-"))
}
LETTERS = ("<unk>", "▁", "a", "b", "e")
MARKING = (plugin.Prepend("▁"), plugin.Replace(plugin.Pattern(" "), "▁"))
UNKNOWN = AddedToken(0, "<unk>", special=True)
RULES = compile_charsmap({"e\u0323": "a", "e\u0323\u0302": "b", "e\u0301": "e", "\x01": ""})


def unigram(*more, first=(), splitters=(), added=(), **options):
    """In tokenizers' stages. `first` are normalizers, and `splitters` mark the spaces instead."""
    vocab = (*LETTERS, *more)
    model = Unigram(vocab, options.pop("scores", (-1.0,) * len(vocab)), "<unk>", **options)
    normalizers = first if splitters else (*first, *MARKING)
    return Spec(model, added_tokens=added, normalizers=normalizers, splitters=splitters)


def scored(*more, scores, user_defined=(), byte_fallback=False):
    """In sentencepiece's stages."""
    vocab = (*LETTERS, *more)
    model = ScoredBpe(
        vocab=vocab,
        scores=(0.0,) * (len(vocab) - len(scores)) + scores,
        unknown="<unk>",
        byte_fallback=byte_fallback,
        sentencepiece=PieceTypes(user_defined=tuple(map(vocab.index, user_defined))),
    )
    normalizer = SentencePieceNormalizer(b"", user_defined, True, False, True)
    return Spec(model, normalizers=(normalizer,), decoders=(SentencePieceDecoder("<unk>"),))


def near_tie():
    """`999 99` and `99 999` sum alike in float64, and not in float32."""
    scores = (-20.0,) * len(LETTERS) + (-7.7, -20.0, -12.3, -10.1)
    return unigram("▁5", "9", "99", "999", scores=scores)


def classic():
    return support.trained("bpe", merges=20, end_of_word="</w>", fuse_end_of_word=True).spec


def byte_level(**changes):
    return replace(support.trained("bbpe", merges=0).spec, **changes)


# For each difference, the backend or format that has it, and a spec that shows it there.
SHOWN_BY = {
    "backend sentencepiece": {
        "charsmap-by-cluster": lambda: unigram(first=(Precompiled(RULES),)),
        "normalizers-as-table": lambda: unigram("á", "ạ", first=(plugin.UnicodeForm("nfc"),)),
        "whitespace-rules": lambda: unigram(splitters=(plugin.Whitespace(), Metaspace())),
        "prefix-before-space": lambda: unigram(splitters=(Metaspace(),)),
        "float32-sums": near_tie,
        "typed-reserved-piece": lambda: unigram(
            *BYTE_PIECES, byte_fallback=True, match_byte_pieces=True
        ),
        "piece-not-held": lambda: unigram("\0"),
        "special-token-after-normalizing": lambda: unigram(
            *"<>unk", first=(plugin.Lowercase(),), added=(UNKNOWN,)
        ),
        "decoder-rules": lambda: support.trained("bpe").spec,
        "offsets-after-normalizing": lambda: unigram(first=(Precompiled(RULES),)),
    },
    "backend huggingface": {
        "tied-merge-scores": lambda: scored("▁▁", "▁▁▁", scores=(-1.0, -1.0)),
        "piece-taken-whole": lambda: scored(
            *BYTE_PIECES, "<sep>", scores=(), user_defined=("<sep>",), byte_fallback=True
        ),
        "offset-rules": lambda: scored(scores=()),
    },
    "format sentencepiece": {
        "unknown-runs": lambda: support.trained("word").spec,
        "added-token-matching": lambda: unigram(added=(AddedToken(len(LETTERS), "<sep>"),)),
    },
    "format tiktoken": {
        "added-tokens-not-stored": lambda: byte_level(added_tokens=(AddedToken(256, "<added>"),)),
        "template-not-stored": lambda: byte_level(
            added_tokens=(
                AddedToken(256, "<s>", special=True),
                AddedToken(257, "</s>", special=True),
            ),
            template=plugin.Template.of_bert(256, 257),
        ),
        "decoders-not-stored": lambda: byte_level(decoders=()),
    },
    "format subword-nmt": {"subword-nmt-splits-only-at-spaces": classic},
}
CASES = {name: (where, make) for where, specs in SHOWN_BY.items() for name, make in specs.items()}
COMPARING = {"ids", "offsets", "decoding", "save_load", "owner"}


# `check` saves into empty folders. The tests of saved folders show that one on its example.
@pytest.mark.parametrize("name", [name for name in KNOWN if name != "folder-settings"])
def test_a_known_difference_occurs_on_its_example(name, monkeypatch):
    where, make = CASES[name]
    scope, subject = where.split()
    example = Family("example", [KNOWN[name].example], 1)
    monkeypatch.setattr(feeding, "families", lambda *args, **kwargs: [example])
    report = tokkit.check(
        Tokenizer(make()),
        backends=[subject] if scope == "backend" else [],
        formats=[subject] if scope == "format" else [],
        skip=[check.name for check in checking.all_checks() if check.name not in COMPARING],
    )
    needs = {"offset-rules": "offsets", "subword-nmt-splits-only-at-spaces": "owner"}.get(name)
    for result in report.results:
        if result.check == needs and result.status == "unsupported":
            pytest.skip(result.note)
    assert name in {cause.name for cause in report.differences}, str(report)
    assert not report.has_failed, str(report)
