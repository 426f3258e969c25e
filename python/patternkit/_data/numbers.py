"""Numbers of any dtype and layout, as the float arrays that kernels read."""

from collections.abc import Iterable, Sequence
from numbers import Complex, Integral, Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .._native import first_non_finite
from .collections import column_names, decoded

Floats: TypeAlias = NDArray[np.floating[Any]]

_LARGEST_EXACT_INTEGER = 2**53
_FLOATS = (np.dtype(np.float64), np.dtype(np.float32))


def as_floats(values: Any, name: str, *, copy: bool = False) -> Floats:
    """An aligned, C-ordered array of float32 if that holds the dtype exactly, else of float64.

    Missing values become NaN. An array that is already in that form is not copied unless asked.
    """
    if not copy and _is_ready(values):
        ready: Floats = values
        return ready
    array = values if type(values) is np.ndarray else _to_array(values, name)
    kind = array.dtype.kind
    if kind == "O":
        return _from_objects(array, name)
    if kind == "c":
        raise ValueError(f"Complex data not supported: {name} must hold real numbers")
    if kind not in "biuf":
        hint = _text_hint(array.flat[0], name) if kind in "SUT" and array.size else ""
        raise TypeError(f"{name} must hold real numbers, not {array.dtype}{hint}")
    if kind in "iu" and array.itemsize == 8 and array.size:
        _require_exact_integers(array, name)
    dtype = np.float32 if array.itemsize <= (4 if kind == "f" else 2) else np.float64
    if array.itemsize > 8:
        # An extended float out of range becomes infinite, which is then reported by position.
        with np.errstate(over="ignore"):
            return array.astype(dtype, order="C")
    return np.array(array, dtype, order="C", copy=True if copy or not array.flags.aligned else None)


def as_matrix(values: Any, name: str, *, copy: bool = False, n_jobs: int | None = 1) -> Floats:
    """Finite vectors, one in each row. An empty list has shape (0, 0)."""
    matrix: Floats = values if _is_ready(values) else as_floats(values, name, copy=copy)
    # Some of the wording below is what scikit-learn's estimator checks look for.
    if matrix.shape == (0,):
        return matrix.reshape(0, 0)
    if matrix.ndim != 2:
        hint = ". Reshape your data to (1, -1) for one vector, or (-1, 1) for one feature"
        raise ValueError(
            f"{name} must be 2-D, with one vector in each row, but has shape {matrix.shape}"
            + (hint if matrix.ndim == 1 else "")
        )
    if matrix.shape[1] == 0 and len(matrix):
        raise ValueError(
            f"{name} has 0 feature(s) (shape={matrix.shape}) while a minimum of 1 is required."
        )
    # Copying while checking reads the data once, and on every thread.
    own = np.empty_like(matrix) if copy and matrix is values else None
    if position := first_non_finite(matrix, own, n_jobs):
        raise non_finite_error(matrix, position, name, ("row", "column"))
    return matrix if own is None else own


def non_finite_error(
    matrix: Floats, position: tuple[int, int], name: str, axes: tuple[str, str]
) -> ValueError:
    fault = "NaN or a missing value" if np.isnan(matrix[position]) else "an infinite value"
    return ValueError(
        f"{name} has {fault} at {axes[0]} {position[0]}, {axes[1]} {position[1]}; "
        "drop or replace it"
    )


def _is_ready(values: Any) -> bool:
    return type(values) is np.ndarray and values.dtype in _FLOATS and values.flags.carray


def _to_array(values: Any, name: str) -> NDArray[Any]:
    if hasattr(values, "toarray"):
        raise TypeError(f"{name} is sparse, which is not supported; pass {name}.toarray()")
    if _is_masked(values):
        return np.where(np.ma.getmaskarray(values), np.nan, as_floats(values.data, name))
    if isinstance(values, list | tuple) and any(map(_is_masked, _one_of_each_type(values))):
        values = [as_floats(row, name) for row in values]
    try:
        array = np.asarray(decoded(values))
    except ValueError as error:
        raise ValueError(f"{name} is not rectangular: its rows differ in length") from error
    # Large integers beside another type have by now been rounded, so look at the originals.
    if (
        array.dtype == np.float64
        and array.size
        and max(-array.min(), array.max()) >= _LARGEST_EXACT_INTEGER
    ):
        if columns := column_names(values):
            for column in columns:
                as_floats(values[column], f"column {column!r} of {name}")
        elif isinstance(values, list | tuple):
            _require_exact_integers(np.array(values, dtype=object), name)
    return array


def _is_masked(values: Any) -> bool:
    # Naming `np.ma` imports it, which no other input should pay for.
    return hasattr(values, "_mask") and isinstance(values, np.ma.MaskedArray)


def _one_of_each_type(values: Sequence[Any]) -> Iterable[Any]:
    return dict(zip(map(type, values), values, strict=True)).values()


def _from_objects(array: NDArray[Any], name: str) -> Floats:
    """Mixed dataframes, nullable columns, huge integers and columns of lists arrive as objects."""
    if array.ndim == 1 and array.size and np.ndim(array[0]) > 0:
        return as_floats(array.tolist(), name)
    kinds = set(map(type, array.flat))
    missing = {kind for kind in kinds if kind.__name__ in ("NoneType", "NAType")}
    for kind in kinds - missing:
        is_complex = issubclass(kind, Complex) and not issubclass(kind, Real)
        if is_complex or issubclass(kind, str | bytes) or not hasattr(kind, "__float__"):
            position = next(at for at, value in np.ndenumerate(array) if type(value) is kind)
            where = f" in row {position[0]}" if position else ""
            hint = (
                _text_hint(array[position], name)
                if issubclass(kind, str | bytes)
                else ""
                if is_complex
                else _refusal(array[position])
            )
            raise TypeError(f"{name} must hold real numbers, not {kind.__name__}{where}{hint}")
    if missing:
        is_missing = np.reshape([type(value) in missing for value in array.flat], array.shape)
        array = np.where(is_missing, np.nan, array)
    if any(issubclass(kind, Integral) for kind in kinds):
        with np.errstate(invalid="ignore"):
            _require_exact_integers(array, name)
    return array.astype(np.float64, order="C")


def _text_hint(text: Any, name: str) -> str:
    try:
        float(text)
    except (TypeError, ValueError):
        # Only the arguments that hold patterns can go with a metric.
        is_patterns = name in ("X", "A", "B")
        return '; a call that takes a metric compares text with metric="levenshtein"' * is_patterns
    return "; convert the text to numbers first"


def _refusal(value: Any) -> str:
    """Python's own reason for not taking a value as a number."""
    try:
        float(value)
    except TypeError as error:
        return f" ({error})"
    return ""


def _require_exact_integers(array: NDArray[Any], name: str) -> None:
    """Refuse integers that float64 would round, since distinct ones could then coincide."""
    limit = _LARGEST_EXACT_INTEGER
    if array.dtype != object and -limit <= int(array.min()) and int(array.max()) <= limit:
        return
    for position in np.argwhere((array > limit) | (array < -limit)):
        value = array[tuple(position)]
        if isinstance(value, Integral) and not _is_exact(int(value)):
            raise ValueError(
                f"{name} holds the integer {value} at {position.tolist()}, which float64 would "
                "round; subtract an offset first, or convert to float to accept the rounding"
            )


def _is_exact(integer: int) -> bool:
    return integer.bit_length() <= 1023 and float(integer) == integer
