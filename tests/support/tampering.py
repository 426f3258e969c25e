"""Saved indexes whose content was changed and whose checksum was then made to fit.

`python -m tests.support.tampering FOLDER` writes the fuzzer's first inputs.
"""

import hashlib
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import numpy as np

from patternkit.series import SeriesIndex
from patternkit.spatial import GeoIndex, KDTree, RTree, ScanIndex
from patternkit.strings import StringIndex

POINTS = np.random.default_rng(0).random((20, 2))
WORDS = ["cat", None, "cart", "", "Zürich", "中" * 70]
INDEXES = {
    "weighted": ScanIndex(POINTS.astype(np.float32), "minkowski", p=3, w=[1, 2]),
    "cosine": ScanIndex(POINTS, "cosine"),
    "median": ScanIndex(POINTS, "kmedian", k=2),
    "whitened": ScanIndex(POINTS, "mahalanobis"),
    "warped": ScanIndex([[1, 2, 3], [4], [5, 6]], "dtw", band=1),
    # Long enough to be summarised.
    "series": SeriesIndex([POINTS[:, 0], POINTS[2:, 1]], band_fraction=0.5, cost="absolute"),
    "scanned words": ScanIndex(WORDS, "levenshtein", weights=(1, 2, 2)),
    "words": StringIndex(WORDS, substitutions={("a", "b"): 0.5}, transpose=True),
    "tokens": StringIndex([["the", 2], ["cat"]], ids=[7, 3]),
    "kd": KDTree(POINTS, "manhattan", w=[1, 2]),
    "whitened kd": KDTree(POINTS, "mahalanobis"),
    "boxes": RTree.from_boxes(np.hstack([POINTS, POINTS + 1])),
    "places": GeoIndex(lat=POINTS[:, 0], lon=POINTS[:, 1]),
}
_FOLDER = tempfile.TemporaryDirectory()
_PATH = Path(_FOLDER.name, "index")


def body_of(index):
    """A saved index without its checksum."""
    index.save(_PATH)
    return _PATH.read_bytes()[: -hashlib.sha256().digest_size]


def try_loading(body):
    """Return whether the file loads. It must be refused with ValueError, or else be usable."""
    _PATH.write_bytes(body + hashlib.sha256(body).digest())
    kinds = {type(index) for index in INDEXES.values()}
    kind = next((kind for kind in kinds if f'["{kind.__name__}"'.encode() in body[:40]), KDTree)
    try:
        index = kind.load(_PATH)
    except ValueError as error:
        refusal = str(error)
    else:
        _use(index)
        return True
    assert _PATH.name in refusal
    return False


def _use(index):
    # Each may be refused for a reason of its own, such as a distance that overflows.
    calls = [lambda: index.query_pairs(1), lambda: index.query(lat=1, lon=1, k=3)]
    calls += [lambda item=item: index.query(item, 3) for item in ("cat", [1.0, 2.0])]
    if hasattr(index, "insert"):
        calls += [lambda item=item: index.insert(item) for item in ("cut", [1.0, 2.0])]
    for call in calls:
        with suppress(ValueError, TypeError):
            call()


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    for name, index in INDEXES.items():
        (folder / name).write_bytes(body_of(index))
