"""An exact string index that can be changed."""

from typing import Any

from numpy.typing import ArrayLike

from .dataset import Dataset
from .scan import MutableScanIndex


class StringIndex(MutableScanIndex):
    """Exact nearest, radius and pair search under edit distance, with insertion and deletion.

    Close matches are looked up by hash, and farther ones found by a filtered SIMD scan; the index
    chooses for each query. Results are ordered by (distance, id). It owns a copy of its strings,
    can be pickled or saved, and can be queried from many threads while another changes it.

    Parameters
    ----------
    strings : collection of str, bytes or sequences of tokens
        A missing string (None, NaN or NA) keeps its id and is never matched.
    ids : integers, optional
        Unique, and in [0, ``NO_MATCH``). By default, the row numbers.
    n_jobs : int, optional
        The number of threads, for changes and for any query that names none.
    **costs
        ``weights``, ``substitutions``, ``transpose`` and ``normalize``, as in `levenshtein`. They
        price turning a query into a stored string.

    Examples
    --------
    >>> index = StringIndex(["Zürich", "Munich"])
    >>> index.insert("Zurich")
    2
    >>> index.query("Zurch", k=2).indices
    array([2, 0])
    """

    def __init__(
        self,
        strings: Any = (),
        *,
        ids: ArrayLike | None = None,
        n_jobs: int | None = None,
        **costs: Any,
    ) -> None:
        self._start(Dataset.read(strings, "levenshtein", costs, n_jobs, "strings"), ids, n_jobs)
