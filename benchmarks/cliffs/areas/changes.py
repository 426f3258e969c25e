"""Changes to indexes: single items and batches, on each side of every rebuild."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from benchmarks import texts
from benchmarks.cliffs.areas.spatial import SHAPES, Make, uniform
from benchmarks.cliffs.cell import Cell, Race
from patternkit.spatial import GeoIndex, RTree
from patternkit.strings import StringIndex

Build = Callable[[Any], Any]


def places(points: Any) -> GeoIndex:
    return GeoIndex(lat=points[:, 0], lon=points[:, 1])


def replace(index: Any, ids: Any, items: Any) -> None:
    """Leaves the index as large as it was, so that the call can be repeated."""
    index.delete(ids)
    index.insert(items, ids)


def update(index: Any, ids: Any, items: Any) -> None:
    index.update(ids, items)


def batch(change: Any, build: Build, make: Make, stored: int, count: int) -> Race:
    """Each call moves the items, since an update that changes nothing may be skipped."""
    items, ids = make(stored), np.random.default_rng(0).choice(stored, count, replace=False)
    index, there, back = build(items), items[:count], items[-count:]
    builds = 4 if change is replace else 2
    return Race(
        lambda: [change(index, ids, moved) for moved in (there, back)],
        {"new indexes": lambda: [build(items) for _ in range(builds)]},
    )


def moving_places(count: int) -> Race:
    points, ids = 80 * uniform(20_000, 2), np.arange(count)
    index, moves = places(points), (points[-count:], points[:count])

    def move() -> None:
        for to in moves:
            index.update(ids, lat=to[:, 0], lon=to[:, 1])

    return Race(move)


def one_by_one(build: Build, make: Make, count: int) -> Race:
    items = make(count + 1)

    def fill_and_empty() -> None:
        index = build(items[:1])
        for item in items[1:]:
            index.insert(item)
        for number in range(count):
            index.delete(number)

    return Race(fill_and_empty)


def after_inserts(build: Build, make: Make, count: int) -> Race:
    items = make(10_000 + count)
    changed, fresh, queries = build(items[:10_000]), build(items), items[::50]
    for start in range(10_000, len(items), 10):
        changed.insert(items[start : start + 10])
    return Race(
        partial(changed.query, queries, 2), {"a fresh index": partial(fresh.query, queries, 2)}
    )


def after_deletes(build: Build, make: Make, percent: int) -> Race:
    items = make(10_000)
    gone, changed = 100 * percent, build(items)
    for ids in np.arange(gone).reshape(-1, 100):
        changed.delete(ids)
    fresh, queries = build(items[gone:]), items[::50]
    return Race(
        partial(changed.query, queries, 2), {"a fresh index": partial(fresh.query, queries, 2)}
    )


def turnover(count: int) -> Race:
    names = texts.ascii_names(1_000 + count)

    def pass_through() -> None:
        index = StringIndex(names[:1_000], metric="tfidf")
        for start in range(1_000, len(names), 100):
            index.delete(index.insert(names[start : start + 100]))

    return Race(pass_through)


STRINGS: dict[str, tuple[Build, Make]] = {
    metric: (partial(StringIndex, metric=metric), texts.ascii_names)
    for metric in ("levenshtein", "jaro_winkler", "tfidf")
}
KINDS: dict[str, tuple[Build, Make]] = STRINGS | {
    f"tree-{shape}": (RTree, SHAPES[shape]) for shape in ("uniform", "sorted", "grid")
}
BATCHES: list[tuple[str, Make, int, tuple[int, ...]]] = [
    # MIN_REPACKED_BATCH
    ("small-tree", uniform, 1_000, (1, 127, 128, 256)),
    # PACKED_PER_CHANGE
    ("tree", uniform, 40_000, (1, 4_300, 5_000, 5_001)),
    # MAX_COORDINATES_IN_PLACE
    ("wide-tree", partial(uniform, dim=16), 80_000, (8_192, 8_193)),
]
CELLS = [
    *(
        Cell(f"{change.__name__}/{name}", partial(batch, change, RTree, make, stored), sizes)
        for change in (update, replace)
        for name, make, stored, sizes in BATCHES
    ),
    # PACKED_PER_CHANGE
    Cell("update/places", moving_places, (1, 2_500, 2_501)),
    # GROWTH, in Rust and in Python: a batch merges with a segment of up to four times its size.
    *(
        Cell(
            f"{change.__name__}/{name}",
            partial(batch, change, *kind, 10_000),
            (1, 1_900, 2_600),
        )
        for change in (update, replace)
        for name, kind in STRINGS.items()
    ),
    # _REMOVALS_BEFORE_TRIMMING, beyond the 1,000 that are stored.
    Cell("turnover", turnover, (2_000, 2_100)),
    *(
        Cell(f"{call.__name__}/{name}", partial(call, *kind), sizes, 1.1)
        for call, sizes in [
            (one_by_one, (100, 400)),
            (after_inserts, (10, 2_000)),
            (after_deletes, (10, 45, 55)),
        ]
        for name, kind in KINDS.items()
    ),
]
