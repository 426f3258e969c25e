"""What an estimator needs of one part of its data, in a form that merges with the other parts'."""

from collections.abc import Hashable, Iterable, Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from .._data import encode_labels
from .arrays import Array
from .statistics import ClassStatistics, Detail


class Schema(NamedTuple):
    """The columns of some data, as an estimator reads them."""

    n_features: int
    feature_names: tuple[str, ...] | None = None
    #: The labels of the columns, which unlike `feature_names` need not be text.
    columns: tuple[Hashable, ...] | None = None
    #: For tables: the kind that the estimator gives each column (None where missing values leave
    #: that open), and the type of its values.
    kinds: tuple[str | None, ...] | None = None
    types: tuple[str, ...] | None = None

    def merge(self, *others: "Schema") -> "Schema":
        """The schema of all the parts, whose columns must be the same."""
        for other in others:
            if other.n_features != self.n_features:
                raise ValueError(
                    f"one part of X has {other.n_features} features, but the first has "
                    f"{self.n_features}"
                )
            names, first = other.columns or other.feature_names, self.columns or self.feature_names
            if names and first and names != first:
                raise ValueError(
                    f"one part of X has the columns {names}, but the first has {first}"
                )
        if self.kinds is None or self.types is None:
            return self
        kinds = zip(self.kinds, *(other.kinds or () for other in others), strict=True)
        types = zip(self.types, *(other.types or () for other in others), strict=True)
        return self._replace(
            kinds=tuple(map(_widest_kind, kinds)), types=tuple(map(common_type, types))
        )


def _widest_kind(kinds: Sequence[str | None]) -> str | None:
    """Categories can hold any values, and a Gaussian any numbers."""
    return next(
        (kind for kind in ("categorical", "gaussian", *kinds) if kind and kind in kinds), None
    )


def common_type(types: Iterable[str]) -> str:
    found = set(types) - {"missing"}
    return "object" if len(found) > 1 else found.pop() if found else "missing"


class Tally(NamedTuple):
    """The values of a categorical column, and how often each class has each."""

    values: list[Any]
    counts: Array

    def merge(self, other: "Tally") -> "Tally":
        places = {value: at for at, value in enumerate(dict.fromkeys(self.values + other.values))}
        counts = np.zeros(
            (len(self.counts), len(places)), np.result_type(self.counts, other.counts)
        )
        counts[:, : len(self.values)] = self.counts
        counts[:, [places[value] for value in other.values]] += other.counts
        return Tally(list(places), counts)


class Rows(NamedTuple):
    X: Array
    #: Positions among the classes.
    labels: Array
    weights: Array


class Summary(NamedTuple):
    """The result of an estimator's `summarise`. It pickles, and its size does not grow with the
    rows, except for those that only EM can use.
    """

    schema: Schema
    #: None for an estimator that takes no labels.
    classes: Array | None
    detail: Detail
    statistics: ClassStatistics
    tallies: tuple[Tally, ...] = ()
    incomplete: tuple[Rows, ...] = ()

    def merge(self, *others: "Summary") -> "Summary":
        """The summary of all the parts. A part need not hold every class."""
        schema, parts = self.schema.merge(*(other.schema for other in others)), [self, *others]
        if any(
            (each.detail, each.schema.kinds) != (self.detail, self.schema.kinds) for each in others
        ):
            raise ValueError(
                "the summaries differ in their kinds of columns or of covariance; make them with "
                "one estimator, and with one schema= from its read_schema"
            )
        if self.classes is not None:
            classes = _union([np.asarray(each.classes) for each in parts])
            parts = [each._among(classes) for each in parts]
        columns = zip(*(each.tallies for each in parts), strict=True)
        return parts[0]._replace(
            schema=schema,
            statistics=reduce(ClassStatistics.merge, (each.statistics for each in parts)),
            tallies=tuple(reduce(Tally.merge, column) for column in columns),
            incomplete=tuple(rows for each in parts for rows in each.incomplete),
        )

    def _among(self, classes: Array) -> "Summary":
        """The same, with an empty place for each of `classes` that it lacks."""
        assert self.classes is not None
        known = {label: place for place, label in enumerate(classes.tolist())}
        places = np.array([known[label] for label in self.classes.tolist()])

        def spread(values: Any) -> Array:
            wider = np.zeros((len(classes), *values.shape[1:]), values.dtype)
            wider[places] = values
            return wider

        own = self.statistics
        scatters = own.scatters
        if self.detail == "full":
            found = dict(zip(places.tolist(), scatters, strict=True))
            scatters = [found.get(place, scatters[0][:0]) for place in range(len(classes))]
        counts, present, origins, offsets, squares = map(spread, own[:5])
        return self._replace(
            classes=classes,
            statistics=ClassStatistics(
                counts, present, origins, offsets, squares, scatters, spread(own.rows)
            ),
            tallies=tuple(Tally(values, spread(counts)) for values, counts in self.tallies),
            incomplete=tuple(rows._replace(labels=places[rows.labels]) for rows in self.incomplete),
        )


def _union(classes: list[Array]) -> Array:
    # NumPy would turn numbers into text if they stood beside any.
    is_uniform = len({each.dtype.kind for each in classes}) == 1
    joined = (
        np.concatenate(classes) if is_uniform else [c for each in classes for c in each.tolist()]
    )
    return encode_labels(joined, len(joined), "merge")[0]
