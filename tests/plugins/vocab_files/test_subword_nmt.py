import io

import pytest
from subword_nmt.apply_bpe import BPE
from subword_nmt.learn_bpe import learn_bpe

import support
import tokkit
from tokkit import DifferenceWarning, FormatError, UnsupportedError

CODES = "#version: 0.2\nl o\nlo w</w>\ne r</w>\n"


@pytest.fixture
def path(tmp_path):
    (tmp_path / "bpe.codes").write_bytes(CODES.encode())
    return tmp_path / "bpe.codes"


def pieces(tok, text):
    return [token.piece for token in tok.segment(text)]


def printed(tok, text):
    """`text` as subword-nmt prints it."""
    marked = "@@ ".join(pieces(tok, text)).replace("@@ </w>", "</w>")
    return marked.replace("</w>@@ ", " ").removesuffix("</w>")


def test_codes_learned_by_subword_nmt_give_its_pieces(path):
    lines, codes = [*support.corpus(), *["a\tb\u00a0c ##"] * 9], io.StringIO()
    learn_bpe(io.StringIO("\n".join(lines[::2])), codes, 300)
    path.write_bytes(codes.getvalue().encode())
    tok, peer = tokkit.load(path, alphabet="".join(lines)), BPE(codes)
    assert [printed(tok, line) for line in lines] == list(map(peer.segment, lines))


def test_the_textbook_example_in_the_old_version(path):
    merges = "e s,es t,est </w>,l o,lo w,n e,ne w,new est</w>,low </w>,w i".replace(",", "\n")
    path.write_text(merges)
    expected = ["l", "<unk>", "t", "est</w>", "new", "s", "</w>"]
    assert pieces(tokkit.load(path), "latest news") == expected
    tok = tokkit.load(path, alphabet="a")
    assert printed(tok, "latest news") == BPE(io.StringIO(merges)).segment("latest news")


def test_a_repeated_merge_keeps_its_first_rank(path):
    path.write_text(codes := "#version: 0.2\na b\nb c\na b\n")
    assert printed(tokkit.load(path), "abca") == BPE(io.StringIO(codes)).segment("abca")


def test_a_resaved_file_reads_alike(resave, path):
    clean = tokkit.load(path).spec
    resave(path)
    assert tokkit.load(path).spec == clean


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CODES[:-7], "line 4: expected two pieces"),
        (CODES[:-3], "line 4: no earlier merge makes 'r</'"),
        (CODES[:12], "version '0.'"),
        (CODES[:14], "no merges"),
        (CODES[14:], "lost its first line"),
        ("l o w\n", "two pieces"),
    ],
)
def test_damaged_files(text, message, path):
    path.write_text(text)
    with pytest.raises(FormatError, match=rf"bpe\.codes.*{message}"):
        tokkit.load(path)


@pytest.mark.parametrize("fused", [False, True])
def test_a_round_trip_keeps_the_ids(fused, path):
    tok = support.trained("bpe", merges=300, end_of_word="</w>", fuse_end_of_word=fused)
    with pytest.warns(DifferenceWarning, match="only-at-spaces"):
        tok.save(path)
    assert tokkit.load(path).encode_batch(support.corpus()) == tok.encode_batch(support.corpus())
    path.write_bytes(b"".join(path.read_bytes().splitlines(keepends=True)[:200]))
    with pytest.raises(FormatError, match="cut short"):
        tokkit.load(path)


def test_other_kinds_of_bpe_are_refused(path):
    with pytest.raises(UnsupportedError, match="end_of_word"):
        support.trained("bpe").save(path)
    assert path.read_text() == CODES
