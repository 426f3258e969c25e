"""The k-d tree, the R-tree and the geographic index, each on uniform and on clustered data."""

from collections.abc import Callable
from functools import partial

from benchmarks.case import Case, Contest
from benchmarks.cases import spatial_geometries as geometries
from benchmarks.cases import spatial_kdtree as kdtree
from benchmarks.cases import spatial_production as production
from benchmarks.cases import spatial_rtree as rtree

PEERS = [
    "boostree",
    "geoindex-rs",
    "geopandas",
    "napf",
    "pykdtree",
    "rstar-python",
    "rtree",
    "scikit-learn",
    "scikit-learn-intelex",
    "scipy",
    "sedonadb",
    "shapely",
    "vesin",
]


def on_both(name: str, work: str, target: float, prepare: Callable[..., Contest]) -> list[Case]:
    return [
        Case(f"{name}-{spread}", f"{work}, {spread}", target, partial(prepare, spread=spread))
        for spread in ("uniform", "clustered")
    ]


def neighbours(dim: int, k: int) -> list[Case]:
    points, queries = kdtree.SIZES[dim]
    work = f"k-d tree {k}-NN, {queries:,} queries among {points:,} {dim}-D points"
    return on_both(f"kd-{dim}d-k{k}", work, 2, partial(kdtree.nearest, dim=dim, k=k))


CASES = [
    *on_both("kd-build", "k-d tree build, 1,000,000 3-D points", 2, kdtree.build),
    *(case for dim in kdtree.SIZES for k in (1, 10) for case in neighbours(dim, k)),
    *on_both("geo", "Geographic 5-NN, 100,000 queries among 200,000 places", 1.5, kdtree.geo),
    *on_both("classify", "5-NN fit on 200,000 x 6, predict 20,000", 2, kdtree.classify),
    *on_both("r-load", "R-tree bulk load, 200,000 2-D boxes", 1.5, rtree.load),
    *on_both("r-box", "R-tree, 20,000 box queries among 200,000 boxes", 4, rtree.intersect),
    *on_both("r-nearest", "R-tree 5-NN, 20,000 queries among 200,000 points", 3, rtree.nearest),
    *on_both("r-grow", "20,000 inserts into an empty R-tree, a call each", 2, rtree.grow),
    *on_both("r-edit", "4,000 inserts and deletes, a call each, in 100,000 points", 2, rtree.edit),
    *on_both("r-fleet", "3 ticks: 5% of 200,000 points move, then 2,000 5-NN", 2, rtree.fleet),
    Case("map", "Map a saved tree of 10,000,000 points; one query", 100, production.mapped),
    Case("load", "Verified load of that tree", 2, production.verified),
    Case("roads", "Nearest of 200,000 road segments, 100,000 points", 4, geometries.nearest_road),
    Case("zones", "1,000,000 points in 10,000 polygons", 2, geometries.points_in_zones),
    Case("radii", "A radius for each of 100,000 queries", 4, production.own_radii),
    Case(
        "periodic",
        "Periodic pairs among 500,000 points, 20 partners each",
        1,
        partial(production.pairs, count=500_000, partners=20, is_periodic=True),
    ),
    Case(
        "pairs",
        "About 5,000,000 pairs among 100,000 points",
        1,
        partial(production.pairs, count=100_000, partners=110, is_periodic=False),
    ),
    Case("graph", "15-NN graph of 500,000 3-D points, build included", 4, production.graph),
    Case("towns", "1-NN among real places in 2-D, 200,000 queries", 3, production.nearest_town),
    *(
        Case(
            f"allowed-ids-{count}",
            f"1-NN among {count:,} allowed ids of 200,000, 200 calls of one query each",
            1,
            partial(production.few_allowed, count=count),
        )
        for count in (10, 256, 3_000)
    ),
    *(
        Case(
            f"allowed-region-{percent}",
            f"5-NN in a region that holds {percent}% of 1,000,000 points, 10,000 queries",
            2,
            partial(production.region_allowed, percent=percent),
        )
        for percent in (1, 10, 50)
    ),
    Case("single", "k-d tree 5-NN, 5,000 calls of one query each", None, kdtree.single),
]
