"""NumPy arrays of any dtype and layout, as the float arrays that kernels read."""

from decimal import Decimal
from numbers import Complex, Integral, Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .containers import shape_of
from .errors import ROW, RowTypeError, RowValueError
from .frames import LARGEST_EXACT_INTEGER
from .unparsed import gap_mark_advice, gap_mark_among_numbers
from .values import TIME_TYPES, type_of

Floats: TypeAlias = NDArray[np.floating[Any]]

_GEOMETRY_HINT = (
    "; search geometries with spatial.GeometryIndex, or points in degrees with spatial.GeoIndex. "
    "For numbers, take the coordinates or the bounds"
)
_TIME_HINT = "; convert times to numbers in a unit of your choice, or leave them out"
_CATEGORY_HINT = (
    "; encode categories as numbers or use NaiveBayes, which can be a selector's criterion too. "
    'A call that takes a metric compares mixed tables with metric="gower", and text with '
    'metric="levenshtein"'
)


def float_type(dtype: np.dtype[Any]) -> type[np.floating[Any]]:
    """Float32 if that holds every value of a numeric dtype exactly, and else float64."""
    return np.float32 if dtype.itemsize <= (4 if dtype.kind == "f" else 2) else np.float64


def to_floats(array: NDArray[Any], name: str, where: str = "", *, copy: bool = False) -> Floats:
    """An aligned, C-ordered array. In errors, `where` says which part of `name` this is."""
    kind, subject = array.dtype.kind, where + name
    if kind == "O":
        return _from_objects(array, name, where)
    if kind == "c":
        raise ValueError(f"Complex data not supported: {subject} must hold real numbers")
    if kind not in "biuf":
        hint = _text_hint(array.flat[0], name) if kind in "SUT" and array.size else ""
        hint = _TIME_HINT if kind in "Mm" else hint
        raise TypeError(f"{subject} must hold real numbers, not {array.dtype}{hint}")
    if kind in "iu" and array.itemsize == 8 and array.size:
        require_exact_integers(array, name, where)
    dtype = float_type(array.dtype)
    if array.itemsize > 8:
        # An extended float out of range becomes infinite, which is then reported by position.
        with np.errstate(over="ignore"):
            return array.astype(dtype, order="C")
    return np.array(array, dtype, order="C", copy=True if copy or not array.flags.aligned else None)


def _from_objects(array: NDArray[Any], name: str, where: str) -> Floats:
    kinds = set(map(type, array.flat))
    missing = {kind for kind in kinds if kind.__name__ in ("NoneType", "NAType")}
    if wrong := set(filter(_is_no_real_number, kinds - missing)):
        position, value = next(each for each in np.ndenumerate(array) if type(each[1]) in wrong)
        start = f"{where}{name} must hold real numbers, not {type(value).__name__}"
        hint = _hint(value, name, is_in_column=bool(where))
        if (mark := gap_mark_among_numbers(array.ravel())) is not None:
            hint = f"; {gap_mark_advice(mark)}"
        if not position:
            raise TypeError(start + hint)
        raise RowTypeError(f"{start} in row {ROW}{hint}", name, position[0])
    if missing:
        is_missing = np.reshape([type(value) in missing for value in array.flat], array.shape)
        array = np.where(is_missing, np.nan, array)
    if Decimal in kinds:
        array = np.vectorize(_plain_decimal, [object])(array)
    if any(issubclass(kind, Integral | Decimal) for kind in kinds):
        with np.errstate(invalid="ignore"):
            require_exact_integers(array, name, where)
    return array.astype(np.float64, order="C")


def _plain_decimal(value: Any) -> Any:
    """A decimal without a fraction part is how databases hand over a large integer."""
    if not isinstance(value, Decimal):
        return value
    return int(value) if value.as_tuple().exponent == 0 else float(value)


def _is_no_real_number(kind: type) -> bool:
    is_complex = issubclass(kind, Complex) and not issubclass(kind, Real)
    is_other = issubclass(kind, str | bytes | np.datetime64 | np.timedelta64 | np.ndarray)
    return is_complex or is_other or not hasattr(kind, "__float__")


def _hint(value: Any, name: str, is_in_column: bool) -> str:
    if isinstance(value, str | bytes):
        return _text_hint(value, name)
    if type_of(value) in TIME_TYPES:
        return _TIME_HINT
    if hasattr(value, "geom_type"):
        return _GEOMETRY_HINT
    if is_in_column and (isinstance(value, list) or shape_of(value)):
        return (
            "; if each row of that column is a vector or a series, pass the column alone "
            "(from DuckDB, as relation.pl()[name])"
        )
    if not isinstance(value, Complex | np.ndarray):
        try:
            float(value)
        except TypeError as error:
            # scikit-learn's estimator checks look for Python's own reason.
            return f" ({error})"
    return ""


def _text_hint(text: Any, name: str) -> str:
    try:
        float(text)
    except (TypeError, ValueError):
        # Only the arguments that hold patterns can go with a metric.
        is_patterns = name in ("X", "A", "B")
        return _CATEGORY_HINT * is_patterns
    return "; convert the text to numbers first"


def require_exact_integers(array: NDArray[Any], name: str, where: str = "") -> None:
    """Refuse integers that float64 would round, since distinct ones could then coincide."""
    limit = LARGEST_EXACT_INTEGER
    if array.dtype != object and -limit <= int(array.min()) and int(array.max()) <= limit:
        return
    array = np.atleast_1d(array)
    for row, *rest in np.argwhere((array > limit) | (array < -limit)).tolist():
        value = array[row, *rest]
        if isinstance(value, Integral) and not _is_exact(int(value)):
            position = ", ".join([ROW, *map(str, rest)])
            raise RowValueError(
                f"{where}{name} holds the integer {value} at [{position}], which float64 would "
                "round; subtract an offset first, or convert to float to accept the rounding",
                name,
                row,
            )


def _is_exact(integer: int) -> bool:
    return integer.bit_length() <= 1023 and float(integer) == integer
