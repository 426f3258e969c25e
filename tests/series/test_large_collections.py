"""Series that are many, long, or of very different lengths."""

from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose

from patternkit.distance import cdist
from patternkit.series import dtw
from patternkit.spatial import ScanIndex
from tests.oracles import series
from tests.support.checks import (
    assert_cdist_matches,
    assert_pairs_match,
    assert_pdist_matches,
    assert_queries_match,
    assert_same,
    paired_matrix,
)
from tests.support.inputs import walks

pytestmark = pytest.mark.usefixtures("simd_level")

COLLECTIONS = {
    "equal lengths": lambda rng: np.array(walks(rng, 70, 49, 49)),
    "float32": lambda rng: np.array(walks(rng, 35, 33, 33), np.float32),
    "unequal lengths": lambda rng: walks(rng, 70, 1, 70),
    "an outlier length": lambda rng: walks(rng, 30, 5, 9) + walks(rng, 1, 600, 600),
    "channels": lambda rng: walks(rng, 35, 15, 40, channels=3),
    "ties": lambda rng: rng.integers(0, 2, (90, 20)),
    "thousands": lambda rng: walks(rng, 4200, 3, 8),
}


@cache
def case(name, band):
    X = COLLECTIONS[name](np.random.default_rng(0))
    reference = paired_matrix(X[: 5 if len(X) > 100 else None], X, "dtw", band=band)
    for row in (1, 7, 20, -1):
        defined = series.dtw(X[0].tolist(), X[row].tolist(), band)
        assert reference[0, row] == pytest.approx(defined, rel=1e-12)
    return X, reference


@pytest.mark.parametrize("band", [None, 0, 5])
@pytest.mark.parametrize("name", COLLECTIONS)
def test_lanes_give_what_each_pair_gives_alone(name, band):
    X, reference = case(name, band)
    index = ScanIndex(X, "dtw", band=band, n_jobs=3)
    assert_cdist_matches(reference[:19], X[: len(reference[:19])], X, "dtw", band=band)
    assert_cdist_matches(reference[:3].T, X, X[:3], "dtw", band=band)
    assert_queries_match(reference[:5], index, X[:5])
    assert dtw(X[0], X[-1], band=band) == reference[0, -1]
    if len(reference) == len(X):
        assert_pdist_matches(reference, X, "dtw", band=band)
        assert_pairs_match(reference, index, shares=[0.1])


@pytest.mark.parametrize("shape", [(2**16,), (2**16 + 1,), (23_000, 3)], ids=str)
def test_very_long_series_at_band_zero_are_euclidean(rng, shape):
    X = rng.normal(size=(3, *shape))
    flat = X.reshape(3, -1)
    expected = np.linalg.norm(flat[:, None] - flat, axis=2)
    assert_allclose(cdist(X, X, "dtw", band=0), expected, rtol=1e-9)


def test_a_very_long_series_warps_onto_its_outline():
    stretched = np.repeat([0.0, 5.0, 2.0], 30_000)
    assert_same(cdist([[0, 5, 2], [0, 5, 3]], [stretched], "dtw"), np.sqrt([[0], [30_000]]))
