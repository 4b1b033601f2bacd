import dataclasses
import json

import pytest

import tokkit
from support import FIXTURES
from tokkit import plugin

SAMPLE = FIXTURES / "formats" / "tokkit-1.tokkit"


def small_spec(**changes):
    model = plugin.Unigram(["<unk>", "▁", "a", "▁a"], [0, -2, -1.5, -1], unknown="<unk>")
    spec = tokkit.Spec(
        model,
        added_tokens=[plugin.AddedToken(0, "<unk>", special=True), plugin.AddedToken(5, "가")],
        normalizers=[plugin.UnicodeForm("nfkc"), plugin.Lowercase()],
        splitters=[plugin.Metaspace()],
        template=plugin.Template(single=[plugin.TemplatePart("A"), plugin.TemplatePart(ids=[5])]),
        decoders=[plugin.MetaspaceDecoder()],
        metadata={"roles": {"unk_token": "<unk>"}, "note": [1, 2.5]},
    )
    return dataclasses.replace(spec, **changes)


def saved(spec, path):
    tokkit.Tokenizer(spec).save(path)
    return path.read_bytes()


def test_the_version_1_sample_opens_whole():
    tok = tokkit.load(SAMPLE)
    assert tok.spec == small_spec()
    assert tok.encode("Ａa b", add_special_tokens=True) == [3, 2, 1, 0, 5]
    assert tok.fingerprint == "v1-58f77ce7591f89215e8b628b095f81f08cfc83cda21960170fc4316ac88d2c40"


def test_equal_specs_give_identical_bytes(tmp_path):
    model = dataclasses.replace(small_spec().model, scores=(-0.0, -2.0, -1.5, -1.0))
    twin = small_spec(
        model=model,
        added_tokens=small_spec().added_tokens[::-1],
        metadata={"note": (1, 2.5), "roles": {"unk_token": "<unk>"}},
    )
    assert twin == small_spec()
    assert saved(twin, tmp_path / "a.tokkit") == saved(small_spec(), tmp_path / "b.tokkit")


def test_the_fingerprint_follows_ids_and_not_metadata():
    assert small_spec(metadata={}).fingerprint == small_spec().fingerprint
    assert small_spec(normalizers=()).fingerprint != small_spec().fingerprint


def test_a_file_saved_on_windows_is_the_same(tmp_path):
    path = tmp_path / "A.TOKKIT"
    path.write_bytes(b"\xef\xbb\xbf" + SAMPLE.read_bytes().replace(b"\n", b"\r\n"))
    assert tokkit.load(path).spec == small_spec()


def test_a_file_cut_anywhere_is_refused_by_name(tmp_path):
    data, path = SAMPLE.read_bytes().rstrip(), tmp_path / "cut.tokkit"
    for length in range(len(data)):
        path.write_bytes(data[:length])
        with pytest.raises(tokkit.FormatError, match=r"cut\.tokkit"):
            tokkit.load(path)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda d: d.update(format=2), "Upgrade tokkit"),
        (lambda d: d.pop("format"), "not a tokkit file"),
        (lambda d: d.update(extra=1), "Unknown section 'extra'"),
        (lambda d: d["model"].update(kind="os.system"), "install that plugin"),
        (lambda d: d["model"].update(dropout=1), "Unknown unigram setting 'dropout'"),
        (lambda d: d["model"].update(scores=[float("nan")] * 4), "finite"),
        (lambda d: d["model"].update(vocab=["<unk>", "a", "a", "b"]), "'a' is in the vocabulary"),
        (lambda d: d["added_tokens"][1].update(id=2), "id 2 is given to both"),
        (lambda d: d["added_tokens"][1].update(id=10**12), "limit"),
        (lambda d: d.update(splitters=d["normalizers"]), "must be a Splitter"),
    ],
)
def test_a_damaged_file_says_why(tmp_path, edit, message):
    data = json.loads(SAMPLE.read_bytes())
    edit(data)
    path = tmp_path / "bad.tokkit"
    path.write_text(json.dumps(data))
    with pytest.raises(tokkit.FormatError, match=rf"bad\.tokkit.*{message}"):
        tokkit.load(path)


def test_a_failed_save_leaves_the_old_files(tmp_path):
    from tokkit.support.files import write_files

    (tmp_path / "side").write_text("old")
    (tmp_path / "main").mkdir()
    with pytest.raises(tokkit.TokkitError, match="folder"):
        write_files({tmp_path / "side": b"new", tmp_path / "main": b"new"})
    assert (tmp_path / "side").read_text() == "old"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["main", "side"]


def test_saving_over_a_private_file_keeps_it_private(tmp_path):
    path = tmp_path / "a.tokkit"
    path.touch(0o600)
    tokkit.Tokenizer(small_spec()).save(path)
    assert path.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("name", ["a\0", "a" * 300], ids=["nul", "long"])
def test_a_name_that_no_file_can_have_is_refused(tmp_path, name):
    with pytest.raises(tokkit.TokkitError):
        tokkit.Tokenizer(small_spec()).save(tmp_path / f"{name}.tokkit")


def test_a_folder_is_read_from_its_first_format_and_never_falls_through(tmp_path):
    tokkit.Tokenizer(small_spec()).save(tmp_path, format="tokkit")
    (tmp_path / "tokenizer.json").write_text("{}")
    assert tokkit.load(tmp_path).spec == small_spec()
    (tmp_path / "tokenizer.tokkit").write_text("{")
    with pytest.raises(tokkit.FormatError, match=r"tokenizer\.tokkit"):
        tokkit.load(tmp_path)
