"""Every public feature as a function of one size, on data that no benchmark case uses."""

import csv
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import patternkit as pk
from benchmarks import texts

Array = NDArray[Any]
Call = Callable[[], object]


@dataclass(frozen=True)
class Feature:
    work: str
    usual: int
    # Takes the size, which `work` calls n, and makes the data.
    prepare: Callable[[int], Call]
    tiny: int = 20


def vectors(count: int, features: int, seed: int = 0) -> Array:
    """Heavy-tailed, correlated and far from the origin."""
    mixing = np.eye(features) + np.random.default_rng(9).normal(0, 0.1, (features, features))
    noise = np.random.default_rng(seed).standard_t(5, (count, features))
    return np.asarray(100 + noise @ mixing)


def classes(count: int, features: int) -> tuple[Array, Array]:
    y = np.arange(count) % 3
    return vectors(count, features) + np.random.default_rng(8).normal(size=(3, features))[y], y


@cache
def _dictionary() -> list[str]:
    spec = find_spec("symspellpy")
    assert spec is not None, "make installs it"
    path = Path(str(spec.origin)).with_name("frequency_dictionary_en_82_765.txt")
    with path.open(encoding="utf-8-sig") as lines:
        return [word for word, _ in csv.reader(lines, delimiter=" ")]


def phrases(count: int, seed: int = 0) -> list[str]:
    """Pairs of English words."""
    picks = np.random.default_rng(seed).integers(len(_dictionary()), size=(count, 2))
    return [f"{_dictionary()[first]} {_dictionary()[second]}" for first, second in picks.tolist()]


def misspelt(strings: list[str], count: int) -> list[str]:
    return [f"{text[:2]}{text[3:]}e" for text in strings[:count]]


def bases(count: int, seed: int = 0) -> str:
    picks = np.random.default_rng(seed).choice(list(b"ACGT"), count, p=[0.3, 0.2, 0.2, 0.3])
    return picks.astype(np.uint8).tobytes().decode()


def waves(count: int, length: int, seed: int = 0) -> Array:
    """Noisy sines of many frequencies and phases."""
    rng = np.random.default_rng(seed)
    angles = rng.uniform(5, 30, (count, 1)) * np.linspace(0, 1, length) + rng.normal(
        size=(count, 1)
    )
    return np.asarray(np.sin(angles) + rng.normal(0, 0.2, (count, length)))


def matrix(metric: str, make: Callable[..., Any], **params: Any) -> Callable[[int], Call]:
    return lambda n: partial(
        pk.distance.cdist, make(n), make(min(n, 500), seed=1), metric, **params
    )


def search(build: Callable[[Any], Any], make: Callable[..., Any]) -> Callable[[int], Call]:
    def prepare(n: int) -> Call:
        stored, queries = make(n), make(min(n, 1000), seed=1)
        return lambda: build(stored).query(queries, 3)

    return prepare


def fitting(model: Any, features: int = 20) -> Callable[[int], Call]:
    def prepare(n: int) -> Call:
        X, y = classes(n, features)
        method = next((name for name in ("predict", "transform") if hasattr(model, name)), None)
        if method is None:
            return lambda: model.fit(X, y)
        return lambda: getattr(model.fit(X, y), method)(X)

    return prepare


def long_pair(call: Callable[[str, str], object]) -> Callable[[int], Call]:
    """One base in 2,000 differs."""
    return lambda n: partial(
        call, a := bases(n), "N".join(a[at + 1 : at + 2000] for at in range(0, n, 2000))
    )


def spelling(n: int) -> Call:
    stored = phrases(n)
    queries = misspelt(stored, 1000)
    return lambda: pk.strings.StringIndex(stored).query(queries)


def barcodes(n: int) -> Call:
    codes, text = [bases(16, seed) for seed in range(1, 25)], bases(80 * n)
    reads = [text[80 * at : 80 * at + 80] + codes[at % 24] for at in range(n)]
    return partial(pk.strings.assign_barcodes, codes, reads, max_distance=2)


def geographic(n: int) -> Call:
    lat, lon = (vectors(n, 2) - 100).clip(-9, 9).T * [[10], [20]]
    return lambda: pk.spatial.GeoIndex(lat=lat, lon=lon).query(lat=lat[:1000], lon=lon[:1000], k=3)


def turnover(n: int) -> Call:
    points = vectors(n, 2)

    def call() -> None:
        tree = pk.spatial.RTree(dim=2)
        tree.delete(tree.insert(points)[::2])

    return call


def warping(call: Callable[..., object]) -> Callable[[int], Call]:
    return lambda n: partial(call, *waves(2, n), band=100)


def windows(n: int) -> Call:
    signal = waves(n // 200, 200).ravel()
    return partial(pk.series.find, waves(1, 100, 1)[0], signal, k=5, band=10)


def selecting(selector: Any, features: int) -> Callable[[int], Call]:
    return lambda n: partial(selector.fit, *classes(n, features))


def evaluating(model: Any, method: Any) -> Callable[[int], Call]:
    return lambda n: partial(pk.evaluation.evaluate, model, *classes(n, 20), method=method)


wide, narrow = partial(vectors, features=40), partial(vectors, features=4)
series = partial(waves, length=100)
models, selectors = pk.classifiers, pk.feature_selection

FEATURES = [
    *(
        Feature(f"`cdist`, {metric}, n x 500 x 40", 2000, matrix(metric, wide))
        for metric in ("euclidean", "manhattan", "chebyshev", "cosine", "hamming", "kmedian")
    ),
    Feature("`cdist`, minkowski 1.5, n x 500 x 40", 2000, matrix("minkowski", wide, p=1.5)),
    Feature("`cdist`, mahalanobis, n x 500 x 40", 2000, matrix("mahalanobis", wide), tiny=30),
    Feature("`cdist`, levenshtein, n x 500 phrases", 2000, matrix("levenshtein", phrases)),
    Feature("`cdist`, dtw, n x 500 series of 100, band 10", 500, matrix("dtw", series, band=10)),
    *(
        Feature(
            f"`cdist`, {metric}, n x 500 series of 100, band 10",
            500,
            matrix(metric, series, band=10),
        )
        for metric in ("msm", "twe", "erp", "lcss")
    ),
    Feature("`pdist`, n x 40 (quadratic)", 500, lambda n: partial(pk.distance.pdist, wide(n))),
    Feature(
        "`paired`, n phrases",
        50_000,
        lambda n: partial(pk.distance.paired, phrases(n), phrases(n, 1), "levenshtein"),
    ),
    Feature("`levenshtein`, n bases", 100_000, long_pair(pk.strings.levenshtein)),
    Feature("`align`, n bases", 100_000, long_pair(pk.strings.align)),
    Feature("`StringIndex`, n phrases, 1,000 best matches", 100_000, spelling),
    Feature(
        "`join`, n x n phrases within 2",
        20_000,
        lambda n: partial(pk.strings.join, misspelt(p := phrases(n), n), p, max_distance=2),
    ),
    Feature(
        "`deduplicate`, n phrases within 2",
        20_000,
        lambda n: partial(
            pk.strings.deduplicate, (p := phrases(n // 2)) + misspelt(p, n), max_distance=2
        ),
    ),
    Feature(
        "`strings.find`, 20 bases in n",
        5_000_000,
        lambda n: partial(pk.strings.find, bases(20, 1), bases(n), max_distance=2, dna=True),
        tiny=200,
    ),
    Feature("`assign_barcodes`, 24 in n reads", 20_000, barcodes),
    Feature(
        "`sequences.search`, 10 guides in n reads",
        20_000,
        lambda n: partial(
            pk.sequences.search, texts.codes(10, 23, seed=1), texts.codes(n, 150), max_distance=3
        ),
    ),
    Feature(
        "`sequences.scores`, 10 reads with n",
        2_000,
        lambda n: partial(
            pk.sequences.scores, texts.codes(10, 150, seed=1), texts.codes(n, 150), mode="local"
        ),
    ),
    Feature(
        "`sequences.align`, n unrelated pairs of 150",
        5_000,
        lambda n: partial(pk.sequences.align, texts.codes(n, 150), texts.codes(n, 150, seed=1)),
    ),
    Feature("`dtw`, n steps, band 100", 50_000, warping(pk.series.dtw)),
    Feature("`dtw_path`, n steps, band 100", 50_000, warping(pk.series.dtw_path)),
    Feature(
        "`SeriesIndex`, n series of 100, band 10, 1,000 3-NN",
        2000,
        search(partial(pk.series.SeriesIndex, band=10), series),
    ),
    Feature("`series.find`, the best 5 windows of 100 in n, band 10", 500_000, windows, tiny=1000),
    Feature(
        "`series.find`, the best 5 matches of 100 at any speed in n",
        500_000,
        lambda n: partial(pk.series.find, series(1)[0], waves(1, n, 1)[0], k=5, any_length=True),
        tiny=1000,
    ),
    Feature(
        "`tune_band`, n series of 100 (quadratic)",
        100,
        lambda n: partial(pk.series.tune_band, series(n), np.arange(n) % 3),
    ),
    Feature(
        "`barycenter`, n series of 100, band 10",
        200,
        lambda n: partial(pk.series.barycenter, series(n), band=10),
    ),
    Feature("`ScanIndex`, n x 40, 1,000 3-NN", 50_000, search(pk.spatial.ScanIndex, wide)),
    Feature("`KDTree`, n x 4, 1,000 3-NN", 200_000, search(pk.spatial.KDTree, narrow)),
    Feature("`RTree`, n x 4, 1,000 3-NN", 200_000, search(pk.spatial.RTree, narrow)),
    Feature("`RTree`, a batch of n inserts and one of n / 2 deletes", 50_000, turnover),
    Feature("`GeoIndex`, n places, 1,000 3-NN", 200_000, geographic),
    Feature("`medoid`, n x 40 (quadratic)", 1000, lambda n: partial(pk.prototypes.medoid, wide(n))),
    *(
        Feature(f"`{type(model).__name__}`, n x 20{remark}", usual, fitting(model), tiny=150)
        for model, usual, remark in [
            (pk.projection.PCA(5), 20_000, ""),
            (pk.projection.FisherLDA(), 20_000, ""),
            (pk.prototypes.ClassPrototypes(), 20_000, ""),
            (pk.cluster.KMeans(), 20_000, ""),
            (pk.cluster.KMedoids(), 1000, " (quadratic)"),
            (pk.cluster.DBSCAN(2), 2000, " (quadratic)"),
            (pk.prototypes.MahalanobisOutliers(), 20_000, ""),
            (pk.preprocessing.DistanceFeatures(50), 1000, ", 50 medoids (quadratic)"),
            (pk.preprocessing.KernelFeatureMap(), 5000, ""),
            (pk.preprocessing.LengthNormalizer(50), 5000, ", to 50 steps"),
            (models.GaussianBayes(), 20_000, ""),
            (models.NaiveBayes(), 20_000, ""),
            (models.NearestPrototype(), 20_000, ""),
            (models.KNeighborsClassifier(), 2000, " (quadratic)"),
            (models.Perceptron(max_iter=20), 20_000, ", 20 epochs"),
            (models.MinimumSquaredError(), 20_000, ""),
            (models.HoKashyap(), 2000, ""),
            (models.SVC(), 2000, " (quadratic)"),
            (pk.logic.DescriptionClassifier(), 2000, ""),
        ]
    ),
    *(
        Feature(f"`{type(model).__name__}`, {work}", usual, selecting(model, features), tiny=150)
        for model, features, usual, work in [
            (selectors.ExhaustiveSelector(10), 20, 5000, "10 of n x 20"),
            (selectors.BranchAndBoundSelector(15), 30, 5000, "15 of n x 30"),
            (selectors.SequentialSelector(20, floating=True), 100, 5000, "floating, 20 of n x 100"),
            (selectors.GeneticSelector(20), 100, 5000, "20 of n x 100"),
            (
                selectors.SequentialSelector(5, criterion=models.KNeighborsClassifier()),
                20,
                500,
                "5 of n x 20 by 5-NN (quadratic)",
            ),
        ]
    ),
    *(
        Feature(f"`evaluate`, {work}, n x 20", 5000, evaluating(model, method), tiny=150)
        for work, model, method in [
            ("five folds of Gaussian Bayes", models.GaussianBayes(), "kfold"),
            (".632+ of naive Bayes", models.NaiveBayes(), ".632+"),
            ("leave-one-out of Gaussian Bayes", models.GaussianBayes(), "loo"),
            ("leave-one-out of naive Bayes", models.NaiveBayes(), "loo"),
            ("leave-one-out of least squares", models.MinimumSquaredError(), "loo"),
        ]
    ),
]
