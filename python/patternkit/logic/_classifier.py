"""Classification by the description that a row matches, or misses by least."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from .._data import Column, as_integer, as_weights
from .._learning.arrays import Array, rows_by_class
from .._learning.estimator import Classifier, atomic, publish
from ._description import Description, Range, RowsLike, at_precision_of, describe
from ._induction import partition

# Enough to lose to a true match, and no more.
_MISSING_COST = 1e-9


class DescriptionClassifier(Classifier):
    """Describe each class by one conjunction or several, and classify by matching them.

    A row that matches several takes the first of `rules_`. One that matches none takes the nearest:
    a value outside a set costs 1, a number outside a range costs its gap as a share of the column's
    span in training, and a missing value costs next to nothing.

    Parameters
    ----------
    descriptions : dict, optional
        For each class, a `Description` or a list of them, in order of precedence. By default they
        are learnt: least general descriptions of groups of rows, which exclude the other classes.
    max_depth : int, optional
        Learn at most 2 ** max_depth groups, each described by its commonest class. By default the
        training rows are fitted exactly, noise included.

    Attributes
    ----------
    rules_ : list of (Description, label)
        Learnt ones have those with the most conditions first, and then the largest groups.
    descriptions_ : dict
        The descriptions of each class.
    classes_ : ndarray

    Examples
    --------
    >>> X = {"colour": ["red", "white", "green", "green"], "weight": [160, 156, 57, 59]}
    >>> model = DescriptionClassifier().fit(X, ["cricket", "cricket", "tennis", "tennis"])
    >>> print(*model.descriptions_["cricket"])
    (colour is red or white) and (156 <= weight <= 160)
    >>> model.predict([{"colour": "yellow", "weight": 58}]).tolist()
    ['tennis']
    """

    _takes_missing = True
    #: The type of each column's values in the fit.
    _types: Sequence[str] = ()

    def __init__(
        self, descriptions: Mapping[Any, Any] | None = None, *, max_depth: int | None = None
    ) -> None:
        self.descriptions = descriptions
        self.max_depth = max_depth

    @atomic
    def fit(
        self, X: RowsLike, y: ArrayLike | None = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Learn the descriptions. If they were given, `X` supplies only its columns and spans.

        Parameters
        ----------
        X : dataframe, array, dict of columns, or list of rows
            The training rows.
        y : array-like of shape (rows,), optional
            Not needed if the descriptions were given.
        sample_weight : array-like of shape (rows,), optional
            A row of weight 3 counts as three copies of it.

        Returns
        -------
        self
            This estimator, now fitted.

        Examples
        --------
        >>> stump = DescriptionClassifier(max_depth=0).fit([[1], [1], [1]], list("aab"), [1, 1, 5])
        >>> stump.predict([[1]]).tolist()
        ['b']
        """
        table = self._read_training_table(X)
        weights = as_weights(
            1 if sample_weight is None else sample_weight, "sample_weight", len(table)
        )
        self._types, columns = table.types(), table.columns
        if self.descriptions is None:
            for column in columns:
                column.require_parsed()
            labels = self._read_labels(y, len(table))
            kept = np.flatnonzero(weights)
            columns = _rows_of(columns, kept) if len(kept) < len(table) else columns
            rules = self._learn(columns, labels[kept], weights[kept])
        else:
            rules = self._given(self.descriptions)
        classes = self.classes_.tolist()
        self._owners = np.array([owner for _, owner in rules])
        self.rules_ = [(description, classes[owner]) for description, owner in rules]
        names = {name for description, _ in rules for name in description.conditions}
        self._positions = {name: table.position(name) for name in names}
        self._spans = {}
        for name in {n for d, _ in rules for n, c in d.conditions.items() if isinstance(c, Range)}:
            values = columns[self._positions[name]].numbers()
            span = np.fmax.reduce(values) - np.fmin.reduce(values)
            self._spans[name] = float(span) if span > 0 else 1.0
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = self.descriptions is None
        tags.input_tags.string = True
        return tags

    def _given(self, descriptions: Any) -> list[tuple[Description, int]]:
        if not isinstance(descriptions, Mapping) or not descriptions:
            raise TypeError("descriptions must be a dict from each class to its Description")
        owners = self._read_labels(list(descriptions), len(descriptions))
        rules = []
        for owner, given in zip(owners, descriptions.values(), strict=True):
            listed = given if isinstance(given, list | tuple) else [given]
            if not listed or not all(isinstance(each, Description) for each in listed):
                raise TypeError(f"descriptions must hold a Description or several, not {given!r}")
            rules += [(each, int(owner)) for each in listed]
        return rules

    def _learn(
        self, columns: list[Column], labels: Array, weights: Array
    ) -> list[tuple[Description, int]]:
        depth = (
            len(labels) if self.max_depth is None else as_integer(self.max_depth, "max_depth", 0)
        )
        for column in (column for column in columns if column.kind == "time"):
            raise TypeError(
                f"column {column.name!r} of X holds dates or times; convert them to numbers or, if "
                "each is a category, to a categorical dtype or to text"
            )

        def described(rows: Array) -> tuple[Description, Array]:
            return describe(_rows_of(columns, rows)), rows

        members = [rows for rows in rows_by_class(labels, len(self.classes_)) if len(rows)]
        values = {column.name: column.values for column in columns}
        wholes = map(described, members)
        groups = [
            (whole, rows) for whole, rows in wholes if whole.matches(values).sum() == len(rows)
        ]
        done = {labels[rows[0]] for _, rows in groups}
        for rows in partition(columns, labels, weights, depth) if len(done) < len(members) else ():
            if (commonest := np.bincount(labels[rows], weights[rows]).argmax()) not in done:
                groups.append(described(rows[labels[rows] == commonest]))
        groups.sort(key=lambda group: (-len(group[0].conditions), -weights[group[1]].sum()))
        return [(description, int(labels[rows[0]])) for description, rows in groups]

    @property
    def descriptions_(self) -> dict[Any, list[Description]]:
        check_is_fitted(self)
        labels = self.classes_.tolist()
        return {label: [rule for rule, own in self.rules_ if own == label] for label in labels}

    def predict(self, X: RowsLike) -> Array:
        """The class of the first description that each row matches, or else of the nearest.

        Parameters
        ----------
        X : dataframe, array, dict of columns, or list of rows
            The rows to classify.

        Returns
        -------
        ndarray of shape (rows,)
            A label for each row.

        Examples
        --------
        >>> model = DescriptionClassifier().fit({"legs": [2, 4]}, ["hen", "cow"])
        >>> model.predict([{"legs": 5}]).tolist()
        ['cow']
        """
        table = self._read_table(X)
        least, chosen = np.full(len(table), np.inf), np.zeros(len(table), np.intp)
        if len(table) == 0:
            return self.classes_[chosen]
        if self._types:
            table.require_types(self._types, self._positions.values())
        columns = {name: table.columns[position] for name, position in self._positions.items()}
        numbers = {name: columns[name].numbers() for name in self._spans}
        factors: dict[Any, tuple[list[Any], Array]] = {}
        for (description, _), owner in zip(self.rules_, self._owners, strict=True):
            cost = np.zeros(len(table))
            for name, given in description.conditions.items():
                condition = at_precision_of(columns[name].values.dtype.type, given)
                if isinstance(condition, Range):
                    gaps = abs(numbers[name] - numbers[name].clip(condition.low, condition.high))
                    cost += np.where(gaps == gaps, gaps / self._spans[name], _MISSING_COST)
                    continue
                if name not in factors:
                    factors[name] = columns[name].factorize()
                distinct, codes = factors[name]
                cost += np.array([*(v not in condition for v in distinct), _MISSING_COST])[codes]
            chosen[cost < least] = owner
            np.minimum(least, cost, out=least)
        predictions: Array = self.classes_[chosen]
        return predictions


def _rows_of(columns: list[Column], rows: Array) -> list[Column]:
    return [column._replace(values=column.values[rows]) for column in columns]


publish("patternkit.logic", DescriptionClassifier)
