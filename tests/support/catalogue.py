"""Every public call, with the data that it takes, so that each contract is written once.

An entry's `use` applies the call to patterns and labels. If that makes an index or an estimator,
each of its methods in `QUESTIONS` is then asked about the same patterns.
"""

import inspect
from functools import partial

import numpy as np
import pytest
from sklearn.utils import get_tags

from patternkit import (
    classifiers,
    cluster,
    distance,
    evaluation,
    feature_selection,
    logic,
    preprocessing,
    projection,
    prototypes,
    sequences,
    series,
    spatial,
    strings,
)
from patternkit._data import is_column, take_rows
from tests.support.answers import parts
from tests.support.samples import plain, reach, sample


def patterns_for(index, X):
    """The positional and the named arguments that give patterns to a method."""
    return ((), {"lat": X, "lon": X}) if isinstance(index, spatial.GeoIndex) else ((X,), {})


def _radius(index, X):
    return {"r": float(reach(X)) * (1e5 if isinstance(index, spatial.GeoIndex) else 1)}


def _plainly(thing, name, X, **options):
    patterns, named = patterns_for(thing, X)
    return getattr(thing, name)(*patterns, **named, **options)


def _nearest(index, name, X, **options):
    return _plainly(index, name, X, **{"k": 3} | options)


def _around(index, name, X, **options):
    return _plainly(index, name, X, **_radius(index, X) | options)


def _in_pairs(index, name, X, **options):
    others = [index] if name == "join" else []
    return getattr(index, name)(*others, **_radius(index, X) | options)


def _in_boxes(index, name, X, **options):
    if isinstance(index, spatial.GeoIndex):
        return getattr(index, name)(south=X, west=X, north=90, east=90, **options)
    corners = plain(X)[:, : index.dim] if len(X) else np.empty((0, index.dim))
    return getattr(index, name)(np.hstack([corners, corners + reach(X)]), **options)


#: How to call each method that answers for patterns.
QUESTIONS = {
    "query": _nearest,
    "query_self": lambda index, name, X, **options: index.query_self(**{"k": 2} | options),
    **dict.fromkeys(["query_radius", "count_radius"], _around),
    **dict.fromkeys(["query_pairs", "join"], _in_pairs),
    **dict.fromkeys(["query_box", "count_box"], _in_boxes),
    **dict.fromkeys(["predict", "predict_proba", "predict_log_proba", "transform"], _plainly),
    **dict.fromkeys(["decision_function", "kneighbors", "matches", "log_discriminants"], _plainly),
    **dict.fromkeys(["mahalanobis", "p_values", "score_samples", "query_predicate"], _plainly),
}


def questions(thing):
    return [name for name in QUESTIONS if callable(getattr(thing, name, None))]


def answer(thing, name, X, **options):
    return QUESTIONS[name](thing, name, X, **options)


def ask(thing, X):
    return parts({name: answer(thing, name, X) for name in questions(thing)})


class Entry:
    """A public call on one kind of data in `samples`, with `options` as its keyword arguments.

    `least` is the fewest patterns that it takes: 0, 1, or 2 for more. `traits` are the ways in
    which it is unusual: "gaps" if it takes missing values, and "absolute" if the origin and the
    unit matter to it.
    """

    def __init__(self, public, data, use, least=0, traits="", **options):
        self.public, self.data, self.use = public, data, use
        self.least, self.traits, self.options = least, traits.split(), options
        module = public.__module__.split(".")[1].replace("_native", "strings")
        self.name = f"{module}.{public.__qualname__}-{data}"
        self.defaults = defaults_of(public)
        #: The class whose method this is, if it is one.
        owner = public.__qualname__.rpartition(".")[0]
        self.kind = getattr(inspect.getmodule(public), owner) if owner else public
        self.questions = questions(self.kind)

    def named(self, variant):
        """Tells apart several entries of one call on one kind of data."""
        self.name += f"-{variant}"
        return self

    def sample(self, *shape):
        return sample(self.data, *shape)

    def make(self, X, y, **options):
        return self.use(partial(self.public, **self.options | options), X, y)

    def run(self, X, y, **options):
        """All that the call has to say about some data, as arrays."""
        made = self.make(X, y, **options)
        return ask(made, X) if self.questions else parts(made)

    @property
    def is_supervised(self):
        if self.has("fit"):
            return get_tags(self.public()).target_tags.required
        return self.data == "labels" or self.use in (labelled, judged, ranked)

    @property
    def is_threaded(self):
        """Whether `n_jobs` counts threads. In an evaluation it counts processes."""
        return "n_jobs" in self.defaults and self.use is not judged

    def has(self, method):
        return hasattr(self.kind, method)


def defaults_of(call):
    parameters = inspect.signature(call).parameters.values()
    return {each.name: each.default for each in parameters if each.default is not each.empty}


def alone(call, X, y):
    return call(X)


def twice(call, X, y):
    return call(X, X)


def labelled(call, X, y):
    return call(X, y)


def reversed_too(call, X, y):
    return call(X, backwards(X))


def head_in_whole(call, X, y):
    return call(X[: min(len(X) // 8 + 1, 1000)], X)


def fitted(call, X, y):
    return call().fit(X, y)


def clustered(call, X, y):
    return call().fit_predict(X)


def backwards(X):
    """In reverse, and for pandas under the old row labels, so that rows still pair by position."""
    if hasattr(X, "set_axis"):
        return X[::-1].set_axis(X.index)
    # Arrow cannot reverse every type of column by itself.
    return take_rows(X, range(len(X))[::-1]) if is_column(X) else X[::-1]


def judged(call, X, y):
    return call(classifiers.GaussianBayes(), X, y)


def ranked(call, X, y):
    return call({"bayes": classifiers.GaussianBayes(), "naive": classifiers.NaiveBayes()}, X, y)


def split(call, X, y):
    return list(call().split(X, X))


METRICS = {"vectors": "euclidean", "series": "dtw", "strings": "levenshtein"}


def for_each_metric(public, use, least=0, **options):
    return [Entry(public, data, use, least, metric=METRICS[data], **options) for data in METRICS]


CATALOGUE = [
    *for_each_metric(distance.cdist, twice),
    *for_each_metric(distance.pdist, alone),
    *for_each_metric(distance.paired, reversed_too),
    Entry(strings.levenshtein, "text", reversed_too),
    Entry(strings.similarity, "text", reversed_too),
    Entry(strings.align, "text", reversed_too),
    Entry(strings.find, "text", head_in_whole, 1, max_distance=1),
    Entry(strings.StringIndex, "strings", alone, traits="gaps"),
    Entry(strings.join, "strings", reversed_too, traits="gaps", min_similarity=0.5, keep="all"),
    Entry(strings.deduplicate, "strings", alone, traits="gaps", min_similarity=0.5),
    Entry(strings.StringIndex, "strings", alone, traits="gaps", metric="jaro_winkler").named(
        "jaro"
    ),
    Entry(
        strings.join, "strings", reversed_too, traits="gaps", metric="partial", keep="one_to_one"
    ).named("one-to-one"),
    Entry(
        strings.deduplicate,
        "strings",
        alone,
        traits="gaps",
        metric="damerau",
        max_distance=2,
        method="connected",
    ).named("connected"),
    Entry(strings.assign_barcodes, "dna", head_in_whole, 1, "gaps", max_distance=2),
    Entry(sequences.scores, "dna", twice),
    Entry(sequences.kernel, "dna", twice),
    Entry(sequences.align, "dna", lambda call, X, y: call(X, "GATTACA"), mode="local"),
    Entry(sequences.search, "dna", head_in_whole, 0, "gaps", max_distance=1),
    Entry(series.dtw, "signal", reversed_too, 1),
    Entry(series.msm, "signal", reversed_too, 1, "absolute"),
    Entry(series.twe, "signal", reversed_too, 1, "absolute"),
    Entry(series.erp, "signal", reversed_too, 1, "absolute"),
    Entry(series.lcss, "signal", reversed_too, 1, "absolute"),
    Entry(series.elastic_path, "signal", reversed_too, 1, "absolute", metric="msm"),
    Entry(series.dtw_path, "signal", reversed_too, 1),
    Entry(series.find, "signal", head_in_whole, 1, "gaps", k=3),
    Entry(series.resample, "signal", alone, 1, length=7),
    Entry(series.SeriesIndex, "series", alone),
    Entry(series.tune_band, "series", labelled, 2),
    Entry(series.barycenter, "series", alone, 1),
    Entry(spatial.ScanIndex, "vectors", alone),
    Entry(spatial.ScanIndex, "series", alone, metric="dtw"),
    Entry(spatial.ScanIndex, "strings", alone, traits="gaps", metric="levenshtein"),
    Entry(spatial.build_index, "vectors", lambda call, X, y: call(X).query(X, 3)),
    Entry(spatial.KDTree, "vectors", alone),
    Entry(spatial.RTree, "vectors", alone),
    Entry(spatial.RTree.from_boxes, "boxes", alone),
    Entry(spatial.GeoIndex, "signal", lambda call, X, y: call(lat=X, lon=X), traits="absolute"),
    Entry(spatial.GeometryIndex, "geometries", alone, traits="gaps"),
    Entry(logic.Description.covering, "vectors", alone, 1, "gaps"),
    Entry(logic.DescriptionClassifier, "vectors", fitted, 1, "gaps"),
    *for_each_metric(preprocessing.DistanceFeatures, fitted, 1, prototypes=1),
    *for_each_metric(
        preprocessing.KNeighborsTransformer, fitted, 1, n_neighbors=1, mode="connectivity"
    ),
    Entry(preprocessing.KernelFeatureMap, "vectors", fitted, 1, "absolute"),
    Entry(preprocessing.LengthNormalizer, "series", fitted, 1, length=7),
    Entry(projection.PCA, "vectors", fitted, 2),
    Entry(projection.FisherLDA, "vectors", fitted, 2),
    Entry(cluster.KMeans, "vectors", fitted, 2, n_clusters=2),
    Entry(cluster.KMeans, "series", fitted, 2, n_clusters=2, metric="dtw"),
    *for_each_metric(cluster.KMedoids, fitted, 2, n_clusters=2),
    *for_each_metric(cluster.DBSCAN, clustered, 1, traits="absolute", eps=3, min_samples=2),
    *for_each_metric(prototypes.medoid, alone, 1),
    *for_each_metric(prototypes.ClassPrototypes, fitted, 1, n_prototypes=2),
    Entry(prototypes.MahalanobisOutliers, "vectors", fitted, 2),
    Entry(classifiers.GaussianBayes, "vectors", fitted, 1, "gaps"),
    Entry(classifiers.NaiveBayes, "vectors", fitted, 1, "gaps"),
    *for_each_metric(classifiers.KNeighborsClassifier, fitted, 2, n_neighbors=3),
    *for_each_metric(classifiers.NearestPrototype, fitted, 1),
    Entry(classifiers.Perceptron, "vectors", fitted, 2),
    Entry(classifiers.MinimumSquaredError, "vectors", fitted, 2),
    Entry(classifiers.HoKashyap, "vectors", fitted, 2),
    Entry(classifiers.SVC, "vectors", fitted, 2, probability=True, tol=1e-8),
    Entry(feature_selection.ExhaustiveSelector, "vectors", fitted, 2, n_features_to_select=3),
    Entry(feature_selection.BranchAndBoundSelector, "vectors", fitted, 2),
    Entry(feature_selection.SequentialSelector, "vectors", fitted, 2, floating=True),
    Entry(feature_selection.GeneticSelector, "vectors", fitted, 2, n_generations=3),
    Entry(feature_selection.score_subset, "vectors", labelled, 2, features=[0, 1, 2, 3]),
    Entry(evaluation.evaluate, "vectors", judged, 2, "gaps", cv=2),
    Entry(evaluation.learning_curve, "vectors", judged, 2, "gaps", cv=2, sizes=[6]),
    Entry(evaluation.feature_curve, "vectors", judged, 2, "gaps", cv=2, counts=[3]),
    Entry(evaluation.compare, "vectors", ranked, 2, "gaps", cv=2),
    Entry(evaluation.select_and_test, "vectors", ranked, 2, "gaps", cv=2),
    Entry(evaluation.distance_curve, "vectors", alone, 2),
    Entry(evaluation.Bootstrap, "labels", split, 2, n_splits=2, stratify=True, random_state=0),
    Entry(evaluation.confusion, "labels", lambda call, X, y: call(X, backwards(X)), 1),
    Entry(evaluation.no_information_rate, "labels", lambda call, X, y: call(X, backwards(X)), 1),
    Entry(evaluation.mcnemar, "labels", lambda call, X, y: call(X, X, backwards(X)), 1),
]

_RESULT = "a result, which the calls that return it put under the contracts"
EXEMPT = {
    **dict.fromkeys(["Hits", "Matches", "Neighbors", "Pairs", "Subset", "BandErrors"], _RESULT),
    **dict.fromkeys(["WarpingPath", "Alignment", "BarcodeCalls", "Clusters", "Edit"], _RESULT),
    **dict.fromkeys(["Joined", "StrandHits", "Comparison", "Confusion", "Curve"], _RESULT),
    **dict.fromkeys(["DistanceCurve", "FinalTest", "Interval", "PairTest", "Report"], _RESULT),
    **dict.fromkeys(["NO_MATCH", "Range", "error_632"], "it involves no collection"),
    **dict.fromkeys(["set_simd_level", "simd_level", "simd_levels"], "see test_package.py"),
    **dict.fromkeys(["Alignments", "Records", "Sites"], _RESULT),
    "read": "it takes a file; see tests/sequences",
    "MaxAbsScaler": "it is scikit-learn's",
    "plot": "it draws what other calls return; see tests/plot",
    "distributed": "it needs a cluster; tests/distributed holds it to the local calls' answers",
}


def each_object(*kinds):
    """Like `each_entry`, for indexes and estimators."""
    return each_entry(*kinds, where=lambda entry: entry.questions)


def each_entry(*kinds, where=lambda entry: True):
    """Parametrise a test's `entry` argument, over those that take some kinds of data or all."""
    chosen = [e for e in CATALOGUE if e.data in (kinds or [e.data]) and where(e)]
    return pytest.mark.parametrize("entry", chosen, ids=[entry.name for entry in chosen])
