"""A small file of each format, ways to damage it, and what must hold of any file.

The seeded tests and the fuzzer (fuzz/run.py) share these.
"""

import base64
import json
import tempfile
import warnings
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache

import tokkit
from support import gguf_files, published
from tokkit import Spec, Tokenizer, TokkitError
from tokkit import plugin as p
from tokkit.stages.sentencepiece.charsmap import compile_charsmap
from tokkit.storage.writing import save
from tokkit.support.kernel import load_kernel

CORPUS = ["low lower newest widest", "Café 가나 12 ab."] * 2
TEXTS = ["", " low  newest\tCAFÉ ﬁe\u0301 12.", "가각𓀀\0<s>[X]<0x41>▁ab"]
CHARSMAP = compile_charsmap({"ﬁ": "fi", "e\u0301": "é", "\t": " ", "C": "", "가": "각", "ab": "a"})
ODD_VALUES = [
    *(None, True, False, "", " ", "a", "▁", "<s>", "\ud800", "\0", "(", "(a*)*b", "x" * 300),
    *(0, 1, -1, 2, 255, 1_100_000, 2**31, 2**32, 2**64, 10**400, 0.5, -1e308, 1e39, float("nan")),
    *([], {}, [[]], [None], ["a", "b"], {"type": "Sequence"}),
]
ODD_BYTES = [b"\0", b"\xff", b"\n", b"\r", b" ", b"\xef\xbb\xbf", b"-", b"9" * 5000]


@dataclass(frozen=True)
class Sample:
    """The files of one tokenizer, the main one last."""

    format: str
    files: dict[str, bytes]
    options: dict = field(default_factory=dict)

    @property
    def main(self):
        return [*self.files][-1]

    def with_file(self, name, data):
        return replace(self, files={**self.files, name: data})


def _trained(algorithm, size=None, **options):
    return tokkit.train(algorithm, CORPUS, vocab_size=size, special_tokens=["<s>"], **options).spec


def _with_many_stages(spec):
    spaces = p.Pattern(r"\s{2,}|[.,]+(?=\d)", "oniguruma")
    return replace(
        spec,
        added_tokens=(*spec.added_tokens, p.AddedToken(len(spec.pieces), "[X]", lstrip=True)),
        normalizers=(p.Precompiled(CHARSMAP), p.Strip(), p.Replace(spaces, " "), p.Prepend("▁")),
        splitters=(p.Split(spaces), p.Digits(), p.Metaspace(), p.Punctuation(), p.FixedLength(9)),
        decoders=(p.CtcDecoder(), p.MetaspaceDecoder(), p.SuffixDecoder(), *spec.decoders),
        template=p.Template.of_bert(0, 1),
        metadata={**spec.metadata, "chat_template": "{{ messages }}"},
    )


def _saved(spec, format, **options):
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        written = save(spec, folder, format)
    files = {path.name: data for path, data in written.files.items() if path.suffix != ".vocab"}
    return Sample(format, files, {**(written.load_options or {}), **options})


def _as_version_2(sample):
    document = json.loads(sample.files[sample.main]) | {
        "version": "2.0",
        "role_to_token": {"unk_token": "<unk>"},
        "piece_normalizer": {"type": "PrefixSpace"},
    }
    return sample.with_file(sample.main, json.dumps(document).encode())


@cache
def samples(format):
    if format == "gguf":
        return [Sample(format, {"model.gguf": data}) for data in gguf_files.samples(CHARSMAP)]
    if format == "tekken":
        documents = (published.tekken(262), published.tekken(262, "v13", ["<s>", "[X]"]))
        return [Sample(format, {"tekken.json": json.dumps(d).encode()}) for d in documents]
    bpe, unigram = (_trained(name, 26, byte_fallback=False) for name in ("bpe", "unigram"))
    own_rules = [
        replace(
            p.with_sentencepiece_stages(_with_added(spec), fold_added_tokens=True)[0],
            normalizers=(p.SentencePieceNormalizer(CHARSMAP, ("[X]",)),),
            decoders=(p.SentencePieceDecoder("<unk>"), p.Denormalizer(CHARSMAP)),
        )
        for spec in (bpe, unigram)
    ]
    general = [_with_many_stages(bpe), _with_many_stages(unigram), _trained("wordpiece", 40)]
    specs = {
        "tokkit": lambda: [*general, *own_rules, _trained("word")],
        "huggingface": lambda: [*general, _trained("word"), _trained("bbpe", 262)],
        "sentencepiece": lambda: [*own_rules, _trained("word"), _trained("bpe", 283)],
        "tiktoken": lambda: [_trained("bbpe", 262)],
        "gpt2": lambda: [_trained("bbpe", 262, split="gpt2")],
        "bert": lambda: general[2:],
        "subword-nmt": lambda: [
            _trained("bpe", merges=9, end_of_word="</w>", fuse_end_of_word=True)
        ],
    }
    found = [_saved(spec, format) for spec in specs[format]()]
    return found + _of_other_writers(format, found[0])


def _of_other_writers(format, ours):
    """The kinds of file that tokkit reads and does not write."""
    match format:
        case "huggingface":
            return [_as_version_2(ours)]
        case "tiktoken":
            return [Sample(format, published.kimi(262))]
        case "gpt2":
            return [Sample(format, published.clip(9))]
        case "subword-nmt":
            return [Sample(format, {"codes": published.FASTBPE_CODES.encode()})]
    return []


def _with_added(spec):
    return replace(spec, added_tokens=(*spec.added_tokens, p.AddedToken(len(spec.pieces), "[X]")))


FORMATS = (
    "tokkit",
    "huggingface",
    "sentencepiece",
    "tiktoken",
    "gpt2",
    "bert",
    "subword-nmt",
    "gguf",
    "tekken",
)


def damage_bytes(data, rng):
    at, size = rng.randrange(len(data) + 1), rng.choice([0, 1, 1, 2, 8, 60])
    source = rng.randrange(len(data) + 1)
    new = rng.choice(
        [b"", rng.randbytes(size), data[source : source + size], rng.choice(ODD_BYTES)]
    )
    return data[:at] + new + data[at + rng.choice([0, size, len(new)]) :]


def damage_json(data, rng):
    """Drop, repeat or swap one value, and keep the syntax. None if `data` is not JSON."""
    try:
        document = json.loads(data)
    except (ValueError, RecursionError):
        return None
    places = []
    for _ in range(2):
        parent, key = None, None
        value = document
        while isinstance(value, dict | list) and value and (parent is None or rng.random() < 0.85):
            parent, key = (
                value,
                rng.choice([*value] if isinstance(value, dict) else range(len(value))),
            )
            value = parent[key]
        places.append((parent, key, value))
    (parent, key, value), (_, _, other) = places
    if parent is None:
        return None
    choice = rng.randrange(8)
    if choice == 0:
        del parent[key]
    elif choice == 1 and isinstance(parent, list):
        parent += [value] * rng.choice([1, 60])
    elif choice == 2:
        parent[key] = json.loads(json.dumps(other))
    elif choice == 3 and isinstance(value, str) and value.endswith("=") and len(value) > 999:
        with suppress(ValueError):
            parent[key] = base64.b64encode(damage_bytes(base64.b64decode(value), rng)).decode()
    else:
        alike = [odd for odd in ODD_VALUES if type(odd) is type(value)]
        parent[key] = rng.choice(rng.choice([ODD_VALUES, alike or ODD_VALUES]))
    return json.dumps(document).encode()


def damage(data, rng):
    return (rng.random() < 0.8 and damage_json(data, rng)) or damage_bytes(data, rng)


def load(sample, folder):
    for name, data in sample.files.items():
        (folder / name).write_bytes(data)
    return tokkit.load(folder / sample.main, format=sample.format, **sample.options)


def _outcome(tok, text):
    try:
        tokens = tok.segment(text, add_special_tokens=True, allowed_special="all")
        ids = tok.encode(text)
        stream = tok.decoder()
        decoded = "".join(map(stream.push, ids)) + stream.finish()
        assert decoded == tok.decode(ids)
    except TokkitError as error:
        return type(error)
    return tokens, ids, decoded


def use(tok):
    """A tokenizer that loads gives one answer, or one `TokkitError`, on both backends."""
    reference = tok.with_backend("reference")
    for text in TEXTS:
        assert _outcome(tok, text) == _outcome(reference, text), ascii(text)


def exercise(sample, folder):
    """Whether the files load. Anything but a `TokkitError` is a fault."""
    with warnings.catch_warnings(action="ignore"):
        try:
            tok = load(sample, folder)
        except TokkitError as error:
            assert str(folder) in str(error), error
            return False
        use(tok)
    return True


def _walk_in_kernel(data):
    """The kernel must be safe even on a charsmap that Python would have refused."""
    if tokkit.has_kernel():
        kernel = load_kernel()
        with suppress(ValueError):
            walker = kernel.sentencepiece(data, [], True, True, True, False)
            kernel.Pipeline([walker], [], [], [], [(), ()], False, False).words("".join(TEXTS))


def exercise_charsmap(data):
    """Whether the charsmap loads. If it does, both manners of walking it must work."""
    try:
        stages = p.SentencePieceNormalizer(data), p.Precompiled(data)
    except TokkitError:
        return False
    finally:
        _walk_in_kernel(data)
    model = p.MergeBpe(p.BYTE_PIECES, (), byte_fallback=True)
    for stage in stages:
        use(Tokenizer(Spec(model, normalizers=(stage,))))
    return True
