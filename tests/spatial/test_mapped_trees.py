"""A mapped tree shares its pages, and outlives whatever is done to its file between queries."""

import os
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

import numpy as np
import pytest

from patternkit.spatial import KDTree, RTree

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it relies on Linux's mappings")
POINTS = np.random.default_rng(0).random((5000, 2))


@pytest.mark.parametrize("filler", [b"\0", b"\xff", b"\x7f", None])
@pytest.mark.parametrize("kind", [KDTree, RTree])
def test_overwriting_the_file_gives_an_answer_or_an_error(kind, filler, tmp_path):
    kind(POINTS).save(path := tmp_path / "tree")
    tree, size = kind.load(path, mmap=True), path.stat().st_size
    with path.open("r+b") as file:
        file.write(filler * size if filler else np.random.default_rng(0).bytes(size))
    calls = [
        lambda: tree.query(POINTS[0], 3),
        lambda: tree.query(POINTS[:600], 3),
        lambda: tree.query(POINTS[0], allowed=[5, 6]),
        lambda: tree.query(POINTS[:50], allowed=POINTS[:, 0] < 0.1),
        lambda: tree.query_radius(POINTS[:20], 0.01),
        lambda: tree.query_box([0, 0, 0.1, 0.1]),
        lambda: next(tree.iter_nearest(POINTS[0]), None),
        *([] if filler else [lambda: tree.query_pairs(0), lambda: tree.query_self()]),
        *([lambda: tree.insert([0, 0]), lambda: tree.delete(0)] if kind is RTree else []),
    ]
    for call in calls:
        with suppress(ValueError, KeyError):
            call()


def test_a_file_that_is_cut_short_is_reported(tmp_path):
    RTree(POINTS).save(path := tmp_path / "tree")
    tree, changed = (RTree.load(path, mmap=True) for _ in range(2))
    changed.delete(0)
    os.truncate(path, 100)
    for call in (tree.query, tree.insert, lambda _: tree.ids):
        with pytest.raises(ValueError, match="cut short"):
            call([0.5, 0.5])
    assert changed.query(POINTS[1]).indices.tolist() == [1]


READER = """
import sys
from patternkit.spatial import KDTree

def own_memory():
    with open("/proc/self/smaps_rollup") as fields:
        return next(int(line.split()[1]) for line in fields if line.startswith("Anonymous:"))

KDTree([[0, 0, 0]]).count_box([0, 0, 0, 1, 1, 1])
before = own_memory()
tree = KDTree.load(sys.argv[1], mmap=True)
tree.count_box([0, 0, 0, 1, 1, 1], n_jobs=1)
print(own_memory() - before, flush=True)
sys.stdin.read()
"""


def test_four_processes_hold_a_mapped_tree_once(tmp_path):
    points = np.random.default_rng(0).random((1_000_000, 3), np.float32)
    KDTree(points).save(path := tmp_path / "tree")
    kilobytes = 0
    with ExitStack() as stack:
        command, pipe = [sys.executable, "-c", READER, str(path)], subprocess.PIPE
        readers = [
            stack.enter_context(subprocess.Popen(command, stdin=pipe, stdout=pipe))
            for _ in range(4)
        ]
        kilobytes += sum(int(reader.stdout.readline()) for reader in readers)
        for reader in readers:
            mapping = Path(f"/proc/{reader.pid}/smaps").read_text().partition(str(path))[2]
            kilobytes += int(mapping.partition("Pss:")[2].split()[0])
    print(f"{1024 * kilobytes / len(points):.1f} bytes a point in all")
    assert path.stat().st_size <= 20 * len(points)
    assert 0.8 < 1024 * kilobytes / path.stat().st_size < 1.4
