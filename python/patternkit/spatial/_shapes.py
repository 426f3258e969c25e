"""Has shapely measure or test many pairs of geometries, on all threads and in short steps."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .._data import Ids, import_shapely
from .._native import default_threads

Shapes: TypeAlias = NDArray[np.object_]

#: Ctrl-C is heard between steps, which grow or shrink to take about this long.
_STEP_SECONDS = 0.02
_FIRST_STEP = 64
#: GEOS keeps the box of each geometry, so reading one is quick however intricate that is.
_FIRST_BOUNDS = 1 << 14
_PAIRS_PER_THREAD = 1000
#: Preparing a geometry pays once it is tested this often.
_TESTS_TO_PREPARE = 4
#: Boxes that differ seldom have the same sum under these weights, and no such sum overflows.
_BOX_WEIGHTS = np.sqrt([2, 3, 5, 7]) / 10

#: For each predicate, how an item's box must relate to the query's, and shapely's name for the same
#: test with the item first.
PREDICATES = {
    "intersects": ("intersects", "intersects"),
    "within": ("contains", "contains"),
    "covered_by": ("contains", "covers"),
    "contains": ("within", None),
    "contains_properly": ("within", None),
    "covers": ("within", None),
    "overlaps": ("intersects", "overlaps"),
    "crosses": ("intersects", "crosses"),
    "touches": ("intersects", "touches"),
}
#: The tests that take a point as its coordinates, which is faster.
_ON_COORDINATES = {
    "contains": "contains_xy",
    "covers": "intersects_xy",
    "intersects": "intersects_xy",
}


class Shape(Protocol):
    """One shapely geometry."""

    @property
    def wkb(self) -> bytes: ...


def _count_threads(work: int, n_jobs: int | None) -> int:
    if work < 2 * _PAIRS_PER_THREAD:
        return 1
    wanted = n_jobs if n_jobs and n_jobs > 0 else default_threads() + 1 + (n_jobs or -1)
    return max(min(wanted, work // _PAIRS_PER_THREAD), 1)


def _in_steps(step: Callable[[Any], None], shares: list[Any], first: int = _FIRST_STEP) -> None:
    """Give each share of some positions to a thread, which passes them to `step` bit by bit."""
    is_stopped = False

    def work(share: Any) -> None:
        done, size = 0, first
        while done < len(share) and not is_stopped:
            start, part = time.perf_counter(), share[done : done + size]
            step(slice(part.start, part.stop) if isinstance(part, range) else part)
            done += size
            size = (
                size * 2 if time.perf_counter() - start < _STEP_SECONDS / 2 else -(-size * 3 // 4)
            )

    if len(shares) == 1:
        return work(shares[0])
    with ThreadPoolExecutor(len(shares)) as pool:
        try:
            list(pool.map(work, shares))
        finally:
            is_stopped = True


def _runs(count: int, n_jobs: int | None) -> list[range]:
    threads = _count_threads(count, n_jobs)
    return [range(count * at // threads, count * (at + 1) // threads) for at in range(threads)]


def bounds_of(shapes: Shapes, n_jobs: int | None) -> NDArray[np.float64]:
    """A box for each, which is NaN if it is missing or empty."""
    shapely = import_shapely()
    if len(shapes) <= _FIRST_BOUNDS:
        return np.ascontiguousarray(shapely.bounds(shapes))
    boxes = np.empty((len(shapes), 4))

    def step(rows: slice) -> None:
        boxes[rows] = shapely.bounds(shapes[rows])

    _in_steps(step, _runs(len(shapes), n_jobs), _FIRST_BOUNDS)
    return boxes


def originals_of(shapes: Shapes, boxes: NDArray[np.float64]) -> Ids | None:
    """For each row, one with the same vertices, or None if it finds no copies. It may miss some."""
    keys = np.einsum("ij,j->i", boxes, _BOX_WEIGHTS[: boxes.shape[1]])
    ordered = np.sort(keys)
    repeats = np.flatnonzero(ordered[1:] == ordered[:-1]) + 1
    if not len(repeats):
        return None
    shapely, order, is_copy = import_shapely(), keys.argsort(), np.empty(len(repeats), bool)
    later, first = order[repeats], order[ordered.searchsorted(ordered[repeats])]

    def step(pairs: slice) -> None:
        is_copy[pairs] = shapely.equals_exact(shapes[later[pairs]], shapes[first[pairs]], 0)

    _in_steps(step, [range(len(repeats))])
    originals = np.arange(len(shapes), dtype=np.int64)
    originals[later[is_copy]] = first[is_copy]
    return originals if is_copy.any() else None


def distances(a: Shapes, rows: Ids, b: Shapes, ids: Ids, n_jobs: int | None) -> NDArray[np.float64]:
    shapely, found = import_shapely(), np.empty(len(rows))

    def step(pairs: slice) -> None:
        found[pairs] = shapely.distance(a[rows[pairs]], b[ids[pairs]])

    _in_steps(step, _runs(len(rows), n_jobs))
    return found


def holds(
    test: str,
    a: Shapes,
    rows: Ids,
    b: Shapes,
    ids: Ids,
    boxes: NDArray[np.float64],
    n_jobs: int | None,
) -> NDArray[np.bool_]:
    """Whether shapely's `test` holds of ``a[rows]`` and ``b[ids]``. `boxes` are those of `b`.

    A prepared geometry is fast but not safe for threads, so this prepares copies of those in `a`,
    and gives all the pairs of each to one thread.
    """
    shapely, found = import_shapely(), np.empty(len(rows), bool)
    if len(rows) <= _FIRST_STEP and not shapely.is_prepared(own := a[rows]).any():
        # So few tests repay preparing only if they share a geometry.
        ordered, gap = np.sort(rows), _TESTS_TO_PREPARE - 1
        if not (ordered[gap:] == ordered[:-gap]).any():
            return np.asarray(getattr(shapely, test)(own, b[ids]))
    threads = _count_threads(len(rows), n_jobs)
    if len(rows) < len(a):
        used, rows = np.unique(rows, return_inverse=True)
        a = a[used]
    uses, a = np.bincount(rows, minlength=len(a)), a.copy()
    # One that the caller has prepared is copied too.
    copied = np.flatnonzero((uses >= _TESTS_TO_PREPARE) | shapely.is_prepared(a))

    def prepare(places: slice) -> None:
        copies = shapely.force_2d(a[copied[places]])
        shapely.prepare(copies)
        a[copied[places]] = copies

    _in_steps(prepare, _runs(len(copied), n_jobs))

    def step(pairs: Ids) -> None:
        own, theirs = a[rows[pairs]], ids[pairs]
        if are_points:
            corners = boxes.take(theirs, axis=0)
            found[pairs] = getattr(shapely, _ON_COORDINATES[test])(
                own, corners[:, 0], corners[:, 1]
            )
        else:
            found[pairs] = getattr(shapely, test)(own, b[theirs])

    is_worth_asking = test in _ON_COORDINATES and boxes.shape[1] == 2 and len(ids) >= len(b) // 8
    are_points = is_worth_asking and bool((shapely.get_type_id(b) <= 0).all())
    # In this order a prepared geometry stays in cache. NumPy sorts 16-bit keys in linear time.
    keys = rows.astype(np.uint16)
    order = keys.argsort(kind="stable")
    if threads == 1:
        _in_steps(step, [order])
    else:
        cuts = keys[order].searchsorted(keys[order[len(order) * np.arange(1, threads) // threads]])
        _in_steps(step, np.split(order, cuts))
    return found
