"""Seeded random tokenizer.json files, and texts that exercise them."""

import itertools
import random
from functools import cache

import support
from support.documents import IS_OLD
from tokkit.plugin import BYTE_ALPHABET, BYTE_PIECES, spell_bytes

ATOMS = [
    *"aaabbcc    ",
    *"A1 2.,'-_\t\n\r▁#é\u0301\u0323ΣİßﬁⅣ½中あー가\u1100\u1161\xa0\u3000\u200b\x00\x85\ufffdĠđ😀",
    *["\U0001f16c", "\u2e43", "\U00010940", "\U00011f50", "'s", " n't", "  ", "ab", "abc"],
    *["<s>", "</s>", "<unk>", "<0x41>", "##", "</w>", "A b", "đi", "<pad>", "|"],
]
REGEXES = [r"\s+", r"\d{1,2}", r"[ab]+", r" ?\p{L}+", r"a(?=b)", r"\s*$", r"[^\w\s]", r"\p{M}"]
BEHAVIORS = ["Isolated", "Removed", "MergedWithPrevious", "MergedWithNext", "Contiguous"]
SCHEMES = ["always", "first", "never"]


def random_text(rng, longest=12):
    return "".join(rng.choices(ATOMS, k=rng.randint(0, longest)))


@cache
def charsmap():
    import base64
    import io

    import sentencepiece
    from sentencepiece import sentencepiece_model_pb2

    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(support.corpus()[:5]),
        model_writer=model,
        model_type="char",
        minloglevel=2,
    )
    parsed = sentencepiece_model_pb2.ModelProto.FromString(model.getvalue())
    return base64.b64encode(parsed.normalizer_spec.precompiled_charsmap).decode()


class RandomFile:
    def __init__(self, seed):
        self.rng = random.Random(seed)

    def flags(self, *names, chance=0.5):
        return {name: self.rng.random() < chance for name in names}

    def pattern(self):
        if self.rng.random() < 0.5:
            return {"String": self.rng.choice([" ", "a", "ab", "▁", ".", "  "])}
        return {"Regex": self.rng.choice(REGEXES)}

    def some(self, make, key, most):
        members = [make() for _ in range(self.rng.randint(0, most))]
        if len(members) > 1:
            return {"type": "Sequence", key: members}
        return members[0] if members else None

    def one_of(self, options):
        kind = self.rng.choice(list(options))
        return {"type": kind, **(options[kind] or dict)()}

    def normalizer(self):
        choice = self.rng.choice
        return self.one_of(
            dict.fromkeys(["NFC", "NFD", "NFKC", "NFKD", "Nmt", "Lowercase", "StripAccents"])
            | {
                "BertNormalizer": lambda: {
                    **self.flags("clean_text", "handle_chinese_chars", "lowercase"),
                    "strip_accents": choice([None, True, False]),
                },
                "ByteLevel": None,
                "Precompiled": lambda: {"precompiled_charsmap": charsmap()},
                "Prepend": lambda: {"prepend": choice(["▁", "ab", " "])},
                "Replace": lambda: {"pattern": self.pattern(), "content": choice(["", "▁", "b c"])},
                "Strip": lambda: self.flags("strip_left", "strip_right"),
            }
        )

    def metaspace(self):
        return {"replacement": "▁", "prepend_scheme": self.rng.choice(SCHEMES)} | self.flags(
            "split"
        )

    def byte_level(self):
        return self.flags("add_prefix_space", "trim_offsets", "use_regex")

    def pre_tokenizer(self):
        choice = self.rng.choice
        return self.one_of(
            dict.fromkeys(["BertPreTokenizer", "UnicodeScripts", "Whitespace", "WhitespaceSplit"])
            | {
                "ByteLevel": self.byte_level,
                "CharDelimiterSplit": lambda: {"delimiter": choice("a .")},
                "Digits": lambda: self.flags("individual_digits"),
                "FixedLength": lambda: {"length": self.rng.randint(1, 4)},
                "Metaspace": self.metaspace,
                "Punctuation": lambda: {"behavior": choice(BEHAVIORS)},
                "Split": lambda: {
                    "pattern": self.pattern(),
                    "behavior": choice(BEHAVIORS),
                    **self.flags("invert", chance=0.3),
                },
            }
        )

    def decoder(self):
        choice = self.rng.choice
        return self.one_of(
            {
                "BPEDecoder": lambda: {"suffix": "</w>"},
                "ByteFallback": None,
                "ByteLevel": self.byte_level,
                "CTC": lambda: (
                    {"pad_token": "<pad>", "word_delimiter_token": "|"} | self.flags("cleanup")
                ),
                "Fuse": None,
                "Metaspace": self.metaspace,
                "Replace": lambda: {"pattern": self.pattern(), "content": choice(["", " ", "b c"])},
                "Strip": lambda: {
                    "content": choice(" a▁"),
                    "start": choice([0, 1, 2]),
                    "stop": choice([0, 0, 1]),
                },
                "WordPiece": lambda: {"prefix": "##"} | self.flags("cleanup"),
            }
        )

    def post_processor(self):
        ends = {"cls": ["<s>", 1], "sep": ["</s>", 2]}
        start, a, b = (
            {"SpecialToken": {"id": "start", "type_id": 1}},
            {"Sequence": {"id": "A", "type_id": 0}},
            {"Sequence": {"id": "B", "type_id": 2}},
        )
        template = {
            "single": [start, a],
            "pair": [start, a, start, b],
            "special_tokens": {"start": {"id": "start", "ids": [1, 2], "tokens": ["<s>", "</s>"]}},
        }
        members = [
            {"type": "ByteLevel", **self.byte_level()},
            {"type": "TemplateProcessing", **template},
        ]
        processor = self.one_of(
            {
                "BertProcessing": lambda: ends,
                "ByteLevel": self.byte_level,
                "RobertaProcessing": lambda: ends | self.flags("trim_offsets", "add_prefix_space"),
                "Sequence": lambda: {"processors": self.rng.sample(members, 2)},
                "TemplateProcessing": lambda: template,
            }
        )
        return self.rng.choice([processor, processor, None])

    def alphabet(self, is_byte_level):
        chars = sorted(set("".join(ATOMS)))
        if is_byte_level and self.rng.random() < 0.8:
            return list(BYTE_ALPHABET)
        return [char for char in chars if self.rng.random() < 0.85]

    def substrings(self, is_byte_level, count=60):
        texts = [random_text(self.rng, 3) for _ in range(count)]
        spell = (lambda t: spell_bytes(t.encode())) if is_byte_level else str
        marked = [text.replace(" ", self.rng.choice(" ▁")) for text in texts]
        return [spell(text)[:7] for text in marked if text]

    def model(self, is_byte_level):
        kind = self.rng.choice(["BPE", "BPE", "Unigram", "WordPiece", "WordLevel"])
        if is_byte_level and not IS_OLD:
            kind = "BPE"
        fallback = kind in ("BPE", "Unigram") and self.rng.random() < 0.4
        alphabet, words = self.alphabet(is_byte_level), self.substrings(is_byte_level)
        pieces = ["<unk>", "<s>", "</s>", *(BYTE_PIECES if fallback else ()), *alphabet]
        if kind == "BPE":
            settings = self.merges(pieces, alphabet, words) | {"byte_fallback": fallback}
        else:
            pieces += words
            settings = {"unk_token": "<unk>"}
        if kind == "WordPiece":
            pieces += ["##" + piece for piece in alphabet + words if self.rng.random() < 0.9]
            settings["continuing_subword_prefix"] = "##"
            settings["max_input_chars_per_word"] = self.rng.choice([5, 100])
        pieces = list(dict.fromkeys(pieces))
        if kind == "Unigram":
            scores = [-self.rng.random() * 9 for _ in range(8)]  # few, so that paths tie
            vocab = [[piece, self.rng.choice(scores)] for piece in pieces]
            return {"type": kind, "unk_id": 0, "vocab": vocab, "byte_fallback": fallback}
        return {"type": kind, **settings, "vocab": dict(zip(pieces, itertools.count()))}

    def merges(self, pieces, alphabet, words):
        prefix, suffix = self.rng.choice(
            [("", "")] * 4 + [("##", ""), ("", "</w>"), ("##", "</w>")]
        )
        pieces += [p + c + s for c in alphabet for p in ("", prefix) for s in ("", suffix)]
        merges = []
        for word in filter(set(alphabet).issuperset, [*words, "<s>"]):
            parts = [word[0], *(prefix + char for char in word[1:])]
            parts[-1] += self.rng.choice(["", suffix])
            while len(parts) > 1:
                at = self.rng.randrange(len(parts) - 1)
                merges.append(parts[at : at + 2])
                parts[at : at + 2] = [parts[at] + parts[at + 1][len(prefix) :]]
                pieces.append(parts[at])
        if self.rng.random() < 0.3:
            self.rng.shuffle(merges)
        return {
            "merges": merges,
            "unk_token": self.rng.choice(["<unk>", "<unk>", None]),
            "continuing_subword_prefix": prefix or None,
            "end_of_word_suffix": suffix or None,
            **self.flags("fuse_unk", "ignore_merges"),
        }

    def added_tokens(self, model):
        pieces = [entry if isinstance(entry, str) else entry[0] for entry in model["vocab"]]
        tokens = []
        for content in ["<unk>", "<s>", "</s>", "<pad>", "A b", "đi", "ab", "abc", "  "]:
            if self.rng.random() < 0.4:
                pieces += [content] * (content not in pieces)
                flags = self.flags("single_word", "lstrip", "rstrip", "normalized", chance=0.25)
                # tokenizers never returns if such a token is normalized to nothing.
                flags["normalized"] &= content not in ("  ", "ab")
                special = self.rng.random() < (0.9 if "<" in content else 0.2)
                tokens.append(
                    {"id": pieces.index(content), "content": content, "special": special, **flags}
                )
        return tokens

    def document(self):
        normalizer = self.some(self.normalizer, "normalizers", 3)
        pre_tokenizer = self.some(self.pre_tokenizer, "pretokenizers", 3)
        model = self.model("'ByteLevel'" in str((normalizer, pre_tokenizer)))
        return {
            "version": "1.0",
            "added_tokens": self.added_tokens(model),
            "normalizer": normalizer,
            "pre_tokenizer": pre_tokenizer,
            "post_processor": self.post_processor(),
            "decoder": self.some(self.decoder, "decoders", 3),
            "model": model,
        }
