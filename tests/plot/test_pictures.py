"""Each picture shows the numbers that it was given, on the axes that it was given."""

import io

import numpy as np
import pandas as pd
import polars as pl
import pytest
from matplotlib import pyplot
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.text import Text
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from patternkit import evaluation, feature_selection, plot, series
from patternkit.classifiers import GaussianBayes, KNeighborsClassifier, NaiveBayes
from patternkit.projection import PCA, FisherLDA
from patternkit.spatial import KDTree, RTree
from patternkit.strings import align
from tests.support.estimators import blobs
from tests.support.processes import run_python

X, y = blobs()
AWKWARD = ["$\\broken{$", "_hidden", "a<b>"]
NAMES = np.array(AWKWARD)[y]
PLANE = pd.DataFrame(X[:, :2], columns=AWKWARD[:2])

PICTURES = {
    "comparison": lambda: [evaluation.compare(dict.fromkeys(AWKWARD, NaiveBayes()), X, y)],
    "confusion_matrix": lambda: [evaluation.evaluate(NaiveBayes(), X, NAMES)],
    "curve": lambda: [evaluation.feature_curve(NaiveBayes(), X, y)],
    "decision_regions": lambda: [GaussianBayes().fit(PLANE, NAMES), PLANE, NAMES],
    "distance_ratio": lambda: [evaluation.distance_curve(X)],
    "dtw_alignment": lambda: [X[:20], X[20:50]],
    "eigenfaces": lambda: [FisherLDA().fit(X, y), (2, 2)],
    "kd_cells": lambda: [KDTree(PLANE)],
    "projection": lambda: [make_pipeline(StandardScaler(), PCA()).fit(X), X, NAMES],
    "precision_recall_curve": lambda: [evaluation.evaluate(NaiveBayes(), X, y, scoring="roc_auc")],
    "roc_curve": lambda: [evaluation.evaluate(NaiveBayes(), X, y, scoring="roc_auc")],
    "rtree": lambda: [RTree(PLANE)],
    "scree": lambda: [PCA().fit(X)],
    "selection_path": lambda: [feature_selection.ExhaustiveSelector((1, 3)).fit(X, y)],
    "string_alignment": lambda: [align(AWKWARD, AWKWARD[1:])],
}
LABELLED = ["comparison", "confusion_matrix", "decision_regions", "projection", "string_alignment"]


@pytest.fixture
def ax():
    return Figure(dpi=40).subplots()


def rendered_texts(ax):
    ax.figure.savefig(io.BytesIO(), format="png")
    return {text.get_text() for text in ax.findobj(Text)}


@pytest.mark.parametrize("name", plot.__all__)
def test_it_draws_on_the_axes_and_keeps_labels_as_text(name, ax):
    figures = pyplot.get_fignums()
    assert getattr(plot, name)(*PICTURES[name](), ax=ax) is ax
    assert pyplot.get_fignums() == figures
    assert ax.has_data()
    assert (set(AWKWARD) <= rendered_texts(ax)) == (name in LABELLED)


def test_without_axes_it_makes_a_figure():
    first, second = (plot.scree(PCA().fit(X)) for _ in range(2))
    assert first.figure is not second.figure


def test_true_classes_are_the_rows_of_the_matrix(ax):
    plot.confusion_matrix(evaluation.confusion(list("aaab"), list("abbc")), ax=ax)
    cells = {text.get_position()[::-1]: text.get_text() for text in ax.texts}
    assert [cells[0, column] for column in range(3)] == ["1", "2", "0"]
    assert ax.images[0].get_array().mask[2].all()


def test_the_comparison_shows_each_interval_and_hollows_the_worse(ax):
    result = evaluation.compare({"bad": KNeighborsClassifier(72), "good": GaussianBayes()}, X, y)
    plot.comparison(result, ax=ax)
    for report, bar in zip(result.reports.values(), ax.collections, strict=True):
        assert tuple(bar.get_segments()[0][:, 0]) == report.interval
    assert [dot.get_markerfacecolor() == "white" for dot in ax.lines[:2]] == [False, True]


def test_among_many_classes_one_error_shows():
    truth = np.arange(2600) % 26
    ax = plot.confusion_matrix(evaluation.confusion(truth, np.r_[5, truth[1:]]))
    image, (error,) = ax.images[0], [text for text in ax.texts if text.get_text() == "1"]
    assert image.norm(image.get_array()[0, 5]) > 0.15
    assert (error.get_position(), len(ax.texts)) == ((5, 0), 27)
    assert error.get_size() >= 7
    assert image.colorbar is not None


def test_many_classes_are_named_amid_their_points(ax):
    plot.projection(PCA().fit(X), X, np.arange(len(X)) % 26, ax=ax)
    assert [text.get_text() for text in ax.texts] == list(map(str, range(26)))


def test_a_selection_path_names_the_features(ax):
    selector = feature_selection.SequentialSelector(2).fit(PLANE, y)
    ticks = [text.get_text() for text in plot.selection_path(selector, ax=ax).get_xticklabels()]
    first = selector.best_per_size_[1].features[0]
    assert ticks == [f"1 (+ {AWKWARD[first]})", f"2 (+ {AWKWARD[1 - first]})"]
    assert set(ticks) <= rendered_texts(ax)


@pytest.mark.parametrize("pos_label", [None, "other"])
@pytest.mark.parametrize("picture", ["comparison", "roc_curve", "precision_recall_curve"])
def test_a_picture_names_the_positive_class_and_its_legend_fits(picture, pos_label):
    names = np.where(np.arange(len(y)) % 4, "other", AWKWARD[0])
    models = dict.fromkeys("abc", NaiveBayes())
    result = evaluation.compare(models, X, names, scoring="average_precision", pos_label=pos_label)
    ax = getattr(plot, picture)(result, ax=Figure((4, 4)).subplots())
    ax.figure.savefig(io.BytesIO())
    assert f"of {pos_label or AWKWARD[0]}" in ax.get_xlabel() + ax.get_ylabel()
    box = ax.get_legend().get_window_extent()
    assert box.width <= ax.bbox.width
    if picture == "precision_recall_curve":
        assert box.y0 > ax.transData.transform((0, 1))[1]


def test_a_comparison_has_a_roc_curve_for_each_classifier(ax):
    result = evaluation.compare(dict.fromkeys(AWKWARD, NaiveBayes()), X, y > 0, scoring="roc_auc")
    lines = plot.roc_curve(result, ax=ax).lines
    np.testing.assert_array_equal(lines[2].get_xydata().T, result.reports["a<b>"].roc_curve())
    assert any(text.startswith(AWKWARD[0]) for text in rendered_texts(ax))
    with pytest.raises(ValueError, match='scoring="roc_auc"'):
        plot.roc_curve(evaluation.evaluate(NaiveBayes(), X, y > 0))


@pytest.mark.parametrize("picture", [plot.roc_curve, plot.precision_recall_curve])
@pytest.mark.parametrize("form", ["KNeighborsClassifier(n_neighbors={})", "-" * 30 + "{:<30}"])
def test_long_names_stay_apart_in_a_legend(picture, form, ax):
    models = {form.format(k): NaiveBayes() for k in (3, 5)}
    picture(evaluation.compare(models, X, y > 0, scoring="roc_auc", repeats=1), ax=ax)
    assert len({text.get_text() for text in ax.get_legend().get_texts()}) == 3


def test_a_class_with_an_error_is_not_rounded_to_perfect(ax):
    truth = np.arange(3600) % 12
    report = evaluation.confusion(truth, np.r_[5, truth[1:]])
    texts = plot.confusion_matrix(report, normalize=True, ax=ax).texts
    assert [text.get_text() for text in texts[:3]] == [">99%", "<1%", "100%"]


def test_a_region_is_named_even_if_no_pattern_is_of_its_class(ax):
    model = GaussianBayes().fit(PLANE, y)
    plot.decision_regions(model, PLANE, np.where(y == 1, 0, y), resolution=30, ax=ax)
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["0", "2", "1"]


@pytest.mark.parametrize("kind", [bool, "category"])
def test_a_flag_or_a_category_is_asked_about_only_at_its_own_values(kind, ax):
    frame = pd.DataFrame({"size": X[:, 0], "flag": pd.Series(y > 0).astype(int).astype(kind)})
    model = NaiveBayes().fit(frame, y > 0)
    image = plot.decision_regions(model, frame, y > 0, resolution=20, ax=ax).images[0].get_array()
    assert (image[:10] == image[0]).all()
    assert (image[11:] == image[-1]).all()
    assert (image[0] != image[-1]).any()


def test_values_that_differ_only_by_rounding_have_a_histogram(ax):
    plot.projection(PCA(1).fit(X), np.r_[X[:1], X[:1] + 2e-15], ax=ax)
    assert ax.patches[0].get_data().values.sum() == 2


def test_the_mean_of_centred_images_is_not_drawn(ax):
    plot.eigenfaces(make_pipeline(StandardScaler(), PCA(2)).fit(X), (2, 2), ax=ax)
    assert [text.get_text() for text in ax.texts] == ["1", "2"]


def test_fishers_directions_share_the_separation(ax):
    assert plot.scree(FisherLDA().fit(X, y), ax=ax).get_ylabel() == "Share of the separation"


def test_curves_share_axes(ax):
    result = evaluation.learning_curve(NaiveBayes(), X, y, [9, 60])
    for label in AWKWARD:
        plot.curve(result, label=label, ax=ax)
    assert set(AWKWARD) <= rendered_texts(ax)
    np.testing.assert_array_equal(ax.lines[0].get_xydata().T, [result.sizes, result.accuracy])


@pytest.mark.parametrize("form", [np.array, pd.DataFrame, pl.DataFrame])
def test_each_pattern_lies_in_a_region_of_its_own_colour(form, ax):
    points, labels = np.array([[0, 0], [9, 1], [2, 70]]), ["c", "a", "b"]
    model = KNeighborsClassifier(1).fit(form(points), labels)
    (image,) = plot.decision_regions(model, form(points), labels, resolution=100, ax=ax).images
    left, right, bottom, top = image.get_extent()
    assert image.origin == "lower"
    for dots in ax.collections:
        ((across, up),) = dots.get_offsets()
        pixel = (
            int(100 * (up - bottom) / (top - bottom)),
            int(100 * (across - left) / (right - left)),
        )
        np.testing.assert_allclose(4 * image.get_array()[pixel] - 3, dots.get_facecolor()[0])


def test_a_projection_shows_the_chosen_components(ax):
    model = PCA().fit(X)
    plot.projection(model, X, y, components=(2, 0), ax=ax)
    np.testing.assert_array_equal(
        ax.collections[1].get_offsets(), model.transform(X)[y == 1][:, [2, 0]]
    )
    assert (
        ax.get_xlabel() == f"Component 3 ({model.explained_variance_ratio_[2]:.1%} of the variance)"
    )


def test_one_component_gives_histograms(ax):
    plot.projection(FisherLDA().fit(X, y > 0), X, y > 0, ax=ax)
    assert [steps.get_data().values.sum() for steps in ax.patches] == np.bincount(y > 0).tolist()


def test_the_scree_plot_and_the_eigenfaces_show_the_fit(ax):
    model = PCA(3).fit(np.c_[X, X[:, :2] ** 2])
    total = plot.scree(model, ax=ax).lines[0].get_ydata()
    np.testing.assert_allclose(total, model.explained_variance_ratio_.cumsum())
    _, first, _ = plot.eigenfaces(model, (2, 3), count=2, ax=ax).images
    component = model.components_[0].reshape(2, 3)
    np.testing.assert_allclose(2 * first.get_array() - 1, component / component.max())


@pytest.mark.parametrize("count", [1, 16, 17, 257, 1000, 4200])
def test_the_cuts_of_a_kd_tree_part_its_leaves_and_cross_none(count, rng, ax):
    tree = KDTree(rng.normal(size=(count, 2)) * [3, 1])
    (cuts,) = plot.kd_cells(tree, ax=ax).findobj(LineCollection)
    leaves = tree._tree.levels()[-1].reshape(-1, 4)
    assert len(cuts.get_segments()) == len(leaves) - 1 == (count - 1) // 16
    for start, end in cuts.get_segments():
        assert not ((leaves[:, :2] < end) & (leaves[:, 2:] > start)).all(axis=1).any()


def test_an_rtree_shows_its_points_boxes_and_levels(ax):
    tree = RTree(X[:, :2])
    tree.insert([0, 0, 1, 2])
    points, boxes, *levels = plot.rtree(tree, ax=ax).collections
    assert (len(points.get_offsets()), len(boxes.get_paths())) == (len(X), 1)
    for level, expected in zip(levels, tree.levels(), strict=True):
        assert [
            path.get_extents().extents.tolist() for path in level.get_paths()
        ] == expected.tolist()


@pytest.mark.parametrize(("units", "aspect"), [([1, 2], 1), ([1, 1000], "auto")])
def test_a_tree_is_drawn_to_scale_unless_it_would_be_a_sliver(units, aspect, ax):
    assert plot.kd_cells(KDTree(X[:, :2] * units), ax=ax).get_aspect() == aspect


def test_empty_things_draw_empty_pictures(ax):
    plot.rtree(RTree(dim=2), ax=ax)
    plot.kd_cells(KDTree(np.empty((0, 2))), ax=ax)
    assert "Edit distance 0" in rendered_texts(plot.string_alignment(align("", ""), ax=ax))


def test_the_links_are_the_warping_path(ax):
    a, b = np.array([0, 0, 200, 255, 0], np.uint8), [0, 200, 255, 255, 0, 0]
    options = {"band": 0, "cost": "absolute"}
    links = np.array(plot.dtw_alignment(a, b, ax=ax, **options).collections[0].get_segments())
    path, distance = series.dtw_path(a, b, **options)
    np.testing.assert_array_equal(links[:, :, 0], path)
    assert ax.get_title() == f"DTW distance {distance:.4g}"
    assert links[:, 0, 1].min() > links[:, 1, 1].max()


def test_an_alignment_spells_both_strings(ax):
    plot.string_alignment(align("kitten", "istting", transpose=True), ax=ax)
    above, below = ("".join(text.get_text() for text in ax.texts[row::2]) for row in (0, 1))
    assert (above.replace("-", ""), below.replace("-", "")) == ("kitten", "istting")


def test_the_selection_path_is_the_one_that_was_walked(ax):
    selector = feature_selection.SequentialSelector(3, floating=True).fit(X, y)
    path, _, chosen = plot.selection_path(selector, ax=ax).lines
    assert path.get_xydata().tolist() == [
        [len(each.features), each.score] for each in selector.path_
    ]
    assert chosen.get_xydata().tolist() == [[3, selector.score_]]


@pytest.mark.parametrize(
    ("call", "error", "cause"),
    [
        (lambda: plot.confusion_matrix(np.eye(2)), TypeError, "result of evaluate"),
        (lambda: plot.decision_regions(NaiveBayes().fit(X, y), X, y), ValueError, "two features"),
        (lambda: plot.projection(PCA(2).fit(X), X, components=(0, 2)), ValueError, "0 to 1"),
        (lambda: plot.scree(PCA()), NotFittedError, "not fitted"),
        (lambda: plot.eigenfaces(PCA().fit(X), (3, 3)), ValueError, "of 4 pixels"),
        (lambda: plot.rtree(RTree(X)), ValueError, "two dimensions"),
        (lambda: plot.kd_cells(KDTree(PLANE, "mahalanobis")), ValueError, "whiten"),
        (lambda: plot.dtw_alignment([1], [2], channel=1), ValueError, "channel must be below 1"),
        (lambda: plot.string_alignment(align("a" * 3000, "")), ValueError, "too many to read"),
    ],
)
def test_a_mistake_is_named_before_any_figure_is_made(call, error, cause):
    figures = pyplot.get_fignums()
    with pytest.raises(error, match=cause):
        call()
    assert pyplot.get_fignums() == figures


def test_without_matplotlib_the_extra_is_named():
    script = """
        import json, sys
        sys.modules["matplotlib"] = None
        import patternkit.evaluation
        try:
            patternkit.plot
        except ImportError as error:
            print(json.dumps(error.__notes__))
    """
    assert '".[plot]"' in run_python(script)[0]
