"""The protocol of every estimator: reading X, fits that are all or nothing, and pickles."""

import warnings
from collections.abc import Callable, Hashable, Mapping
from functools import wraps
from inspect import Parameter, signature
from typing import Any, ClassVar, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike
from sklearn import base
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted, validate_data

from .._data import (
    Table,
    as_csr,
    as_floats,
    as_jobs,
    as_matrix,
    as_weights,
    column_names,
    encode_labels,
    feature_names,
    header_of,
    is_frame,
    is_sparse,
    names_in_series,
    require_aligned,
    require_known_keys,
    require_same_column_order,
)
from .._typing import PatternsLike
from .._versions import Format, State
from .arguments import as_choice
from .arrays import Array, or_one
from .covariance import Covariance
from .statistics import ClassStatistics

Method = TypeVar("Method", bound=Callable[..., Any])

# Pickles hold these keys and the fields of these classes, so both are a stored format.
_RECORDS: dict[str, Any] = {"covariance": Covariance, "statistics": ClassStatistics}
# The arguments of a fit that have an entry for each pattern.
_BY_ROW = ("X", "y", "sample_weight", "margins")


def _count_rows(state: State) -> State:
    """Format 1 had no sample weights, so the counts of its statistics were their rows."""
    records = dict(state["records"])
    for name, (kind, is_list, items) in records.items():
        if kind == "statistics":
            records[name] = kind, is_list, [{**each, "rows": each["counts"]} for each in items]
    return {**state, "records": records}


_FORMAT = Format(_count_rows)


def require_aligned_rows(**arguments: Any) -> None:
    require_aligned(**{name: arguments[name] for name in _BY_ROW if name in arguments})


def atomic(fit: Method) -> Method:
    """Undo a fit that fails, and refuse one whose arguments label their rows in different orders.

    The fit must rebind attributes, never change their values in place.
    """
    names = list(signature(fit).parameters)[1:]

    @wraps(fit)
    def guarded(self: Any, *args: Any, **kwargs: Any) -> Any:
        require_aligned_rows(**(dict(zip(names, args, strict=False)) | kwargs))
        before = dict(vars(self))
        try:
            return fit(self, *args, **kwargs)
        except BaseException:
            vars(self).clear()
            vars(self).update(before)
            raise

    return cast(Method, guarded)


def read_weights(sample_weight: Any, count: int) -> Array | None:
    return None if sample_weight is None else as_weights(sample_weight, "sample_weight", count)


def require_weight_in_each_class(classes: Array, labels: Array, weights: Array | None) -> None:
    if not (totals := np.bincount(labels, weights)).all():
        raise ValueError(
            f"class {classes[totals.argmin()]} has no pattern of positive weight; drop it"
        )


class Estimator(base.BaseEstimator):  # type: ignore[misc]
    _takes_missing: ClassVar[bool] = False
    _takes_sparse: ClassVar[bool] = False
    #: Text comes with unsorted rows. Sorting them takes a copy, and as long as a linear fit.
    _needs_sorted_rows: ClassVar[bool] = True
    _columns: list[Hashable] | None
    #: The labels of the columns or channels of the fit. Pickles of format 1 have none.
    _names_in_: list[Any] | None = None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan, tags.input_tags.sparse = self._takes_missing, self._takes_sparse
        return tags

    def _read_training(self, X: Any) -> Any:
        """The vectors of a new fit. Whatever an earlier one learnt is forgotten."""
        matrix = self._as_vectors(X)
        self._begin(X, matrix.shape)
        return matrix

    def _read(self, X: Any) -> Any:
        """Vectors like those of the fit."""
        self._require_same_names(X)
        matrix = self._as_vectors(X)
        self._require_same_features(matrix.shape)
        return matrix if matrix.shape[0] else np.empty((0, self.n_features_in_), matrix.dtype)

    def _read_training_table(self, X: Any) -> Table:
        table = Table(X)
        self._begin(X, table.shape)
        self._columns = [column.name for column in table.columns] if table.is_named else None
        return table

    def _read_table(self, X: Any) -> Table:
        """A table whose columns are in the order of the fit."""
        check_is_fitted(self)
        if is_frame(X) and hasattr(self, "feature_names_in_"):
            self._require_same_names(X)
        require_known_keys(X, self._columns)
        table = Table(X, self._columns)
        self._require_same_features(table.shape)
        return table

    def _as_vectors(self, X: Any) -> Any:
        if self._takes_sparse and is_sparse(X):
            return as_csr(X, "X", needs_order=self._needs_sorted_rows)
        n_jobs = as_jobs(getattr(self, "n_jobs", None))
        if not self._takes_missing:
            return as_matrix(X, "X", n_jobs=n_jobs)
        matrix = as_floats(X, "X", n_jobs=n_jobs)
        try:
            return as_matrix(matrix, "X", n_jobs=n_jobs)
        except ValueError:
            as_matrix(np.where(np.isnan(matrix), 0, matrix), "X")
            return matrix

    def _begin(self, X: Any, shape: tuple[int, ...]) -> None:
        """Start a fit. `shape` counts the patterns and, if they have any, their features."""
        if shape[0] == 0:
            raise ValueError("X holds no patterns to learn from")
        self._forget()
        if len(shape) == 2:
            validate_data(self, header_of(X), skip_check_array=True, ensure_2d=False)
            self.n_features_in_: int = shape[1]
            # scikit-learn keeps only names that are text.
            self._names_in_ = column_names(X)
        else:
            self._names_in_ = names_in_series(X)

    def _forget(self) -> None:
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)

    def _require_same_names(self, X: Any) -> None:
        check_is_fitted(self)
        if hasattr(self, "n_features_in_"):
            validate_data(self, header_of(X), reset=False, skip_check_array=True, ensure_2d=False)
            # scikit-learn does not know every kind of dataframe, nor the labels of one row.
            fitted = self._names_in_ or list(getattr(self, "feature_names_in_", ()))
            require_same_column_order(feature_names(X), fitted, ("X", "the training data"))
        elif channels := self._names_in_:
            require_same_column_order(names_in_series(X), channels, ("X", "the training data"))

    def _require_same_features(self, shape: tuple[int, ...]) -> None:
        expected = getattr(self, "n_features_in_", None)
        if expected and shape[0] and len(shape) == 2 and shape[1] != expected:
            raise ValueError(
                f"X has {shape[1]} features, but {type(self).__name__} is expecting {expected} "
                "features as input"
            )

    def _warn_unconverged(self, advice: str) -> None:
        message = f"{type(self).__name__} stopped before it converged: {advice}"
        warnings.warn(message, ConvergenceWarning, stacklevel=4)

    def __getstate__(self) -> State:
        plain, records = {}, {}
        for name, value in vars(self).items():
            items = value if type(value) is list else [value]
            kind = next((k for k, v in _RECORDS.items() if items and type(items[0]) is v), None)
            if kind:
                records[name] = kind, items is value, [item._asdict() for item in items]
            else:
                plain[name] = value
        return _FORMAT.stamped({"plain": plain, "records": records})

    def __setstate__(self, state: State) -> None:
        state = _FORMAT.upgraded(state, f"this {type(self).__name__}")
        # A parameter that is newer than the pickle takes its default.
        for name, parameter in signature(type(self)).parameters.items():
            if parameter.default is not Parameter.empty:
                self.__dict__[name] = parameter.default
        self.__dict__.update(state["plain"])
        for name, (kind, is_list, fields) in state["records"].items():
            items = [_RECORDS[kind](**each) for each in fields]
            setattr(self, name, items if is_list else items[0])


class Classifier(base.ClassifierMixin, Estimator):  # type: ignore[misc]
    def score(self, X: PatternsLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The share of the patterns that `predict` gets right.

        Parameters
        ----------
        X : collection
            As for `predict`.
        y : array-like of shape (patterns,)
            Any labels that `fit` takes.
        sample_weight : array-like of shape (patterns,), optional
            How much each pattern counts.

        Returns
        -------
        float
            From 0 to 1.

        Examples
        --------
        >>> from patternkit.classifiers import NearestPrototype
        >>> NearestPrototype().fit([[0], [4]], ["a", "b"]).score([[1], [3]], ["a", "a"])
        0.5
        """
        require_aligned_rows(X=X, y=y, sample_weight=sample_weight)
        predicted = self.predict(X)
        classes, labels = encode_labels(y, len(predicted), type(self).__name__)
        if len(labels) == 0:
            raise ValueError("X holds no patterns to score")
        given, known = classes[0], self.classes_[0]
        if any(isinstance(given, kind) != isinstance(known, kind) for kind in (str, bytes)):
            raise ValueError(f"y holds labels such as {given!r}, but the fit had {known!r}")
        weights = read_weights(sample_weight, len(labels))
        return float(np.average(classes[labels] == predicted, weights=weights))

    def _read_labels(self, y: Any, count: int) -> Array:
        """Set `classes_`, and return the position among them of each label."""
        self.classes_, labels = encode_labels(y, count, type(self).__name__)
        return labels

    def _class_factors(self, class_weight: Any, labels: Array, weights: Array | None) -> Array:
        """The weight of each class. "balanced" evens out their `weights`, or their counts."""
        classes = self.classes_.tolist()
        factors: Any = 1
        if isinstance(class_weight, Mapping):
            unknown = [label for label in class_weight if label not in classes]
            # A fold may lack a class, so a spare label is an error only if it may be a misspelling.
            if unknown and len(class_weight) - len(unknown) < len(classes):
                raise ValueError(f"class_weight names {unknown}, but the classes are {classes}")
            factors = [class_weight.get(label, 1) for label in classes]
        elif class_weight is not None:
            as_choice(class_weight, "class_weight, unless a dict,", ["balanced"])
            totals = np.bincount(labels, weights)
            factors = totals.sum() / len(classes) / or_one(totals)
        return as_weights(factors, "class_weight", len(classes))

    def _pattern_weights(self, labels: Array, sample_weight: Any, factors: Array) -> Array:
        """The weight of each pattern, times that of its class. Every class must keep some."""
        given = 1 if sample_weight is None else sample_weight
        weights: Array = as_weights(given, "sample_weight", len(labels)) * factors[labels]
        require_weight_in_each_class(self.classes_, labels, weights)
        return weights

    def _require_rivals(self) -> None:
        if len(self.classes_) < 2:
            raise ValueError(f"{type(self).__name__} needs two classes or more, but y has 1 class")


class Transformer(base.ClassNamePrefixFeaturesOutMixin, base.TransformerMixin, Estimator):  # type: ignore[misc]
    """Its `transform` gives as many columns of floats as `_n_features_out`."""


def publish(module: str, *public: Any) -> None:
    """Make pickles name the public path, so that private modules are free to move."""
    for each in public:
        each.__module__ = module
