"""Joins and clusters, against their definitions on a full matrix."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import squareform

from patternkit.distance import cdist, pdist
from patternkit.strings import deduplicate, join, similarity
from tests.oracles import records
from tests.support.checks import assert_same
from tests.support.words import families

THRESHOLDS = {
    "absolute": ({"max_distance": 1}, {}, 1),
    "similarity": ({"min_similarity": 0.8}, {"normalize": True}, 0.2),
    "costs": ({"max_distance": 1, "transpose": 0.5}, {"transpose": 0.5}, 1),
}
each_threshold = pytest.mark.parametrize(
    ("options", "costs", "cutoff"), THRESHOLDS.values(), ids=THRESHOLDS
)
# One large block, a few of medium size, and many small ones.
each_blocking = pytest.mark.parametrize("blocks", [1, 5, 70])


METRICS = ["levenshtein", "damerau", "hamming", "jaro_winkler", "token_set", "partial", "tfidf"]
METHODS = ["representative", "connected", "directional"]
KEEPS = [{}, {"k": 3}, {"keep": "all"}, {"keep": "one_to_one"}]
ROWS = st.lists(
    st.tuples(st.text("ab ", max_size=6), st.sampled_from("xxy")), min_size=1, max_size=60
)


def scaled(metric):
    return {"normalize": True} if metric in METRICS[:3] else {}


def are_comparable(left, right, left_keys, right_keys):
    is_filled = [[bool(text.strip()) for text in side] for side in (left, right)]
    return np.logical_and.outer(*is_filled) & np.equal.outer(left_keys, right_keys)


def normalized_matrix(left, right, left_keys, right_keys, metric):
    matrix = cdist(left, right, metric, **scaled(metric))
    return np.where(are_comparable(left, right, left_keys, right_keys), matrix, np.inf)


def links(found):
    return list(zip(found.left, found.distances, found.right, strict=True))


def blocked_matrix(left, right, left_keys, right_keys, costs):
    return np.where(
        left_keys[:, None] == right_keys, cdist(left, right, "levenshtein", **costs), np.inf
    )


@each_threshold
@each_blocking
def test_a_join_keeps_all_or_the_best_of_the_close_rows(rng, options, costs, cutoff, blocks):
    words, keys = (
        [word or "a" for word in families(rng, 2000, (3, 12))],
        rng.integers(blocks, size=2000),
    )
    left, right = words[:1100], words[1100:]
    matrix = blocked_matrix(left, right, keys[:1100], keys[1100:], costs)
    options = {**options, "left_keys": keys[:1100], "right_keys": keys[1100:]}
    rows, columns = np.nonzero(matrix <= cutoff)
    order = np.lexsort((columns, matrix[rows, columns], rows))
    assert_same(
        join(left, right, keep="all", **options),
        (rows[order], columns[order], matrix[rows, columns][order]),
    )
    rows = np.unique(rows)
    assert_same(join(left, right, **options), (rows, matrix[rows].argmin(1), matrix[rows].min(1)))


@each_threshold
@each_blocking
def test_each_row_joins_the_nearest_of_representatives_that_are_far_apart(
    rng, options, costs, cutoff, blocks
):
    words, keys = (
        [word or "a" for word in families(rng, 1600, (3, 12))],
        rng.integers(blocks, size=1600),
    )
    matrix = blocked_matrix(words, words, keys, keys, costs)
    heads = []
    for row in np.argsort(-(matrix == 0).sum(1), kind="stable"):
        if not (matrix[row, heads] <= cutoff).any():
            heads.append(row)
    clusters = deduplicate(words, keys=keys, **options)
    assert_same(clusters, (np.array(heads)[matrix[:, heads].argmin(1)], matrix[:, heads].min(1)))
    assert np.flatnonzero(clusters.is_representative).tolist() == sorted(heads)
    assert clusters.labels.max() == len(heads) - 1


@given(ROWS, ROWS, st.sampled_from(METRICS), st.sampled_from([0, 0.5, 0.7]), st.sampled_from(KEEPS))
@settings(max_examples=150)
def test_any_join_equals_the_oracle(left, right, metric, least, keep):
    (left, left_keys), (right, right_keys) = zip(*left, strict=True), zip(*right, strict=True)
    matrix = normalized_matrix(left, right, left_keys, right_keys, metric)
    keys = {"left_keys": left_keys, "right_keys": right_keys}
    found = join(left, right, metric=metric, min_similarity=least, **keys, **keep)
    assert links(found) == records.join(matrix, 1 - least + 1e-12, **keep)
    assert_same(found.similarities, 1 - found.distances)


@given(ROWS, st.sampled_from(METRICS), st.sampled_from(METHODS), st.randoms())
@settings(max_examples=150)
def test_any_clustering_equals_the_oracle(rows, metric, method, random):
    words, keys = zip(*rows, strict=True)
    counts = [random.choice([0, 1, 1, 2, 3, 9]) for _ in words]
    # TF-IDF learns from each row once, as in a condensed matrix.
    matrix = squareform(pdist(words, metric, **scaled(metric)))
    apart = np.where(are_comparable(words, words, keys, keys), matrix, np.inf)
    spellings = [row if row[0].strip() else number for number, row in enumerate(rows)]
    found = deduplicate(
        words, metric=metric, min_similarity=0.6, method=method, counts=counts, keys=keys
    )
    expected = records.clusters(spellings, apart, 0.4 + 1e-12, method, counts)
    assert_same(found, (expected, matrix[np.arange(len(words)), expected]))


@pytest.mark.parametrize("metric", ["levenshtein", "jaro_winkler", "tfidf"])
@pytest.mark.parametrize("least", [0, 0.6])
def test_one_to_one_renews_its_lists_among_ties_and_copies(rng, metric, least):
    left, right = families(rng, 1300, (2, 9), "abc"), families(rng, 150, (2, 9), "abcd")
    for first, second in [(left, right), (right, left)]:
        matrix = normalized_matrix(first, second, [0] * len(first), [0] * len(second), metric)
        found = join(first, second, metric=metric, min_similarity=least, keep="one_to_one")
        assert links(found) == records.join(matrix.tolist(), 1 - least + 1e-12, "one_to_one")


def test_many_copies_cost_no_more_than_their_rows():
    rows = ["Acme", "Apex"] * 50_000
    assert join(rows, rows, metric="jaro", k=2).right.tolist() == [0, 2, 1, 3] * 50_000
    assert_same(join(rows, rows, keep="one_to_one").right, np.arange(100_000))


def test_crowded_spellings_cluster_as_sparse_ones_do():
    """Two crowds hold more close pairs than are ever kept at once."""
    words = [f"{'ab'[number % 2] * 6}{number:04}" for number in range(3600)]
    for method in ("representative", "connected"):
        found = deduplicate(words, metric="hamming", max_distance=4, method=method)
        assert found.representatives.tolist() == [0, 1] * 1800


def test_directional_clusters_keep_two_common_umis_apart():
    umis, reads = ["ACGT", "TCGT", "CCGT", "ACAT", "ACAG", "AAAT"], [456, 2, 2, 72, 1, 90]
    labels = {
        method: deduplicate(umis, max_distance=1, method=method, counts=reads).labels.tolist()
        for method in METHODS
    }
    assert labels["connected"] == [0] * 6
    assert labels["directional"] == [0, 0, 0, 0, 0, 1]


def test_blank_cells_are_missing():
    cells = ["Al", "", "Bo", " ", "\u00a0", "\u200b", "", "--"]
    found = deduplicate(cells, max_distance=2, fold_punctuation=True)
    assert found.representatives.tolist() == [0, 1, 0, 3, 4, 5, 6, 7]
    assert join(cells, cells, fold_punctuation=True).left.tolist() == [0, 2]


@pytest.mark.parametrize(
    "params", [{}, {"weights": (1, 2, 0.5)}, {"metric": "damerau"}, {"metric": "jaro"}]
)
def test_similarities_are_those_of_single_calls(params):
    left, right = ["kitten", "ab"], ["sitting", "ba", "ab"]
    found = pickle.loads(pickle.dumps(join(left, right, k=9, **params)))
    pairs = zip(found.left, found.right, strict=True)
    assert found.similarities == pytest.approx(
        [similarity(left[i], right[j], **params) for i, j in pairs]
    )
    assert len(found.left) == 6


@given(st.lists(st.tuples(st.integers(-1, 1), st.sampled_from(["x", "y", "", None])), min_size=2))
def test_keys_give_the_same_blocks_in_any_container(keys):
    numbers, texts = (
        [part * 2**62 if side == 0 else part for part in column]
        for side, column in enumerate(zip(*keys, strict=True))
    )
    expected = [row if key[1] is None else keys.index(key) for row, key in enumerate(keys)]
    for held in (
        keys,
        pl.DataFrame({"n": numbers, "t": texts}),
        pd.DataFrame({"n": numbers, "t": texts}),
    ):
        assert (
            deduplicate(["a"] * len(keys), max_distance=0, keys=held).representatives.tolist()
            == expected
        )


def test_key_frames_pair_up_by_name():
    keys = pd.DataFrame({"region": ["north", "south"], "trade": ["south", "north"]})
    found = join(["a", "a"], ["a", "a"], left_keys=keys, right_keys=keys[["trade", "region"]])
    assert found.right.tolist() == [0, 1]


def test_times_in_keys_are_equal_only_at_the_same_instant():
    noon = pd.Series(pd.to_datetime(["2020-01-01 12:00:00.000000001"] * 2, utc=True))
    other = (noon + pd.to_timedelta([1, 0], "ns")).dt.tz_convert("Asia/Tokyo")
    found = join(["a"], ["a", "a"], left_keys=noon[:1], right_keys=pl.from_pandas(other))
    assert found.right.tolist() == [1]


def test_keys_in_another_order_than_their_strings_are_refused():
    frame = pd.DataFrame({"name": ["a", "b"], "zip": [1, 2]})
    with pytest.raises(ValueError, match="order"):
        deduplicate(frame.name, max_distance=1, keys=frame.zip[::-1])


def test_clusters_do_not_chain():
    clusters = deduplicate(["a" * length for length in range(1, 101)], max_distance=1)
    assert np.bincount(clusters.labels).tolist() == [2] * 50


@pytest.mark.parametrize(
    "hold",
    [
        list,
        lambda values: pd.Series(values, index=range(len(values), 0, -1)),
        lambda values: pd.Series(values, dtype="string"),
        lambda values: pd.Series(values, dtype="category"),
        lambda values: pd.DataFrame({"name": values}),
        pl.Series,
        lambda values: pl.DataFrame({"name": values}),
    ],
)
def test_any_column_gives_positions_and_missing_values_match_nothing(hold):
    names, keys = (
        hold([None, "ann", "anne", None, "ann", ""]),
        hold(["x", "x", "x", "x", None, "x"]),
    )
    assert deduplicate(names, max_distance=1, keys=keys).representatives.tolist() == [
        0,
        1,
        1,
        3,
        4,
        5,
    ]
    found = join(names, hold(["", None, "anna"]), max_distance=1)
    assert_same(found, ([1, 2, 4], [2, 2, 2], [1, 1, 1]))


def test_several_key_columns_must_all_agree():
    keys = pd.DataFrame(
        {"country": ["CH", "CH", "DE", "CH"], "id": [2**60, 2**60 + 1, 2**60, 2**60]}
    )
    assert deduplicate(["Baden"] * 4, max_distance=0, keys=keys).representatives.tolist() == [
        0,
        1,
        2,
        0,
    ]


@pytest.mark.parametrize(
    ("folds", "matched"),
    [
        ({}, []),
        ({"fold_case": True}, [0]),
        ({"fold_accents": True}, [1, 2]),
        ({"fold_case": True, "fold_accents": True}, [0, 1, 2, 3]),
    ],
)
def test_folding_is_off_until_asked_for(folds, matched):
    left, right = (
        ["STRASSE", "Łódź", "Zu\u0308rich", "ÉVORA", "कि"],
        ["Straße", "Lodz", "Zurich", "evora", "क"],
    )
    assert join(left, right, max_distance=0, **folds).left.tolist() == matched


def test_empty_columns_give_empty_results():
    assert len(join([], ["a"]).left) == len(join(["a"], []).left) == 0
    assert len(deduplicate([], max_distance=1).labels) == 0


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: join(["a"], ["a"], max_distance=1, min_similarity=0.5), ValueError, "not both"),
        (lambda: join(["a"], ["a"], min_similarity=80), ValueError, "from 0 to 1"),
        (lambda: join(["a"], ["a"], keep="all"), ValueError, "needs max_distance"),
        (lambda: join(["a"], ["a"], left_keys=[1]), ValueError, "both left_keys and right_keys"),
        (
            lambda: join(["a"], ["a"], left_keys=[1, 2], right_keys=[1]),
            ValueError,
            "left_keys has 2",
        ),
        (lambda: join(["a"], ["a", 5]), TypeError, r"right\[1\]"),
        (lambda: join([b"a"], [b"a"], fold_case=True), TypeError, "only str can be folded"),
        (lambda: join(["a"], ["a"], k=0), ValueError, "k must be"),
        (lambda: join(["a"], ["a"], k=2, keep="one_to_one"), ValueError, "k goes with"),
        (lambda: join(["a"], ["a"], metric="cosine"), ValueError, "tfidf"),
        (lambda: join(["a"], [b"a"]), TypeError, "holds bytes"),
        (lambda: join(["a"], ["a"]).to_frame(["a", "b"]), ValueError, "left has 2 rows"),
        (lambda: join(["a"], ["a"]).to_frame(how="full"), ValueError, "how must be"),
        (lambda: deduplicate(["a"], max_distance=1, method="chain"), ValueError, "method must"),
        (lambda: deduplicate(["a", "b"], max_distance=1, counts=[1, -1]), ValueError, r"s\[1\]"),
        (lambda: deduplicate(["a", "b"], max_distance=1, counts=[1]), ValueError, "shape"),
        (lambda: deduplicate(["a"]), TypeError, "needs max_distance"),
        (lambda: deduplicate(["a"], max_distance=1, weights=(1, 2, 1)), ValueError, "symmetric"),
    ],
)
def test_bad_arguments_are_explained(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_equal_times_are_equal_keys_in_any_type():
    days = pd.Series(pd.to_datetime(["2020-01-01", "2020-01-02"]))
    forms = [days.to_numpy().astype(f"M8[{unit}]") for unit in ("ns", "us", "D")]
    for keys in [*forms, pl.Series(days.dt.date.tolist())]:
        assert join(["a"] * 2, ["a"] * 2, left_keys=days, right_keys=keys).right.tolist() == [0, 1]


def test_keys_that_can_never_be_equal_are_refused():
    with pytest.raises(TypeError, match="only one of them is text"):
        join(["a"], ["a"], left_keys=[1], right_keys=["1"])


def test_a_frame_of_nothing_but_missing_values_matches_nothing():
    assert len(join(pd.DataFrame({"name": [np.nan, np.nan]}), ["ab"]).left) == 0
