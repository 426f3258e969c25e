"""Reads vectors: dense, sparse, or as bits."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .._data import (
    ROW,
    Ids,
    RowValueError,
    as_array,
    as_csr,
    as_float_table,
    as_integer,
    as_matrix,
    concatenate_rows,
    feature_names,
    is_long_and_by_column,
    is_sparse,
    names_in_rows,
    plain_labels,
    require_same_column_order,
)
from .._native import Scan, paired_tables
from .base import PairedDriver, Purpose, Role
from .registered import RegisteredMetric

Form: TypeAlias = Literal["dense", "sparse", "bits"]


@dataclass(slots=True)
class VectorSet:
    #: An array of floats, a CSR array, or the bytes of `np.packbits`.
    rows: Any
    #: The column names of a dataframe.
    columns: list[Any] | None
    #: If `rows` were packed here, the number of bits in each.
    bits: int | None = None

    def __len__(self) -> int:
        return int(self.rows.shape[0])

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), self.bits or self.rows.shape[1]

    @property
    def form(self) -> Form:
        if not isinstance(self.rows, np.ndarray):
            return "sparse"
        return "bits" if self.rows.dtype == np.uint8 else "dense"

    @property
    def matrix(self) -> Any:
        """The vectors in the shape that they were given in, which the metric can read again."""
        if self.bits is None:
            return self.rows
        return np.unpackbits(self.rows, axis=1, count=self.bits).view(bool)

    def in_form(self, form: Form) -> "VectorSet | None":
        """The same vectors in another form, unless that would change them or make them dense."""
        if form == self.form or not len(self):
            return self
        if form == "sparse":
            return VectorSet(as_csr(self.matrix, "X"), self.columns)
        if self.form == "sparse":
            return None
        if form == "dense":
            return VectorSet(self.matrix.astype(np.float32), self.columns)
        is_set = self.rows == 1
        return _packed(is_set, self.columns) if (is_set == self.rows).all() else None


class VectorMetric(RegisteredMetric[VectorSet]):
    kind = "vectors"

    def convert(self, X: Any, name: str, role: Role, n_jobs: int | None) -> VectorSet:
        columns, copy = names_in_rows(X), role == "stored"
        if self.reads_bits and self.params.get("packed"):
            return VectorSet(_as_bytes(X, name, copy), columns)
        if is_sparse(X):
            if not self.reads_sparse:
                raise TypeError(
                    f"{name} is sparse, which {self.name!r} cannot read with these parameters; "
                    f'use a metric such as "cosine" or "manhattan", or pass {name}.toarray()'
                )
            return VectorSet(as_csr(X, name, copy=copy), None)
        if self.reads_bits and _is_binary(array := as_array(X, name)):
            return _packed(array, columns)
        return VectorSet(as_matrix(X, name, copy=copy, n_jobs=n_jobs), columns)

    def to_native(self, patterns: VectorSet) -> Any:
        rows = patterns.rows
        return (rows, patterns.bits or 8 * rows.shape[1]) if patterns.form == "bits" else rows

    def bind(
        self, targets: VectorSet, purpose: Purpose, n_jobs: int | None
    ) -> Callable[[VectorSet], Scan]:
        """A kernel needs both sides in one form. The queries give way if they can."""
        bind = super().bind
        scan, others = bind(targets, purpose, n_jobs), {}

        def scan_any(queries: VectorSet) -> Scan:
            if (alike := queries.in_form(targets.form)) is not None:
                return scan(alike)
            if queries.form not in others:
                others[queries.form] = bind(
                    targets.in_form(queries.form) or targets, purpose, n_jobs
                )
            return others[queries.form](queries)

        return scan_any

    def as_plain(self, patterns: VectorSet) -> object | None:
        return patterns.rows if patterns.form == "dense" else None

    def binding_cost(self, patterns: VectorSet) -> int:
        is_cheap = patterns.form == "dense" and not self.whitens
        return 5 if is_cheap else super().binding_cost(patterns)

    def paired_in_place(self, A: Any, B: Any) -> PairedDriver | None:
        if self.reads_bits or not self.is_settled or not any(map(is_long_and_by_column, (A, B))):
            return None
        if (a := as_float_table(A, "A")) is None or (b := as_float_table(B, "B")) is None:
            return None
        require_same_column_order(names_in_rows(A), names_in_rows(B), ("A", "B"))
        return partial(paired_tables, self.native, a, b)

    def is_one_item(self, X: Any) -> bool:
        return X.ndim == 1 if is_sparse(X) else super().is_one_item(X)

    def require_comparable(
        self, first: VectorSet, second: VectorSet, names: tuple[str, str]
    ) -> None:
        features = first.shape[1], second.shape[1]
        if features[0] != features[1] and 0 not in features:
            raise ValueError(
                f"{names[0]} has {features[0]} features, but {names[1]} has {features[1]}"
            )
        require_same_column_order(first.columns, second.columns, names)

    def shape(self, patterns: VectorSet) -> tuple[int, ...]:
        return patterns.shape

    def read_one(self, item: Any, name: str, role: Role) -> VectorSet:
        rows = item.reshape(1, -1) if is_sparse(item) else [item]
        return replace(self.read(rows, name, role, 1), columns=feature_names(item))

    def take(self, patterns: VectorSet, rows: Ids) -> VectorSet:
        return replace(patterns, rows=patterns.rows[rows])

    def concatenate(self, parts: Sequence[VectorSet]) -> VectorSet:
        # Any vectors can be sparse, and any that are not can be dense.
        form = max((part.form for part in parts), key=["bits", "dense", "sparse"].index)
        alike = [part.in_form(form) or part for part in parts]
        return replace(alike[0], rows=concatenate_rows(*(part.rows for part in alike)))

    def export(self, patterns: VectorSet) -> dict[str, Any]:
        rows, stored = patterns.rows, {"columns": plain_labels(patterns.columns)}
        if patterns.form == "sparse":
            return stored | {"sparse": [rows.data, rows.indices, rows.indptr], "shape": rows.shape}
        return stored | {"matrix": rows} | ({"bits": patterns.bits} if patterns.bits else {})

    def restore(self, stored: Mapping[str, Any]) -> VectorSet:
        if "bits" in stored:
            return self._restore_bits(stored)
        if "sparse" in stored:
            from scipy.sparse import csr_array

            X = csr_array(tuple(stored["sparse"]), shape=tuple(stored["shape"]))
        else:
            X = stored["matrix"]
        return replace(self.read(X, "X", "operand", 1), columns=stored["columns"])

    def _restore_bits(self, stored: Mapping[str, Any]) -> VectorSet:
        """They stay packed, and are not copied, so that processes can share a mapped file."""
        rows, bits = np.ascontiguousarray(stored["matrix"]), as_integer(stored["bits"], "bits", 1)
        if not self.reads_bits or rows.dtype != np.uint8 or rows.shape[1:] != ((bits + 7) // 8,):
            raise ValueError("the stored bits do not fit their rows or their metric")
        # The kernels count whole bytes, so the bits that pad a row must be zeros.
        if bits % 8 and (rows[:, -1] & (0xFF >> bits % 8)).any():
            raise ValueError("the stored bits overflow their rows")
        patterns = VectorSet(rows, stored["columns"], bits)
        self.native.check(self.to_native(patterns), "X")
        return patterns


def _is_binary(array: NDArray[Any]) -> bool:
    """Whether this is a matrix of Booleans, or of integers that are all 0 or 1."""
    if array.ndim != 2 or not array.size or array.dtype.kind == "f":
        return False
    return array.dtype == bool or 0 <= array.min() <= array.max() <= 1


def _packed(array: NDArray[Any], columns: list[Any] | None) -> VectorSet:
    return VectorSet(np.ascontiguousarray(np.packbits(array, axis=1)), columns, array.shape[1])


def _as_bytes(X: Any, name: str, copy: bool) -> NDArray[np.uint8]:
    array = as_array(X, name)
    if array.dtype == bool:
        raise TypeError(f"{name} holds Booleans, not packed bytes; leave out packed=True")
    if array.dtype != np.uint8 or array.ndim != 2 or not array.size:
        array = as_matrix(array, name)
        if (is_other := array != array.clip(0, 255).round()).any():
            raise RowValueError(
                f"row {ROW} of {name} holds {array[is_other][0]:g}, but packed=True reads the "
                f"bytes of numpy.packbits; for wider integers, pass {name}.view(numpy.uint8)",
                name,
                is_other.any(axis=1).argmax(),
            )
    return np.array(array, np.uint8, order="C", copy=copy or None)
