"""The queries of every index, and the changes of every one that can be changed."""

from abc import abstractmethod
from functools import partial
from typing import Any, ClassVar

from .._data import (
    Filter,
    Ids,
    Numbering,
    RowOrder,
    as_filter,
    as_ids,
    as_integer,
    as_jobs,
    as_radius,
    require_aligned,
)
from .._results import Matches, Neighbors, Pairs, numbered
from .._runtime import Settings, allocate_neighbors, drive
from .._typing import ColumnLike, PatternsLike
from .merge import without_own
from .search import Found, Limits, Radius, Reals, Search, as_radii
from .storage import Stored


class Index(Stored):
    """Exact search. Results are ordered by (distance, id), and radii are inclusive."""

    __slots__ = ("_n_jobs", "_numbering")
    _noun: ClassVar[str] = "items"
    _n_jobs: int | None
    _numbering: Numbering

    @abstractmethod
    def __len__(self) -> int: ...

    @property
    @abstractmethod
    def ids(self) -> Ids:
        """The ids of all the items, ascending."""

    @abstractmethod
    def _search(self, X: Any, n_jobs: int | None) -> tuple[Search, bool]:
        """Read the queries. Also say whether they were one item rather than a collection."""

    @abstractmethod
    def _search_self(self, n_jobs: int | None) -> tuple[Search, Ids]:
        """Take the items as the queries, in order of id, and give those ids."""

    @abstractmethod
    def _pairs(self, allowed: Filter | None, settings: Settings) -> Found: ...

    def _nearest_of_few(
        self, X: object, k: int, max_distance: object, allowed: object, n_jobs: int | None
    ) -> tuple[Reals, Ids] | None:
        """The answer to one plain query among a few ids, if there is a short cut to it."""
        return None

    def _next_id(self) -> int:
        """A number above every id."""
        return len(self)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {len(self):,} {self._noun}>"

    def query(
        self,
        X: PatternsLike,
        k: int = 1,
        *,
        max_distance: Radius | None = None,
        allowed: ColumnLike | None = None,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> Neighbors:
        """The `k` nearest items of each query.

        Parameters
        ----------
        X : collection, or one item
            The queries, of the same kind as the items.
        k : int
            How many neighbours to find for each.
        max_distance : float or array-like, optional
            Leaves out farther items. It is one number, or one for each query.
        allowed : array-like of bool, or collection of int, optional
            Limits the search to some items: a mask that is indexed by id, or the ids themselves.
        n_jobs : int, optional
            How many cores to use. By default, as many as the index was given.
        progress : bool
            Whether to show a progress bar.

        Returns
        -------
        Neighbors
            For one item, it has no leading axis. Unfilled places hold ``inf`` and ``NO_MATCH``.

        Examples
        --------
        >>> from patternkit.spatial import ScanIndex
        >>> ScanIndex([[0], [1], [5]]).query([0], k=2, allowed=[0, 2])
        Neighbors(distances=array([0., 5.]), indices=array([0, 2]))
        """
        k, n_jobs = as_integer(k, "k", 1), self._jobs(n_jobs)
        is_filtered = allowed is not None and not progress
        if is_filtered and (few := self._nearest_of_few(X, k, max_distance, allowed, n_jobs)):
            return numbered(Neighbors(*few), self._numbering)
        search, is_single = self._search(X, n_jobs)
        cutoff, limits = self._limits(search, X, max_distance, "max_distance", allowed)
        found = _nearest(search, limits, k, cutoff, n_jobs, progress)
        if is_single:
            found = Neighbors(found.distances[0], found.indices[0])
        return numbered(found, self._numbering)

    def query_self(
        self,
        k: int = 1,
        *,
        max_distance: Radius | None = None,
        allowed: ColumnLike | None = None,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> Neighbors:
        """The `k` nearest other items of each item. Its duplicates count as others.

        Parameters
        ----------
        k, max_distance, allowed, n_jobs, progress
            As for `query`. Items that are not allowed still have a row.

        Returns
        -------
        Neighbors
            A row for each item, in the order of `ids`.

        Examples
        --------
        >>> from patternkit.spatial import KDTree
        >>> KDTree([[0], [1], [5]]).query_self().indices.ravel()
        array([1, 0, 1])
        """
        k, n_jobs = as_integer(k, "k", 1), self._jobs(n_jobs)
        # Once ids have gaps, the radii no longer pair up with the first rows.
        if len(self) == self._next_id():
            self._numbering.require_row_order(max_distance, "max_distance")
        search, own = self._search_self(n_jobs)
        cutoff, limits = self._limits(search, None, max_distance, "max_distance", allowed)
        found = _nearest(search, limits, k + 1, cutoff, n_jobs, progress)
        return numbered(without_own(found, own), self._numbering)

    def query_radius(
        self,
        X: PatternsLike,
        r: Radius,
        *,
        allowed: ColumnLike | None = None,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> Matches:
        """Every item within `r` of each query, inclusive.

        Parameters
        ----------
        X : collection, or one item
            The queries, of the same kind as the items.
        r : float or array-like
            One radius, or one for each query.
        allowed, n_jobs, progress
            As for `query`.

        Returns
        -------
        Matches
            One item gives one row.

        Examples
        --------
        >>> from patternkit.spatial import ScanIndex
        >>> found = ScanIndex([[0], [1], [5]]).query_radius([[0], [4]], r=[1, 3])
        >>> found.indptr, found.indices
        (array([0, 2, 4]), array([0, 1, 2, 1]))
        """
        n_jobs = self._jobs(n_jobs)
        search, _ = self._search(X, n_jobs)
        cutoff, limits = self._limits(search, X, r, "r", allowed)
        found = drive(partial(search.within, limits), cutoff, n_jobs, progress)
        return Matches(*found).with_width(self._next_id())

    def count_radius(
        self,
        X: PatternsLike,
        r: Radius,
        *,
        allowed: ColumnLike | None = None,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> Any:
        """How many matches `query_radius` has for each query, without holding them.

        Parameters
        ----------
        X, r, allowed, n_jobs, progress
            As for `query_radius`.

        Returns
        -------
        ndarray of int64, or an int for one item
            A count for each query.

        Examples
        --------
        >>> from patternkit.strings import StringIndex
        >>> StringIndex(["cat", "cart", "dog"]).count_radius("cat", 1)
        2
        """
        n_jobs = self._jobs(n_jobs)
        search, is_single = self._search(X, n_jobs)
        cutoff, limits = self._limits(search, X, r, "r", allowed)
        counts = drive(partial(search.tally, limits), cutoff, n_jobs, progress)
        return int(counts[0]) if is_single else counts

    def query_pairs(
        self,
        r: float,
        *,
        allowed: ColumnLike | None = None,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> Pairs:
        """Every pair of items within `r` of each other, inclusive.

        Parameters
        ----------
        r : float
            The greatest distance of a pair.
        allowed, n_jobs, progress
            As for `query`. Both items of a pair must be allowed.

        Returns
        -------
        Pairs
            Each pair once, with the smaller id first.

        Examples
        --------
        >>> from patternkit.spatial import KDTree
        >>> KDTree([[0], [1], [5]]).query_pairs(2)
        Pairs(first=array([0]), second=array([1]), distances=array([1.]))
        """
        self._require_pairs(radius := as_radius(r))
        driver = partial(self._pairs, self._filter(allowed))
        return Pairs(*drive(driver, radius, self._jobs(n_jobs), progress))

    def _require_pairs(self, radius: float) -> None:
        """Refuse a search for pairs that suggests that the items were misread."""

    def _jobs(self, n_jobs: int | None) -> int | None:
        return self._n_jobs if n_jobs is None else as_jobs(n_jobs)

    def _filter(self, allowed: Any) -> Filter | None:
        if allowed is None:
            return None
        rows = None if isinstance(self, MutableIndex) else len(self)
        return as_filter(allowed, rows, self._numbering, self._next_id())

    def _limits(
        self, search: Search, X: Any, radius: Any, name: str, allowed: Any
    ) -> tuple[float, Limits]:
        cutoff, radii = as_radii(radius, name, search.n_queries)
        if radii is not None:
            require_aligned(X=X, **{name: radius})
        return cutoff, Limits(radii, self._filter(allowed))


def _nearest(
    search: Search, limits: Limits, k: int, cutoff: float, n_jobs: int | None, progress: bool
) -> Neighbors:
    found = allocate_neighbors((search.n_queries, k))
    if search.n_queries:
        drive(partial(search.nearest, limits, k, *found), cutoff, n_jobs, progress)
    return found


class MutableIndex(Index):
    """An index that can be changed while other threads query it. A failed change changes nothing.

    The rules for ids are Rust's: see `search::ids`.
    """

    __slots__ = ()

    @abstractmethod
    def _insert(self, items: Any, ids: Ids | None) -> tuple[Ids, bool]:
        """The ids of the new items, and whether they were one item rather than a collection."""

    @abstractmethod
    def _update(self, ids: Ids, items: Any) -> None: ...

    @abstractmethod
    def _delete(self, ids: Ids) -> None: ...

    def insert(self, items: PatternsLike, ids: ColumnLike | None = None) -> Any:
        """Add one item or many.

        Parameters
        ----------
        items : collection, or one item
            Of the same kind as those of the index.
        ids : int or collection of int, optional
            New and unique, in [0, ``NO_MATCH``). By default they count up from above the largest
            that the index has ever held.

        Returns
        -------
        ndarray of int64, or an int for one item
            The ids of the new items.

        Examples
        --------
        >>> from patternkit.strings import StringIndex
        >>> StringIndex(["cat"]).insert(["cart", "dog"])
        array([1, 2])
        """
        if ids is not None:
            require_aligned(items=items, ids=ids)
        return self._add(items, ids, RowOrder.of(items))

    def _add(self, items: Any, ids: ColumnLike | None, order: RowOrder | None) -> Any:
        added, is_single = self._insert(items, None if ids is None else as_ids(ids))
        # The labels of one item name its features.
        order = None if is_single else order
        if len(added) == len(self) and (ids is not None or len(added) == self._next_id()):
            self._numbering = Numbering.of(None if ids is None else added, order)
        elif ids is not None:
            self._numbering = self._numbering.with_own_ids()
        return int(added[0]) if is_single else added

    def update(self, ids: ColumnLike, items: PatternsLike) -> None:
        """Replace the item of one id or of many.

        Parameters
        ----------
        ids : int or collection of int
            An unknown id raises KeyError.
        items : collection, or one item
            The new item of each id.

        Examples
        --------
        >>> from patternkit.strings import StringIndex
        >>> index = StringIndex(["cat", "dog"])
        >>> index.update(0, "dig")
        >>> index.query("dig").indices
        array([0])
        """
        require_aligned(ids=ids, items=items)
        self._numbering.require_no_labels(ids, "ids")
        self._update(as_ids(ids, too_large=KeyError), items)

    def delete(self, ids: ColumnLike) -> None:
        """Remove one id or many.

        Parameters
        ----------
        ids : int, or collection or set of int
            An unknown id raises KeyError, and then nothing is removed.

        Examples
        --------
        >>> from patternkit.strings import StringIndex
        >>> index = StringIndex(["cat", "cart", "dog"])
        >>> index.delete({0, 2})
        >>> index.ids
        array([1])
        """
        self._numbering.require_no_labels(ids, "ids")
        self._delete(as_ids(ids, too_large=KeyError, ordered=False))
