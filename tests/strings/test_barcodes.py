"""The barcodes of reads, against brute force."""

import gzip

import numpy as np
import pytest

from patternkit import NO_MATCH, sequences
from patternkit.strings import assign_barcodes
from tests.oracles.sequences import barcode_in
from tests.oracles.strings import reverse_complement
from tests.support.checks import assert_same
from tests.support.words import mutated, word


def expected_call(codes, read, where, both_strands):
    strands = [read, reverse_complement(read)][: 1 + both_strands]
    found = sorted(
        (edits, number, side, span)
        for number, code in enumerate(codes)
        for side, strand in enumerate(strands)
        for edits, *span in [barcode_in(code, strand, where)]
    )
    edits, best, side, (start, end) = found[0]
    if edits > 1:
        return NO_MATCH, np.inf, NO_MATCH, np.inf, 0, 0, 0, False
    rival_edits, rival, *_ = next(each for each in found if each[1] != best)
    span = (len(read) - end, len(read) - start) if side else (start, end)
    return best, edits, rival, rival_edits, *span, 1 - 2 * side, rival_edits < edits + 2


@pytest.mark.parametrize(
    ("where", "both_strands", "barcodes", "longest"),
    [
        ("anywhere", True, 4, 12),
        ("anywhere", True, 2, 300),
        ("anywhere", False, 270, 4),
        ("start", False, 5, 20),
        ("start", True, 3, 20),
        ("end", False, 3, 20),
        ("end", True, 3, 20),
        (slice(2, 14), True, 3, 8),
        (slice(-12, None), False, 3, 8),
    ],
    ids=str,
)
def test_each_read_gets_its_two_best_barcodes(
    simd_level, rng, where, both_strands, barcodes, longest
):
    codes = [word(rng, rng.integers(5, 10), "ACGTACGTN") for _ in range(barcodes)]
    reads = []
    for _ in range(6000 // barcodes // (longest + 10) + 2):
        before, after = (word(rng, rng.integers(2) * rng.integers(longest), "ACGTn") for _ in "ba")
        read = before + mutated(rng, rng.choice(codes), 1, "ACGT") + after
        reads.append(reverse_complement(read) if rng.random() < 0.3 else read)
    options = {"where": where, "both_strands": both_strands, "margin": 2}
    calls = assign_barcodes(codes, reads * 30, max_distance=1, **options)
    expected = [expected_call(codes, read, where, both_strands) for read in reads]
    assert list(zip(*(column.tolist() for column in calls), strict=True)) == expected * 30


@pytest.mark.parametrize("where", ["start", "end"])
def test_an_anchored_runner_up_may_be_at_any_distance(simd_level, rng, where):
    codes = [word(rng, length, "ACGT") for length in (4, 140, 300)]
    reads = [word(rng, 350, "ACGT").join([codes[0]] * 2), codes[0], codes[2]]
    calls = assign_barcodes(codes, reads, max_distance=1, where=where)
    expected = [expected_call(codes, read, where, False)[:4] for read in reads]
    assert list(zip(*calls[:4], strict=True)) == expected


@pytest.fixture
def sample_sheet(rng):
    """96 barcodes of 8, 3 edits apart, and reads that start with them but for 2% of errors."""
    codes = []
    while len(codes) < 96:
        code = word(rng, 8, "ACGT")
        if (
            not codes
            or assign_barcodes(codes, [code], max_distance=2, where="start").best == NO_MATCH
        ):
            codes.append(code)
    truth = rng.integers(96, size=5000)
    letters = rng.choice(list("ACGT"), (5000, 150))
    is_kept = rng.random((5000, 8)) > 0.02
    letters[:, :8][is_kept] = np.array(list(map(list, codes)))[truth][is_kept]
    return codes, list(map("".join, letters.tolist())), truth


def test_short_barcodes_need_their_place(sample_sheet):
    codes, reads, truth = sample_sheet
    for limit in (0, 1):
        with pytest.raises(ValueError, match=r'by chance.*where="start"'):
            assign_barcodes(codes, reads, max_distance=limit)
    calls = assign_barcodes(codes, reads, max_distance=1, where="start")
    assert np.mean(calls.assigned & (calls.best == truth)) > 0.99
    assert np.mean(calls.assigned & (calls.best != truth)) < 0.002


def test_a_fastq_file_gives_the_calls_of_its_reads(sample_sheet, tmp_path):
    codes, reads, _ = sample_sheet
    path = tmp_path / "reads.fq.gz"
    path.write_bytes(
        gzip.compress("".join(f"@r\n{r}\n+\n{'I' * 150}\n" for r in reads).encode(), 1)
    )
    options = {"max_distance": 1, "where": "start"}
    expected = assign_barcodes(codes, reads, n_jobs=1, **options)
    assert_same(assign_barcodes(codes, str(path), n_jobs=3, **options), expected)
    assert_same(
        assign_barcodes(dict(enumerate(codes)), next(sequences.read(path)), **options), expected
    )


def test_missing_and_empty_reads_get_no_barcode():
    calls = assign_barcodes(
        [b"AACG"], [None, "", "ttaacg", "CGTT"], max_distance=9, both_strands=False
    )
    assert calls.assigned.tolist() == [False, False, True, True]
    assert calls.distances.tolist() == [np.inf, np.inf, 0, 2]
    assert calls.runner_up.tolist() == [NO_MATCH] * 4


@pytest.mark.parametrize(
    ("barcodes", "reads", "where", "message"),
    [
        (["AC", "A-"], ["AC"], None, r"barcodes\[1\] has '-'"),
        (["AC"], ["AC", "@r1"], None, r"reads\[1\] has '@'"),
        (["AC"], ["AC"], "middle", "where must be"),
        (["AC"], ["AC"], slice(0, 8, 2), "no step"),
        (["AC"], ["AC"], slice(-8, 0), "no letters"),
    ],
)
def test_a_bad_call_is_explained(barcodes, reads, where, message):
    with pytest.raises(ValueError, match=message):
        assign_barcodes(barcodes, reads, max_distance=0, where=where)
