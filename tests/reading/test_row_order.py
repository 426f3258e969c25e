"""An index remembers the pandas labels of its rows, and refuses a column in another order."""

import pickle
from functools import partial

import geopandas
import numpy as np
import pandas as pd
import pytest

from patternkit._data import RowOrder
from patternkit.series import SeriesIndex
from patternkit.spatial import GeoIndex, GeometryIndex, KDTree, RTree, ScanIndex, build_index
from patternkit.strings import StringIndex

FRAME = pd.DataFrame(
    {"x": [0.0, 1, 2, 3], "y": 0.0, "name": list("abcd"), "is_open": [True, False, False, False]}
)
SHUFFLE = [2, 0, 3, 1]
LABELS = [
    pd.RangeIndex(4),
    pd.Index([7, 3, 5, 1]),
    pd.Index([7, 3, 5, None], dtype="Int64"),
    pd.Index(list("wxyz")),
    pd.Index([0, 1, 0, 1]),
    pd.Index(["a", 1, (2, 3), None], dtype=object),
    pd.CategoricalIndex(list("wxyz")),
    pd.date_range("2020-01-01", periods=4, tz="UTC"),
    pd.interval_range(0, 4),
    pd.MultiIndex.from_product([[1, 2], ["a", "b"]]),
]


def filled(index, *items, **named):
    index.insert(*items, **named)
    return index


def points(frame):
    return geopandas.GeoSeries.from_xy(frame["x"], frame["y"])


ORIGIN = points(FRAME)[0]
#: How to build each, and a query at the first row of `FRAME`.
INDEXES = {
    "k-d tree": (lambda frame: KDTree(frame[["x", "y"]]), [0, 0]),
    "chosen": (lambda frame: build_index(frame[["x", "y"]]), [0, 0]),
    "table": (lambda frame: ScanIndex(frame[["x", "name"]], "gower"), [0, "a"]),
    "R-tree": (lambda frame: RTree(frame[["x", "y"]]), [0, 0]),
    "filled R-tree": (lambda frame: filled(RTree(dim=2), frame[["x", "y"]]), [0, 0]),
    "places": (lambda frame: GeoIndex(lat=frame["y"], lon=frame["x"]), ORIGIN),
    "filled places": (lambda frame: filled(GeoIndex(lat=[], lon=[]), points(frame)), ORIGIN),
    "geometries": (lambda frame: GeometryIndex(points(frame)), ORIGIN),
    "strings": (lambda frame: StringIndex(frame["name"]), "a"),
    "filled strings": (lambda frame: filled(StringIndex(), frame["name"]), "a"),
    "series": (lambda frame: SeriesIndex(frame[["x", "y"]]), [0, 0]),
}


def assert_reads_only(frame, wrong, index, query):
    for call in (
        lambda: index.query(query, allowed=wrong["is_open"]),
        lambda: index.query_pairs(1, allowed=wrong["is_open"]),
        lambda: index.query(query).take(wrong["name"]),
        lambda: index.query_self(max_distance=wrong["x"]),
    ):
        with pytest.raises(ValueError, match=r"another order|one entry for each"):
            call()
    found = index.query(query, allowed=frame["is_open"])
    assert found.take(frame["name"]) == found.take(frame["name"].copy(deep=True)) == ["a"]
    assert found.take(wrong["name"], by="position") == found.take(wrong["name"].to_numpy())


@pytest.mark.parametrize(("build", "query"), INDEXES.values(), ids=INDEXES)
def test_a_column_of_the_frame_before_it_was_shuffled_or_filtered(build, query, tmp_path):
    for frame in (FRAME.iloc[SHUFFLE], FRAME.iloc[[3, 0, 2]]):
        built = build(frame)
        built.save(tmp_path / "index")
        for index in (built, pickle.loads(pickle.dumps(built)), built.load(tmp_path / "index")):
            assert_reads_only(frame, FRAME, index, query)


@pytest.mark.parametrize("labels", LABELS, ids=lambda labels: str(labels.dtype))
def test_a_column_that_was_shuffled_or_filtered_since(labels):
    frame = FRAME.set_axis(labels)
    built = RTree(frame[["x", "y"]])
    for index in (built, pickle.loads(pickle.dumps(built))):
        assert_reads_only(frame, frame.iloc[SHUFFLE], index, [0, 0])
        assert_reads_only(frame, frame.iloc[1:], index, [0, 0])


def test_labels_are_not_taken_for_ids():
    shuffled = FRAME.iloc[SHUFFLE]
    labels = shuffled.index[shuffled["is_open"]]
    for built in (StringIndex(shuffled["name"]), RTree(shuffled[["x"]])):
        item = "a" if isinstance(built, StringIndex) else [0]
        for index in (built, pickle.loads(pickle.dumps(built))):
            for call in (
                partial(index.query, item, allowed=labels),
                partial(index.delete, labels),
                partial(index.update, labels, [item]),
                partial(index.query(item).take, FRAME["name"], by="label"),
            ):
                with pytest.raises(ValueError, match="in the data that the index was built from"):
                    call()
    for built in (StringIndex(FRAME["name"]), StringIndex(shuffled["name"], ids=shuffled.index)):
        for index in (built, pickle.loads(pickle.dumps(built))):
            assert index.query("b", allowed=labels).take(shuffled["name"], by="label") == ["a"]


def test_a_result_carries_the_order_with_it():
    found = pickle.loads(pickle.dumps(KDTree(FRAME[["x"]]).query([0])))
    with pytest.raises(ValueError, match='by="position"'):
        found.take(FRAME["name"][::-1])


def test_a_fresh_column_and_one_that_has_grown_with_the_index_are_read_by_position():
    names = FRAME["name"].set_axis(list("wxyz"))
    index = StringIndex(names)
    assert index.query("b").take(pd.Series(list("ABCD"))) == ["B"]
    index.insert(more := pd.Series(["e"], ["v"]))
    assert index.query("e").take(pd.concat([names, more])) == ["e"]


def test_the_labels_of_one_item_are_not_those_of_rows():
    index = filled(RTree(dim=2), FRAME[["x", "y"]].iloc[0])
    index.insert([[1, 0], [2, 0]])
    assert index.query([2, 0]).take(FRAME["name"]) == ["c"]


def test_ids_and_edges_in_another_order_are_refused():
    ids, places = pd.Series(range(4))[::-1], GeoIndex(lat=[0], lon=[0])
    for call in (
        lambda: StringIndex(FRAME["name"], ids=ids),
        lambda: SeriesIndex(FRAME[["x", "y"]], ids=ids),
        lambda: places.query_box(south=FRAME["y"], west=ids, north=9, east=9),
    ):
        with pytest.raises(ValueError, match="same row labels in different orders"):
            call()


def test_the_order_of_parts_is_that_of_the_whole(rng):
    whole = pd.Series(0, rng.permutation(150_000))
    parts = [RowOrder.of(whole.iloc[slice(*span)]) for span in ((0, 7), (7, 7), (7, None))]
    assert RowOrder.joined(parts).digest == RowOrder.of(whole).digest
    assert RowOrder.joined(parts[::-1]).is_reordering_of(RowOrder.of(whole))
    assert not RowOrder.of(pd.Series(0, np.arange(150_000) + 1)).is_reordering_of(parts[2])


@pytest.mark.parametrize("frame", [FRAME, FRAME.iloc[SHUFFLE]], ids=["plain", "shuffled"])
def test_radii_of_the_rows_that_a_deletion_left(frame):
    for index in (RTree(frame[["x", "y"]]), StringIndex(frame["name"])):
        index.delete(1)
        radii = frame["x"].iloc[index.ids]
        found, expected = (index.query_self(max_distance=r) for r in (radii, radii.to_numpy()))
        assert np.array_equal(found, expected)
