"""An exact string index that can be changed."""

from typing import Unpack

from numpy.typing import ArrayLike

from .._data import require_aligned
from .._metrics import StringOptions
from .._typing import StringsLike
from .dataset import Dataset
from .scan import MutableScanIndex


class StringIndex(MutableScanIndex):
    """Exact nearest, radius and pair search among strings, with insertion and deletion.

    Each query is answered by hash, by an inverted index or by a filtered SIMD scan, as suits it and
    the metric. Results are ordered by (distance, id). The index owns a copy of its strings, can be
    pickled or saved, and can be queried from many threads while another changes it.

    Parameters
    ----------
    strings : collection of str, bytes or sequences of tokens
        A missing string (None, NaN or NA) keeps its id and is never matched.
    metric : str
        Any metric of `join`. "tfidf" learns its weights from `strings`, and keeps them.
    ids : integers, optional
        Unique, and in [0, ``NO_MATCH``). By default, the row numbers.
    n_jobs : int, optional
        How many cores to use, for changes and for any query that does not say. By default, all
        that the process may use.
    **params
        The fold options of `join`, and the parameters of the metric, such as the costs of
        `levenshtein`. Those price turning a query into a stored string.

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
        strings: StringsLike = (),
        *,
        metric: str = "levenshtein",
        ids: ArrayLike | None = None,
        n_jobs: int | None = None,
        **params: Unpack[StringOptions],
    ) -> None:
        require_aligned(strings=strings, ids=ids)
        data = Dataset.read(strings, metric, params, n_jobs, "strings", kind="strings")
        self._start(data, ids, n_jobs)
