"""Contests among indexes of lines and polygons. Every contender builds its index as it is timed."""

# The peers are installed only in the benchmark environments.
# mypy: disable-error-code="import-not-found, import-untyped"

from typing import Any

import geopandas
import numpy as np
import sedonadb
import shapely

from benchmarks.case import Contender, Contest
from benchmarks.cases.spatial_support import against_fastest, cloud, in_threads
from patternkit.spatial import GeometryIndex


def database(threads: int, **tables: Any) -> Any:
    """SedonaDB, with the geometries already in its own memory."""
    connection = sedonadb.connect()
    connection.sql(f"SET datafusion.execution.target_partitions = {threads}").execute()
    for name, shapes in tables.items():
        frame = geopandas.GeoDataFrame({"id": np.arange(len(shapes))}, geometry=shapes, crs=3857)
        connection.create_data_frame(frame).to_memtable().to_view(name)
    return connection


def nearest_road(threads: int) -> Contest:
    """Roads are random walks of 20 segments that start in clusters."""
    rng = np.random.default_rng(0)
    headings = rng.uniform(0, 7, (10_000, 1)) + rng.normal(0, 0.3, (10_000, 21)).cumsum(axis=1)
    steps = rng.lognormal(4, 0.7, (10_000, 21, 1)) * np.dstack([np.cos(headings), np.sin(headings)])
    corners = 1e5 * cloud("clustered", 10_000, 2, 0)[:, None] + steps.cumsum(axis=1)
    roads = shapely.linestrings(np.stack([corners[:, :-1], corners[:, 1:]], 2).reshape(-1, 2, 2))
    points = shapely.points(1e5 * cloud("clustered", 100_000, 2, 1))
    sedona = database(threads, points=points, roads=roads)
    sql = """SELECT p.id, ST_Distance(p.geometry, r.geometry) AS d
             FROM points p JOIN roads r ON ST_KNN(p.geometry, r.geometry, 1, false)"""

    def by_shapely() -> Any:
        tree, options = shapely.STRtree(roads), {"return_distance": True, "all_matches": False}
        return in_threads(
            lambda rows: tree.query_nearest(points[rows], **options)[1], len(points), threads
        )

    peers = {
        "shapely": Contender(by_shapely, np.concatenate),
        "GeoPandas": Contender(
            lambda: geopandas.GeoSeries(roads).sindex.nearest(points, False, None, True)[1]
        ),
        "sedonadb": Contender(
            lambda: sedona.sql(sql).to_arrow_table(), lambda table: table.sort_by("id")["d"]
        ),
    }
    ours = Contender(lambda: GeometryIndex(roads, n_jobs=threads).query(points).distances, np.ravel)
    return against_fastest(ours, peers, 1e-6)


def points_in_zones(threads: int) -> Contest:
    """The zones are Voronoi cells, each with about 50 vertices."""
    seeds = shapely.multipoints(cloud("uniform", 10_000, 2, 0))
    cells = shapely.clip_by_rect(shapely.get_parts(shapely.voronoi_polygons(seeds)), 0, 0, 1, 1)
    zones, points = shapely.segmentize(cells, 8e-4), shapely.points(cloud("uniform", 10**6, 2, 1))
    sedona = database(threads, points=points, zones=zones)
    sql = "SELECT z.id FROM points p JOIN zones z ON ST_Within(p.geometry, z.geometry)"

    def sizes(ids: Any) -> Any:
        return np.bincount(np.asarray(ids), minlength=len(zones))

    def by_shapely() -> Any:
        """With the points in the tree, so that it prepares the zones."""
        tree, ids = shapely.STRtree(points), np.arange(len(zones))
        return in_threads(
            lambda rows: ids[rows][tree.query(zones[rows], "contains")[0]], len(zones), threads
        )

    peers = {
        "shapely": Contender(by_shapely, lambda parts: sizes(np.concatenate(parts))),
        "GeoPandas": Contender(
            lambda: geopandas.GeoSeries(points).sindex.query(zones, "contains")[0], sizes
        ),
        "sedonadb": Contender(lambda: sedona.sql(sql).to_arrow_table()["id"], sizes),
    }
    ours = Contender(
        lambda: GeometryIndex(zones, n_jobs=threads).query_predicate(points, "within").indices,
        sizes,
    )
    return against_fastest(ours, peers, 0)
