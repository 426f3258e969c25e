"""Columns whose names say that they do not pair up by position are refused."""

from collections import namedtuple
from functools import partial

import geopandas
import numpy as np
import pandas as pd
import pytest

from patternkit.classifiers import KNeighborsClassifier
from patternkit.distance import cdist
from patternkit.evaluation import evaluate
from patternkit.projection import PCA
from patternkit.series import dtw
from patternkit.spatial import KDTree, RTree, ScanIndex

BOUNDS = geopandas.GeoSeries.from_xy([0, 5], [1, 7]).buffer(1).bounds


def frame(names):
    return pd.DataFrame(np.arange(4.0 * len(names)).reshape(4, -1) ** 2, columns=list(names))


def filled(rows):
    tree = RTree(dim=rows.shape[1])
    tree.insert(rows)
    return tree


COMPARISONS = {
    "cdist": cdist,
    "gower": lambda a, b: cdist(a, b, "gower"),
    "dtw": dtw,
    "tree": lambda a, b: KDTree(a).query(b),
    "one row": lambda a, b: ScanIndex(a).query(b.iloc[0]),
    "filled tree": lambda a, b: filled(a).query(b),
    "join": lambda a, b: RTree(a).join(RTree(b)),
}


@pytest.mark.parametrize("compare", COMPARISONS.values(), ids=COMPARISONS)
def test_columns_that_have_moved_are_refused_though_others_are_renamed(compare):
    for first, second in (
        ("abc", "cba"),
        ("abc", "baz"),
        ("abc", "CBA"),
        (["lat", "lon"], ["lng", "lat"]),
        (["latitude", "longitude"], "xy"),
    ):
        with pytest.raises(ValueError, match=r"different orders|do not pair up"):
            compare(frame(first), frame(second))
    for first, second in (("abc", "qbc"), ("abc", "bcd"), (["lon", "lat"], "xy"), ([0, 1], [1, 2])):
        compare(frame(first), frame(second))


def test_listed_rows_must_agree_in_their_order():
    X = frame("ab")
    model = KNeighborsClassifier(1).fit(X.to_numpy(), [0, 0, 1, 1])
    tuples = [namedtuple("Row", "a b")(1, 2), namedtuple("Row", "b a")(2, 1)]
    for rows in ([X.iloc[0], X.iloc[1, ::-1]], tuples):
        for call in (KDTree, KDTree(X).query, model.predict):
            with pytest.raises(ValueError, match="different orders"):
                call(rows)


def test_boxes_are_two_corners_with_the_axes_of_the_tree():
    extents, tree = BOUNDS[["minx", "maxx", "miny", "maxy"]], RTree.from_boxes(BOUNDS.to_numpy())
    for call in (RTree.from_boxes, tree.query_box, tree.query, tree.insert):
        with pytest.raises(ValueError, match="lower corner"):
            call(extents)
    with pytest.raises(ValueError, match="do not pair up"):
        KDTree(frame(["lat", "lon"])).query_box(BOUNDS)
    assert KDTree(frame("xy")).query_box(BOUNDS).indices.tolist() == [0]
    RTree.from_boxes(BOUNDS.set_axis(["left", "top", "right", "bottom"], axis=1))


def test_scores_in_another_order_are_not_inverted():
    model = PCA(2).set_output(transform="pandas").fit(X := frame("ab"))
    np.testing.assert_allclose(model.inverse_transform(model.transform(X)), X, atol=1e-9)
    with pytest.raises(ValueError, match="different orders"):
        model.inverse_transform(model.transform(X).iloc[:, ::-1])


def test_precomputed_distances_list_the_same_patterns_on_both_axes():
    distances, y = pd.DataFrame(cdist(frame("ab"), frame("ab"))), [0, 0, 1, 1]
    model = KNeighborsClassifier(1, metric="precomputed")
    for call in (model.fit, partial(evaluate, model, cv=2)):
        call(distances, y)
        with pytest.raises(ValueError, match="put it in that order"):
            call(distances.iloc[:, ::-1], y)


def test_unnamed_bounds_are_not_searched_for_intersections_as_points():
    with pytest.raises(ValueError, match="from_boxes"):
        RTree(BOUNDS.to_numpy()).query_pairs(0)
    assert len(RTree(BOUNDS.to_numpy(), dim=4).query_pairs(0).first) == 0
