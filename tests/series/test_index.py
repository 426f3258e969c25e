"""No bound changes an answer of a search."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from patternkit.classifiers import KNeighborsClassifier
from patternkit.distance import cdist
from patternkit.series import SeriesIndex
from tests.oracles import search, series
from tests.series.strategies import SOURCES, WARPINGS, Source
from tests.support.checks import (
    assert_cdist_matches,
    assert_pairs_match,
    assert_pdist_matches,
    assert_queries_match,
    assert_same,
)
from tests.support.inputs import DATA
from tests.support.stored import path_of

LENGTHS = st.sampled_from([(40, 40), (67, 67), (130, 130), (64, 75), (1, 90)])


@given(SOURCES, LENGTHS, st.integers(1, 45), WARPINGS)
def test_no_bound_changes_an_answer(simd_level, source, lengths, count, params):
    X = source.many(count, *lengths)
    X += X[:2]
    queries = [*source.many(3, *lengths), source.one(1), X[0]]
    reference, square = cdist(queries, X, "dtw", **params), cdist(X, X, "dtw", **params)
    assert reference[0, 0] == series.dtw(queries[0].tolist(), X[0].tolist(), **params)
    index = SeriesIndex(X, **params)
    assert_queries_match(reference, index, queries, ks=(1, 3, 11), shares=(0.05, 0.5))
    assert_pairs_match(square, index, shares=[0.3])
    assert_cdist_matches(reference, queries, X, "dtw", **params)
    assert_pdist_matches(square, X, "dtw", **params)


@pytest.mark.parametrize(
    ("count", "length", "band"), [(5000, 32, 6), (12, 2100, 300), (11, 17_000, 2)]
)
def test_many_or_long_series_at_any_thread_count(count, length, band):
    X = np.array(Source("walks", 1, 0).many(count + 2, length, length), np.float32)
    reference = cdist(X[:2], X[2:], "dtw", band=band)
    for n_jobs in (1, 3):
        assert_queries_match(reference, SeriesIndex(X[2:], band=band, n_jobs=n_jobs), X[:2])


@pytest.mark.parametrize("scale", [2.0**1000, 2.0**510, 2.0**-530, 2.0**-1000])
@pytest.mark.parametrize("cost", ["squared", "absolute"])
def test_units_change_no_neighbour(scale, cost):
    X = np.array(Source("walks", 1, 0).many(60, 50, 50))
    distances, indices = SeriesIndex(X, band=9, cost=cost).query(X, 3)
    found = SeriesIndex(X * scale, band=9, cost=cost).query(X * scale, 3)
    assert_same(found, (distances * scale, indices))


def test_the_classifier_searches_an_index():
    X = Source("walks", 3, 0).many(50, 40, 60)
    model = KNeighborsClassifier(3, "dtw", {"band_fraction": 0.1}).fit(X, np.arange(50) % 2)
    assert isinstance(model._index, SeriesIndex)
    expected = search.nearest(cdist(X, X, "dtw", band_fraction=0.1), 3)
    assert_same(pickle.loads(pickle.dumps(model)).kneighbors(X), expected)


def test_an_index_keeps_its_data_and_options_when_stored(tmp_path):
    X = np.array(Source("walks", 3, 0).many(20, 50, 50))
    queries, index = X[:5] + 1, SeriesIndex(X, band_fraction=0.1, cost="absolute")
    expected = index.query(queries, 3)
    X[:] = 0
    index.save(tmp_path / "index")
    for twin in (index, SeriesIndex.load(tmp_path / "index"), pickle.loads(pickle.dumps(index))):
        assert type(twin) is SeriesIndex
        assert_same(twin.query(queries, 3), expected)


def test_an_index_stored_by_an_earlier_release_still_answers():
    saved = SeriesIndex.load(DATA / "saved" / "series-index-1.pk")
    for index in (saved, pickle.loads(path_of("0.1-SeriesIndex").read_bytes())):
        assert_same(index.query([0, 0, 0, 3], 2), ([3, 9], [1, 0]))


@pytest.mark.parametrize("fault", [{"band": -1}, {"band_fraction": 2.0}, {"cost": "cubed"}])
def test_stored_options_are_checked(fault):
    state = SeriesIndex([[1, 2]]).__getstate__()
    state["metric"][1]["params"].update(fault)
    with pytest.raises(ValueError, match=f"^{next(iter(fault))} must"):
        SeriesIndex.__new__(SeriesIndex).__setstate__(state)


def test_an_empty_index_matches_nothing():
    assert not SeriesIndex([]).query(np.zeros(99), 2).found.any()


@pytest.mark.parametrize("params", [{"band": 4}, {"metric": "twe", "normalize": True}])
def test_an_index_answers_for_what_it_holds_after_each_change(params):
    source = Source("walks", 3, 0)
    held, queries = dict(enumerate(source.many(40, 20, 40))), source.many(3, 20, 40)
    index = SeriesIndex(list(held.values()), **params)
    for _ in range(8):
        added, changed = source.many(5, 20, 40), source.one(30)
        held |= zip(index.insert(added).tolist(), added, strict=True)
        target, *dropped = source.rng.choice(list(held), 4, replace=False).tolist()
        index.update(target, changed)
        index.delete(dropped)
        held = {id: each for id, each in (held | {target: changed}).items() if id not in dropped}
        distances, rows = search.nearest(
            cdist(queries, list(held.values()), **{"metric": "dtw"} | params), 6
        )
        assert_same(index.query(queries, 6), (distances, np.array(list(held))[rows]))
    with pytest.raises(ValueError, match="channels"):
        index.insert(np.ones((2, 30, 2)))
    assert len(index) == len(held)
