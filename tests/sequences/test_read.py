"""FASTA and FASTQ files as people save them, and as they get damaged."""

import bz2
import gzip
import lzma

import pytest

from patternkit.sequences import read, search
from patternkit.strings import assign_barcodes

FASTA = ">one first gene\nGATT\nacaN\n>empty\n>K\xf6hler\nTTGA\n"
FASTQ = (
    "@one first gene\nGATTacaN\n+\n@IIII>+I\n@empty\n\n+\n\n@K\xf6hler\nTTGA\n+K\xf6hler\n+III\n"
)
RECORDS = [("one", "GATTacaN", "first gene"), ("empty", "", ""), ("K\xf6hler", "TTGA", "")]

FORMS = {
    "plain": str.encode,
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "byte order mark": lambda text: text.encode("utf-8-sig"),
    "no last line end": lambda text: text[:-1].encode(),
    "blank lines": lambda text: f"\n \n{text}\n\n".encode(),
    "trailing blanks": lambda text: text.replace("\n", " \t\n").encode(),
    "space before the name": lambda text: f"{text[0]} {text[1:]}".encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
    "gzip in members": lambda text: b"".join(gzip.compress(bytes([b])) for b in text.encode()),
}
READERS = {
    "read": lambda path: list(read(path)),
    "search": lambda path: search("GATT", path, max_distance=0),
    "assign_barcodes": lambda path: assign_barcodes(["GATT"], path, max_distance=0, where="start"),
}


@pytest.fixture
def saved(tmp_path):
    def save(content):
        (tmp_path / "sample").write_bytes(content)
        return tmp_path / "sample"

    return save


@pytest.mark.parametrize("text", [FASTA, FASTQ], ids=["FASTA", "FASTQ"])
@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_the_form_of_a_file_does_not_matter(saved, text, form):
    path = saved(form(text))
    [batch] = read(path)
    assert [record[:3] for record in batch] == RECORDS
    assert batch.qualities == (None if text is FASTA else ["@IIII>+I", "", "+III"])
    sites = search("TTAC", path, max_distance=0)
    assert (sites.names.tolist(), sites.starts.tolist()) == (["one"], [2])


def test_batches_hold_every_record_once(saved):
    path = saved("".join(f"@r{n}\r\nACGT\r\n+\r\nIIII\r\n" for n in range(20_000)).encode())
    batches = list(read(path, batch_size=9000))
    assert list(map(len, batches)) == [9000, 9000, 2000]
    assert [name for batch in batches for name in batch.names] == [f"r{n}" for n in range(20_000)]


def test_a_long_record_is_read_whole(saved):
    [batch] = read(saved(b">a\n" + b"ACG TN\n" * 200_000 + b">b\nMK*-."))
    assert batch.sequences == ["ACGTN" * 200_000, "MK*-."]


@pytest.mark.parametrize(
    "content", [b"", b"\n", gzip.compress(b"")], ids=["empty", "blank", "gzip"]
)
def test_an_empty_file_has_no_records(saved, content):
    assert list(read(saved(content))) == []
    assert len(search("ACGT", saved(content), max_distance=0)) == 0


@pytest.mark.parametrize("reader", READERS.values(), ids=READERS)
@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"@a\nAC\n+\nII\n@b\nACGT\n+\nII", r"record 1 \(b\) .*4 letters but 2 qualities"),
        (b"@a\nAC\n+\nII\n@b x\nACGT\n", r"record 1 \(b\) .*cut short"),
        (b"@a\nAC\n+\nII\n@b", r"record 1 \(b\) .*cut short"),
        (b"@a\nAC\nGT\n+\nII\nII\n", r"record 0 \(a\) .*four lines"),
        (b"@a\nAC\n+\nII\n>b\nACGT\n", r"record 1 .*four lines"),
        (b">a\nAC\n>b\n1 acgt\n", r"record 1 \(b\) .*'1' at position 0"),
        (b">a\n;note\nAC\n", r"record 0 \(a\) .*comment"),
        (b">a\nAC>b\nGT\n", r"record 0 \(a\) .*'>' at position 2"),
        (b"ACGT\n", "does not begin with"),
        (FASTA.encode("utf-16"), "UTF-16"),
        (bz2.compress(b">a\nAC"), "bzip2"),
        (lzma.compress(b">a\nAC"), "xz"),
        (gzip.compress(b"BAM\1"), "BAM"),
        (gzip.compress(b">a\nACGT\n")[:-8] + bytes(8), "gzip data is damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_explained(saved, reader, content, message):
    with pytest.raises(ValueError, match=message):
        reader(saved(content))


@pytest.mark.parametrize("reader", READERS.values(), ids=READERS)
@pytest.mark.parametrize("text", [FASTA, FASTQ], ids=["FASTA", "FASTQ"])
def test_gzip_that_is_cut_anywhere_is_refused(saved, reader, text):
    whole = gzip.compress(text.encode(), 0)
    for length in range(1, len(whole)):
        with pytest.raises(ValueError, match=r"record \d.*cut short"):
            reader(saved(whole[:length]))


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_a_large_gzip_file_that_is_cut_short_names_its_last_record(saved, n_jobs):
    whole = gzip.compress(b"".join(b">r%d\n" % n + b"ACGT" * 25_000 + b"\n" for n in range(9)), 0)
    with pytest.raises(ValueError, match=r"record 5 \(r5\).*cut short"):
        search("GATT", saved(whole[:550_000]), max_distance=0, n_jobs=n_jobs)


@pytest.mark.parametrize("reader", READERS.values(), ids=READERS)
def test_the_system_s_errors_name_the_path(tmp_path, reader):
    with pytest.raises(FileNotFoundError) as caught:
        reader(tmp_path / "absent.fq")
    assert caught.value.filename == str(tmp_path / "absent.fq")
    with pytest.raises((IsADirectoryError, PermissionError)):
        reader(tmp_path)
