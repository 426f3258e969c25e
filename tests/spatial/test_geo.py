"""Places at the poles, across the antimeridian and in real data."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

from examples import moving_fleet, reverse_geocoding
from patternkit.spatial import GeoIndex
from tests.spatial import brute_force
from tests.support.checks import assert_same

DEGREE = math.pi * brute_force.EARTH_RADIUS / 180


@pytest.mark.parametrize(
    ("place", "query", "degrees"),
    [
        ((0, 179.5), (0, -179.5), 1),
        ((0, 180), (0, -180), 0),
        ((10, 350), (10, -10), 0),
        ((89, 0), (89, 180), 2),
        ((90, 12), (90, -140), 0),
        ((-90, 0), (90, 0), 180),
        ((0, 0), (1e-7, 180), 180 - 1e-7),
        ((0, 0), (1e-9, 0), 1e-9),
    ],
)
def test_known_arcs_have_their_lengths(place, query, degrees):
    found = GeoIndex(lat=place[:1], lon=place[1:]).query(lat=query[0], lon=query[1])
    assert found.distances.tolist() == [pytest.approx(degrees * DEGREE, 1e-13, 0)]


@pytest.mark.parametrize(
    ("box", "ids"),
    [
        ((-10, 170, 10, -170), [0, 1, 2, 3]),
        ((-10, 170, 10, 190), [0, 1, 2, 3]),
        ((-10, -170, 10, 170), [4]),
        ((-10, 179, 10, 180), [2, 3]),
        ((-10, -180, 10, -179), [2, 3]),
        ((-90, -180, 90, 180), [0, 1, 2, 3, 4, 5, 6]),
        ((0, 0, 0, 0), [4]),
        ((80, 100, 90, 110), [5]),
        ((80, 0, 89.5, 10), [6]),
    ],
)
def test_boxes_wrap_and_reach_the_poles(simd_level, box, ids):
    index = GeoIndex(lat=[0, 0, 0, 0, 0, 90, 89], lon=[175, -175, 180, -180, 0, 5, 5])
    edges = dict(zip(["south", "west", "north", "east"], box, strict=True))
    assert index.query_box(**edges).indices.tolist() == ids
    assert index.count_box(**edges) == len(ids)


def test_many_boxes_may_share_an_edge(rng):
    places, wests = rng.uniform([-90, -180], [90, 180], (5000, 2)), rng.uniform(-180, 180, 600)
    inside = np.array([brute_force.in_sector(places, -20, west, 5, west + 40) for west in wests])
    index = GeoIndex(lat=places[:, 0], lon=places[:, 1])
    found = index.query_box(south=-20, west=wests, north=5, east=wests + 40)
    assert_same(found, brute_force.related(inside, np.arange(5000)))


def test_pairs_and_the_iterator_follow_great_circles(rng):
    places, ids = rng.uniform([-90, -180], [90, 180], (400, 2)), 3 * np.arange(400)
    index = GeoIndex(lat=places[:, 0], lon=places[:, 1], ids=ids)
    table = brute_force.great_circles(places, places)
    found, expected = index.query_pairs(5e5), brute_force.pairs(table, ids, 5e5)
    assert_same(found[:2], expected[:2])
    assert_allclose(found.distances, expected[2], rtol=1e-9)
    ranked = index.iter_nearest(lat=places[0, 0], lon=places[0, 1])
    assert [number for _, number in ranked] == ids[table[0].argsort()].tolist()


def test_ids_past_the_end_of_a_mask_are_not_allowed():
    index = GeoIndex(lat=[0, 1, 2], lon=[0, 0, 0], ids=[9, 0, 1])
    assert index.query(lat=0, lon=0, allowed=[False, True]).indices.tolist() == [1]


REFUSALS = {
    "row 1; are lat and lon swapped": lambda index: GeoIndex(lat=[35, 139], lon=[0, 35]),
    "139.7 in row 0; are lat and lon swapped": lambda index: index.query(lat=139.7, lon=35.7),
    "-91.0 in row 0": lambda index: index.insert(lat=-91.0, lon=0.0),
    "95.0 in row 0": lambda index: index.update(0, lat=95, lon=0),
    "north and east swapped": lambda index: index.query_box(south=0, west=0, north=120, east=9),
    "south is above north": lambda index: index.query_box(south=9, west=0, north=0, east=9),
    "differ in length": lambda index: index.count_box(south=[0], west=[0, 1], north=1, east=2),
    "lon has NaN": lambda index: index.insert(lat=[0, 0], lon=[0, None]),
    "but lon has shape": lambda index: index.query(lat=[0, 1], lon=[0]),
    "must be sequences": lambda index: GeoIndex(lat=0, lon=0),
}


@pytest.mark.parametrize("cause", REFUSALS)
def test_a_refused_call_names_its_cause_and_changes_nothing(cause):
    index = GeoIndex(lat=[1], lon=[2])
    with pytest.raises(ValueError, match=cause):
        REFUSALS[cause](index)
    assert list(index.iter_nearest(lat=1, lon=2)) == [(0, 0)]


def test_reverse_geocoding_finds_real_places(capsys):
    reverse_geocoding.main()
    lines = capsys.readouterr().out.splitlines()
    assert [line[-2:] for line in lines[1:5]] == ["FR", "SJ", "FJ", "AQ"]


def test_the_fleet_example_serves_every_request(capsys):
    moving_fleet.main(vehicles=5000, ticks=3)
    assert capsys.readouterr().out.count("200 of 200 requests") == 3
