"""Each side of the sizes and offsets at which learning and selection change method."""

from functools import partial
from typing import Any

from scipy import sparse
from sklearn import neighbors

from benchmarks.branching import correlated
from benchmarks.cliffs.areas.estimators import kernel, unlabelled
from benchmarks.cliffs.areas.evaluation import scaled
from benchmarks.cliffs.cell import Cell, Race
from benchmarks.tables import Data, blobs, documents
from patternkit.classifiers import SVC, GaussianBayes, KNeighborsClassifier, NaiveBayes
from patternkit.evaluation import evaluate
from patternkit.feature_selection import (
    BranchAndBoundSelector,
    ExhaustiveSelector,
    SequentialSelector,
)
from patternkit.projection import PCA


def fitting(model: Any, data: Data) -> Race:
    return Race(partial(model.fit, *data))


def predicting(model: Any, data: Data) -> Race:
    return Race(partial(model.fit(*data).predict, data[0]))


def shifted(offset: float, rows: int, features: int = 8) -> Data:
    """The features deviate by about 1, so that `offset` counts deviations."""
    X, y = blobs(rows, features, 2, 0.3)
    return X + offset, y


def parted(gap: float) -> Data:
    X, y = blobs(20_000, 20, 3)
    X[y == 0, 0] += gap
    return X, y


def votes(classes: int) -> Race:
    X, y = blobs(3_000, 3, classes)
    peer = neighbors.KNeighborsClassifier().fit(X, y)
    ours = KNeighborsClassifier(5).fit(X, y)
    return Race(partial(ours.predict, X), {"scikit-learn": partial(peer.predict, X)})


def wide_and_sparse(values: int) -> Race:
    X = sparse.random_array((1_000, 10_000), density=values / 1e7, format="csr", rng=0)
    return fitting(PCA(5), unlabelled(X))


def sparse_offset(offset: int) -> Race:
    X, y = documents(2_000, 200, 2)
    X = X.tolil()
    X[:, 0] = shifted(offset, 2_000, 1)[0]
    return fitting(PCA(5), (X.tocsr(), y))


def leaving_one_out(offset: int) -> Race:
    model = scaled(NaiveBayes())
    return Race(partial(evaluate, model, *shifted(offset, 100), method="loo"))


def processes(repeats: int) -> Race:
    """The peer's search holds the GIL, so that threads leave cores idle."""
    model = neighbors.KNeighborsClassifier(metric=lambda a, b: abs(a[0] - b[0]), algorithm="brute")
    call = partial(evaluate, model, *correlated(400, 2), repeats=repeats)
    return Race(partial(call, n_jobs=2), {"one job": partial(call, n_jobs=1)})


def selecting(model: Any, data: Data, **options: Any) -> Race:
    return fitting(SequentialSelector(1, criterion=model, **options), data)


CELLS = [
    # COSTLY_DEPTH
    Cell("rbf/features", partial(kernel, lambda width: blobs(1_000, width, 2, 0.1)), (63, 64)),
    # MOST_CHEAP_BYTES holds the whole kernel of the smallest only.
    Cell("rbf/rows", lambda rows: fitting(SVC(), shifted(0, rows)), (1_400, 2_100, 4_000), 2),
    # _MOST_SCATTER_FOR_DOTS, which is gamma times the 1,000 x 100 squares.
    Cell("rbf/gamma", lambda gamma: predicting(SVC(gamma=gamma), shifted(0, 1_000, 100)), (8, 12)),
    # _DENSE_CLASSES_PER_NEIGHBOR
    Cell("votes", votes, (40, 41)),
    # _FEW_ROWS in each class.
    Cell("class-rows", lambda rows: fitting(NaiveBayes(), blobs(100 * rows, 20, 100)), (32, 33)),
    # _FEW_VALUES for each of 10,000 sparse features.
    Cell("pca/values", wide_and_sparse, (1_990_000, 2_010_000)),
    # _FARTHEST_MEAN of sparse rows, of Gaussian classes, of held-out rows and of selection.
    Cell("far/sparse", sparse_offset, (80, 130), 0),
    *(
        Cell(
            f"far/{covariance}",
            partial(lambda model, gap: predicting(model, parted(gap)), GaussianBayes(covariance)),
            (1_000, 20_000),
            0,
        )
        for covariance in ("shared", "diagonal")
    ),
    Cell("far/leave-one-out", leaving_one_out, (500_000, 2_000_000, 1_700_000_000), 0),
    Cell(
        "far/selection",
        lambda offset: selecting(GaussianBayes(), shifted(offset, 500)),
        (50_000, 200_000, 1_700_000_000),
        0,
    ),
    # _WORTH_PROCESSES
    Cell("processes", processes, (4, 32)),
    # TREE_ROWS_PER_CORNER, for one feature and four fifths of the rows.
    Cell(
        "select/rows",
        lambda rows: selecting(KNeighborsClassifier(), correlated(rows, 4), cv=5),
        (5_000, 5_250),
        2,
    ),
    # _MOST_VALUES: five folds of two covariances each.
    Cell(
        "select/covariances",
        lambda width: selecting(GaussianBayes(), correlated(40, width), cv=5),
        (1_800, 1_860),
        2,
    ),
    # FEWEST_TO_SEED
    Cell("exhaustive", lambda n: fitting(ExhaustiveSelector(3), correlated(500, n)), (40, 41), 3),
    # _MOST_BOUND_VALUES and _DENSE_VALUES, for one matrix or two.
    Cell(
        "exhaustive/wide",
        lambda width: fitting(ExhaustiveSelector(2), correlated(60, width)),
        (720, 730, 1_020, 1_030, 1_440, 1_460, 2_040, 2_060),
        2,
    ),
    # LONGEST_RANKED_LIST: the list of open nodes grows with the features.
    Cell(
        "branch-and-bound",
        lambda width: fitting(BranchAndBoundSelector(width // 2), correlated(500, width)),
        (20, 40, 50),
        12,
    ),
]
