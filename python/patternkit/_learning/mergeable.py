"""Estimators that can be fitted from summaries of the parts of their data."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone

from .._typing import VectorsLike
from .arrays import Array
from .estimator import Estimator, atomic, read_weights, require_aligned_rows
from .summaries import Schema, Summary


class Mergeable(Estimator):
    """A subclass summarises data in `_summary`, and learns from that in `_adopt_summary`."""

    def _summary(self, X: Any, y: Any, weights: Array | None) -> Summary:
        raise NotImplementedError

    def _adopt_summary(self, summary: Summary) -> None:
        raise NotImplementedError

    def _schema(self) -> Schema:
        names = getattr(self, "feature_names_in_", None)
        labels = None if self._names_in_ is None else tuple(self._names_in_)
        return Schema(self.n_features_in_, None if names is None else tuple(names), labels)

    def _part_schema(self, given: Any, read: Any) -> Schema:
        """The schema of one part, as it was given and as it has been read."""
        return self._schema()

    def _adopt_schema(self, schema: Schema) -> None:
        self._forget()
        self.n_features_in_ = schema.n_features
        self._names_in_ = None if schema.columns is None else list(schema.columns)
        if schema.feature_names is not None:
            self.feature_names_in_ = np.array(schema.feature_names, object)

    def read_schema(self, X: VectorsLike, like: Schema | None = None) -> Schema:
        """Describe the columns of one part of the data. The estimator is not changed.

        Parts can disagree, as when a column holds only missing values in one of them. Merge their
        schemas, and pass the result to `summarise`.

        Parameters
        ----------
        X : array-like or dataframe
            One part of the data.
        like : Schema, optional
            That of the first part, whose columns `X` must have.

        Returns
        -------
        Schema
            A named tuple, whose ``merge(*others)`` gives the schema of several parts.

        Examples
        --------
        >>> from patternkit.classifiers import NaiveBayes
        >>> first, second = (NaiveBayes().read_schema(X) for X in ([[None]], [["red"]]))
        >>> first.kinds, first.merge(second).kinds
        ((None,), ('categorical',))
        """
        blank: Self = clone(self)
        if like is not None:
            # The types of its values are for this part to report.
            blank._adopt_schema(like._replace(types=None))
        return blank._part_schema(X, blank._read_training(X) if like is None else blank._read(X))

    def summarise(
        self,
        X: VectorsLike,
        y: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        *,
        schema: Schema | None = None,
    ) -> Summary:
        """Reduce one part of the data to what `merge` needs. The estimator is not changed.

        Parameters
        ----------
        X : array-like or dataframe
            One part of the data.
        y : array-like, optional
            The labels, for a classifier. A part need not hold every class.
        sample_weight : array-like, optional
            How much each pattern counts.
        schema : Schema, optional
            How to read the columns, from `read_schema`. By default, as `fit` would.

        Returns
        -------
        Summary
            It can be pickled, and its ``merge(*others)`` gives the summary of several parts.

        Examples
        --------
        >>> from patternkit.classifiers import GaussianBayes
        >>> GaussianBayes().summarise([[0], [2]], ["low", "low"]).classes.tolist()
        ['low']
        """
        require_aligned_rows(X=X, y=y, sample_weight=sample_weight)
        blank: Self = clone(self)
        if schema is not None:
            blank._adopt_schema(schema)
        read = blank._read_training(X) if schema is None else blank._read(X)
        return blank._summary(read, y, read_weights(sample_weight, read.shape[0]))

    @atomic
    def merge(self, summaries: Iterable[Summary]) -> Self:
        """Fit from the summaries of all the parts. The result is that of `fit`, but for rounding.

        Parameters
        ----------
        summaries : iterable of Summary
            From `summarise`, under the same parameters.

        Returns
        -------
        self
            The fitted estimator.

        Examples
        --------
        >>> from patternkit.classifiers import GaussianBayes
        >>> model, parts = GaussianBayes(), [([[0], [2]], ["low"] * 2), ([[7], [9]], ["high"] * 2)]
        >>> model.merge(model.summarise(X, y) for X, y in parts).predict([[3]]).tolist()
        ['low']
        """
        self._adopt_summary(self._begin_from(summaries))
        return self

    def _begin_from(self, summaries: Iterable[Summary]) -> Summary:
        """Start a fit from summaries, of which no more than two are held at once."""
        whole = None
        for part in [summaries] if isinstance(summaries, Summary) else summaries:
            if not isinstance(part, Summary):
                raise TypeError(
                    f"summaries must come from summarise, but holds {type(part).__name__}"
                )
            whole = part if whole is None else whole.merge(part)
        if whole is None or (not whole.statistics.counts.any() and not whole.incomplete):
            raise ValueError("the summaries hold no patterns to learn from")
        self._adopt_schema(whole.schema)
        return whole

    def _require_fitting(self, summary: Summary, detail: str, *, has_classes: bool) -> None:
        if summary.detail != detail or (summary.classes is not None) != has_classes:
            raise ValueError(
                f"the summaries were not made by a {type(self).__name__} like this one"
            )
