"""Equal distances go to the lowest id, and places that nothing fills are marked."""

import numpy as np
import pytest

from patternkit import NO_MATCH
from patternkit.spatial import ScanIndex
from tests.oracles import search
from tests.support.calls import each_family, sample
from tests.support.checks import assert_same


@pytest.fixture(scope="module")
def grid():
    X = np.random.default_rng(0).integers(0, 10, (2000, 2))
    return X, search.nearest(np.sqrt(((X[:, None] - X) ** 2).sum(axis=2)), 20)


@pytest.mark.parametrize("n_jobs", [1, 2, 5])
def test_points_on_a_grid_have_one_answer(simd_level, grid, n_jobs):
    X, expected = grid
    assert_same(ScanIndex(X).query(X, 20, n_jobs=n_jobs), expected)


def test_copies_of_two_points_give_the_first_copies():
    X = np.tile([[0.0, 0.0], [1.0, 1.0]], (100_000, 1))
    found = ScanIndex(X).query(X[-200:], 3)
    assert found.indices.tolist() == [[0, 2, 4], [1, 3, 5]] * 100
    assert not found.distances.any()


@each_family
def test_too_few_patterns_leave_marked_places(metric):
    X = sample(metric, 2)
    found = ScanIndex(X, metric).query(X, 3)
    assert found.indices.tolist() == [[0, 1, NO_MATCH], [1, 0, NO_MATCH]]
    assert found.distances[:, 2].tolist() == [np.inf, np.inf]


@each_family
def test_a_cutoff_of_zero_finds_only_exact_copies(metric):
    X = sample(metric, 5)
    found = ScanIndex(X, metric).query(X, 2, max_distance=0)
    assert found.indices.tolist() == [[row, NO_MATCH] for row in range(5)]


@each_family
def test_an_infinite_radius_finds_everything(metric):
    X = sample(metric, 40)
    index = ScanIndex(X, metric)
    assert_same(index.query_radius(X, np.inf).indices, index.query(X, 40).indices.ravel())
    assert len(index.query_pairs(np.inf).first) == 40 * 39 // 2
