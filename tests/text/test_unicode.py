import random
import unicodedata

import pytest
import regex
import tokenizers
from tokenizers import normalizers

from support.peer_normalizers import IS_1, run_normalizer
from tokkit import ConfigError
from tokkit.stages.aligned import Aligned
from tokkit.text import unicode
from tokkit.text.unicode import sets

FORMS = ["nfc", "nfd", "nfkc", "nfkd"]
FORM_VERSION, CASE_VERSION = (17, 18) if IS_1 else (9, 17)
PYTHON_VERSION = int(unicodedata.unidata_version.split(".")[0])


def random_texts(alphabet, count, seed):
    chooser = random.Random(seed)
    return ["".join(chooser.choices(alphabet, k=chooser.randint(1, 8))) for _ in range(count)]


@pytest.mark.parametrize(
    ("char", "name", "since"),
    [("\U00010940", "L", 17), ("\u2e43", "P", 9), ("\U0001e4d0", "Nag_Mundari", 15)],
)
def test_a_character_has_its_properties_from_its_version_on(char, name, since):
    versions = range(unicode.OLDEST, unicode.LATEST + 1)
    assert min(v for v in versions if unicode.has("Assigned", char, v)) == since
    assert unicode.has(name, char, since) and not unicode.has(name, char, since - 1)
    assert sets.contains(unicode.new_in(since), ord(char))


def test_a_character_that_changed_category_has_the_old_one_in_old_versions():
    assert unicode.has("Lo", "\u1885", 8) and unicode.has("Mn", "\u1885", 9)


def test_categories_equal_pythons_for_its_version():
    for point in range(0x20000):
        assert unicode.has(unicodedata.category(chr(point)), chr(point), PYTHON_VERSION), point


def test_scripts():
    found = [unicode.script(char, 16) for char in "a가漢か1\u0301\U0010ffff"]
    assert found == ["Latin", "Hangul", "Han", "Hiragana", "Common", "Inherited", "Unknown"]


@pytest.mark.parametrize("version", [7, unicode.LATEST + 1])
def test_a_version_without_tables_is_refused(version):
    with pytest.raises(ConfigError, match="Use 8 to"):
        unicode.ranges("L", version)


@pytest.mark.parametrize("form", FORMS)
def test_forms_equal_the_peers_on_every_character_that_can_change(form):
    decomposed = unicode.decompositions(True, unicode.LATEST)
    texts = [chr(point) + "".join(map(chr, parts)) for point, parts in decomposed.items()]
    texts += [f"a\u0345{chr(mark)}\u0334" for mark in unicode.combining_classes(unicode.LATEST)]
    text = " ".join(texts + random_texts("\u1100\u1112\u1161\u1175\u11a7\u11a8\u11c2가힣", 300, 0))
    peer = run_normalizer(getattr(normalizers, form.upper())())
    assert unicode.normalize(form, text, FORM_VERSION).split(" ") == peer(text).split(" ")


@pytest.mark.skipif(IS_1, reason="1.0 gives no offsets")
@pytest.mark.parametrize("form", FORMS)
def test_forms_keep_the_peers_offsets(form):
    peer = tokenizers.Tokenizer(tokenizers.models.BPE({"?": 0}, [], unk_token="?"))
    peer.normalizer = getattr(normalizers, form.upper())()
    for text in random_texts("ae\u0301\u0323\u0302\u0344\u0f73ệﬁ각\u1100\u1161\u11a8ẛｶﾞ", 1500, 1):
        ours = Aligned.of(text).rewrite(unicode.normalize_changes(form, text, 9))
        assert [ours.span(at, at + 1) for at in range(len(ours))] == peer.encode(text).offsets, text


def test_a_long_run_of_marks_is_sorted():
    result = unicode.normalize("nfc", "a" + "\u0301\u0323" * 50_000, 9)
    assert result == "ạ" + "\u0323" * 49_999 + "\u0301" * 50_000


def test_lowercase_equals_the_peers():
    text = "".join(map(chr, unicode.lowercases(unicode.LATEST))) + " ΟΣ"
    ours = "".join(unicode.lowercase(char, CASE_VERSION) for char in text)
    assert ours == run_normalizer(normalizers.Lowercase())(text)


def test_graphemes_equal_the_regex_modules():
    alphabet = "a\r\n\0\u0301\u200d\u0600\u0903\u1100\u1161\u11a8가각🇰🇷👩"
    for text in random_texts(alphabet, 5000, 2):
        assert unicode.graphemes(text, 17) == regex.findall(r"\X", text), ascii(text)
    assert unicode.graphemes("क्षिक्\u200dषक", 17) == ["क्षि", "क्\u200dष", "क"]
