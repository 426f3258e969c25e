"""Scores and alignments, against the plain recurrence and against parasail."""

import pickle
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import patternkit
from patternkit import plot
from patternkit.classifiers import SVC, KNeighborsClassifier
from patternkit.distance import cdist, paired, pdist
from patternkit.sequences import align, kernel, scores
from patternkit.spatial import ScanIndex
from tests.oracles.sequences import gotoh, replay
from tests.oracles.strings import IUPAC
from tests.support.words import mutated, word

RESIDUES = "ARNDCQEGHILKMFPSTWYV"
MODES = ["global", "local", "semiglobal", "infix"]
each_mode = pytest.mark.parametrize("mode", MODES)


@pytest.fixture
def parasail():
    return pytest.importorskip("parasail")


def parasail_scores(parasail, A, B, mode, gap_open, gap_extend, matrix):
    name = {"global": "nw", "local": "sw", "semiglobal": "sg", "infix": "sg_dx"}[mode]
    found = [
        [getattr(parasail, name)(a, b, gap_open, gap_extend, matrix).score for b in B] for a in A
    ]
    # It never leaves the overlap empty.
    return np.maximum(found, 0) if mode == "semiglobal" else np.array(found)


def is_same(x, y):
    return x.upper() == y.upper()


def assert_replays(found, A, B, score, gap_open, gap_extend, mode, matches=is_same):
    for row, (a, b, cigar) in enumerate(zip(A, B, found.cigars, strict=True)):
        span = b[found.b_starts[row] : found.b_ends[row]]
        assert replay(cigar, a, span, score, gap_open, gap_extend, matches) == found.scores[row]
        starts = found.a_starts[row], found.b_starts[row]
        rests = len(a) - found.a_ends[row], len(b) - found.b_ends[row]
        for in_a, in_b in (starts, rests):
            free = {"global": in_a + in_b, "infix": in_a, "semiglobal": min(in_a, in_b), "local": 0}
            assert free[mode] == 0 or (mode == "semiglobal" and found[row].script == "")
        assert found[row].a == a[starts[0] : found.a_ends[row]]


@each_mode
@given(
    st.lists(st.text("ACGa", max_size=14), min_size=1, max_size=2),
    st.lists(st.text("ACGc", max_size=40), min_size=1, max_size=4),
    st.lists(st.integers(-6, 9), min_size=9, max_size=9),
    st.tuples(st.integers(0, 7), st.integers(0, 3)).map(sorted),
    st.sampled_from([1, 1, 13, 90, 900, 11_000, 0.5]),
)
def test_scores_and_alignments_are_gotoh_s(simd_level, mode, A, B, entries, gaps, unit):
    """The units take scores across the overflow of each width. Copies fill the lanes."""
    pairs = [(x, y) for x in "ACG" for y in "ACG"]
    table = {pair: unit * entry for pair, entry in zip(pairs, entries, strict=True)}
    costs = {"gap_open": unit * gaps[1], "gap_extend": unit * gaps[0], "mode": mode}

    def score(x, y):
        return table[x.upper(), y.upper()]

    expected = np.array([[gotoh(a, b, score, **costs) for b in B] for a in A])
    assert_array_equal(scores(A, B, matrix=table, **costs), expected)
    assert_array_equal(scores(A * 3, B * 40, matrix=table, **costs), np.tile(expected, (3, 40)))
    left, right = [a for a in A for _ in B] * 4, B * len(A) * 4
    found = align(left, right, matrix=table, **costs)
    assert_array_equal(found.scores, np.tile(expected.ravel(), 4))
    assert_replays(found, left, right, score, **costs)


@each_mode
def test_proteins_score_as_in_parasail(simd_level, parasail, rng, mode):
    A = [word(rng, length, RESIDUES + "BZX*") for length in (1, 40, 130)]
    B = [word(rng, rng.integers(1, 150), RESIDUES) for _ in range(150)]
    B += [mutated(rng, A[2], edits, RESIDUES) for edits in range(0, 200, 5)] + [A[2] * 9]
    expected = parasail_scores(parasail, A, B, mode, 11, 1, parasail.blosum62)
    assert_array_equal(scores(A, [b.lower() for b in B], matrix="blosum62", mode=mode), expected)
    assert_array_equal(align(A[2], B, matrix="BLOSUM62", mode=mode).scores, expected[2])


@pytest.mark.parametrize(
    "name",
    [*(f"BLOSUM{n}" for n in (45, 50, 62, 80, 90)), "PAM30", "PAM70", "PAM250", "NUC.4.4"],
)
def test_the_published_matrices_are_parasail_s(parasail, name):
    letters = list("ATGCSWRYKMBVHDN" if "NUC" in name else RESIDUES + "BZX*")
    theirs = getattr(parasail, name.lower().replace(".", ""))
    expected = parasail_scores(parasail, letters, letters, "global", 50, 1, theirs)
    assert_array_equal(scores(letters, letters, matrix=name, gap_open=50), expected)


@pytest.mark.parametrize(("match", "mismatch"), [(1, -4), (0, -20), (20, -30)])
@each_mode
def test_long_pairs_are_exact_whatever_their_band(parasail, rng, mode, match, mismatch):
    a = word(rng, 1800, "ACGT")
    B = [
        mutated(rng, a, 60, "ACGT"),
        a[:400] + a[700:1500] + word(rng, 300, "ACGT") + a[1500:],
        word(rng, 500, "ACGT") + mutated(rng, a[:1400], 20, "ACGT"),
        word(rng, 1700, "ACGT"),
        a[900:1000],
    ]
    costs = {"gap_open": -2 * mismatch, "gap_extend": -mismatch // 2, "mode": mode}
    expected = parasail_scores(
        parasail, [a], B, matrix=parasail.matrix_create("ACGT", match, mismatch), **costs
    )
    before, cigars = patternkit.simd_level(), []
    try:
        for level in patternkit.simd_levels():
            patternkit.set_simd_level(level)
            found = align(a, B, match=match, mismatch=mismatch, **costs)
            assert_array_equal(found.scores, expected[0])
            cigars.append(found.cigars)
    finally:
        patternkit.set_simd_level(before)
    assert cigars == cigars[:1] * len(cigars)
    assert_replays(found, [a] * 5, B, lambda x, y: match if x == y else mismatch, **costs)


@each_mode
def test_a_pair_far_too_long_for_a_whole_table_is_aligned(rng, mode):
    left, right = word(rng, 150_000, "ACGT") + "A", "C" + word(rng, 150_000, "ACGT")
    a, b = left + right, left + "G" * 20 + right
    found = align(a, b, mode=mode)
    assert found.cigars == ["150001=20D150001="]
    assert found.scores == scores(a, b, mode=mode)[0] == 2 * len(a) - 5 - 19 * 2


@each_mode
@pytest.mark.parametrize(
    "options", [{}, {"matrix": "NUC.4.4"}, {"gap_open": 3, "gap_extend": 0}], ids=str
)
def test_short_pairs_are_aligned_together_as_they_are_alone(simd_level, rng, mode, options):
    A = [word(rng, rng.integers(160), "ACGTacgtN" if n % 9 else "ACGR") for n in range(150)]
    B = [
        word(rng, rng.integers(2) * 30, "AC") + mutated(rng, a, rng.integers(40), "ACGT") for a in A
    ]
    together = align(A, B, mode=mode, **options)
    alone = [align(a, b, mode=mode, **options) for a, b in zip(A, B, strict=True)]
    assert list(zip(together.scores, together.cigars, together.b_starts, strict=True)) == [
        (found.scores[0], found.cigars[0], found.b_starts[0]) for found in alone
    ]


def test_a_deletion_is_one_gap_as_far_left_as_it_goes():
    assert align("GATCCCCTAG", "GATCCCCCCCTAG").cigars == ["3=3D7="]


def test_iupac_codes_match_if_they_share_a_base():
    letters = list(IUPAC)
    shared = [[bool(set(IUPAC[x]) & set(IUPAC[y])) for y in letters] for x in letters]
    found = scores(letters, letters, matrix="IUPAC", match=1, mismatch=-2)
    assert_array_equal(found, np.where(shared, 1, -2))
    assert align("ACNRu", "acgCt", matrix="IUPAC").cigars == ["3=1X1="]
    assert scores("MUJO", "MUJO", matrix="BLOSUM62") == scores("MXXX", "MXXX", matrix="BLOSUM62")


def test_every_form_of_table_gives_the_same_scores():
    values = [[3, -1], [-2, 4]]
    frame = pd.DataFrame(values, ["A", "c"], ["A", "c"])
    nested = {"A": {"A": 3, "C": -1}, "C": {"A": -2, "C": 4}}
    joined = {"AA": 3, "AC": -1, "CA": -2, "CC": np.int8(4)}
    columns = pl.DataFrame(values, ["A", "C"], orient="row")
    recased = frame[::-1].rename(index=str.swapcase)
    for table in (("AC", values), frame, frame[::-1], recased, columns, nested, joined):
        assert scores(["A", "C"], ["A", "C"], matrix=table).tolist() == values
    assert scores("C", "A", matrix={"AA": 1, "AC": -7, "CC": 1}) == -7


def test_an_alignment_prints_plots_and_pickles():
    found = pickle.loads(pickle.dumps(align([b"ttGATTACAGGT"], ["GATTCAGGTcc"], mode="local")))
    [alignment] = found
    assert found.cigars == ["2S4=1I5="]
    assert str(found) == str(alignment) == "GATTACAGGT\n|||| |||||\nGATT-CAGGT"
    assert pickle.loads(pickle.dumps(found[-1])).score == 13
    assert plot.string_alignment(alignment).get_title() == "Score 13"


@pytest.mark.parametrize("normalize", [False, True])
@pytest.mark.parametrize("mode", MODES[:3])
def test_the_metric_follows_from_the_scores(rng, mode, normalize):
    X = [word(rng, rng.integers(5, 40), RESIDUES) for _ in range(90)]
    options = {"matrix": "BLOSUM62", "mode": mode}
    score = scores(X, X, **options)
    own = np.diag(score)
    shortfall = np.add.outer(own, own) / 2 - score
    expected = 1 - score / np.sqrt(np.outer(own, own)) if normalize else shortfall
    params = {"metric": "alignment", "normalize": normalize, **options}
    assert_allclose(cdist(X, X[:7], **params), expected[:, :7])
    assert_allclose(pdist(X, **params), expected[np.triu_indices(90, 1)])
    assert_allclose(paired(X, X[::-1], **params), np.diag(expected[:, ::-1]))
    nearest = ScanIndex([*X, None], **params).query(X, 3)
    assert_allclose(nearest.distances, np.sort(expected)[:, :3])


def test_unit_costs_give_the_edit_distance(rng):
    X = [word(rng, length, "ACGT") for length in range(30)]
    found = cdist(X, X, "alignment", match=0, mismatch=-1, gap_open=1)
    assert_array_equal(found, cdist(X, X, "levenshtein"))


def test_families_of_proteins_are_classified(rng):
    ancestors, y = [word(rng, 80, RESIDUES) for _ in range(3)], np.arange(60) % 3
    X = [mutated(rng, ancestors[label], 40, RESIDUES) for label in y]
    options = {"matrix": "BLOSUM62", "mode": "local"}
    neighbours = KNeighborsClassifier(3, "alignment", metric_params=options)
    for model in (neighbours, SVC(kernel=partial(kernel, **options))):
        fitted = pickle.loads(pickle.dumps(model.fit(X[:30], y[:30])))
        assert fitted.score(X[30:], y[30:]) == 1


@pytest.mark.parametrize("call", [scores, align])
@pytest.mark.parametrize(
    ("B", "options", "error", "message"),
    [
        (["A-C"], {}, ValueError, "row 0 of B has '-' at position 1"),
        (["AE"], {"matrix": "IUPAC"}, ValueError, "'E' at position 1"),
        (["A\u4e2d"], {}, ValueError, "position 1"),
        ([None], {}, ValueError, r"B\[0\] is missing"),
        (["A" * 3000], {"match": 100_000}, ValueError, "scale them down"),
        (["A"], {"mode": "glocal"}, ValueError, "mode must be"),
        (["A"], {"matrix": "BLOSUM63"}, ValueError, "BLOSUM62"),
        (["A"], {"matrix": "BLOSUM62", "match": 1}, ValueError, "either matrix"),
        (["A"], {"matrix": {"AA": 1, "CC": 1}}, ValueError, "no score for"),
        (["A"], {"matrix": {"AA": 1, "aa": 2}}, ValueError, "two scores"),
        (["A"], {"matrix": np.eye(4)}, TypeError, "matrix must be"),
        (["A"], {"match": 1, "mismatch": 3}, ValueError, "signed"),
        (["A"], {"gap_open": -11, "gap_extend": -1}, ValueError, "gap_open >= gap_extend >= 0"),
        (["A"], {"gap_open": 1, "gap_extend": 2}, ValueError, "gap_open >= gap_extend"),
        (["A"], {"match": np.pi}, ValueError, "decimals"),
        (["A"], {"match": np.nan}, ValueError, "decimals"),
        (["A"], {"gap": 1}, TypeError, "no option 'gap'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_scoring_is_explained(call, B, options, error, message):
    with pytest.raises(error, match=message):
        call(["A"], B, **options)


def test_only_a_lone_str_is_aligned_with_many():
    assert align(["AC", "A", ""], "AC").cigars == ["2=", "1=1D", "2D"]
    assert len(align("AC", [])) == len(align([], "AC")) == 0
    with pytest.raises(ValueError, match="in pairs"):
        align(["AC"], ["AC", "A"])


def test_the_same_names_in_another_order_are_not_paired():
    reads = {"a": "AAAA", "b": "CCCC"}
    assert (
        align(reads, reads).cigars == align(reads, {"x": "AAAA", "a": "CCCC"}).cigars == ["4="] * 2
    )
    with pytest.raises(ValueError, match="same names in different orders"):
        align(reads, dict(reversed(reads.items())))
