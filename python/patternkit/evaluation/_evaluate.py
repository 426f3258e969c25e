"""One call from an estimator and its data to a report."""

from collections.abc import Callable, Hashable, Mapping
from typing import Any, TypeAlias, TypedDict

from numpy.typing import ArrayLike

from .._typing import ColumnLike, EstimatorLike, PatternsLike, Seed, Splits
from ._plan import Method
from ._report import Report
from ._study import Study

Scoring: TypeAlias = str | Callable[[Any, Any, Any], float] | ArrayLike | None


class Options(TypedDict, total=False):
    """The options of `evaluate`, for the functions that pass them on."""

    scoring: Scoring
    pos_label: Hashable
    method: Method
    cv: Splits | None
    repeats: int | None
    test_size: float | None
    groups: ColumnLike | None
    stratify: bool
    params: Mapping[str, Any] | None
    confidence: float
    random_state: Seed
    return_estimators: bool
    n_jobs: int | None
    progress: bool


def evaluate(
    estimator: EstimatorLike,
    X: PatternsLike,
    y: ColumnLike,
    *,
    scoring: Scoring = "accuracy",
    pos_label: Hashable = None,
    method: Method = "kfold",
    cv: Splits | None = None,
    repeats: int | None = None,
    test_size: float | None = None,
    groups: ColumnLike | None = None,
    stratify: bool = True,
    params: Mapping[str, Any] | None = None,
    confidence: float = 0.95,
    random_state: Seed = 0,
    return_estimators: bool = False,
    n_jobs: int | None = None,
    progress: bool = False,
) -> Report:
    """Estimate how well a classifier will do on new patterns.

    Every split fits a fresh clone, so whatever is inside the estimator (scaling, feature selection,
    a grid search) learns from that split's training patterns alone.

    Parameters
    ----------
    estimator : classifier or pipeline
        Any that follows scikit-learn's protocol. It is not changed.
    X, y
        Patterns in any form that the estimator takes, and their labels.
    scoring : str, scorer or array-like
        The measure: "accuracy", "balanced_accuracy", "f1", "matthews", "roc_auc",
        "average_precision" or "log_loss"; any scorer of scikit-learn, or its name; or a matrix of
        costs, with a row for each true class and a column for each predicted one, in sorted order.
    pos_label : optional
        Of two classes, the one that F1, average precision, recall and the like measure. By default
        it is 1 or True if the labels are 0 and 1, -1 and 1, or Boolean. Otherwise it is the rarer
        class in `y`, or on a tie the second in sorted order.
    method : str
        "resubstitution", "holdout", "subsampling", "kfold", "loo", "bootstrap", ".632" or ".632+".
    cv : int, splitter or (train, test) pairs, optional
        The number of shuffled folds, by default 5, or splits to use in place of the method's own.
        Splits that always test after they train, as `TimeSeriesSplit`'s do, declare a time order,
        which searches and selectors within the estimator then keep too.
    repeats : int, optional
        By default 1 for "kfold", 30 for "subsampling" and 200 for the bootstraps.
    test_size : float or int, optional
        For "holdout" and "subsampling": a share, by default 0.25, or a count of patterns or groups.
    groups : array-like, optional
        Patterns of one group, such as one patient's, are never on both sides of a split, here
        or in a search or selector within the estimator.
    stratify : bool
        Keep the classes' proportions in every split. With `groups`, only "kfold" can.
    params : dict, optional
        Arguments for `fit`. Those with a value for each pattern are split with the patterns.
    confidence : float
        The level of the intervals.
    random_state : int, RandomState or None
        It seeds the splits, and not the estimator.
    return_estimators : bool
        Keep the model of each split in the report.
    n_jobs : int, optional
        How many cores to use. By default, all that the process may use. They are joblib's workers,
        which start only if the work is long, and which ``joblib.parallel_config`` can set.
    progress : bool
        Show a progress bar.

    Returns
    -------
    Report
        The score with its interval, the confusion matrix and each split's result. Print it.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from patternkit.classifiers import GaussianBayes
    >>> report = evaluate(GaussianBayes("shared"), *load_iris(return_X_y=True), method="loo")
    >>> report.accuracy, report.matrix.tolist()
    (0.98, [[50, 0, 0], [0, 48, 2], [0, 1, 49]])
    """
    study = Study.of(X, y, locals())
    tally = study.tally_for(estimator)
    study.fill([estimator], [tally])
    return study.report(estimator, tally)


def study_of(X: Any, y: Any, options: Options) -> Study:
    """With the defaults of `evaluate` for the options that are not given."""
    defaults = evaluate.__kwdefaults__ or {}
    if unknown := sorted(options.keys() - defaults.keys()):
        raise TypeError(f"unknown option {unknown[0]!r}; the options are {', '.join(defaults)}")
    return Study.of(X, y, {**defaults, **options})
