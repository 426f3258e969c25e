"""Seeded, labelled data for the estimators."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from sklearn.datasets import make_classification
from sklearn.feature_extraction.text import TfidfTransformer

Data = tuple[Any, NDArray[Any]]


def clusters(rows: int, features: int, classes: int) -> Data:
    X, y = make_classification(
        rows,
        features,
        n_informative=features // 2,
        n_redundant=0,
        n_classes=classes,
        random_state=0,
    )
    return np.ascontiguousarray(X), y


def blobs(rows: int, features: int, classes: int, gap: float = 1.0) -> Data:
    """Round Gaussian classes of equal size, whose means deviate by `gap` in each feature."""
    rng = np.random.default_rng(0)
    y = rng.permutation(rows) % classes
    return rng.normal(size=(rows, features)) + gap * rng.normal(size=(classes, features))[y], y


def documents(rows: int, words: int = 18_000, classes: int = 20) -> Data:
    """TF-IDF of documents whose words follow Zipf's law. One in twelve is of the class's topic."""
    rng = np.random.default_rng(0)
    y, lengths = rng.integers(classes, size=rows), rng.lognormal(4.7, 0.7, rows).astype(int) + 1
    owners = np.repeat(np.arange(rows, dtype=np.int32), lengths)
    ranks = (words ** rng.random(len(owners))).astype(np.int32) - 1
    topics = rng.integers(words, size=(classes, words), dtype=np.int32)
    used = np.where(rng.random(len(ranks)) < 1 / 12, topics[y[owners], ranks], ranks)
    counts = csr_array((np.ones(len(used)), (owners, used)), shape=(rows, words))
    X = TfidfTransformer().fit_transform(counts)
    # The columns are renumbered, as TfidfVectorizer does, which leaves each row unsorted.
    return csr_array(
        (X.data, rng.permutation(words).astype(np.int32)[X.indices], X.indptr), X.shape
    ), y


def spectrum(rows: int, features: int, rank: int, dtype: type = np.float64) -> NDArray[Any]:
    """Unit noise, plus `rank` directions whose deviations fall as one over their number."""
    rng = np.random.default_rng(0)
    axes = np.linalg.qr(rng.normal(size=(features, rank)))[0] * 100 / np.arange(1, rank + 1)
    X: NDArray[Any] = rng.standard_normal((rows, features), np.float32).astype(dtype, copy=False)
    X += rng.normal(size=(rows, rank)).astype(dtype) @ axes.T.astype(dtype)
    return X
