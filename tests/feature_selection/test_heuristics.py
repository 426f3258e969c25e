"""Sequential and genetic search."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from patternkit.feature_selection import BranchAndBoundSelector, GeneticSelector, SequentialSelector
from tests.feature_selection.samples import CRITERIA, assert_same, correlated, fisher
from tests.oracles import selection as oracle
from tests.support.estimators import two_classes

each_way = pytest.mark.parametrize(
    ("direction", "floating"), [(d, f) for d in ("forward", "backward") for f in (False, True)]
)


def pairs(entries):
    return [(tuple(each["subset"]), each["value"]) for each in entries]


@pytest.mark.parametrize("criterion", ["fisher", fisher])
def test_floating_recovers_where_nesting_fails(criterion):
    X, y, expected = two_classes("sfs_nesting_and_sffs_recovery")
    plain = SequentialSelector(3, criterion=criterion).fit(X, y)
    assert_same(plain.path_, pairs(expected["sfs_by_size"]))
    floating = SequentialSelector(3, criterion=criterion, floating=True).fit(X, y)
    assert [list(subset.features) for subset in floating.path_] == expected["sffs_path"]
    assert_same(floating.best_subsets_, pairs([expected["sffs"]]))
    assert_same(floating.best_per_size_.values(), pairs(expected["optimum_by_size"]))
    assert not floating.is_optimal_


@each_way
@settings(max_examples=15)
@given(st.integers(0, 2**32), st.sampled_from(CRITERIA), st.integers(1, 6), st.data())
def test_the_path_is_that_of_the_definition(direction, floating, seed, name, features, data):
    X, y = correlated(40, features, 3, seed)
    X, size = (X * 64).round(), data.draw(st.integers(1, features))
    score = oracle.separability(name, X.tolist(), y.tolist())
    found = SequentialSelector(size, direction=direction, floating=floating, criterion=name)
    expected = oracle.sequential(score, features, size, direction == "forward", floating)
    assert_same(found.fit(X, y).path_, expected)


@each_way
@given(st.integers(0, 2**32), st.integers(1, 8))
def test_a_rugged_criterion_with_ties_follows_the_definition(direction, floating, seed, size):
    table, calls = np.random.default_rng(seed).integers(12, size=256), []

    def score(subset):
        return table[sum(1 << int(feature) for feature in subset)]

    def criterion(X, _):
        calls.append(tuple(X[0]))
        return score(X[0])

    found = SequentialSelector(size, direction=direction, floating=floating, criterion=criterion)
    expected = oracle.sequential(score, 8, size, direction == "forward", floating)
    assert found.fit([range(8)]).path_ == expected
    assert found.score_ == max(value for subset, value in expected if len(subset) == size)
    assert len(calls) == len(set(calls)) == found.n_evaluations_


@each_way
def test_updates_do_not_drift_over_a_long_path(direction, floating):
    X, y = correlated(60, 30, 3)
    settings = {"direction": direction, "floating": floating, "forced": [3], "excluded": [0]}
    updated, afresh = (
        SequentialSelector((5, 25), criterion=criterion, **settings).fit(X, y)
        for criterion in ("fisher", fisher)
    )
    assert_same(updated.path_, afresh.path_)
    assert all(3 in subset and 0 not in subset for subset, _ in updated.path_)


@each_way
@pytest.mark.parametrize("criterion", CRITERIA)
def test_redundant_columns_are_the_last_to_be_kept(direction, floating, criterion):
    X, y = correlated(60, 3)
    selector = SequentialSelector(3, direction=direction, floating=floating, criterion=criterion)
    whole = selector.fit(X, y).score_
    assert_same(selector.fit(np.c_[np.ones(60), X, 3 * X], y).best_subsets_, [((1, 2, 3), whole)])


def test_genetic_search_finds_the_optimum_and_repeats_itself():
    X, y = correlated(300, 26, 3)
    first, again, other = (
        GeneticSelector(9, random_state=seed, n_jobs=n_jobs, n_best=50).fit(X, y)
        for seed, n_jobs in [(1, 1), (1, 3), (2, 1)]
    )
    assert first.best_subsets_[0] == BranchAndBoundSelector(9).fit(X, y).best_subsets_[0]
    assert (first.best_subsets_, first.n_evaluations_) == (
        again.best_subsets_,
        again.n_evaluations_,
    )
    assert first.n_evaluations_ != other.n_evaluations_
    assert not first.is_optimal_


@given(st.integers(0, 2**32), st.integers(1, 70), st.integers(0, 3))
def test_genetic_search_scores_allowed_subsets_once_and_keeps_the_best(seed, least, more):
    seen = []

    def criterion(X, _):
        seen.append(tuple(X[0].tolist()))
        return np.sin(X.sum())

    found = GeneticSelector(
        (least, least + more),
        criterion=criterion,
        population_size=8,
        n_generations=6,
        random_state=seed,
        forced=[65],
        excluded=[1],
        n_best=3,
    ).fit([range(75)])
    assert len(seen) == len(set(seen)) == found.n_evaluations_
    assert all(least <= len(each) <= least + more and 65 in each and 1 not in each for each in seen)
    assert found.best_subsets_ == oracle.rank(lambda subset: np.sin(sum(subset)), seen)[:3]
