"""Saved indexes whose content was changed and whose checksum was then made to fit.

`python -m tests.support.tampering FOLDER` writes the fuzzer's first inputs.
"""

import struct
import sys
import tempfile
import zlib
from contextlib import suppress
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

from patternkit.series import SeriesIndex
from patternkit.spatial import GeoIndex, KDTree, RTree, ScanIndex
from patternkit.strings import StringIndex

POINTS = np.random.default_rng(0).random((20, 2))
WORDS = ["cat", None, "cart", "", "Zürich", "中" * 70]
INDEXES = {
    "weighted": ScanIndex(POINTS.astype(np.float32), "minkowski", p=3, w=[1, 2]),
    "cosine": ScanIndex(POINTS, "cosine"),
    "sparse": ScanIndex(csr_array(POINTS[:4]), "seuclidean", V=[1, 2]),
    "bits": ScanIndex(POINTS < 0.5, "jaccard"),
    "table": ScanIndex({"a": [1, None, 3], "b": ["x", "y", None]}, "gower"),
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
    "periodic kd": KDTree(POINTS.astype(np.float32), boxsize=1),
    "wide ids": RTree(POINTS, ids=np.arange(20) << 40),
    "boxes": RTree.from_boxes(np.hstack([POINTS, POINTS + 1])),
    "places": GeoIndex(lat=POINTS[:, 0], lon=POINTS[:, 1]),
}
_FOLDER = tempfile.TemporaryDirectory()
_PATH = Path(_FOLDER.name, "index")


_PREAMBLE = struct.Struct("<12sQ")
_ALIGNMENT = 64


def parts_of(body):
    """The magic and version, the header and the arrays of what `body_of` gives."""
    start, length = _PREAMBLE.unpack(body[: _PREAMBLE.size].ljust(_PREAMBLE.size))
    return start, body[_PREAMBLE.size :][:length], body[_PREAMBLE.size :][length:]


def joined(start, header, arrays):
    return _PREAMBLE.pack(start, len(header)) + header + arrays


def body_of(index):
    """A saved index without its checksums, and without the padding after its header."""
    index.save(_PATH)
    start, header, rest = parts_of(_PATH.read_bytes()[:-4])
    return joined(start, header, rest[4 + -(_PREAMBLE.size + len(header) + 4) % _ALIGNMENT :])


def _summed(content):
    return content + zlib.crc32(content).to_bytes(4, "little")


def try_loading(body):
    """Return whether the file loads. It must be refused with ValueError, or else be usable."""
    start, header, arrays = parts_of(body)
    head = _summed(joined(start, header, b""))
    _PATH.unlink(missing_ok=True)  # An earlier index may still map it.
    _PATH.write_bytes(_summed(head + bytes(-len(head) % _ALIGNMENT) + arrays))
    kinds = {type(index) for index in INDEXES.values()}
    kind = next((kind for kind in kinds if f'["{kind.__name__}"'.encode() in body[:40]), KDTree)
    refusal = None
    # A tree is opened in one way, mapped or not.
    for mmap in (True, False) if kind is ScanIndex else (True,):
        try:
            index = kind.load(_PATH, mmap=mmap)
        except ValueError as error:
            refusal = str(error)
        else:
            _use(index)
    assert refusal is None or _PATH.name in refusal
    return refusal is None


def _use(index):
    # Each may be refused for a reason of its own, such as a distance that overflows.
    calls = [lambda: index.query_pairs(1), lambda: index.query(lat=1, lon=1, k=3)]
    calls += [lambda item=item: index.query(item, 3) for item in ("cat", [1.0, 2.0])]
    calls += [
        lambda: index.query_self(2, allowed=[3]),
        lambda: index.query_pairs(1, allowed=[3, 4]),
    ]
    if hasattr(index, "query_box"):
        calls += [lambda: index.query_box([0, 0, 1, 1]), lambda: list(index.iter_nearest([1, 1]))]
    if hasattr(index, "insert"):
        calls += [lambda: index.delete(index.ids[:12]), lambda: index.insert(lat=1, lon=1)]
        calls += [lambda item=item: index.insert(item) for item in ("cut", [1.0, 2.0])]
    for call in calls:
        with suppress(ValueError, TypeError, KeyError):
            call()


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    for name, index in INDEXES.items():
        (folder / name).write_bytes(body_of(index))
