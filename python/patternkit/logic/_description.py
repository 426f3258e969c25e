"""Conjunctions of value sets and ranges (Michalski, 1983)."""

import math
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from numbers import Real
from types import MappingProxyType
from typing import Any, TypeAlias

import numpy as np

from .._data import Column, Table, is_missing
from .._learning.arrays import Array
from .._typing import ColumnLike, TableLike

_NARROW_FLOATS = (np.float16, np.float32)


@dataclass(frozen=True)
class Range:
    """The numbers from `low` to `high`, both included.

    Parameters
    ----------
    low, high : float
        By default, without limit.

    Examples
    --------
    >>> 3 in Range(1, 3), 0 in Range(low=1)
    (True, False)
    """

    low: float = -math.inf
    high: float = math.inf

    def __post_init__(self) -> None:
        if not (isinstance(self.low, Real) and isinstance(self.high, Real)):
            raise TypeError(f"a range needs two numbers, not {self.low!r} and {self.high!r}")
        if not self.low <= self.high:
            raise ValueError(f"a range needs low <= high, not {self.low} and {self.high}")

    def __contains__(self, value: Any) -> bool:
        if not isinstance(value, Real):
            return False
        held = at_precision_of(type(value), self)
        return bool(held.low <= float(value) <= held.high)


Condition: TypeAlias = Range | frozenset[Any]
RowsLike: TypeAlias = TableLike | Mapping[Any, ColumnLike] | Iterable[object]


class Description:
    """A conjunction of conditions, each on one column. A missing value satisfies none.

    Parameters
    ----------
    conditions : dict, optional
        For a column's name or position: one value, a set or list of values, or a `Range`. A tuple
        of two numbers is a range too.
    **named
        More conditions, by name.

    Examples
    --------
    >>> ball = Description(colour={"red", "white"}, shape="sphere", weight=(150, 165))
    >>> print(ball)
    (colour is red or white) and (shape is sphere) and (150 <= weight <= 165)
    >>> ball.matches({"colour": ["red", "blue"], "shape": ["sphere"] * 2, "weight": [160, 160]})
    array([ True, False])
    >>> print(ball.generalize(Description(colour="green", weight=58)))
    (colour is green or red or white) and (58 <= weight <= 165)
    """

    def __init__(self, conditions: Mapping[Any, Any] | None = None, /, **named: object) -> None:
        if not isinstance(conditions, Mapping | None):
            raise TypeError(f"conditions must be a dict, not {conditions!r}")
        given = {**(conditions or {}), **named}
        self._conditions = {name: _as_condition(name, value) for name, value in given.items()}

    @property
    def conditions(self) -> Mapping[Hashable, Condition]:
        """A `Range` or a frozenset for each column that is constrained."""
        return MappingProxyType(self._conditions)

    @staticmethod
    def covering(X: RowsLike) -> "Description":
        """The least general description that matches every row of a table.

        Numbers give ranges, and other values give sets. A column with a missing value is left free.

        Parameters
        ----------
        X : dataframe, array, dict of columns, or list of rows
            The rows to cover.

        Returns
        -------
        Description
            It has a condition for each column that has no missing value.

        Examples
        --------
        >>> print(Description.covering({"legs": [2, 4], "coat": ["fur", None]}))
        (2 <= legs <= 4)
        """
        table = Table(X)
        if len(table) == 0:
            raise ValueError("X holds no rows to describe")
        for column in table.columns:
            column.require_parsed()
        return describe(table.columns)

    def matches(self, X: RowsLike) -> Array:
        """Whether each row fits.

        Parameters
        ----------
        X : dataframe, array, dict of columns, or list of rows
            The rows to test.

        Returns
        -------
        ndarray of bool
            True where a row meets every condition.

        Examples
        --------
        >>> Description(legs=(2, 4)).matches([{"legs": 4}, {"legs": 6}])
        array([ True, False])
        """
        table = Table(X, list(self._conditions) or None)
        fits = np.ones(len(table), bool)
        for name, given in self._conditions.items() if len(table) else ():
            column = table.columns[table.position(name)]
            condition = at_precision_of(column.values.dtype.type, given)
            if isinstance(condition, Range):
                values = column.numbers()
                fits &= (condition.low <= values) & (values <= condition.high)
            else:
                column.require_like(condition)
                fits &= column.codes(dict.fromkeys(condition, 0)) == 0
        return fits

    def subsumes(self, other: "Description") -> bool:
        """Whether this matches everything that `other` can.

        Parameters
        ----------
        other : Description
            The description to compare with.

        Returns
        -------
        bool
            True if this is at least as general.

        Examples
        --------
        >>> Description(legs=(2, 4)).subsumes(Description(legs=2, coat="fur"))
        True
        """
        theirs = _conditions_of(other)
        return all(
            name in theirs and _includes(condition, theirs[name])
            for name, condition in self._conditions.items()
        )

    def generalize(self, *others: "Description") -> "Description":
        """The least general description that subsumes this and the `others`.

        Parameters
        ----------
        *others : Description
            The descriptions to take in.

        Returns
        -------
        Description
            It constrains only the columns that all of them constrain.

        Examples
        --------
        >>> print(Description(legs=2, coat="fur").generalize(Description(legs=4)))
        (legs is 2 or 4)
        """
        joined = self._conditions
        for theirs in map(_conditions_of, others):
            pairs = {
                name: _join(own, theirs[name]) for name, own in joined.items() if name in theirs
            }
            joined = {name: condition for name, condition in pairs.items() if condition is not None}
        return Description(joined)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Description) and self.subsumes(other) and other.subsumes(self)

    def __hash__(self) -> int:
        return hash(frozenset(self._conditions))

    def __str__(self) -> str:
        parts = (f"({_phrase(name, condition)})" for name, condition in self._conditions.items())
        return " and ".join(parts) or "anything"

    def __repr__(self) -> str:
        return f"<Description: {self}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Description, (self._conditions,)


def describe(columns: Iterable[Column]) -> Description:
    """The least general description of some columns, which are not empty."""
    conditions: dict[Hashable, Condition] = {}
    for column in columns:
        if column.kind == "number":
            values = column.numbers()
            if not np.isnan(low := values.min()):
                conditions[column.name] = Range(float(low), float(values.max()))
        else:
            distinct, codes = column.factorize()
            if codes.min() >= 0:
                conditions[column.name] = frozenset(distinct)
    return Description(conditions)


def at_precision_of(kind: type, condition: Any) -> Any:
    """A condition that also admits its numbers as `kind` rounds them, so that 0.1 meets 0.1."""
    if kind not in _NARROW_FLOATS:
        return condition
    if isinstance(condition, Range):
        low, high = condition.low, condition.high
        return Range(min(low, _rounded(low, kind)), max(high, _rounded(high, kind)))
    return frozenset(_rounded(value, kind) for value in condition)


def _rounded(value: Any, kind: Any) -> Any:
    """A fraction as a narrow float holds it. Whole numbers, and those beyond its range, stay."""
    if not isinstance(value, float) or value.is_integer():
        return value
    limits = np.finfo(kind)
    return float(kind(value)) if float(limits.tiny) <= abs(value) <= float(limits.max) else value


def _conditions_of(other: object) -> Mapping[Hashable, Condition]:
    if not isinstance(other, Description):
        raise TypeError(f"expected a Description, not {other!r}")
    return other.conditions


def _as_condition(name: Hashable, value: Any) -> Condition:
    if isinstance(value, Range):
        return value
    if isinstance(value, tuple) and len(value) == 2 and all(map(_is_number, value)):
        return Range(*value)
    is_single = isinstance(value, str | bytes) or not isinstance(value, Iterable)
    values = frozenset([value] if is_single else value)
    if not values or any(map(is_missing, values)):
        raise ValueError(f"the condition on {name!r} needs a value, and none that is missing")
    return values


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def _includes(wide: Condition, narrow: Condition) -> bool:
    if isinstance(narrow, frozenset):
        return all(value in wide for value in narrow)
    is_spanned = isinstance(wide, Range) or narrow.low == narrow.high
    return is_spanned and narrow.low in wide and narrow.high in wide


def _join(first: Condition, second: Condition) -> Condition | None:
    """The narrowest condition that includes both, if there is one."""
    ends: list[Any] = []
    for each in (first, second):
        ends += [each.low, each.high] if isinstance(each, Range) else each
    # Beside a set, a range of one number is one more value. Two ranges always make a range.
    ranges = [each for each in (first, second) if isinstance(each, Range)]
    if len(ranges) < 2 and all(each.low == each.high for each in ranges):
        return frozenset(ends)
    return Range(min(ends), max(ends)) if all(isinstance(end, Real) for end in ends) else None


def _phrase(name: Hashable, condition: Condition) -> str:
    label = name if isinstance(name, str) else f"x[{name}]"
    if isinstance(condition, frozenset):
        ordered = sorted(condition, key=lambda v: (0, v, "") if _is_number(v) else (1, 0, str(v)))
        return f"{label} is {' or '.join(map(str, ordered))}"
    low, high = (str(end).removesuffix(".0") for end in (condition.low, condition.high))
    if low == high:
        return f"{label} is {low}"
    if condition.high == math.inf:
        return f"{label} >= {low}"
    return f"{label} <= {high}" if condition.low == -math.inf else f"{low} <= {label} <= {high}"
