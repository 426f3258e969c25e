"""Occurrences in text and in DNA, against the plain recurrence."""

import gzip
import mmap

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from patternkit import Hits
from patternkit.strings import find
from tests.oracles.sequences import sites
from tests.oracles.strings import occurrences, reverse_complement
from tests.support.checks import assert_same
from tests.support.words import mutated, word


def rows(hits):
    return list(zip(*(column.tolist() for column in hits), strict=True))


def both_strands(pattern, text, limit):
    return sorted(sites(pattern, text, limit), key=lambda hit: (*hit[:3], -hit[3]))


def planted(rng, pattern, count, edits, alphabet):
    pieces = (mutated(rng, pattern, rng.integers(edits + 2), alphabet) for _ in range(count))
    return "".join(piece + word(rng, rng.integers(150), alphabet) for piece in pieces) + pattern


@given(st.text("ab中", min_size=1, max_size=7), st.text("ab中", max_size=40), st.integers(0, 8))
def test_hits_are_the_valleys_of_the_scores(pattern, text, limit):
    hits = find(pattern, text, max_distance=limit)
    assert type(hits) is Hits
    assert rows(hits) == occurrences(pattern, text, limit)


@given(
    st.text("ACGTUNRy", min_size=1, max_size=7),
    st.text("ACGTacgtuNR", max_size=70),
    st.integers(0, 3),
)
def test_dna_is_searched_on_both_strands(simd_level, pattern, text, limit):
    assert rows(find(pattern, text, max_distance=limit, dna=True)) == both_strands(
        pattern, text, limit
    )


@pytest.mark.parametrize(
    ("length", "limit"), [(1, 0), (5, 2), (28, 3), (64, 9), (65, 0), (140, 45)]
)
@pytest.mark.parametrize(
    "alphabet", ["ab", "ACGT", "".join(map(chr, range(0x4E00, 0x5000)))], ids=len
)
def test_a_swept_text_loses_no_hit(simd_level, rng, length, limit, alphabet):
    pattern = word(rng, length, alphabet)
    text = planted(rng, pattern, 20 if length < 50 else 8, limit, alphabet)
    assert rows(find(pattern, text, max_distance=limit)) == occurrences(pattern, text, limit)


@pytest.mark.parametrize("n_jobs", [1, 3])
def test_hits_are_found_wherever_the_text_is_cut(simd_level, rng, n_jobs):
    pattern = word(rng, 20, "ACGT")
    unit = planted(rng, pattern, 3, 2, "ACGT") + "N" * 30
    once, repeats = np.array(both_strands(pattern, unit, 3)), 1_500_000 // len(unit)
    expected = np.concatenate(
        [np.add(once, [shift, shift, 0, 0]) for shift in range(0, repeats * len(unit), len(unit))]
    )
    assert_same(
        find(pattern, unit * repeats, max_distance=3, dna=True, n_jobs=n_jobs), tuple(expected.T)
    )


def test_a_level_stretch_of_any_length_is_one_hit_only_if_it_is_a_valley():
    level = "a" * 900_000
    assert rows(find("aab", f"xx{level}xx", max_distance=1)) == [(900_000, 900_003, 1)]
    assert rows(find("baa", f"b{level}xx", max_distance=1)) == [(0, 3, 0)]


def test_every_form_of_text_gives_the_same_hits(rng, tmp_path):
    text = planted(rng, "needle", 40, 1, "abcdeln")
    expected, data = find("needle", text, max_distance=1), text.encode()
    path = tmp_path / "text"
    path.write_bytes(data)
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as mapped:
        strided = np.frombuffer(data, np.uint8).repeat(2)[::2]
        for form in (
            data,
            bytearray(data),
            memoryview(data),
            mapped,
            np.memmap(path, mode="r"),
            strided,
        ):
            assert_same(find(b"needle", form, max_distance=1), expected)
    assert_same(find(list(b"needle"), list(data), max_distance=1), expected)


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_fasta_lines_and_case_do_not_matter(simd_level, rng, line_end):
    pattern = word(rng, 24, "ACGT")
    genome = planted(rng, pattern, 4000, 2, "ACGT")
    lines = [
        f">chr1 {pattern}",
        *(genome[at : at + 60].lower() for at in range(0, len(genome), 60)),
    ]
    fasta = line_end.join(lines)
    plain, wrapped = (
        find(pattern, text, max_distance=2, dna=True) for text in (genome, fasta.encode())
    )
    assert_same(wrapped[2:], plain[2:])
    spans = [fasta[start:end].replace(line_end, "").upper() for start, end, *_ in rows(wrapped)]
    assert spans == [genome[start:end] for start, end, *_ in rows(plain)]


def test_no_hit_spans_two_fasta_records():
    fasta = ">1\nTTTTACGTAC\n>2\nGGATCCTTTT\n"
    assert rows(find("ACGTACGGATCC", fasta, max_distance=3, dna=True)) == []


@pytest.mark.parametrize(
    ("pattern", "text", "options", "error", "message"),
    [
        ("", "a", {}, ValueError, "pattern is empty"),
        ("a" * 16_001, "a", {}, ValueError, "limit of 16000"),
        ("a", b"a", {}, TypeError, "text is bytes"),
        ("a", None, {}, ValueError, "text is missing"),
        ("ACXG", "A", {"dna": True}, ValueError, "'X' at position 2"),
        ("A", "A", {"both_strands": True}, ValueError, "dna=True"),
    ],
    ids=["empty", "long", "bytes", "missing", "not DNA", "strands"],
)
def test_a_bad_search_is_explained(pattern, text, options, error, message):
    with pytest.raises(error, match=message):
        find(pattern, text, max_distance=1, **options)


@pytest.mark.parametrize("opening", ["", "\n", "\ufeff"])
def test_headers_and_spaces_are_skipped_however_a_file_opens(opening):
    fasta = f"{opening}>r1 gattaca\nTTGAT \nTACATT\n"
    start = fasta.index("GAT ")
    assert rows(find("GATTACA", fasta, max_distance=0, dna=True)) == [(start, start + 9, 0, 1)]


def test_a_collection_or_a_path_is_not_taken_for_a_text(tmp_path):
    with pytest.raises(TypeError, match="not a collection"):
        find("needle", ["a needle", "needle"], max_distance=0)
    with pytest.raises(TypeError, match="mmap"):
        find(b"needle", tmp_path, max_distance=0)


@pytest.mark.parametrize("dna", [False, True])
@pytest.mark.parametrize("text", ["a GATTACA and a CAT", b"a GATTACA and a CAT"])
def test_many_patterns_are_not_taken_for_one(text, dna):
    for patterns in (["GATTACA", "CAT"], (b"GATTACA",), np.array(["GATTACA", "CAT"])):
        with pytest.raises(TypeError, match=r"sequences\.search"):
            find(patterns, text, max_distance=1, dna=dna)


@pytest.mark.parametrize(
    "text",
    [
        gzip.compress(b">r\nGATTACA\n"),
        ">r\nGATTACA\n".encode("utf-16"),
        ">r\nGATTACA\n".encode("utf-16-le"),
        "genome.fa",
        "@r\nGATTACA\n+\nGATTACA\n",
        "1 gatt\n5 aca",
        "GATT--ACA",
        ";gattaca\n>r\nCCCC",
        "GATT\u0410CA",
    ],
    ids=["gzip", "UTF-16", "no mark", "name", "FASTQ", "numbered", "gapped", "comment", "Cyrillic"],
)
def test_text_that_is_no_dna_is_refused(text):
    with pytest.raises(ValueError, match=r"text has .* no IUPAC .*sequences\.search"):
        find("GATTACA", text, max_distance=0, dna=True)


def test_a_foreign_letter_is_placed_in_the_text():
    with pytest.raises(ValueError, match="'-' at position 600004,"):
        find("GATTACA", ">r\n" + "ACGTT\n" * 100_000 + "A-", max_distance=0, dna=True)


@pytest.mark.parametrize("header", ["r", "K\xf6hler \u4e2d", "gattaca " * 100_000], ids=len)
def test_any_header_and_a_trailing_tab_are_skipped(header):
    fasta = f">{header}\nCCGATT\t\nACACC\n"
    start = len(header) + 4
    assert rows(find("GATTACA", fasta, max_distance=0, dna=True)) == [(start, start + 9, 0, 1)]


def test_the_hits_of_the_two_strands_are_mirror_images():
    text = "GATTGGTCGTGACATAAAGG"
    forward, backward = (
        rows(find("GGTCGTGACGCA", each, max_distance=2, dna=True))
        for each in (text, reverse_complement(text))
    )
    assert len(forward) == 2
    assert (
        sorted((20 - end, 20 - start, edits, -side) for start, end, edits, side in backward)
        == forward
    )


def test_a_level_stretch_on_the_reverse_strand_is_a_hit_only_if_it_is_a_valley():
    level = "T" * 900_000
    assert rows(find("AAC", f"NN{level}NN", max_distance=1, dna=True)) == [(1, 4, 1, -1)]
    assert rows(find("CAA", f"NN{level}G", max_distance=1, dna=True)) == [(900_000, 900_003, 0, -1)]
