"""Hypothesis strategies for the ways in which users hold the same data.

Each draws a function that puts plain data in a container: any library, dtype, chunks and labels.
"""

from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
from hypothesis import strategies as st

NAMES = list("abcd")

_ARROW_NUMBERS = ["int8", "uint8", "int16", "int32", "uint32", "int64", "uint64", "float32"]
_PANDAS_NUMBERS = ["Int8", "UInt16", "Int64", "UInt64", "Float32", "Float64", "float32", "float64"]
_POLARS_NUMBERS = [pl.Int8, pl.UInt8, pl.Int32, pl.Int64, pl.UInt64, pl.Float32, pl.Float64]


def _decimals(cells):
    return [None if cell is None else Decimal(cell) for cell in cells]


def _typed(make, kinds):
    return {str(kind): lambda cells, kind=kind: make(cells, kind) for kind in kinds}


def _pandas(cells, dtype):
    return pd.Series(cells, dtype=dtype)


def _polars(cells, dtype):
    return pl.Series(cells, dtype=dtype)


def _coded_views(cells):
    coded = pa.array(cells, pa.string()).dictionary_encode()
    return pa.DictionaryArray.from_arrays(coded.indices, coded.dictionary.cast(pa.string_view()))


def _coded_by(index):
    return lambda cells: pa.array(cells, pa.dictionary(index, pa.string()))


#: For each library, ways to make a column of a list of whole numbers, in which None is a gap.
NUMBERS = {
    "pandas": _typed(_pandas, [*_PANDAS_NUMBERS, "object", "int16[pyarrow]", "double[pyarrow]"])
    | {"sparse": lambda cells: pd.Series(cells, dtype=float).astype("Sparse[float]")},
    "polars": _typed(_polars, _POLARS_NUMBERS)
    | {"decimal": lambda cells: pl.Series(_decimals(cells), dtype=pl.Decimal(9, 2))},
    "pyarrow": _typed(pa.array, [*_ARROW_NUMBERS, "float64"])
    | {"decimal": lambda cells: pa.array(_decimals(cells), pa.decimal128(38, 0))},
}
CODED_NUMBERS = {
    "pandas": {"category": lambda cells: pd.Series(cells, dtype="Int64").astype("category")},
    "polars": {},
    "pyarrow": {"dictionary": lambda cells: pa.array(cells, "int64").dictionary_encode()},
}
_PANDAS_TEXT = ["object", "string[python]", "string[pyarrow]", "category"]
TEXT = {
    "pandas": _typed(_pandas, [*_PANDAS_TEXT, pd.ArrowDtype(pa.large_string())])
    | {"inferred": pd.Series},
    "polars": _typed(_polars, [pl.String, pl.Categorical])
    | {"enum": lambda cells: pl.Series(cells, dtype=pl.Enum(sorted(set(cells) - {None})))},
    "pyarrow": _typed(pa.array, [pa.string(), pa.large_string(), pa.string_view()])
    | {f"dictionary of {index}": _coded_by(index) for index in (pa.int8(), pa.int16(), pa.int64())}
    | {"dictionary of views": _coded_views},
}

libraries = st.sampled_from(list(NUMBERS))

_LABELS = {
    "default": pd.RangeIndex,
    "shuffled": lambda count: np.random.default_rng(1).permutation(count),
    "filtered": lambda count: np.arange(count) * 3 + 5,
    "repeated": lambda count: np.arange(count) // 2,
    "text": lambda count: [f"row {row}" for row in range(count)],
}


class Holder:
    """Makes the columns of one library. Arrow's and polars' are in chunks, each sliced."""

    def __init__(self, library, makers, labels, cut):
        self.library, self.makers, self.labels, self.cut = library, makers, labels, cut

    def __repr__(self):
        dtypes = [name for name, _ in self.makers]
        return f"{self.library} {dtypes}, {self.labels} labels, cut at {self.cut}"

    def column(self, cells, place=0):
        make = self.makers[place][1]
        if self.library == "pandas":
            return make(cells).set_axis(_LABELS[self.labels](len(cells)))
        if self.cut is None:
            return make(cells)
        whole = make(cells[:3] + cells)[len(cells[:3]) :]
        chunks = [whole[: self.cut], whole[self.cut :]]
        is_polars = self.library == "polars"
        return pl.concat(chunks, rechunk=False) if is_polars else pa.chunked_array(chunks)

    def frame(self, X, order=range(4)):
        columns = {NAMES[place]: self.column(cells_of(X[:, place]), place) for place in order}
        if self.library == "pandas":
            plain = {name: column.reset_index(drop=True) for name, column in columns.items()}
            return pd.DataFrame(plain).set_axis(_LABELS[self.labels](len(X)))
        if self.library == "polars":
            return pl.DataFrame(columns)
        return pa.record_batch(columns) if self.cut is None else pa.table(columns)


def cells_of(numbers):
    return [None if np.isnan(number) else int(number) for number in numbers]


@st.composite
def holders(draw, *families):
    """A `Holder` whose columns have dtypes from some of `NUMBERS`, `CODED_NUMBERS` and `TEXT`."""
    library = draw(libraries)
    makers = [each for family in families for each in family[library].items()]
    return Holder(
        library,
        draw(st.lists(st.sampled_from(makers), min_size=len(NAMES), max_size=len(NAMES))),
        draw(st.sampled_from(list(_LABELS))),
        draw(st.none() | st.integers(0, 20)),
    )
