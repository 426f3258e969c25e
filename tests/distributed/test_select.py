"""An exhaustive search that is split by range finds what one search finds."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import load_wine

from patternkit.classifiers import GaussianBayes
from patternkit.distributed import select
from patternkit.feature_selection import ExhaustiveSelector, SequentialSelector
from tests.distributed.inputs import array, parts

X, y = load_wine(return_X_y=True)


def assert_same_findings(found, expected):
    for name in ("best_subsets_", "best_per_size_", "is_optimal_", "n_evaluations_"):
        assert getattr(found, name) == getattr(expected, name)


@pytest.mark.parametrize("ranges", [None, 1, 37])
@pytest.mark.parametrize(
    "selector",
    [
        ExhaustiveSelector((2, 5), n_best=9, forced=[3], excluded=[0]),
        ExhaustiveSelector(6, criterion="bhattacharyya", n_best=4),
        ExhaustiveSelector(2, criterion=GaussianBayes(), n_best=5),
        ExhaustiveSelector(3, criterion=lambda X, y: 1.0, n_best=3),
        ExhaustiveSelector(14),
    ],
    ids=["forced", "bhattacharyya", "classifier", "all tied", "one subset"],
)
def test_any_split_gives_the_same_ranking(selector, ranges):
    twinned = np.c_[X, X[:, 6]]
    found = select(clone(selector), twinned, y, ranges=ranges)
    assert_same_findings(found, clone(selector).fit(twinned, y))


def test_dask_collections_are_gathered_with_their_names():
    frame = load_wine(as_frame=True).data
    found = select(ExhaustiveSelector(3), parts(frame, 50), array(y, 99))
    assert found.get_feature_names_out().tolist() == ["flavanoids", "color_intensity", "proline"]


def test_a_time_limit_leaves_the_answer_unproved(rng):
    wide = rng.normal(size=(len(y), 80))
    found = select(ExhaustiveSelector(20, time_limit=0.1), wide, y)
    assert (len(found.subset_), found.is_optimal_) == (20, False)


def test_other_selectors_are_pointed_to_joblib():
    with pytest.raises(TypeError, match="parallel_config"):
        select(SequentialSelector(2), X, y)
