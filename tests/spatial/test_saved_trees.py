"""Trees keep their content through pickles, files and releases."""

import copy
import pickle

import numpy as np
import pytest

from patternkit.spatial import GeoIndex, KDTree, RTree
from tests.support.checks import assert_same
from tests.support.inputs import DATA

POINTS = np.random.default_rng(0).uniform(-80, 80, (300, 2))
BUILDERS = {
    "weighted": lambda: KDTree(POINTS, "minkowski", p=3, w=[1, 2]),
    "estimated VI": lambda: KDTree(POINTS, "mahalanobis"),
    "empty list": lambda: KDTree([]),
    "points": lambda: RTree(POINTS, ids=np.arange(300) << 40),
    "boxes": lambda: RTree.from_boxes(np.hstack([POINTS, POINTS + 1])),
    "empty": lambda: RTree(dim=2),
    "places": lambda: GeoIndex(lat=POINTS[:, 0], lon=4 * POINTS[:, 1]),
    "no places": lambda: GeoIndex(lat=[], lon=[]),
}


@pytest.mark.parametrize("build", BUILDERS.values(), ids=BUILDERS)
def test_every_kind_of_copy_answers_like_the_original(build, tmp_path):
    index = build()
    index.save(tmp_path / "index")
    loaded = type(index).load(tmp_path / "index")
    for twin in (loaded, pickle.loads(pickle.dumps(index)), copy.deepcopy(index)):
        assert repr(twin) == repr(index)
        assert_same(twin.query_pairs(np.inf), index.query_pairs(np.inf))


def test_a_copy_changes_alone_and_remembers_which_ids_were_used():
    tree = RTree(POINTS)
    tree.delete(299)
    assert copy.copy(tree).insert([0, 0]) == 300
    assert len(tree) == 299


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("points", {"ids": np.zeros(300, np.int64)}),
        ("points", {"ids": np.arange(5)}),
        ("points", {"rows": POINTS * np.nan}),
        ("points", {"dim": 3}),
        ("points", {"next_id": -1}),
        ("boxes", {"rows": np.hstack([POINTS, POINTS - 1])}),
        ("places", {"rows": POINTS * 2}),
        ("weighted", {"patterns": {"matrix": POINTS[:, :1], "columns": None}}),
        ("weighted", {"metric": ("vectors", {"kind": "minkowski", "order": -1.0})}),
        ("weighted", {"metric": ("vectors", {"kind": "minkowski", "weights": -np.ones(2)})}),
        ("weighted", {"metric": ("vectors", {"kind": "mahalanobis", "factor": np.ones((2, 3))})}),
        ("weighted", {"metric": ("vectors", {"kind": "mahalanobis"})}),
    ],
)
def test_a_file_with_a_true_checksum_but_false_content_is_refused(name, change, tmp_path):
    index = BUILDERS[name]()
    # A state may hold the items in place of the tree, as all did in format 1.
    state = {name: value for name, value in index._export().items() if name != "tree"}
    ids, rows = index._items()
    patterns = {"matrix": rows, "columns": None}
    state |= {"ids": ids, "rows": rows, "next_id": 0, "patterns": patterns} | change
    index._export = lambda: state
    index.save(tmp_path / "index")
    with pytest.raises(ValueError, match="damaged"):
        type(index).load(tmp_path / "index")


def test_files_of_format_1_still_answer():
    # Never rewrite these files: when the format changes, add others.
    kdtree = KDTree.load(DATA / "saved" / "1-kdtree.index")
    assert_same(kdtree.query([3, 3], 3), ([1, 7, 9], [1, 2, 0]))
    rtree = RTree.load(DATA / "saved" / "1-rtree.index")
    assert_same(rtree.query([4, 5], 2), ([0, 5], [20, 10]))
    assert rtree.insert([0, 0]) == 31
    places = GeoIndex.load(DATA / "saved" / "1-geo.index")
    assert places.query(lat=0, lon=179, k=2).indices.tolist() == [7, 5]
