"""The types of the data that public calls take.

They are structural, so that naming one imports no dataframe library, SciPy or scikit-learn.
"""

from collections.abc import Hashable, Iterable
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias, Union

from numpy.typing import ArrayLike

if TYPE_CHECKING:
    from numpy.random import RandomState


class ArrowStream(Protocol):
    """A table or column of pandas, polars, Arrow, DuckDB and the like."""

    def __arrow_c_stream__(self) -> object: ...


class SparseMatrix(Protocol):
    """A sparse matrix or array of SciPy."""

    def tocsr(self) -> object: ...


class EstimatorLike(Protocol):
    """An estimator or pipeline that follows scikit-learn's protocol."""

    def fit(self, *args: Any, **kwargs: Any) -> Any: ...


class Predictor(Protocol):
    """A fitted classifier or pipeline."""

    def predict(self, X: Any, /) -> Any: ...


class Projector(Protocol):
    """A fitted transformer or pipeline."""

    def transform(self, X: Any, /) -> Any: ...


class Splitter(Protocol):
    """A cross-validator of scikit-learn, such as `KFold`."""

    def split(self, *args: Any, **kwargs: Any) -> Iterable[tuple[ArrayLike, ArrayLike]]: ...


#: A dense array or a dataframe, with a row for each pattern.
TableLike: TypeAlias = ArrayLike | ArrowStream
#: The same, or a sparse matrix.
VectorsLike: TypeAlias = TableLike | SparseMatrix
#: Whatever a metric measures: vectors, strings, series or other objects.
PatternsLike: TypeAlias = VectorsLike | Iterable[object]
#: One string, or one sequence of tokens.
StringLike: TypeAlias = str | bytes | Iterable[Hashable]
#: A list, array or column of those. An item may be None where the call takes gaps.
StringsLike: TypeAlias = Iterable[StringLike | None] | ArrowStream
#: A list, array or column with one value for each pattern: labels, groups, keys or ids.
ColumnLike: TypeAlias = ArrayLike | ArrowStream | Iterable[Hashable]
#: A number of folds, a cross-validator, or (train, test) pairs of row numbers.
Splits: TypeAlias = int | Splitter | Iterable[tuple[ArrayLike, ArrayLike]]
# Quoted, since importing numpy.random takes longer than importing the light modules does.
Seed: TypeAlias = Union[int, "RandomState", None]
