"""Naive Bayes on columns of mixed kinds.

Idea: given the class, the columns are independent, so their log likelihoods add, and a missing
value simply adds nothing. Every numeric kind is estimated from the same class statistics.
Cost: one pass over the table to fit, and one for each class to predict.
"""

from collections.abc import Hashable, Mapping, Sequence
from functools import partial
from typing import Any, Literal, TypeAlias, get_args

import numpy as np
from numpy.typing import ArrayLike

from .._data import ROW, RowValueError, Table, is_sparse
from .._learning.arguments import as_choice, as_real
from .._learning.arrays import Array, has_missing, map_rows, require_in_range
from .._learning.held_out import HeldOut, Request
from .._learning.incremental import StatisticalClassifier
from .._learning.sparse import SparseTable, Vectors, summarise_sparse, times
from .._learning.statistics import ClassStatistics, summarise
from .._learning.summaries import Schema, Summary, Tally, common_type
from ._densities import Densities
from ._discrete import (
    discrete_scores,
    discrete_terms,
    linear_terms,
    log_factorials,
    require_discrete,
)
from ._estimates import Recipe
from ._leave_one_out import naive_bayes

Kind: TypeAlias = Literal["gaussian", "bernoulli", "count", "multinomial", "categorical"]
AnyTable: TypeAlias = Table | SparseTable

_KINDS: tuple[str, ...] = get_args(Kind)
_DEFAULT_KINDS = {"number": "gaussian", "flag": "bernoulli", "category": "categorical"}
# Maximum likelihood is the limit as alpha vanishes. A log likelihood then tends to a + b·ln(alpha),
# where b counts the values that are impossible in the class, and two tiny alphas tell a from b.
_VANISHING_ALPHAS = 1e-60, 1e-120


class NaiveBayes(StatisticalClassifier):
    """Bayes's rule for columns that are independent within each class, each of its own kind.

    A missing value, or a category that was never seen, says nothing about the class. A sparse
    matrix is read as it is; for word counts, pass ``"multinomial"``.

    Parameters
    ----------
    kinds : str, list or dict, optional
        The kind of all the columns, of each, or of some by name or position:

        - ``"gaussian"``, the default for numbers. Variances divide by n.
        - ``"categorical"``, the default for text and for categorical dtypes. Dates and times have
          no default.
        - ``"bernoulli"``, the default for booleans. The values are 0 and 1.
        - ``"count"``: a Poisson count.
        - ``"multinomial"``: these columns together count the words of one vocabulary.
    alpha : float
        The count that is added to every tally, so that nothing is impossible. With 0, the estimates
        are those of maximum likelihood; if a pattern is then impossible in every class, the classes
        in which the fewest of its values are impossible share the probability.
    priors : array-like, optional
        The probability of each class. By default, its frequency.
    loss : array-like of shape (classes, classes), optional
        ``loss[i, j]`` is the cost of predicting class j when the truth is class i.

    Attributes
    ----------
    classes_, class_count_, priors_ : ndarray
    kinds_ : list of str
    means_, variances_ : ndarray of shape (classes, Gaussian columns)
    categories_, category_counts_ : list
        For each categorical column: its values, and how often each class has each.

    Examples
    --------
    >>> X = [["red", 150], ["red", 170], ["green", 160], ["yellow", 120], ["yellow", None]]
    >>> model = NaiveBayes().fit(X, ["apple"] * 3 + ["lemon"] * 2)
    >>> model.kinds_, model.predict([["yellow", None], [None, 165]]).tolist()
    (['categorical', 'gaussian'], ['lemon', 'apple'])
    """

    _takes_missing = _takes_sparse = True
    #: The type of the values of each categorical column, and "missing" for the others.
    _types: Sequence[str] = ()
    #: For each discrete kind, its `linear_terms`. They can be worked out again if they are absent.
    _terms: Mapping[str, tuple[Array, Array]] | None = None

    def __init__(
        self,
        kinds: Kind | Sequence[Kind] | Mapping[Hashable, Kind] | None = None,
        *,
        alpha: float = 1.0,
        priors: ArrayLike | None = None,
        loss: ArrayLike | None = None,
    ) -> None:
        self.kinds = kinds
        self.alpha = alpha
        self.priors = priors
        self.loss = loss

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        kinds = self.kinds if isinstance(self.kinds, str) else None
        tags.input_tags.positive_only = kinds in ("bernoulli", "count", "multinomial")
        tags.input_tags.string = kinds == "categorical" or self.kinds is None
        tags.classifier_tags.poor_score = kinds not in (None, "gaussian")
        return tags

    def _read_training(self, X: Any) -> AnyTable:
        table: AnyTable
        if is_sparse(X):
            table, self._columns = SparseTable(X), None
            self._begin(X, table.shape)
        else:
            table = self._read_training_table(X)
        self.kinds_, self._types = self._choose_kinds(table), ["missing"] * table.shape[1]
        return table

    def _read(self, X: Any) -> AnyTable:
        table: AnyTable
        if is_sparse(X):
            self._require_same_names(X)
            table = SparseTable(X)
            self._require_same_features(table.shape)
        else:
            table = self._read_table(X)
        if self._types and len(table):
            table.require_types(self._types, self._positions("categorical"))
        return table

    def _choose_kinds(self, table: AnyTable) -> list[str]:
        kinds: list[Any]
        if isinstance(self.kinds, str):
            kinds = [self.kinds] * table.shape[1]
        elif self.kinds is None or isinstance(self.kinds, Mapping):
            kinds = list(map(_DEFAULT_KINDS.get, table.kinds()))
            given = {table.position(key): kind for key, kind in (self.kinds or {}).items()}
            for position, kind in given.items():
                kinds[position] = as_choice(kind, "each of kinds", _KINDS)
            for position, kind in enumerate(kinds):
                if kind == "categorical" and position not in given:
                    column = table.columns[position]
                    column.require_parsed(f'kinds={{{column.name!r}: "categorical"}}')
            if None in kinds:
                name = table.columns[kinds.index(None)].name
                raise TypeError(
                    f"column {name!r} of X holds dates or times; convert them to numbers or, if "
                    f'each is a category, pass kinds={{{name!r}: "categorical"}}'
                )
        elif np.shape(self.kinds) != table.shape[1:]:
            raise ValueError(f"kinds must list {table.shape[1]} kinds, one for each column of X")
        else:
            kinds = [as_choice(kind, "each of kinds", _KINDS) for kind in self.kinds]
        as_choice(kinds[0], "each of kinds", _KINDS)
        if kinds.count("multinomial") == 1:
            raise ValueError(
                'one "multinomial" column alone (n_features=1) says nothing; make it a "count"'
            )
        return kinds

    def _distinct_kinds(self) -> set[str]:
        # A vocabulary is of one kind, and comparing lists is the quickest way to see that.
        kinds = self.kinds_
        return {kinds[0]} if kinds.count(kinds[0]) == len(kinds) else set(kinds)

    def _positions(self, *kinds: str) -> Sequence[int]:
        found = self._distinct_kinds()
        if found.isdisjoint(kinds) or found.issubset(kinds):
            return range(len(self.kinds_) if found.issubset(kinds) else 0)
        return [position for position, kind in enumerate(self.kinds_) if kind in kinds]

    def _numeric_kinds(self) -> dict[str, Any]:
        """For each kind but the categorical: its places among the numeric columns, as an index."""
        found = self._distinct_kinds() - {"categorical"}
        if len(found) == 1:
            return {found.pop(): slice(None)}
        kinds = np.array([kind for kind in self.kinds_ if kind != "categorical"])
        return {kind: np.flatnonzero(kinds == kind) for kind in _KINDS if kind in found}

    def _numbers(self, table: AnyTable) -> Vectors:
        """The columns that are not categorical, checked."""
        positions = self._positions(*_KINDS[:-1])
        matrix = table.numbers(positions)
        for kind, places in self._numeric_kinds().items():
            if kind != "gaussian":

                def name_of(place: int, places: Any = places) -> Hashable:
                    return table.columns[int(np.array(positions)[places][place])].name

                require_discrete(kind, _columns(matrix, places), name_of)
        return matrix

    def _tallied(
        self, table: AnyTable, labels: Array, weights: Array | None
    ) -> tuple[ClassStatistics, list[Tally]]:
        classes, matrix = len(self.classes_), self._numbers(table)
        if isinstance(matrix, np.ndarray) or not matrix.shape[1]:
            dense = matrix if matrix.shape[1] else np.empty(matrix.shape)
            statistics = summarise(dense, labels, classes, "diagonal", weights)
        else:
            with_squares = "gaussian" in self._distinct_kinds()
            statistics = summarise_sparse(
                matrix, labels, classes, weights, with_squares=with_squares
            )
        tallies, types = [], list(self._types or ["missing"] * table.shape[1])
        for position in self._positions("categorical"):
            column = table.columns[position]
            types[position] = common_type([types[position], column.type])
            values, codes = column.factorize()
            is_known = codes >= 0
            cells, own = (
                (labels * len(values) + codes)[is_known],
                None if weights is None else weights[is_known],
            )
            counts = np.bincount(cells, own, classes * len(values)).reshape(classes, -1)
            # A value that only rows of no weight have was never seen.
            seen = np.flatnonzero(counts.any(axis=0))
            tallies.append(Tally([values[code] for code in seen], counts[:, seen]))
        self._types = types
        return statistics, tallies

    def _absorb(self, X: AnyTable, labels: Array, weights: Array | None = None) -> None:
        statistics, tallies = self._tallied(X, labels, weights)
        if self._statistics is not None:
            earlier = map(Tally, self.categories_, self.category_counts_)
            tallies = list(map(Tally.merge, earlier, tallies))
        self._adopt(self._merged(statistics), tallies)

    def _adopt(self, statistics: ClassStatistics, tallies: Sequence[Tally]) -> None:
        self._alpha, self._statistics = as_real(self.alpha, "alpha", "[0, inf)"), statistics
        self._set_priors(statistics.counts, self.loss)
        places = self._numeric_kinds()
        gaussians = Recipe("diagonal").densities(
            statistics.of_features(places.pop("gaussian", slice(0)))
        )
        self.means_, self._covariances = gaussians.means, gaussians.covariances
        self.variances_ = np.array([each.diagonal() for each in self._covariances])
        self.categories_: list[list[Any]] = [tally.values for tally in tallies]
        self.category_counts_: list[Array] = [tally.counts for tally in tallies]
        self._terms = {
            kind: linear_terms(kind, statistics.of_features(own), self._alpha)
            for kind, own in places.items()
            if self._alpha
        }

    def _part_schema(self, given: Any, read: AnyTable) -> Schema:
        if read.is_named and (extra := Table(given).shape[1] - read.shape[1]) > 0:
            message = f"from row {ROW} on, X has {extra} more columns than in its first part"
            raise RowValueError(message, "X", 0)
        types = read.types()
        pairs = zip(self._choose_kinds(read), types, strict=True)
        kinds = (None if pair == ("gaussian", "missing") else pair[0] for pair in pairs)
        return self._schema()._replace(kinds=tuple(kinds), types=tuple(types))

    def _schema(self) -> Schema:
        columns = None if self._columns is None else tuple(self._columns)
        return (
            super()
            ._schema()
            ._replace(columns=columns, kinds=tuple(self.kinds_), types=tuple(self._types))
        )

    def _adopt_schema(self, schema: Schema) -> None:
        if schema.kinds is None:
            raise ValueError("the summaries or the schema were not made by a NaiveBayes")
        super()._adopt_schema(schema)
        self._columns = None if schema.columns is None else list(schema.columns)
        self.kinds_, self._types = (
            [kind or "gaussian" for kind in schema.kinds],
            list(schema.types or ()),
        )

    def _summary(self, X: AnyTable, y: Any, weights: Array | None) -> Summary:
        statistics, tallies = self._tallied(X, self._read_labels(y, len(X)), weights)
        return Summary(self._schema(), self.classes_, "diagonal", statistics, tuple(tallies))

    def _adopt_summary(self, summary: Summary) -> None:
        self.classes_ = np.asarray(summary.classes)
        self._adopt(summary.statistics, summary.tallies)

    def _log_likelihoods(self, X: AnyTable, rivals: Array | None = None) -> Array:
        if len(X) == 0:
            return np.zeros((0, len(self.classes_)))
        matrix, places = self._numbers(X), self._numeric_kinds()
        scores = self._discrete_logs(X, matrix, self._alpha or _VANISHING_ALPHAS[0])
        if not self._alpha:
            step = np.log(_VANISHING_ALPHAS[0])
            impossible = (self._discrete_logs(X, matrix, _VANISHING_ALPHAS[1]) - scores) / step
            fewest = 0 if rivals is None else impossible[:, rivals].min(axis=1, keepdims=True)
            is_possible = impossible <= fewest + 1e-9 + 1e-13 * abs(scores)
            scores = np.where(is_possible, scores - fewest * step, -np.inf)
        if "gaussian" in places:
            scores += Densities(self.means_, self._covariances).log_likelihoods(
                _columns(matrix, places["gaussian"])
            )
        if "count" in places and rivals is None:
            scores -= log_factorials(_columns(matrix, places["count"]))[:, None]
        return scores

    def _discrete_logs(self, table: AnyTable, matrix: Vectors, alpha: float) -> Array:
        """The log likelihoods of all the columns that are not Gaussian."""
        assert self._statistics is not None
        scores = np.zeros((len(table), len(self.classes_)))
        for kind, places in self._numeric_kinds().items():
            if kind == "gaussian":
                continue
            own, statistics = (
                _columns(matrix, places),
                partial(self._statistics.of_features, places),
            )
            if isinstance(own, np.ndarray) and has_missing(own):
                score = partial(
                    discrete_scores, kind, terms=discrete_terms(kind, statistics(), alpha)
                )
                scores += map_rows(score, own, len(self.classes_))
                continue
            slopes, offsets = (self._terms or {}).get(kind) or linear_terms(
                kind, statistics(), alpha
            )
            is_dense = isinstance(own, np.ndarray)
            scores += (
                map_rows(partial(times, weights=slopes), own, len(offsets))
                if is_dense
                else require_in_range(times(own, slopes))
            )
            scores += offsets
        known = zip(
            self._positions("categorical"), self.categories_, self.category_counts_, strict=True
        )
        for position, values, tally in known:
            codes = table.columns[position].codes(
                {value: code for code, value in enumerate(values)}
            )
            smoothed = (tally + alpha).T
            # The last row is for the code -1.
            scores += np.pad(np.log(smoothed / smoothed.sum(axis=0)), ((0, 1), (0, 0)))[codes]
        return scores

    def _leave_one_out(self, request: Request) -> HeldOut | None:
        return naive_bayes(self, request)


def _columns(matrix: Vectors, places: Any) -> Vectors:
    if isinstance(places, slice):
        return matrix
    return matrix.take(places, axis=1) if isinstance(matrix, np.ndarray) else matrix[:, places]
