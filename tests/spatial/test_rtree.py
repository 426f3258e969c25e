"""What random histories do not reach: refusals, joins, levels, iterators and long turnover."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

from patternkit import NO_MATCH
from patternkit.spatial import KDTree, RTree
from tests.spatial import brute_force
from tests.support.checks import assert_same


def random_boxes(rng, count):
    lows = rng.integers(100, size=(count, 2))
    return np.hstack([lows, lows + rng.integers(5, size=(count, 2))]).astype(float)


REFUSALS = {
    "NaN": (ValueError, lambda tree: tree.insert([[1, 1, 2, 2], [0, 0, np.nan, 1]])),
    "infinite": (ValueError, lambda tree: tree.update(3, (np.inf, 0.0))),
    "row 1 has its minimum": (ValueError, lambda tree: tree.insert([[0, 0, 1, 1], [0, 2, 1, 1]])),
    "row 0 has its minimum": (ValueError, lambda tree: tree.update(0, [0, 2, 1, 1])),
    "2 for a point or 4 for a box": (ValueError, lambda tree: tree.insert([1, 2, 3])),
    "id 7 is already": (ValueError, lambda tree: tree.insert([[0, 0], [1, 1]], [900, 7])),
    "id 8 is already": (ValueError, lambda tree: tree.insert([0, 0], 8)),
    "900 occurs more": (ValueError, lambda tree: tree.insert([[0, 0], [1, 1]], [900, 900])),
    "5 occurs more": (ValueError, lambda tree: tree.delete([5, 6, 5])),
    "not -1": (ValueError, lambda tree: tree.insert([0, 0], -1)),
    f"not {NO_MATCH}": (ValueError, lambda tree: tree.insert([0, 0], NO_MATCH)),
    f"not {2**64 + 5}": (ValueError, lambda tree: tree.insert([0, 0], 2**64 + 5)),
    f"not {2**63}": (ValueError, lambda tree: tree.insert([[0, 0]], np.uint64([2**63]))),
    "not float": (TypeError, lambda tree: tree.delete([1.0])),
    "not bool": (TypeError, lambda tree: tree.delete(True)),
    "number of ids": (ValueError, lambda tree: tree.update([1, 2], [[0, 0]])),
    "id 600 is not": (KeyError, lambda tree: tree.delete(range(601))),
    "id -3 is not": (KeyError, lambda tree: tree.delete(-3)),
    f"not {2**70}": (KeyError, lambda tree: tree.delete(2**70)),
    "id 901 is not": (KeyError, lambda tree: tree.update([1, 901], [[0, 0], [1, 1]])),
    "needs dim": (ValueError, lambda tree: RTree()),
    "dim is 3": (ValueError, lambda tree: RTree([[0, 0]], dim=3)),
    "dim must be at most": (ValueError, lambda tree: RTree(dim=2**60)),
    "a minimum and a maximum": (ValueError, lambda tree: RTree.from_boxes([[0, 0, 1]])),
    "4 occurs more": (ValueError, lambda tree: RTree([[0], [1]], ids=[4, 4])),
    "3 dimensions": (ValueError, lambda tree: tree.join(RTree(dim=3))),
    "must be an RTree": (TypeError, lambda tree: tree.join(KDTree([[0, 0]]))),
    "one query": (ValueError, lambda tree: tree.iter_nearest([[0, 0], [1, 1]])),
}


@pytest.mark.parametrize("cause", REFUSALS)
def test_a_refused_call_names_its_cause_and_changes_nothing(rng, cause):
    kind, call = REFUSALS[cause]
    tree = RTree(rng.random((600, 2)))
    before = tree.query([0, 0], 700)
    with pytest.raises(kind, match=cause):
        call(tree)
    assert_same(tree.query([0, 0], 700), before)
    assert tree.insert([0, 0]) == 600
    tree._tree.verify()


def test_chosen_ids_are_never_reused_and_never_wrap():
    tree = RTree([[0.0]], ids=[NO_MATCH - 2])
    tree.delete(NO_MATCH - 2)
    assert tree.insert([[1]]).tolist() == [NO_MATCH - 1]
    with pytest.raises(ValueError, match="no ids are left"):
        tree.insert([2])
    assert tree.insert([2], ids=0) == 0


def test_empty_batches_change_nothing():
    tree = RTree(dim=2)
    assert tree.insert([]).tolist() == []
    tree.delete([])
    tree.update([], [])
    assert (len(tree), tree.levels(), list(tree.iter_nearest([0, 0]))) == (0, [], [])


def test_distances_past_the_range_of_their_squares_are_right(simd_level):
    tree = RTree(dim=2)
    for scale in np.arange(1, 200):
        tree.insert(np.array([3e200, 4e200, 9e200, 9e200]) * scale)
    tree.insert([-3e-200, -4e-200])
    assert tree.query([0, 0], 3).distances == pytest.approx([5e-200, 5e200, 1e201], 1e-15, 0)
    tree._tree.verify()


@pytest.mark.parametrize("r", [0, 3])
def test_a_join_lists_every_close_pair_across_two_trees(simd_level, rng, r):
    ours, theirs = random_boxes(rng, 700), random_boxes(rng, 300)
    table = brute_force.box_distances(ours, theirs)
    first, second = np.nonzero(table <= r)
    order = np.lexsort((second, first, table[first, second]))
    found = RTree.from_boxes(ours, 1000 + np.arange(700)).join(RTree.from_boxes(theirs), r)
    assert_same(found, (1000 + first[order], second[order], table[first, second][order]))


@pytest.mark.parametrize("first_id", [0, 2**31 - 300_001, 2**31])
def test_boxes_of_every_size_list_their_ids_in_order(simd_level, rng, first_id):
    ids, ends = first_id + rng.permutation(300_000), [*range(140), 1000, 5000, 299_999]
    found = RTree(np.arange(300_000)[:, None], ids=ids).query_box([[0, end] for end in ends])
    assert_same(found.indices, np.concatenate([np.sort(ids[: end + 1]) for end in ends]))


def test_a_tree_joins_itself():
    tree = RTree.from_boxes([[0, 1], [1, 2], [5, 6]])
    assert_same(tree.join(tree)[:2], ([0, 0, 1, 1, 2], [0, 1, 0, 1, 2]))


def test_each_level_of_rectangles_covers_the_next(rng):
    boxes, tree = random_boxes(rng, 1000), RTree(dim=2)
    for box in boxes:
        tree.insert(box)
    levels = [*tree.levels(), boxes]
    assert levels[0].tolist() == [[*boxes.min(axis=0)[:2], *boxes.max(axis=0)[2:]]]
    assert len(levels) == 4
    for above, below in pairwise(levels):
        assert brute_force.box_relation(below, above, "contains").any(axis=1).all()


def test_an_iterator_goes_on_through_changes():
    tree, seen = RTree(np.arange(100.0)[:, None]), []
    for _, number in tree.iter_nearest([0]):
        seen.append(number)
        tree.delete(number)
        if number == 10:
            tree.delete(range(12, 100))
            tree.insert([[3], [50]])
    assert seen == [*range(12), 101]


def test_ten_turnovers_neither_grow_nor_spoil_the_tree(simd_level, rng):
    count, batch = 10_000, 200
    points, sizes = rng.random((11 * count, 3)), []
    tree = RTree(points[:count])
    for first in range(0, 10 * count, batch):
        tree.delete(np.arange(first, first + batch))
        tree.insert(points[count + first :][:batch])
        sizes.append(tree.nbytes)
    tree._tree.verify()
    assert sizes[-1] < 1.05 * sizes[len(sizes) // 4]
    assert sizes[-1] < 4 * points[:count].nbytes

    def leaves_met(index):
        windows = np.hstack([points[:300], points[:300] + 0.05])
        return brute_force.box_relation(windows, index.levels()[-1], "intersects").sum()

    assert leaves_met(tree) < 1.5 * leaves_met(RTree(points[-count:]))


def test_duplicates_inserted_from_the_last_id_down_still_give_the_first():
    tree = RTree(dim=1)
    for number in range(5000, 0, -1):
        tree.insert([1, 2], number)
    assert tree.query([[0], [1.5]], 3).indices.tolist() == [[1, 2, 3]] * 2


@pytest.mark.parametrize("method", ["query_box", "count_box"])
def test_boxes_with_their_columns_in_another_order_are_refused(method):
    boxes = pd.DataFrame([[5, 0, 6, 1]], columns=["x0", "y0", "x1", "y1"])
    tree = RTree.from_boxes(boxes)
    assert tree.count_box(boxes).tolist() == [1]
    with pytest.raises(ValueError, match="different orders"):
        getattr(tree, method)(boxes[["y0", "x0", "y1", "x1"]])


@pytest.mark.parametrize("ids", [{0, 2}, {0: "van", 2: "bus"}.keys()])
def test_any_set_of_ids_serves_where_order_does_not_matter(ids):
    tree = RTree([[0], [1], [2]])
    assert tree.query([1], 3, allowed=ids).indices.tolist() == [0, 2, NO_MATCH]
    tree.delete(ids)
    assert tree.query([1], 2).indices.tolist() == [1, NO_MATCH]


@pytest.mark.parametrize("spacing", [1, 7, 9, 2**40])
@pytest.mark.parametrize("count", [127, 128])
@pytest.mark.parametrize("width", [2, 4])
def test_batches_agree_however_they_are_applied(rng, spacing, count, width):
    ids, boxes = spacing * np.arange(600), np.tile(random_boxes(rng, 600)[:, :2], 2)
    tree, chosen = RTree(boxes[:, :2], ids=ids), rng.permutation(600)[:count]
    moved = random_boxes(rng, count)[:, :width]
    for absent in (-1, ids[-1] + 1):
        with pytest.raises(KeyError, match=str(absent)):
            tree.update([*ids[chosen[1:]], absent], moved)
    with pytest.raises(ValueError, match="already"):
        tree.insert(moved, ids[chosen])
    tree.update(ids[chosen], moved)
    tree.delete(ids[chosen])
    with pytest.raises(KeyError):
        tree.delete(ids[chosen])
    tree.insert(moved, ids[chosen])
    tree._tree.verify()
    boxes[chosen], queries = np.tile(moved, 4 // width), random_boxes(rng, 5)
    table = brute_force.box_distances(queries, boxes)
    assert_same(tree.query(queries, 600), brute_force.nearest(table, ids, 600))


@pytest.mark.parametrize("dim", [6, 7, 12, 13, 65])
@pytest.mark.parametrize("form", [list, tuple, np.float32, np.float64])
def test_one_item_of_any_width_is_read_as_in_a_batch(rng, dim, form):
    points = rng.integers(9, size=(50, dim)).astype(float)
    tree, point = RTree(points), rng.integers(9, size=dim).astype(float)
    for row in (point, np.hstack([point, point + 1])):
        tree.update(3, form(row))
        assert_same(tree.query(form(row), 5), [each[0] for each in tree.query([row], 5)])
        assert_same(tree.query_radius(form(row), 12), tree.query_radius([row], 12))
        assert tree.query([row]).indices[0, 0] == 3
    for wrong in (point[1:], np.ones(2 * dim + 1), np.append(point[1:], np.nan)):
        with pytest.raises(ValueError, match=r"features|NaN"):
            tree.query(form(wrong))


@pytest.mark.parametrize("queries", [1, 5, 8, 9, 40])
def test_a_few_queries_find_many_far_allowed_items(rng, queries):
    points, near = rng.integers(999, size=(4000, 2)), rng.integers(9, size=(queries, 2))
    ids = np.sort(points.sum(axis=1).argsort()[-900:])
    table = brute_force.box_distances(np.tile(near, 2), np.tile(points[ids], 2))
    assert_same(KDTree(points).query(near, 3, allowed=ids), brute_force.nearest(table, ids, 3))
