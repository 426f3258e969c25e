"""One column of a table: its values, whether they are numbers or categories, and their type."""

from collections.abc import Hashable, Iterable, Mapping
from enum import Enum
from itertools import islice
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .collections import as_items
from .containers import is_column, is_masked, shape_of
from .errors import in_column
from .floats import to_floats
from .frames import Cells, objects, read_cells
from .numbers import non_finite_error
from .unparsed import unparsed_complaint
from .values import (
    TIME_CLASSES,
    TIME_TYPES,
    ColumnType,
    as_python,
    comparable,
    exact_time,
    is_missing,
    type_of,
)

Kind: TypeAlias = Literal["number", "flag", "category", "time"]

_TYPE_OF_DTYPE: dict[str, ColumnType] = {
    "M": "datetime",
    "m": "duration",
    "S": "bytes",
    "U": "text",
}


class Column(NamedTuple):
    #: Its name in a dataframe or a dict, or else its position.
    name: Hashable
    values: NDArray[Any]
    kind: Kind
    #: Whether `values` are times in UTC that had a zone.
    is_zoned: bool = False
    #: The argument that it belongs to.
    argument: str = "X"
    #: Whether its dtype says that it holds categories.
    is_declared: bool = False
    #: Whether its table has no column of numbers.
    is_among_text: bool = False

    @property
    def type(self) -> ColumnType:
        dtype = self.values.dtype
        if dtype.kind == "O":
            return _common_type(_examples(self.values))
        if not len(self.values) or (dtype.kind in "fMm" and np.isnan(self.values).all()):
            return "missing"
        return "zoned datetime" if self.is_zoned else _TYPE_OF_DTYPE.get(dtype.kind, "number")

    def numbers(self) -> NDArray[np.float64]:
        """Float64, with NaN for a missing value."""
        where = in_column(self.name)
        if self.kind == "category" and any(
            isinstance(value, str | bytes) for value in self.values.tolist()
        ):
            raise TypeError(f"{where}{self.argument} must hold numbers, but holds text")
        numbers = to_floats(self.values, self.argument, where).astype(np.float64, copy=False)
        if (is_infinite := np.isinf(numbers)).any():
            raise non_finite_error(np.inf, self.argument, is_infinite.argmax(), self.name)
        return numbers

    def factorize(self) -> tuple[list[Any], NDArray[Any]]:
        """The distinct values, and each row's position among them, or -1 if it is missing."""
        if self.values.dtype == object:
            items = self.values.tolist()
            distinct = self._distinct(items)
            if any(issubclass(kind, TIME_CLASSES) for kind in set(map(type, distinct))):
                distinct = self._distinct(items := list(map(exact_time, items)))
            numbers = dict(zip(distinct, range(len(distinct)), strict=True))
            codes = np.fromiter(map(numbers.__getitem__, items), np.intp, len(items))
        else:
            found, codes = np.unique(self.values, return_inverse=True)
            distinct = as_python(found, self.is_zoned)
        is_present = np.array([not is_missing(value) for value in distinct], bool)
        positions = np.where(is_present, is_present.cumsum() - 1, -1)
        return [value for value in distinct if not is_missing(value)], positions[codes]

    def codes(self, known: Mapping[Any, int]) -> NDArray[Any]:
        """The number that `known` has for each row's value, or -1."""
        distinct, positions = self.factorize()
        if self.values.dtype.kind in "Mm" or (distinct and isinstance(distinct[0], TIME_CLASSES)):
            known = {comparable(value): code for value, code in known.items()}
            distinct = list(map(comparable, distinct))
        codes: NDArray[Any] = np.array([*(known.get(value, -1) for value in distinct), -1])
        return codes.take(positions)

    def require_like(self, values: Iterable[Any]) -> None:
        """Refuse numbers, text or bytes where `values` are all another of the three."""
        found, expected = self.type, set(map(type_of, values))
        if found not in expected and {found, *expected} <= {"number", "text", "bytes"}:
            raise TypeError(
                f"{in_column(self.name)}{self.argument} holds {found} values, but is compared "
                f"with {' and '.join(sorted(expected))} values; convert it to that type"
            )

    def require_parsed(self, declaration: str = "a categorical dtype") -> None:
        """Refuse to take for categories what may be numbers that a loader left as text."""
        if self.kind != "category" or self.is_declared:
            return
        if complaint := unparsed_complaint(self.values, self.is_among_text):
            raise ValueError(
                f"{in_column(self.name)}{self.argument} {complaint}. If the values are "
                f"categories, say so with {declaration}"
            )

    def _distinct(self, items: list[Any]) -> list[Any]:
        try:
            return list(dict.fromkeys(items))
        except TypeError as error:
            where = in_column(self.name) + self.argument
            raise TypeError(f"{where} holds an {error}") from None


def read_column(column: Any, name: Hashable, argument: str = "X") -> Column:
    """A column of any library, an array or a list."""
    values, is_categorical, is_zoned = cells_of(column, in_column(name) + argument)
    if values.ndim != 1:
        raise ValueError(f"{in_column(name)}{argument} must hold one value for each row")
    if values.dtype.kind == "c":
        raise ValueError(
            f"Complex data not supported: {argument} must hold real numbers or categories"
        )
    kind: Kind = "category" if is_categorical else _kind(values)
    return Column(name, values, kind, is_zoned, argument, is_categorical)


def cells_of(column: Any, name: str) -> Cells:
    """`read_cells`, for an array or a list too."""
    if is_column(column):
        return read_cells(column)
    if is_masked(column):
        data, is_gap = np.asarray(column.data), np.ma.getmaskarray(column)
        # None becomes NaN among floats, and NaT among times.
        gap = np.array(None, data.dtype if data.dtype.kind in "fMm" else object)
        return Cells(np.where(is_gap, gap, data) if is_gap.any() else data)
    if not shape_of(column):
        # NumPy would turn the numbers of a list into text if they stood beside any.
        return Cells(objects(as_items(column, name)))
    values = np.asarray(column)
    return Cells(values.astype(object) if values.dtype.kind == "T" else values)


def _kind(values: NDArray[Any]) -> Kind:
    if values.dtype != object:
        kinds: dict[str, Kind] = {"b": "flag", "M": "time", "m": "time"}
        return "category" if values.dtype.kind in "SU" else kinds.get(values.dtype.kind, "number")
    examples = _examples(values)
    types = set(map(type_of, examples))
    if types & {"text", "bytes"} or any(isinstance(each, Enum | tuple) for each in examples):
        return "category"
    if types.intersection(TIME_TYPES):
        return "time"
    is_flag = examples and all(isinstance(each, bool | np.bool_) for each in examples)
    return "flag" if is_flag else "number"


def _examples(values: NDArray[Any]) -> list[Any]:
    """A value of each class that is present among objects."""
    items = values.tolist()
    examples = []
    for kind, last in dict(zip(map(type, items), items, strict=True)).items():
        if not is_missing(last):
            examples.append(last)
        elif last is not None:
            present = (item for item in items if type(item) is kind and not is_missing(item))
            examples.extend(islice(present, 1))
    return examples


def _common_type(examples: list[Any]) -> ColumnType:
    types = set(map(type_of, examples))
    return "missing" if not types else types.pop() if len(types) == 1 else "object"
