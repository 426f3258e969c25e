"""The protocol of every estimator: reading X, fits that are all or nothing, and pickles."""

import warnings
from collections.abc import Callable
from functools import wraps
from typing import Any, ClassVar, TypeVar, cast

import numpy as np
from sklearn import base
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted, validate_data

from .._data import (
    Table,
    as_floats,
    as_jobs,
    as_matrix,
    column_names,
    encode_labels,
    require_known_keys,
    require_same_column_order,
)
from .arguments import as_weights
from .arrays import Array
from .covariance import Covariance
from .statistics import ClassStatistics

Method = TypeVar("Method", bound=Callable[..., Any])

_FORMAT = 1
# Pickles hold these keys and the fields of these classes, so both are a stored format.
_RECORDS: dict[str, Any] = {"covariance": Covariance, "statistics": ClassStatistics}


def atomic(fit: Method) -> Method:
    """Undo a fit that fails. The fit must rebind attributes, never change their values in place."""

    @wraps(fit)
    def guarded(self: Any, *args: Any, **kwargs: Any) -> Any:
        before = dict(vars(self))
        try:
            return fit(self, *args, **kwargs)
        except BaseException:
            vars(self).clear()
            vars(self).update(before)
            raise

    return cast(Method, guarded)


class Estimator(base.BaseEstimator):  # type: ignore[misc]
    _takes_missing: ClassVar[bool] = False

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self._takes_missing
        return tags

    def _read_training(self, X: Any) -> Array:
        """The vectors of a new fit. Whatever an earlier one learnt is forgotten."""
        matrix = self._as_vectors(X)
        self._begin(X, matrix.shape)
        return matrix

    def _read(self, X: Any) -> Array:
        """Vectors like those of the fit."""
        self._require_same_names(X)
        matrix = self._as_vectors(X)
        self._require_same_features(matrix.shape)
        return matrix.reshape(-1, self.n_features_in_)

    def _read_training_table(self, X: Any) -> Table:
        table = Table(X)
        self._begin(X, table.shape)
        self._columns = [column.name for column in table.columns] if table.is_named else None
        return table

    def _read_table(self, X: Any) -> Table:
        """A table whose columns are in the order of the fit."""
        check_is_fitted(self)
        if hasattr(X, "columns") and hasattr(self, "feature_names_in_"):
            self._require_same_names(X)
        require_known_keys(X, self._columns)
        table = Table(X, self._columns)
        self._require_same_features(table.shape)
        return table

    def _as_vectors(self, X: Any) -> Array:
        matrix = as_floats(X, "X")
        try:
            return as_matrix(matrix, "X", n_jobs=as_jobs(getattr(self, "n_jobs", None)))
        except ValueError:
            if not self._takes_missing:
                raise
            as_matrix(np.where(np.isnan(matrix), 0, matrix), "X")
            return matrix

    def _begin(self, X: Any, shape: tuple[int, ...]) -> None:
        """Start a fit. `shape` counts the patterns and, if they have any, their features."""
        if shape[0] == 0:
            raise ValueError("X holds no patterns to learn from")
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)
        if len(shape) == 2:
            validate_data(self, X, skip_check_array=True, ensure_2d=False)
            self.n_features_in_: int = shape[1]

    def _require_same_names(self, X: Any) -> None:
        check_is_fitted(self)
        if hasattr(self, "n_features_in_"):
            validate_data(self, X, reset=False, skip_check_array=True, ensure_2d=False)
            # scikit-learn does not know every kind of dataframe.
            fitted = list(getattr(self, "feature_names_in_", ()))
            require_same_column_order(column_names(X), fitted, ("X", "the training data"))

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

    def __getstate__(self) -> dict[str, Any]:
        plain, records = {}, {}
        for name, value in vars(self).items():
            items = value if type(value) is list else [value]
            kind = next((k for k, v in _RECORDS.items() if items and type(items[0]) is v), None)
            if kind:
                records[name] = kind, items is value, [item._asdict() for item in items]
            else:
                plain[name] = value
        return {"format": _FORMAT, "plain": plain, "records": records}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state["format"] > _FORMAT:
            raise ValueError(
                f"this {type(self).__name__} was stored by a later patternkit; upgrade patternkit"
            )
        self.__dict__.update(state["plain"])
        for name, (kind, is_list, fields) in state["records"].items():
            items = [_RECORDS[kind](**each) for each in fields]
            setattr(self, name, items if is_list else items[0])


class Classifier(base.ClassifierMixin, Estimator):  # type: ignore[misc]
    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of the patterns that `predict` gets right, for any labels that `fit` takes."""
        predicted = self.predict(X)
        classes, labels = encode_labels(y, len(predicted), type(self).__name__)
        if len(labels) == 0:
            raise ValueError("X holds no patterns to score")
        given, known = classes[0], self.classes_[0]
        if any(isinstance(given, kind) != isinstance(known, kind) for kind in (str, bytes)):
            raise ValueError(f"y holds labels such as {given!r}, but the fit had {known!r}")
        weights = as_weights(
            1 if sample_weight is None else sample_weight, "sample_weight", len(labels)
        )
        return float(np.average(classes[labels] == predicted, weights=weights))

    def _read_labels(self, y: Any, count: int) -> Array:
        """Set `classes_`, and return the position among them of each label."""
        self.classes_, labels = encode_labels(y, count, type(self).__name__)
        return labels

    def _require_rivals(self) -> None:
        if len(self.classes_) < 2:
            raise ValueError(f"{type(self).__name__} needs two classes or more, but y has 1 class")


class Transformer(base.ClassNamePrefixFeaturesOutMixin, base.TransformerMixin, Estimator):  # type: ignore[misc]
    """Its `transform` gives float64 columns, as many as `_n_features_out`."""


def publish(module: str, *public: Any) -> None:
    """Make pickles name the public path, so that private modules are free to move."""
    for each in public:
        each.__module__ = module
