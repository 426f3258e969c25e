"""The criterion of one subset, without a search."""

from numpy.typing import ArrayLike

from .._data import as_table
from .._typing import ColumnLike, Splits, TableLike
from ._columns import all_but, as_positions
from ._criteria import CriterionLike, ScorerLike
from ._exact import ExhaustiveSelector


def score_subset(
    X: TableLike,
    y: ColumnLike | None,
    features: ArrayLike,
    *,
    criterion: CriterionLike = "fisher",
    cv: Splits = 5,
    scoring: ScorerLike = None,
    groups: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    n_jobs: int | None = None,
) -> float:
    """The score that a selector would give these features.

    Parameters
    ----------
    X, y, groups, sample_weight
        As in a selector's `fit`.
    features : positions, names or a mask
        The other columns are never read.
    criterion, cv, scoring, n_jobs
        As in a selector.

    Returns
    -------
    float
        Higher is better.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> round(score_subset(X, y, ["bmi", "s5"], criterion="r2"), 3)
    0.459
    """
    table = as_table(X)
    chosen = as_positions(features, "features", table)
    if not chosen:
        raise ValueError("features is empty; name one column or more")
    others = all_but(table.shape[1], chosen)
    selector = ExhaustiveSelector(
        len(chosen), criterion=criterion, cv=cv, scoring=scoring, excluded=others, n_jobs=n_jobs
    )
    return selector.fit(table, y, groups, sample_weight).score_
