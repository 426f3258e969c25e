"""Contests among R-trees: loading, querying and changing them."""

# The peers are installed only in the benchmark environments.
# mypy: disable-error-code="import-not-found, import-untyped"

from collections.abc import Callable
from itertools import cycle, islice
from typing import Any

import boostree
import numpy as np
import rstar_python
import rtree
import shapely
from geoindex_rs import rtree as geoindex
from pykdtree.kdtree import KDTree as PyKDTree

from benchmarks.case import Contender, Contest
from benchmarks.cases.spatial_support import Points, against_fastest, cloud, in_threads
from patternkit.spatial import RTree

ITEMS, QUERIES = 200_000, 20_000
# A query box then meets about ten boxes of the uniform data and thirty of the clustered.
LARGEST_SIDE = {"uniform": 0.007, "clustered": 0.002}


def corners(spread: str, count: int, seed: int) -> tuple[Points, Points]:
    lows = cloud(spread, count, 2, seed)
    sides = np.random.default_rng(seed + 10).random((count, 2)) * LARGEST_SIDE[spread]
    return lows, lows + sides


def libspatialindex(lows: Points, highs: Points) -> Any:
    options = rtree.index.Property(
        leaf_capacity=32, index_capacity=32, near_minimum_overlap_factor=16
    )
    return rtree.index.Index((np.arange(len(lows)), lows, highs), properties=options)


def load(threads: int, spread: str) -> Contest:
    """Each contender is given its boxes in the form that it likes best."""
    lows, highs = corners(spread, ITEMS, 0)
    boxes, shapes = np.hstack([lows, highs]), shapely.box(*lows.T, *highs.T)
    window = [0.2, 0.2, 0.5, 0.5]

    def pack(method: str) -> Contender:
        def call() -> Any:
            builder = geoindex.RTreeBuilder(len(boxes))
            builder.add(boxes)
            return builder.finish(method)

        return Contender(call, lambda tree: np.sort(np.asarray(geoindex.search(tree, *window))))

    peers = {
        "geoindex-rs, Hilbert": pack("hilbert"),
        "geoindex-rs, STR": pack("str"),
        "boostree": Contender(
            lambda: boostree.RTree.from_boxes(lows, highs),
            lambda tree: np.sort(tree.intersect([window[:2]], [window[2:]])[0]),
        ),
        "shapely": Contender(
            lambda: shapely.STRtree(shapes), lambda tree: np.sort(tree.query(shapely.box(*window)))
        ),
    }
    ours = Contender(
        lambda: RTree.from_boxes(boxes, n_jobs=threads), lambda tree: tree.query_box(window).indices
    )
    return against_fastest(ours, peers, 0)


def sorted_rows(ids: Any, counts: Any) -> Any:
    """One number for each match, in order. Peers are not asked to order theirs, as we must."""
    return np.sort(np.repeat(np.arange(len(counts)), counts.astype(int)) * ITEMS + ids)


def intersect(threads: int, spread: str) -> Contest:
    (lows, highs), (starts, ends) = corners(spread, ITEMS, 0), corners(spread, QUERIES, 1)
    ours, boxes = (
        RTree.from_boxes(np.hstack([lows, highs]), n_jobs=threads),
        np.hstack([starts, ends]),
    )
    boost, classic = boostree.RTree.from_boxes(lows, highs), libspatialindex(lows, highs)
    rstar = rstar_python.PyBBoxRTree(2)
    rstar.bulk_load(lows, highs)
    geos, windows = shapely.STRtree(shapely.box(*lows.T, *highs.T)), shapely.box(*boxes.T)

    def threaded(call: Callable[[slice], Any], as_counts: Callable[[Any], Any]) -> Contender:
        def answer(parts: list[Any]) -> Any:
            return sorted_rows(*map(np.concatenate, zip(*map(as_counts, parts), strict=True)))

        return Contender(lambda: in_threads(call, QUERIES, threads), answer)

    peers = {
        "boostree": threaded(lambda rows: boost.intersect(starts[rows], ends[rows]), tuple),
        "rstar-python": threaded(
            lambda rows: rstar.intersection_batch(starts[rows], ends[rows]),
            lambda found: (found[0], np.diff(found[1])),
        ),
        "shapely": threaded(
            lambda rows: (geos.query(windows[rows]), len(windows[rows])),
            lambda found: (found[0][1], np.bincount(found[0][0], minlength=found[1])),
        ),
        # libspatialindex is not safe to share between threads.
        "rtree": Contender(
            lambda: classic.intersection_v(starts, ends), lambda found: sorted_rows(*found)
        ),
    }
    mine = Contender(
        lambda: ours.query_box(boxes), lambda found: sorted_rows(found[1], np.diff(found[0]))
    )
    return against_fastest(mine, peers, 0)


def nearest(threads: int, spread: str) -> Contest:
    """shapely sits this out, since it finds only one neighbour."""
    points, queries = cloud(spread, ITEMS, 2, 0), cloud(spread, QUERIES, 2, 1)
    ours, boost = RTree(points, n_jobs=threads), boostree.RTree.from_points(points, storage="point")
    rstar, classic = rstar_python.PyRTree(2), libspatialindex(points, points)
    rstar.bulk_load(points)

    def threaded(call: Callable[[Points], Any]) -> Contender:
        return Contender(
            lambda: in_threads(lambda rows: call(queries[rows]), QUERIES, threads), np.vstack
        )

    peers = {
        "boostree": threaded(lambda rows: boost.knn(rows, 5)[0]),
        "rstar-python": threaded(lambda rows: rstar.query(rows, 5)[1]),
        "rtree": Contender(
            lambda: classic.nearest_v(queries, queries, num_results=5, strict=True)[0].reshape(
                -1, 5
            )
        ),
    }
    return against_fastest(Contender(lambda: ours.query(queries, 5).indices), peers, 0)


def grow(threads: int, spread: str) -> Contest:
    points = cloud(spread, 20_000, 2, 0)
    items, probes = list(map(tuple, points.tolist())), points[::100] + 1e-4

    def fill(tree: Any) -> Any:
        for point in items:
            tree.insert(point)
        return tree

    def answer(tree: Any) -> Any:
        return tree.query(probes, 1)[1]

    # rtree, which is far behind in `edit`, would only make this slow.
    rstar = Contender(lambda: fill(rstar_python.PyRTree(2)), answer)
    return Contest(Contender(lambda: fill(RTree(dim=2)), answer), {"rstar-python": rstar})


def edit(threads: int, spread: str) -> Contest:
    """Replace a thousand points by others, and change them back."""
    count, changed = 100_000, 1_000
    points = cloud(spread, count + changed, 2, 0)
    items = list(enumerate(map(tuple, points.tolist())))
    old, new, stored = items[:changed], items[count:], points[:count]
    steps = [*zip(new, old, strict=True), *zip(old, new, strict=True)]
    ours, classic, rstar = RTree(stored), libspatialindex(stored, stored), rstar_python.PyRTree(2)
    # Changing a tree that rstar has bulk loaded can make it panic.
    for number, point in items[:count]:
        rstar.insert(point, number)
    probes = points[::100] + 1e-4

    def by_ours() -> None:
        for (added, point), (removed, _) in steps:
            ours.insert(point, added)
            ours.delete(removed)

    def by_rstar() -> None:
        for (added, point), (removed, place) in steps:
            rstar.insert(point, added)
            rstar.remove_item(place, removed)

    def by_rtree() -> None:
        for (added, point), (removed, place) in steps:
            classic.insert(added, point)
            classic.delete(removed, place)

    peers = {
        "rstar-python": Contender(by_rstar, lambda _: rstar.query(probes, 1)[1].ravel()),
        "rtree": Contender(by_rtree, lambda _: classic.nearest_v(probes, probes, strict=True)[0]),
    }
    return against_fastest(Contender(by_ours, lambda _: ours.query(probes)[1].ravel()), peers, 0)


def fleet(threads: int, spread: str) -> Contest:
    """A step is about the gap between uniform points. Each call goes on from the last."""
    start, rng = cloud(spread, ITEMS, 2, 0), np.random.default_rng(2)
    ticks = [
        (
            rng.choice(ITEMS, ITEMS // 20, replace=False),
            rng.normal(0, ITEMS**-0.5, (ITEMS // 20, 2)),
            cloud(spread, 2_000, 2, 100 + tick),
        )
        for tick in range(60)
    ]
    ours, boost = RTree(start, n_jobs=threads), boostree.RTree.from_points(start, storage="point")

    def simulation(tick: Callable[[Points, Any, Points], Any]) -> Contender:
        positions, upcoming = start.copy(), cycle(ticks)

        def call() -> list[Any]:
            found = []
            for ids, steps, queries in islice(upcoming, 3):
                positions[ids] += steps
                found.append(tick(positions, ids, queries))
            return found

        return Contender(call)

    def by_ours(positions: Points, ids: Any, queries: Points) -> Any:
        ours.update(ids, positions[ids])
        return ours.query(queries, 5).indices

    def by_boostree(positions: Points, ids: Any, queries: Points) -> Any:
        boost.update(ids, positions[ids])
        return boost.knn(queries, 5)[0]

    def by_rebuilding(positions: Points, ids: Any, queries: Points) -> Any:
        # With so few queries for each build, large leaves are best.
        return PyKDTree(positions, leafsize=512).query(queries, 5, sqr_dists=True)[1]

    peers = {"boostree": simulation(by_boostree), "pykdtree, rebuilt": simulation(by_rebuilding)}
    return Contest(simulation(by_ours), peers)
