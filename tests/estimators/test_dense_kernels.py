"""The native products of dense patterns are the plain ones, at every level and thread count."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from patternkit._data import Columns, in_place
from patternkit._learning.arrays import map_affine
from patternkit._learning.statistics import as_dense, summarise
from patternkit.classifiers import GaussianBayes, NaiveBayes
from patternkit.projection import PCA
from tests.estimators.test_resources import peak_bytes
from tests.oracles.learning import co_moment, weighted_mean

DETAILS = ["diagonal", "pooled", "full"]
FRAMES = [pd.DataFrame, pl.DataFrame, pa.table]


def as_frame(library, X):
    return library({f"x{place}": column.copy() for place, column in enumerate(X.T)})


def plain_scatter(X, weights):
    centred = X - np.average(X, axis=0, weights=weights)
    return (centred.T * weights) @ centred


@settings(max_examples=25)
@given(st.integers(1, 30), st.integers(1, 10), st.sampled_from(DETAILS), st.integers(0, 2**32))
def test_statistics_are_those_of_the_oracle(simd_level, rows, features, detail, seed):
    rng = np.random.default_rng(seed)
    X = 1e4 + rng.normal(size=(rows, features)).astype(rng.choice(["f4", "f8"]))
    labels, weights = rng.integers(3, size=rows), rng.integers(4, size=rows) / 2
    X[rng.random(X.shape) < 0.2 * (detail == "diagonal")] = np.nan
    found, scatters = summarise(X, labels, 3, detail, weights), []
    for c in range(3):
        columns, own = X[labels == c].T.tolist(), weights[labels == c].tolist()
        scatters.append([[co_moment(a, b, own) for a in columns] for b in columns])
        assert_allclose(found.means[c], [weighted_mean(a, own) for a in columns], 1e-14)
        assert_allclose(found.squares[c], np.diagonal(scatters[c]), atol=1e-9)
        assert_allclose(found.present[c], own @ ~np.isnan(X[labels == c]))
    expected = {"diagonal": [], "pooled": [np.sum(scatters, axis=0)], "full": scatters}[detail]
    assert_allclose([as_dense(each) for each in found.scatters], expected, atol=1e-9)


@pytest.mark.parametrize("shape", [(40_000, 9), (3000, 70), (900, 211)])
@pytest.mark.parametrize("is_rough", [False, True])
def test_shards_bands_and_empty_panels_change_nothing(simd_level, rng, shape, is_rough):
    X = rng.normal(size=shape).astype(np.float32)
    X[:, 16:48], X[: len(X) * 3 // 4, :8] = 7, 0
    labels, weights = rng.integers(2, size=len(X)), rng.integers(4, size=len(X)) / 2
    scatters = [plain_scatter(X[labels == c], weights[labels == c]) for c in range(2)]
    for detail, expected in [("full", scatters), ("pooled", [sum(scatters)])]:
        first, *others = (
            summarise(X, labels, 2, detail, weights, is_rough=is_rough, n_jobs=n_jobs)
            for n_jobs in (1, 3, 16)
        )
        assert_allclose(first.scatters, expected, atol=len(X) * (1e-6 if is_rough else 1e-13))
        assert not first.squares[:, 16:48].any()
        assert_array_equal(first.scatters[0], first.scatters[0].T)
        for other in others:
            assert_array_equal(other.scatters, first.scatters)
            assert_array_equal(other.squares, first.squares)


@pytest.mark.parametrize("types", ["dd", "fd", "ff"])
def test_an_affine_map_of_any_shape_is_the_plain_one(simd_level, rng, types):
    for rows, features, width in [(1, 1, 1), (33, 7, 5), (70, 273, 50), (5, 600, 113), (0, 3, 2)]:
        X = (1000 + rng.normal(size=(rows, features))).astype(types[0])
        origin, weights = 1000 + rng.random(features), rng.normal(size=(width, features))
        found = map_affine(X, origin, weights, weights[:, 0], types[1])
        expected = (X - origin) @ weights.T + weights[:, 0]
        assert_allclose(found, expected, atol=1e-4 if types == "ff" else 1e-12)


def test_word_shares_have_every_digit(simd_level, rng):
    counts = np.exp(rng.uniform(-30, 30, (3, 1031))) * (rng.random((3, 1031)) < 0.7)
    model = NaiveBayes("multinomial", alpha=1e-30).fit(counts, range(3))
    shares = (counts + 1e-30) / counts.sum(axis=1, keepdims=True)
    assert_allclose(model.log_discriminants(np.eye(1031)), np.log(shares.T / 3), 1e-14)


@pytest.mark.parametrize("library", FRAMES)
@pytest.mark.parametrize("covariance", ["diagonal", "shared", "full"])
def test_a_long_frame_is_read_where_it_lies(rng, library, covariance):
    X, y = rng.normal(size=(20_000, 21)), rng.integers(2, size=20_000)
    y[:5], model = 2, GaussianBayes(covariance)
    frame, expected = as_frame(library, X), model.fit(X, y).predict_proba(X[:50])
    assert isinstance(in_place(frame), Columns)
    model.fit(frame, y)  # The first call imports modules.
    assert peak_bytes(lambda: model.fit(frame, y)) < X.nbytes / 2
    assert_array_equal(model.predict_proba(as_frame(library, X[:50])), expected)
    X[9000, 3] = np.nan
    assert_array_equal(model.fit(as_frame(library, X), y).means_, model.fit(X, y).means_)
    X[9001, 4] = np.inf
    with pytest.raises(ValueError, match="infinite value at row 9001, column"):
        model.fit(as_frame(library, X), y)


@pytest.mark.parametrize("shape", [(30, 4), (4, 30), (700, 700), (26_000, 200)])
@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_pca_names_a_value_that_is_not_finite(rng, shape, value):
    X = rng.standard_normal(shape, np.float32)
    X[:, 2] = 0
    model, X[3, 2] = PCA(1).fit(X[:30]), value
    for call in (model.transform, model.fit):
        with pytest.raises(ValueError, match="at row 3, column 2"):
            call(X)
