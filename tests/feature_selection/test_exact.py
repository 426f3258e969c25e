"""Branch and bound equals exhaustive search, which equals the definition."""

import math
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import make_classification

from patternkit.classifiers import GaussianBayes, KNeighborsClassifier
from patternkit.feature_selection import (
    BranchAndBoundSelector,
    ExhaustiveSelector,
    SequentialSelector,
)
from tests.feature_selection.samples import CRITERIA, assert_same, correlated, fisher
from tests.oracles import selection as oracle
from tests.support.estimators import two_classes, worked

EXACT = [ExhaustiveSelector, BranchAndBoundSelector]

each_criterion = pytest.mark.parametrize("criterion", CRITERIA)
each_exact = pytest.mark.parametrize("kind", EXACT)
seeds = st.integers(0, 2**32)


@each_criterion
@given(seeds, st.integers(1, 6), st.integers(2, 4), st.integers(1, 4), st.data())
def test_both_equal_the_oracle(criterion, seed, features, classes, n_best, data):
    X, y = correlated(50, features, classes, seed)
    X = (X * 64).round()
    order = data.draw(st.permutations(range(features)))
    excluded = order[: data.draw(st.integers(0, features // 3))]
    forced = order[::-1][: data.draw(st.integers(0, features // 3))]
    least = data.draw(st.integers(max(len(forced), 1), features - len(excluded)))
    most = data.draw(st.integers(least, features - len(excluded)))
    score = oracle.separability(criterion, X.tolist(), y.tolist())
    expected = oracle.exhaustive(score, features, range(least, most + 1), forced, excluded)
    per_size = {len(subset): (subset, score) for subset, score in reversed(expected)}
    for kind in EXACT:
        found = kind(
            (least, most), criterion=criterion, forced=forced, excluded=excluded, n_best=n_best
        ).fit(X, y)
        assert_same(found.best_subsets_, expected[:n_best])
        assert_same(found.best_per_size_.values(), [per_size[size] for size in sorted(per_size)])
        assert (found.is_optimal_, found.upper_bound_) == (True, found.score_)
        assert kind is BranchAndBoundSelector or found.n_evaluations_ == len(expected)


def spoilt(X, y, flaw, rng):
    a, b, c = rng.choice(X.shape[1], 3, replace=False)
    if flaw == "constant":
        X[:, [a, b]] = 0.1
    elif flaw == "collinear":
        X[:, a], X[:, b] = X[:, c], 3 * X[:, c] - X[:, c - 1]
    elif flaw == "nearly collinear":
        X[:, a] = X[:, c] + 10 ** rng.uniform(-7, -2) * X[:, a]
    elif flaw == "leak":
        X[:, a], X[y == 0, b] = y, 0
    elif flaw == "wide":
        rows = np.concatenate([np.flatnonzero(y == c)[: rng.integers(3, 7)] for c in np.unique(y)])
        return X[rows], y[rows]
    return X, y


@each_criterion
@pytest.mark.parametrize(
    "flaw", ["none", "constant", "collinear", "nearly collinear", "leak", "wide"]
)
@settings(max_examples=6)
@given(seeds, st.integers(9, 13), st.integers(2, 3), st.data())
def test_no_shortcut_loses_a_subset(criterion, flaw, seed, features, classes, data):
    X, y = spoilt(*correlated(80, features, classes, seed), flaw, np.random.default_rng(seed))
    most = features - 1
    if flaw == "wide":
        most = min(most, np.bincount(y).min() - 1)
    size = data.draw(st.integers(2, most))
    # While there is room for more, nothing is passed over.
    everything = ExhaustiveSelector(size, criterion=criterion, n_best=10**5).fit(X, y)
    assert len(everything.best_subsets_) == math.comb(features, size)
    for kind in EXACT:
        found = kind(size, criterion=criterion, n_best=3).fit(X, y)
        assert found.best_subsets_ == everything.best_subsets_[:3]


@each_criterion
def test_threads_and_simd_levels_change_nothing(criterion, simd_level):
    X, y = correlated(200, 19, 3)
    X = np.c_[X, X[:, 4]]
    found = [
        kind((8, 11), criterion=criterion, n_best=4, n_jobs=n_jobs).fit(X, y)
        for kind, n_jobs in zip(EXACT * 2, [1, 1, 3, 3], strict=True)
    ]
    assert all(each.best_subsets_ == found[0].best_subsets_ for each in found)
    assert all(each.best_per_size_ == found[0].best_per_size_ for each in found)


@pytest.mark.parametrize(
    ("features", "size"), [(28, 14), (40, 6), (36, 30), (150, 3), (1100, 2), (90, 4)]
)
def test_larger_searches_agree_and_bounding_saves_work(features, size):
    X, y = correlated(1500, features)
    every, bounded = (kind(size, n_best=3).fit(X, y) for kind in EXACT)
    assert every.best_subsets_ == bounded.best_subsets_
    assert every.score_ == pytest.approx(fisher(X[:, every.subset_], y), rel=1e-11)
    assert every.n_evaluations_ == math.comb(features, size)
    assert size < 6 or bounded.n_evaluations_ < every.n_evaluations_ / 5


def test_collinear_features_do_not_defeat_the_bound():
    X, y = make_classification(1000, 40, n_informative=20, n_redundant=5, random_state=0)
    found = BranchAndBoundSelector(15, n_jobs=1, time_limit=20).fit(X, y)
    assert found.is_optimal_
    assert found.n_nodes_ < 200_000


def test_wide_data_needs_no_square_matrix():
    X, y = correlated(30, 2100)
    X[:, 2000] = X[:, 7] + y + 0.01 * X[:, 2000]
    best = ExhaustiveSelector(2).fit(X, y)
    assert best.subset_ == (7, 2000)
    assert best.score_ == pytest.approx(fisher(X[:, [7, 2000]], y), rel=1e-8)
    path = SequentialSelector(5, floating=True).fit(X, y).path_
    assert_same(path, [(subset, fisher(X[:, subset], y)) for subset, _ in path], 1e-8)


@each_exact
def test_the_worked_optima(kind):
    X, y, expected = two_classes("branch_and_bound_matches_exhaustive")
    optima = [(tuple(each["subset"]), each["value"]) for each in expected["optimum"]]
    found = kind((1, 5)).fit(X, y).best_per_size_.values()
    assert_same(found, [*optima, ((0, 1, 2, 3, 4), expected["full_set_value"])], 1e-12)


def test_the_worked_count():
    given, expected = worked("exhaustive_subset_count")
    found = ExhaustiveSelector(given["keep"]).fit(*correlated(100, given["features"]))
    assert found.n_evaluations_ == expected["subsets"]


def test_the_determinant_ratio_has_the_total_scatter_on_top():
    X, y, expected = two_classes("determinant_ratio_collapses")
    found = ExhaustiveSelector((1, 2), criterion="determinant", n_best=3).fit(X, y).best_subsets_
    assert [score for _, score in found[::-1]] == pytest.approx(expected["det_st_over_det_sw"])


@each_exact
def test_separation_where_no_class_varies_wins(kind):
    X, y, expected = two_classes("pseudoinverse_is_not_monotone")
    both, *singles = kind((1, 2), n_best=3).fit(X, y).best_subsets_
    assert_same(singles, list(zip([(0,), (1,)], expected["trace_pinv_sw_sb"], strict=False)))
    assert 1e8 < both.score < math.inf


@each_exact
@each_criterion
def test_redundant_columns_add_nothing_and_ties_go_to_the_lowest(kind, criterion):
    X, y = correlated(60, 3, 3)
    whole = kind(3, criterion=criterion).fit(X, y).score_
    a, b, c = X.T
    padded = np.c_[a, 0.3 * a + 5, b, np.full(60, 0.1), a - 0.7 * b, c, c]
    found = kind((3, 5), criterion=criterion).fit(padded, y)
    expected = [((0, 2, 5), whole), ((0, 1, 2, 5), whole), ((0, 1, 2, 3, 5), whole)]
    assert_same(found.best_per_size_.values(), expected, 1e-12)
    assert found.subset_ == (0, 2, 5)


def test_a_sea_of_ties_is_not_listed():
    X, y = correlated(100, 5)
    found = BranchAndBoundSelector(20).fit(np.c_[np.ones((100, 60)), X], y)
    assert found.subset_ == (*range(15), *range(60, 65))


@each_criterion
def test_subsets_that_span_all_the_features_tie_and_are_not_listed(criterion):
    X, y = correlated(200, 10, 3)
    mixed = X @ np.random.default_rng(0).normal(size=(10, 40))
    whole = ExhaustiveSelector(10, criterion=criterion).fit(X, y).score_
    selector = BranchAndBoundSelector(15, criterion=criterion, time_limit=20)
    for padded in (mixed, np.tile(X, 4)):
        assert_same(selector.fit(padded, y).best_subsets_, [(tuple(range(15)), whole)])
        assert selector.is_optimal_


@each_exact
@given(seeds)
def test_no_basis_wins_by_rounding(kind, seed):
    X, y = correlated(100, 6, seed=seed)
    mixed = np.c_[X, X @ np.random.default_rng(seed).normal(size=(6, 8))]
    assert kind(6).fit(mixed, y).subset_ == tuple(range(6))


@pytest.mark.parametrize("n_best", [17, 300, 1500])
def test_a_long_list_of_near_ties_is_ranked_by_the_rule(n_best):
    rng = np.random.default_rng(0)
    table = rng.integers(1, 9, size=2048) * (1 + rng.integers(4, size=2048) * 2e-16)

    def score(subset):
        return table[sum(1 << int(feature) for feature in subset)]

    found = ExhaustiveSelector((1, 11), criterion=lambda X, _: score(X[0]), n_best=n_best)
    expected = oracle.exhaustive(score, 11, range(1, 12))
    assert found.fit([range(11)]).best_subsets_ == expected[:n_best]


@given(seeds, st.integers(1, 9), st.data())
def test_a_vouched_callable_with_many_ties(seed, features, data):
    X = np.random.default_rng(seed).random((12, features)) < 0.25
    size, covered = data.draw(st.integers(1, features)), lambda X, _: X.any(axis=1).sum()
    expected = oracle.exhaustive(lambda subset: covered(X[:, subset], None), features, [size])
    bounded = BranchAndBoundSelector(size, criterion=covered, assume_monotone=True, n_best=2)
    assert bounded.fit(X).best_subsets_ == expected[:2]
    assert (
        ExhaustiveSelector(size, criterion=covered, n_best=2).fit(X).best_subsets_ == expected[:2]
    )


def test_what_is_not_monotone_is_refused_and_exhausted_instead():
    def trace_ratio(X, y):
        within = sum(X[y == label].var(axis=0).sum() for label in (0, 1)) / 2
        return X.var(axis=0).sum() / within - 1

    X, y, expected = two_classes("trace_ratio_breaks_branch_and_bound")
    with pytest.raises(ValueError, match=r"monotone.*assume_monotone=True"):
        BranchAndBoundSelector(2, criterion=trace_ratio).fit(X, y)
    with pytest.raises(ValueError, match=r"monotone.*noisy feature"):
        BranchAndBoundSelector(2, criterion=KNeighborsClassifier(), assume_monotone=True).fit(X, y)
    optimum = tuple(expected["optimum"]["subset"]), expected["optimum"]["value"]
    assert_same(ExhaustiveSelector(2, criterion=trace_ratio).fit(X, y).best_subsets_, [optimum])


@pytest.mark.parametrize("parts", [1, 2, 7, 300])
@pytest.mark.parametrize(
    ("criterion", "features"), [("fisher", 30), ("determinant", 9), (KNeighborsClassifier(), 9)]
)
def test_the_parts_of_a_search_merge_to_the_whole(criterion, features, parts):
    X, y = correlated(40, features)
    X[:, 3] = X[:, 1]
    selector = ExhaustiveSelector((6, 8), criterion=criterion, n_best=5, forced=[2], excluded=[0])
    problem = pickle.loads(pickle.dumps(selector._pose(X, y)))
    findings = [pickle.loads(pickle.dumps(problem.search_part(i, parts))) for i in range(parts)]
    merged = dict(vars(selector._merge(X, problem, findings[::-1])))
    assert merged == vars(selector.fit(X, y))
    is_shared_out = max(part.evaluations for part in findings) < problem.n_subsets * 0.7
    assert is_shared_out or parts == 1 or problem.n_subsets < 100


@pytest.mark.parametrize("criterion", ["divergence", KNeighborsClassifier(), GaussianBayes()])
def test_a_problem_may_be_unpickled_at_any_address(criterion):
    X, y = correlated(40, 4)
    problem, buffers = ExhaustiveSelector(2, criterion=criterion)._pose(np.c_[X, X], y), []
    stream = pickle.dumps(problem, 5, buffer_callback=buffers.append)
    odd = [memoryview(b"." + buffer.raw().tobytes())[1:] for buffer in buffers]
    assert pickle.loads(stream, buffers=odd).search_part(0, 1) == problem.search_part(0, 1)
