"""Runs the main job of an installed patternkit, with nothing but its own dependencies."""

from importlib.resources import files

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits

import patternkit as pk

X, y = load_digits(return_X_y=True)
model = pk.classifiers.KNeighborsClassifier(3).fit(X[::2], y[::2])
assert model.score(X[1::2], y[1::2]) > 0.97
assert pk.classifiers.SVC().fit(X[:300], y[:300]).score(X[:300], y[:300]) > 0.97
np.testing.assert_allclose(pk.distance.cdist(X[:50], X), cdist(X[:50], X))

words = [f"{number * 7919:09d}" for number in range(2000)]
found = pk.strings.StringIndex(words).query([f"{word}?" for word in words])
assert found.indices.ravel().tolist() == list(range(2000))

walks = np.random.default_rng(0).normal(size=(40, 60)).cumsum(axis=1)
slowed = pk.spatial.ScanIndex(walks, "dtw").query(walks.repeat(2, axis=1))
assert slowed.indices.ravel().tolist() == list(range(40))
assert pk.spatial.RTree(walks[:, :2]).query(walks[7, :2]).indices.tolist() == [7]

assert files(pk).joinpath("py.typed").is_file()
print(f"patternkit {pk.__version__} works at the level {pk.simd_level()}")
