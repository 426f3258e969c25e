"""Workers that die, data that stays put, and calls that leave nothing behind."""

import doctest
import gc
import os
import signal
import time
from contextlib import suppress
from functools import partial

import dask.array
import joblib
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from patternkit import distributed, strings
from patternkit.classifiers import NaiveBayes
from patternkit.distributed import ShardedIndex
from patternkit.evaluation import evaluate
from patternkit.feature_selection import ExhaustiveSelector
from patternkit.spatial import KDTree, ScanIndex
from tests.support.checks import assert_same
from tests.support.processes import needs_posix, run_python
from tests.support.words import families


def die_once(fuse):
    """Kill the worker that runs this, if it is the first to find the file."""
    with suppress(FileNotFoundError):
        os.unlink(fuse)
        os.kill(os.getpid(), signal.SIGKILL)


def fatal_gap(fuse, a, b):
    if a[0] < 0:
        die_once(fuse)
    return abs(a - b).sum()


def fatal_read(fuse, rows):
    die_once(fuse)
    return rows


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture
def fuse(client, tmp_path):
    """A file whose test must kill one worker. The cluster then replaces it."""
    path, before = tmp_path / "fuse", set(client.nthreads())
    path.touch()
    yield str(path)
    assert not path.exists()
    client.wait_for_workers(2, timeout=30)
    assert len(before - set(client.nthreads())) == 1
    # This imports the package there. Dask would steer tasks away from a worker that is doing so.
    client.run(die_once, str(path))


@needs_posix
def test_shards_are_rebuilt_when_a_worker_dies_during_a_query(rng, client, fuse):
    X, queries = rng.integers(0, 9, (80, 2)), [[3, 3], [-1, 4]]
    sharded = ShardedIndex(ScanIndex, X, partial(fatal_gap, fuse), shards=4)
    whole = ScanIndex(X, "manhattan")
    assert all(any("build" in str(key) for key in held) for held in client.has_what().values())
    X[:] = 0
    assert_same(sharded.query(queries, 30), whole.query(queries, 30))
    assert_same(sharded.query_pairs(2), whole.query_pairs(2))


@needs_posix
def test_a_join_survives_a_worker_that_dies(rng, fuse):
    words = families(rng, 200, (3, 8))
    left = dask.array.from_array(np.array(words[:100]), 25)
    fatal = left.map_blocks(partial(fatal_read, fuse), meta=np.array([], str))
    found = distributed.join(fatal, words[100:], shards=2)
    assert_same(found, strings.join(words[:100], words[100:]))


@needs_posix
def test_a_subset_search_survives_a_worker_that_dies(rng, fuse):
    X = rng.normal(size=(20, 9))
    selector = ExhaustiveSelector(4, criterion=lambda X, y: fatal_read(fuse, X).sum())
    assert distributed.select(selector, X).subset_ == tuple(sorted(X.sum(axis=0).argsort()[-4:]))


@needs_posix
def test_a_search_through_joblib_survives_a_worker_that_dies(rng, fuse):
    X = rng.normal(size=(400, 6))
    selector = ExhaustiveSelector(2, criterion=lambda X, y: fatal_read(fuse, X).sum())
    with joblib.parallel_config("dask"):
        assert selector.fit(X).subset_ == tuple(sorted(X.sum(axis=0).argsort()[-2:]))


class Fatal(NaiveBayes):
    def fit(self, X, y, fuse):
        die_once(fuse)
        return super().fit(X, y)


@needs_posix
def test_an_evaluation_survives_a_worker_that_dies(rng, fuse):
    X, y = rng.normal(size=(400, 3)), np.arange(400) % 2
    with joblib.parallel_config("dask"):
        found = evaluate(Fatal(), X, y, params={"fuse": fuse})
    assert_array_equal(found.predictions, evaluate(NaiveBayes(), X, y).predictions)


def test_queries_go_to_the_shards_which_go_with_their_index(rng, client):
    def holders():
        return {key: held for key, held in client.who_has().items() if "build" in str(key)}

    gc.collect()
    wait_until(lambda: not holders())
    # Larger than the graph that Dask would warn of.
    index = ShardedIndex(KDTree, rng.random((700_000, 2)))
    # The runs of rows that the cells were cut from are freed a moment later, and stay as recipes.
    wait_until(lambda: sum(map(bool, holders().values())) == 2)
    before = holders()
    for _ in range(20):
        index.query(rng.random((100, 2)))
    assert holders() == before
    assert len({tuple(held) for held in before.values() if held}) == 2
    del index
    wait_until(lambda: not holders())


def test_progress_is_shown_on_request(capsys):
    ShardedIndex(KDTree, [[0], [1]]).query([0], progress=True)
    assert "100%" in capsys.readouterr().out


def test_without_a_client_the_error_says_how_to_start_one():
    script = """
        import json, patternkit
        try:
            patternkit.distributed.join(["a"], ["b"])
        except ValueError as error:
            print(json.dumps(str(error)))
    """
    assert "dask.distributed.Client()" in run_python(script)


@pytest.mark.parametrize("name", distributed.__all__)
def test_the_examples_in_docstrings_hold(name):
    public = {each: getattr(distributed, each) for each in distributed.__all__}
    runner, finder = doctest.DocTestRunner(), doctest.DocTestFinder()
    for transcript in finder.find(public[name], name, module=False, globs=public):
        runner.run(transcript)
    assert (runner.failures, runner.tries > 0) == (0, True)
