"""Occurrences in text, in DNA and in reads, against the plain recurrence."""

import mmap

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from patternkit import NO_MATCH, Hits
from patternkit.strings import assign_barcodes, find
from tests.oracles.strings import end_scores, is_base_of, occurrences, reverse_complement
from tests.support.checks import assert_same
from tests.support.words import mutated, word


def rows(hits):
    return list(zip(*(column.tolist() for column in hits), strict=True))


def both_strands(pattern, text, limit):
    strands = {1: pattern, -1: reverse_complement(pattern)}
    hits = [
        (*hit, side)
        for side, each in strands.items()
        for hit in occurrences(each, text, limit, is_base_of)
    ]
    return sorted(hits, key=lambda hit: (*hit[:3], -hit[3]))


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
    st.text("ACGTacgtuNR-é", max_size=70),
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


@pytest.mark.parametrize(
    ("barcodes", "reads", "longest"), [(4, 270, 12), (2, 9, 400), (270, 3, 10)]
)
def test_each_read_gets_its_best_and_second_best_barcode(simd_level, rng, barcodes, reads, longest):
    codes = [word(rng, rng.integers(5, 9), "ACGTACGTN") for _ in range(barcodes)]
    texts = [
        word(rng, rng.integers(longest), "ACGTn") + mutated(rng, rng.choice(codes), 1, "ACGT")
        for _ in range(reads)
    ]
    calls = assign_barcodes(codes, texts, max_distance=1, margin=2)
    for text, call in zip(texts, rows(calls), strict=True):
        scores = sorted(
            (min(end_scores(pattern, text, is_base_of)), number, is_reverse, pattern)
            for number, code in enumerate(codes)
            for is_reverse, pattern in enumerate([code, reverse_complement(code)])
        )
        edits, best, is_reverse, pattern = scores[0]
        if edits > 1:
            assert call == (NO_MATCH, np.inf, NO_MATCH, np.inf, 0, 0, 0, False)
            continue
        rival_edits, rival, *_ = next(score for score in scores if score[1] != best)
        spans = [hit[:2] for hit in occurrences(pattern, text, edits, is_base_of)]
        span = min(spans, key=lambda span: span[1])
        assert call == (
            best,
            edits,
            rival,
            rival_edits,
            *span,
            1 - 2 * is_reverse,
            rival_edits < edits + 2,
        )


def test_missing_and_empty_reads_get_no_barcode():
    calls = assign_barcodes(
        [b"AACG"], [None, "", "ttaacg", "CGTT"], max_distance=9, both_strands=False
    )
    assert calls.assigned.tolist() == [False, False, True, True]
    assert calls.distances.tolist() == [np.inf, np.inf, 0, 2]
    assert calls.runner_up.tolist() == [NO_MATCH] * 4
    with pytest.raises(ValueError, match=r"barcodes\[1\] has '-'"):
        assign_barcodes(["AC", "A-"], ["AC"], max_distance=0)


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
