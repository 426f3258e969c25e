"""Joins and clusters, against their definitions on a full matrix."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

from patternkit.distance import cdist
from patternkit.strings import deduplicate, join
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


def blocked_matrix(left, right, left_keys, right_keys, costs):
    return np.where(
        left_keys[:, None] == right_keys, cdist(left, right, "levenshtein", **costs), np.inf
    )


@each_threshold
@each_blocking
def test_a_join_keeps_all_or_the_best_of_the_close_rows(rng, options, costs, cutoff, blocks):
    words, keys = families(rng, 2000, (3, 12)), rng.integers(blocks, size=2000)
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
    words, keys = families(rng, 1600, (3, 12)), rng.integers(blocks, size=1600)
    matrix = blocked_matrix(words, words, keys, keys, costs)
    heads = []
    for row in np.argsort(-(matrix == 0).sum(1), kind="stable"):
        if not (matrix[row, heads] <= cutoff).any():
            heads.append(row)
    clusters = deduplicate(words, keys=keys, **options)
    assert_same(clusters, (np.array(heads)[matrix[:, heads].argmin(1)], matrix[:, heads].min(1)))
    assert np.flatnonzero(clusters.is_representative).tolist() == sorted(heads)
    assert clusters.labels.max() == len(heads) - 1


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
    assert_same(
        join(names, hold(["", None, "anna"]), max_distance=1),
        ([1, 2, 4, 5], [2, 2, 2, 0], [1, 1, 1, 0]),
    )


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


def test_folding_applies_to_the_table_of_substitutions():
    found = join(["0K"], ["OK"], fold_case=True, substitutions={("0", "O"): 0.25})
    assert found.distances.tolist() == [0.25]
