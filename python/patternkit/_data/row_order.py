"""The order of pandas' row labels, in a form that fits in a file and merges across parts.

Idea: the sum of the labels' hashes tells which labels there are, and a polynomial in the hashes
tells their order. Both follow from those of consecutive parts.
Source: Karp and Rabin (1987).
Cost: one hash for each label, put off until labels must be compared or stored.
"""

import sys
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .containers import computed_row_labels, row_labels

_BASE = 0x9E3779B97F4A7C15
_MODULUS = 2**63
_ROWS_PER_BLOCK = 1 << 16


class Digest(NamedTuple):
    rows: int = 0
    #: The same for the same labels in any order.
    content: int = 0
    order: int = 0

    def then(self, other: "Digest") -> "Digest":
        order = self.order + pow(_BASE, self.rows, _MODULUS) * other.order
        content = self.content + other.content
        return Digest(self.rows + other.rows, content % _MODULUS, order % _MODULUS)


class RowOrder:
    """The row labels of a collection, or once it has been stored, only their digest."""

    __slots__ = ("_digest", "_labels")

    def __init__(self, labels: Any, digest: Digest | None = None) -> None:
        self._labels, self._digest = labels, digest

    @classmethod
    def of(cls, X: Any) -> "RowOrder | None":
        """None unless `X` is of pandas, or of Dask, whose labels are then computed."""
        return None if (labels := computed_row_labels(X)) is None else cls(labels)

    @classmethod
    def joined(cls, parts: Iterable["RowOrder | None"]) -> "RowOrder | None":
        """That of consecutive parts, unless one has no labels."""
        whole = Digest()
        for part in parts:
            if part is None:
                return None
            whole = whole.then(part.digest)
        return cls(None, whole)

    @classmethod
    def restored(cls, digest: Sequence[int]) -> "RowOrder":
        return cls(None, Digest(*digest))

    def __reduce__(self) -> tuple[Any, ...]:
        return self.restored, (tuple(self.digest),)

    def __len__(self) -> int:
        return self.digest.rows if self._labels is None else len(self._labels)

    @property
    def digest(self) -> Digest:
        if self._digest is None:
            self._digest = _digest_of(self._labels)
        return self._digest

    def are_positions(self) -> bool:
        """Whether the labels count up from 0. pandas must have been imported."""
        positions = sys.modules["pandas"].RangeIndex(len(self))
        if self._labels is None and self.digest == _digest_of(positions):
            self._labels = positions
        return self._holds(positions)

    def is_reordering_of(self, other: "RowOrder") -> bool:
        if len(self) != len(other) or self._holds(other._labels):
            return False
        own, theirs = self.digest, other.digest
        return own.content == theirs.content and own.order != theirs.order

    def is_contradicted_by(self, column: Any) -> bool:
        """Whether the labels of a column say that its rows are not these, position by position.

        As many other labels say nothing, since the column may have been made afresh.
        """
        if (labels := row_labels(column)) is None or self._holds(labels):
            return False
        if len(labels) < len(self):
            return not labels.equals(sys.modules["pandas"].RangeIndex(len(labels)))
        head = RowOrder(labels[: len(self)])
        if self._holds(head._labels):
            return False
        if head.digest == self.digest:
            # The next column of the same frame is then not hashed again.
            self._labels = labels if len(labels) == len(self) else head._labels
            return False
        return len(labels) > len(self) or head.is_reordering_of(self)

    def _holds(self, labels: Any) -> bool:
        return self._labels is not None and labels is not None and bool(self._labels.equals(labels))


def _digest_of(labels: Any) -> Digest:
    powers = np.full(min(len(labels), _ROWS_PER_BLOCK), _BASE, np.uint64).cumprod()
    whole = Digest()
    for start in range(0, len(labels), _ROWS_PER_BLOCK):
        hashes = _hashes(labels[start : start + _ROWS_PER_BLOCK])
        order = hashes @ powers[: len(hashes)]
        whole = whole.then(Digest(len(hashes), int(hashes.sum()), int(order)))
    return whole


def _hashes(labels: Any) -> NDArray[np.uint64]:
    pandas = sys.modules["pandas"]
    try:
        hashes = pandas.util.hash_pandas_object(labels, index=False)
    except (TypeError, ValueError):
        # pandas cannot hash every mix of objects.
        hashes = pandas.util.hash_pandas_object(pandas.Index(map(ascii, labels)), index=False)
    return np.asarray(hashes)
