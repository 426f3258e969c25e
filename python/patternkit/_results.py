"""The named tuples that searches return."""

from typing import TYPE_CHECKING, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._data import BY_POSITION, Numbering, look_up
from ._native import NO_MATCH

if TYPE_CHECKING:
    from scipy.sparse import csr_array


class _Neighbors(NamedTuple):
    distances: NDArray[np.float64]
    indices: NDArray[np.int64]


class Neighbors(_Neighbors):
    """The nearest patterns of each query, ordered by (distance, id).

    Both arrays have shape ``(queries, k)``, or ``(k,)`` for a single query. A place that no pattern
    fills holds ``inf`` and ``NO_MATCH``.

    Attributes
    ----------
    distances : ndarray
        From each query to each of its neighbours.
    indices : ndarray
        The ids of the neighbours.

    Examples
    --------
    >>> from patternkit.spatial import KDTree
    >>> tree = KDTree([[0, 0], [3, 4], [0, 1]])
    >>> distances, indices = tree.query([[3, 5]], k=2)
    >>> distances.tolist(), indices.tolist()
    ([[1.0, 5.0]], [[1, 2]])
    """

    _numbering = BY_POSITION

    @property
    def found(self) -> NDArray[np.bool_]:
        """Which places are filled."""
        return np.not_equal(self.indices, NO_MATCH)

    def take(
        self, values: ArrayLike, *, by: Literal["position", "label"] | None = None
    ) -> NDArray[np.object_]:
        """Look up a value for each neighbour.

        Parameters
        ----------
        values : list, array or column
            A value for each pattern of the index, such as its name.
        by : {"position", "label"}, optional
            Whether an id is a position in `values`, or a label in its pandas index. Left out, it is
            a position, and a column is refused if it may be in another order: if its labels are not
            those of the data that the index was built from, or the index was given ``ids``.

        Returns
        -------
        ndarray of objects, shaped like `indices`
            Unfilled places hold None.

        Examples
        --------
        >>> from patternkit.strings import StringIndex
        >>> cities = ["Oslo", "Bern"]
        >>> StringIndex(cities).query("Berne", k=2, max_distance=1).take(cities)
        array(['Bern', None], dtype=object)
        """
        found = self.found
        taken = np.full(self.indices.shape, None, dtype=object)
        taken[found] = look_up(values, self.indices[found], by, self._numbering)
        return taken


def numbered(found: Neighbors, numbering: Numbering) -> Neighbors:
    """The same result, which now knows what its ids stand for."""
    if numbering is not BY_POSITION:
        found._numbering = numbering
    return found


class _Matches(NamedTuple):
    indptr: NDArray[np.int64]
    indices: NDArray[np.int64]
    distances: NDArray[np.float64]


class Matches(_Matches):
    """All matches of each query, as compressed sparse rows ordered by (distance, id).

    The matches of query ``i`` are ``indices[indptr[i]:indptr[i + 1]]``.

    Attributes
    ----------
    indptr : ndarray
        Where the matches of each query start, and then their total.
    indices, distances : ndarray
        The id and the distance of each match.

    Examples
    --------
    >>> from patternkit.spatial import KDTree
    >>> tree = KDTree([[0, 0], [3, 4], [0, 1]])
    >>> found = tree.query_radius([[0, 0], [3, 3]], 1)
    >>> found.indptr.tolist(), found.indices.tolist()
    ([0, 2, 3], [0, 2, 1])
    """

    _width = 0

    def with_width(self, width: int) -> Self:
        """Note how many columns `to_sparse` should give.

        Parameters
        ----------
        width : int
            An index sets this to one more than its largest id.

        Returns
        -------
        Matches
            This result.

        Examples
        --------
        >>> import numpy as np
        >>> found = Matches(np.array([0, 1]), np.array([2]), np.array([0.5]))
        >>> found.with_width(9).to_sparse().shape
        (1, 9)
        """
        self._width = width
        return self

    def to_sparse(self, n_columns: int | None = None) -> "csr_array":
        """The distances as a SciPy array that keeps distances of zero as stored entries.

        Parameters
        ----------
        n_columns : int, optional
            By default there is a column for every id of the index, whether it matched or not.

        Returns
        -------
        scipy.sparse.csr_array
            It has a row for each query, and int32 indices if they fit.

        Examples
        --------
        >>> from patternkit.spatial import KDTree
        >>> KDTree([[0], [4], [9]]).query_radius([[3.5]], 1).to_sparse().toarray()
        array([[0. , 0.5, 0. ]])
        """
        from scipy.sparse import csr_array

        needed = int(self.indices.max(initial=-1)) + 1
        if n_columns is not None and n_columns < needed:
            raise ValueError(f"n_columns must be at least {needed}, not {n_columns}")
        shape = len(self.indptr) - 1, max(needed, self._width) if n_columns is None else n_columns
        # Much of scikit-learn refuses int64 indices.
        dtype = np.int32 if max(*shape, len(self.indices)) < 2**31 else np.int64
        arrays = self.distances.copy(), self.indices.astype(dtype), self.indptr.astype(dtype)
        return csr_array(arrays, shape=shape)


class Pairs(NamedTuple):
    """Each close pair once, ordered by (distance, first, second).

    Attributes
    ----------
    first, second : ndarray
        The ids of each pair. Within one index, ``first < second``. From `RTree.join`, `first` is an
        id of that tree and `second` one of the other, so either may be the larger.
    distances : ndarray
        Between the two of each pair.

    Examples
    --------
    >>> from patternkit.spatial import KDTree
    >>> KDTree([[0], [1], [5]]).query_pairs(2)
    Pairs(first=array([0]), second=array([1]), distances=array([1.]))
    """

    first: NDArray[np.int64]
    second: NDArray[np.int64]
    distances: NDArray[np.float64]


class Hits(NamedTuple):
    """Half-open spans of a text or series, and how far each is from a pattern.

    Attributes
    ----------
    starts, ends : ndarray
        A hit is ``text[start:end]``.
    distances : ndarray
        From the pattern to each hit.

    Examples
    --------
    >>> from patternkit.strings import find
    >>> hits = find("needle", "a neadle in hay", max_distance=1)
    >>> hits.starts.tolist(), hits.ends.tolist()
    ([2], [8])
    """

    starts: NDArray[np.int64]
    ends: NDArray[np.int64]
    distances: NDArray[np.float64]
