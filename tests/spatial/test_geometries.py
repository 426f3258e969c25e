"""`GeometryIndex` against shapely on every pair."""

import pickle

import geopandas
import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from patternkit import NO_MATCH
from patternkit.spatial import GeoIndex, GeometryIndex, KDTree, RTree, build_index
from patternkit.spatial._shapes import PREDICATES
from tests.oracles import search
from tests.support.checks import assert_same


def shapes(rng, count, kinds=(0, 1, 2, 3)):
    """Points, lines, triangles and boxes on a grid, so that many touch or tie, and some gaps."""
    makers = [
        lambda at: shapely.Point(at),
        lambda at: shapely.LineString([at, at + rng.integers(1, 9, 2) * [1, rng.choice([-1, 1])]]),
        lambda at: shapely.Polygon(at + np.array([[0, 0], [5, 0], [0, 5]])),
        lambda at: shapely.box(*at, *at + rng.integers(1, 7, 2)),
    ]
    made = np.array([makers[rng.choice(kinds)](rng.integers(0, 20, 2)) for _ in range(count)])
    made[1], made[3] = None, shapely.Polygon()
    return made


@given(seed=st.integers(0, 2**32), k=st.sampled_from([1, 4, 70]))
def test_distances_are_shapelys(seed, k):
    rng = np.random.default_rng(seed)
    items, queries = shapes(rng, 60), shapes(rng, 20)
    index, matrix = GeometryIndex(items), shapely.distance(queries[:, None], items)
    finite = 1e9  # The oracle then leaves out missing and empty geometries.
    matrix, square = (
        np.nan_to_num(m, nan=np.inf)
        for m in (matrix, shapely.distance(items[:, None].copy(), items))
    )
    assert_same(index.query(queries, k), search.nearest(matrix, k, finite))
    assert_same(index.query_radius(queries, 3), search.within(matrix, 3))
    assert_same(index.query_pairs(1), search.pairs(square, 1))
    np.fill_diagonal(square, np.inf)
    assert_same(index.query_self(k), search.nearest(square, k, finite))
    radii, allowed = rng.integers(0, 5, 20), rng.random(60) < 0.5
    is_near = (matrix <= radii[:, None]) & allowed
    assert_same([index.count_radius(queries, radii, allowed=allowed)], [is_near.sum(axis=1)])
    found = index.query(queries, k, max_distance=radii, allowed=allowed)
    assert_same(found, search.nearest(np.where(is_near, matrix, np.inf), k, finite))


@pytest.mark.parametrize("predicate", PREDICATES)
@pytest.mark.parametrize("kinds", [((0, 1, 2, 3),) * 2, ((2, 3), (0,)), ((0,), (1, 2))])
def test_predicates_are_shapelys(predicate, kinds):
    rng = np.random.default_rng(0)
    items, queries = shapes(rng, 200, kinds[0]), shapes(rng, 600, kinds[1])
    found = GeometryIndex(items).query_predicate(queries, predicate, n_jobs=2)
    expected = getattr(shapely, predicate)(queries[:, None], items)
    assert_same(found[:2], (np.append(0, expected.sum(axis=1).cumsum()), expected.nonzero()[1]))
    assert not shapely.is_prepared([*items, *queries]).any()


def test_rounding_far_from_the_origin_loses_no_match():
    rng = np.random.default_rng(0)
    ends = 5e6 + rng.random((300, 2, 2))
    ends[:, 1, 1] = ends[:, 0, 1]
    roads, points = shapely.linestrings(ends), shapely.points(5e6 + rng.random((300, 2)))
    matrix = shapely.distance(points[:, None], roads)
    assert GeometryIndex(roads).count_radius(points, matrix.min(axis=1)).min() == 1


def test_a_copy_keeps_the_rows_and_the_crs(tmp_path):
    series = geopandas.GeoSeries(shapes(np.random.default_rng(0), 30), crs=3857)
    index = GeometryIndex(series.to_frame("geometry"))
    index.save(tmp_path / "index")
    for twin in (GeometryIndex.load(tmp_path / "index"), pickle.loads(pickle.dumps(index))):
        assert_same(twin.query(series, 3), index.query(series, 3))
        with pytest.raises(ValueError, match="to_crs"):
            twin.query_predicate(series.set_crs(32633, allow_override=True))


def test_degrees_are_refused_as_distances_but_not_in_predicates():
    zones = geopandas.GeoSeries([shapely.box(0, 0, 2, 2)], crs=4326)
    index = GeometryIndex(zones)
    assert index.query_predicate(shapely.Point(1, 1), "within").indices.tolist() == [0]
    for call in (lambda: index.query(zones), lambda: GeometryIndex(list(zones)).query(zones)):
        with pytest.raises(ValueError, match="estimate_utm_crs"):
            call()


def test_nothing_and_nonsense():
    assert GeometryIndex([]).query(shapely.Point(0, 0)).indices.tolist() == [NO_MATCH]
    assert GeometryIndex([shapely.Point(0, 0)]).query_predicate([]).indptr.tolist() == [0]
    with pytest.raises(TypeError, match=r"geometries\[1\] is a str"):
        GeometryIndex([np.nan, "POINT (0 0)"])
    with pytest.raises(ValueError, match="predicate must be"):
        GeometryIndex([]).query_predicate([], "near")


def test_places_from_a_geoseries():
    lon, lat = np.random.default_rng(0).uniform(-80, 80, (2, 50))
    points = geopandas.GeoSeries.from_xy(lon, lat, crs=4326)
    expected = GeoIndex(lat=lat, lon=lon).query(lat=lat, lon=lon, k=2)
    assert_same(GeoIndex(points).query(points, 2), expected)
    assert GeoIndex(points).query(points[7]).indices.tolist() == [7]
    with pytest.raises(ValueError, match=r"to_crs\(4326\)"):
        GeoIndex(points.to_crs(3857))
    with pytest.raises(TypeError, match="write lat="):
        GeoIndex(np.column_stack([lat, lon]))


def test_boxes_given_as_points_are_refused():
    bounds = geopandas.GeoSeries([shapely.box(0, 0, 2, 2), shapely.box(1, 1, 3, 3)]).bounds
    tree = RTree(bounds.to_numpy())
    for call in (
        lambda: RTree(bounds),
        lambda: tree.query_box([0, 0, 1, 1]),
        lambda: tree.join(tree),
    ):
        with pytest.raises(ValueError, match="from_boxes"):
            call()
    assert RTree(bounds, dim=4).query_box([0, 0, 2, 2]).indices.tolist() == [0]


def test_a_call_for_numbers_names_the_index_that_geometries_need():
    towns = geopandas.GeoSeries(shapely.points([[0, 0], [1, 2]]), crs=4326)
    for build in (KDTree, RTree, build_index):
        with pytest.raises(TypeError, match="GeometryIndex"):
            build(towns)
    with pytest.raises(ValueError, match="GeoIndex"):
        build_index([[0, 0]], "haversine")
    with pytest.raises(ValueError, match="query_radius"):
        GeometryIndex(towns).query_predicate(towns, "dwithin")


def test_ids_replace_row_numbers_in_every_answer(tmp_path):
    rng = np.random.default_rng(0)
    items, queries, ids = shapes(rng, 60), shapes(rng, 20), 3 * rng.permutation(60) + 2
    GeometryIndex(items, ids=ids).save(tmp_path / "index")
    index, plain = GeometryIndex.load(tmp_path / "index"), GeometryIndex(items[ids.argsort()])
    assert index.ids.tolist() == sorted(ids)

    def renamed(rows):
        return np.where(rows == NO_MATCH, NO_MATCH, 3 * (rows % 60) + 2)

    rows = np.arange(5, 40)
    for ours, theirs in [
        (None, None),
        (renamed(rows), rows),
        (np.arange(99) > 9, np.arange(3, 33)),
    ]:
        for method, args in [
            ("query", (queries, 4)),
            ("query_self", (70,)),
            ("query_radius", (queries, 3)),
            ("query_predicate", (queries, "intersects")),
        ]:
            expected = getattr(plain, method)(*args, allowed=theirs)
            found = getattr(index, method)(*args, allowed=ours)
            assert_same(found, expected._replace(indices=renamed(expected.indices)))
        first, second, distances = plain.query_pairs(1, allowed=theirs)
        assert_same(
            index.query_pairs(1, allowed=ours), [renamed(first), renamed(second), distances]
        )
    for wrong in ([1, 1], [0], [-1, 2]):
        with pytest.raises(ValueError, match="id"):
            GeometryIndex(items[:2], ids=wrong)


@pytest.mark.parametrize("kinds", [(0,), (1,), (0, 1, 2, 3)])
@pytest.mark.parametrize("k", [1, 9])
def test_copies_are_told_from_other_shapes_in_the_same_box(rng, kinds, k):
    same_box = [
        shapely.LineString([(2, 2), (9, 9)]),
        shapely.LineString([(2, 9), (9, 2)]),
        shapely.box(2, 2, 9, 9),
        shapely.box(2, 2, 9, 9).exterior,
    ]
    items = rng.choice([*shapes(rng, 12, kinds), *same_box * (kinds != (0,))], 150)
    queries, index = shapes(rng, 40), GeometryIndex(items)
    matrix = np.nan_to_num(shapely.distance(queries[:, None], items), nan=np.inf)
    assert_same(index.query(queries, k), search.nearest(matrix, k, 1e9))
    assert_same(index.query_radius(queries, 3), search.within(matrix, 3))
    far = shapely.Point(99, 99)
    assert not index.query(far, max_distance=1).found.any()
    assert index.count_radius(far, 1) == 0


@pytest.mark.parametrize("predicate", PREDICATES)
@pytest.mark.parametrize("count", [5, 20, 45])
def test_predicates_of_a_few_shapes_are_shapelys(rng, predicate, count):
    items, queries = shapes(rng, count), shapes(rng, count)
    expected = getattr(shapely, predicate)(queries[:, None], items)
    for _ in ("plain", "prepared"):
        found = GeometryIndex(items).query_predicate(queries, predicate)
        assert_same(found[:2], (np.append(0, expected.sum(axis=1).cumsum()), expected.nonzero()[1]))
        shapely.prepare([*items, *queries])


@pytest.mark.parametrize("x", [np.inf, -np.inf])
@pytest.mark.parametrize("other", [None, shapely.Point(0, 0)])
def test_an_infinite_coordinate_is_refused(x, other):
    with pytest.raises(ValueError, match=r"X\[1\] has an infinite"):
        GeometryIndex([other]).query([other, shapely.LineString([(0, 0), (x, 1)])])
