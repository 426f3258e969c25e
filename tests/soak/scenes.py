"""What `test_pressure` runs in a fresh interpreter, where a crash ends nothing else."""

import warnings
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from patternkit import sequences, spatial, strings
from tests.support.answers import noting
from tests.support.limits import assert_prompt, memory_cap
from tests.support.pressure import CASES, ROOMY_MB, crowd, refusals, squeeze, steps

SECONDS_PER_STEP = 1
BUILD_SECONDS = 5


def prepared(name, count):
    entry, layout = CASES[name]
    warnings.simplefilter("ignore")
    # Libraries that are loaded on first use, and BLAS's buffers, cannot be refused cleanly.
    with suppress(ValueError):
        entry.run(*entry.sample())
    np.ones((500, 500)) @ np.ones((500, 500))
    return entry, *crowd(entry.data, layout, count)


def with_little_memory(name, seed):
    caps_mb = np.geomspace(20, 700, 10) * np.random.default_rng(seed).uniform(1, 1.5)
    squeeze(*prepared(name, 3_000_000), [1, *caps_mb], SECONDS_PER_STEP, BUILD_SECONDS)


def with_ctrl_c(name):
    entry, X, y = prepared(name, 500_000)
    for step, _, call in steps(entry, X, y, BUILD_SECONDS):
        with noting(step), memory_cap(ROOMY_MB), suppress(MemoryError, *refusals(X)):
            assert_prompt(call, SECONDS_PER_STEP)


def build_save_and_load(kind, X):
    with TemporaryDirectory() as folder:
        kind(X).save(path := Path(folder, "index"))
        kind.load(path)


def points(*shape):
    return np.random.default_rng(0).random(shape)


#: Each prepares a call whose input or output is huge.
GIANTS = {
    "800 MB of vectors": lambda: partial(
        build_save_and_load, spatial.ScanIndex, points(10**6, 100)
    ),
    "800 MB of tree": lambda: partial(build_save_and_load, spatial.KDTree, points(10**7, 8)),
    "4 million strings": lambda: partial(
        build_save_and_load, strings.StringIndex, crowd("strings", "many", 4 * 10**6)[0]
    ),
    "10 million hits": lambda: partial(strings.find, "a", "ab" * 10**7, max_distance=0),
    "10 million sites": lambda: partial(sequences.search, "A", ["AC" * 10**7], max_distance=0),
    "30 million pairs of a tree": lambda: partial(spatial.KDTree(points(7750, 2)).query_pairs, 2),
    "30 million pairs of a scan": lambda: partial(
        spatial.ScanIndex(points(7750, 2)).query_pairs, 2
    ),
    "30 million pairs of strings": lambda: partial(
        strings.StringIndex(["a"] * 7750).query_pairs, 1
    ),
}


def giant_with_ctrl_c(name):
    assert_prompt(GIANTS[name](), 60)
