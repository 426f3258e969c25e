"""The objects in data/pickles, which every later release must be able to open.

`python -m tests.support.stored` writes the pickles that are not there yet. Never rewrite one: when
a format changes, add an entry under a new name.
"""

import pickle

from patternkit.classifiers import KNeighborsClassifier
from patternkit.preprocessing import LengthNormalizer
from patternkit.series import SeriesIndex
from patternkit.spatial import ScanIndex
from tests.support.inputs import DATA

POINTS = [[0, 0], [3, 4], [1, 0], [6, 9]]

BUILDERS = {
    "0.1-vectors": lambda: ScanIndex(POINTS, "manhattan", w=[2, 1]),
    "0.1-mahalanobis": lambda: ScanIndex(POINTS, "mahalanobis", VI=[[4, 0], [0, 1]]),
    "0.1-strings": lambda: ScanIndex(["cat", None, "c😀t", ""], "levenshtein", weights=(1, 2, 0.5)),
    "0.1-tokens": lambda: ScanIndex([["the", "cat"], ["a", "dog", 7]], "levenshtein"),
    "0.1-series": lambda: ScanIndex([[0, 3, 3, 0], [0, 0, 3, 0, 1]], "dtw", band=0),
    "0.1-SeriesIndex": lambda: SeriesIndex(
        [[0, 3, 3, 0], [0, 0, 3, 0, 3]], band_fraction=0.1, cost="absolute"
    ),
    "0.1-LengthNormalizer": lambda: LengthNormalizer().fit([[1], [1, 2, 3]]),
    "0.1-classifier": lambda: KNeighborsClassifier(3).fit(POINTS, ["near", "far", "near", "far"]),
}


def path_of(name):
    return DATA / "pickles" / f"{name}.pickle"


if __name__ == "__main__":
    for name, build in BUILDERS.items():
        if not path_of(name).exists():
            path_of(name).write_bytes(pickle.dumps(build(), protocol=5))
