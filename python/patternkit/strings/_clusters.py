"""The result of deduplicating, and the frame that it makes."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._data import build_frame, row_labels, take_or_null
from .._typing import PatternsLike
from ._records import Library, columns_of, require_same_order, side_by_side


class _Memberships(NamedTuple):
    representatives: NDArray[np.int64]
    distances: NDArray[np.float64]


class Clusters(_Memberships):
    """For each row, the row that represents its cluster, and the distance between the two.

    It unpacks as ``representatives, distances``.

    Attributes
    ----------
    representatives : int64 array
        The first row that has the leading spelling of each row's cluster.
    distances : float64 array
        From each row to its representative.

    Examples
    --------
    >>> clusters = deduplicate(["Jon", "John", "John", "Mary"], max_distance=1)
    >>> clusters.representatives.tolist(), clusters.spellings
    ([1, 1, 1, 3], ['John', 'Mary'])
    """

    _spellings: Any = None
    _row_labels: Any = None

    @property
    def is_representative(self) -> NDArray[np.bool_]:
        """The rows to keep: one for each cluster."""
        return np.equal(self.representatives, np.arange(len(self.representatives)))

    @property
    def labels(self) -> NDArray[np.intp]:
        """The cluster of each row, numbered from 0 in the order of the representatives."""
        numbers: NDArray[np.intp] = np.cumsum(self.is_representative) - 1
        return numbers[self.representatives]

    @property
    def spellings(self) -> Any:
        """The canonical spelling of each cluster, as it was given, in a column or a list."""
        if self._spellings is None:
            raise AttributeError("these Clusters hold no spellings; call deduplicate again")
        return self._spellings

    def to_frame(self, frame: PatternsLike | None = None, *, library: Library | None = None) -> Any:
        """Each row's cluster and canonical spelling.

        Parameters
        ----------
        frame : dataframe, column or list, optional
            Columns to put first, with the same rows in the same order as the strings.
        library : "pandas", "polars" or "pyarrow", optional
            By default, that of `frame` or of the strings, or else the first that is installed.

        Returns
        -------
        dataframe
            With the columns ``cluster``, ``canonical``, ``distance`` and ``is_representative``.
            In pandas, it has the index of `frame`, or else of the strings if they have one
            in this process.

        Examples
        --------
        >>> names = ["Jon", "John", "John", "Mary"]
        >>> deduplicate(names, max_distance=1).to_frame(names)
          string  cluster canonical  distance  is_representative
        0    Jon        0      John       1.0              False
        1   John        0      John       0.0               True
        2   John        0      John       0.0              False
        3   Mary        1      Mary       0.0               True
        """
        require_same_order(frame, "frame", self._row_labels)
        labels = self.labels
        own = {
            "cluster": labels,
            "canonical": take_or_null(self.spellings, labels),
            "distance": self.distances,
            "is_representative": self.is_representative,
        }
        given = {} if frame is None else columns_of(frame, "frame", len(labels), "string")
        columns = side_by_side([(given, ""), (own, "_match")])
        result = build_frame(columns, like=(frame, self.spellings), library=library)
        index = self._row_labels if row_labels(frame) is None else row_labels(frame)
        # pandas aligns by label, so under new ones a column would go back to the wrong rows.
        return result if index is None or row_labels(result) is None else result.set_axis(index)


def with_spellings(clusters: Clusters, spellings: Any, labels: Any) -> Clusters:
    """Record the string of each representative, in order, and the strings' pandas index."""
    clusters._spellings, clusters._row_labels = spellings, labels
    return clusters
