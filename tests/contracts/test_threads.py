"""Threads, batches and processes never change an answer."""

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from patternkit.spatial import ScanIndex
from patternkit.strings import levenshtein
from tests.support.calls import CALLS, each_family, over, sample
from tests.support.checks import assert_same
from tests.support.processes import PRELUDE, needs_linux, needs_posix, run_python


@over(CALLS)
@each_family
def test_the_number_of_threads_does_not_matter(call, metric):
    X = sample(metric, 400)
    expected = call(X, metric, n_jobs=1)
    for n_jobs in (2, 5, -1, None):
        assert_same(call(X, metric, n_jobs=n_jobs), expected)


@each_family
@pytest.mark.parametrize("size", [1, 5, 17])
def test_the_batch_size_does_not_matter(simd_level, metric, size):
    index, queries = ScanIndex(sample(metric, 900), metric), sample(metric, 40, seed=1)
    batches = [index.query(queries[start : start + size], 4) for start in range(0, 40, size)]
    assert_same(tuple(map(np.concatenate, zip(*batches, strict=True))), index.query(queries, 4))


@each_family
def test_python_threads_can_share_an_index(metric):
    index = ScanIndex(sample(metric, 1500), metric)
    batches = [sample(metric, 60, seed) for seed in range(12)]
    with ThreadPoolExecutor(6) as pool:
        found = list(pool.map(lambda at: index.query(batches[at], 3, n_jobs=1 + at % 4), range(12)))
    for batch, answer in zip(batches, found, strict=True):
        assert_same(answer, index.query(batch, 3, n_jobs=1))


def test_python_threads_do_not_mix_up_single_pairs():
    lengths = [10, 300, 5000] * 20
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(lambda n: levenshtein("ab" * n, "b" * n), lengths)) == lengths


@needs_posix
def test_a_forked_child_can_repeat_a_threaded_call():
    script = """
        X, words = rng.random((900, 32)), reads(2000, 20)
        index = ScanIndex(words, "levenshtein", n_jobs=2)

        def work():
            results = cdist(X, X, n_jobs=2), cdist(X[:50], X, "dtw"), *index.query(words, 3)
            return [result.tobytes() for result in results]

        expected = work()
        if (child := os.fork()) == 0:
            signal.alarm(30)
            os._exit(0 if work() == expected else 1)
        report([os.waitpid(child, 0)[1], work() == expected])
    """
    assert run_python(PRELUDE, script) == [0, True]


def threads_started(call, **environment):
    """The most threads that run beside the caller during a call."""
    script = f"""
        X, counts, done = rng.random((250, 100)), [], threading.Event()

        def watch():
            while not done.wait(0.002):
                counts.append(len(os.listdir("/proc/self/task")))

        watcher = threading.Thread(target=watch)
        watcher.start()
        before = len(os.listdir("/proc/self/task"))
        while len(counts) < 10:
            {call}
        done.set()
        watcher.join()
        report(max(counts) - before)
    """
    return run_python(PRELUDE, script, **environment)


@needs_linux
def test_omp_num_threads_caps_the_default():
    assert threads_started("pdist(X, 'dtw')", OMP_NUM_THREADS="1") == 0


@needs_linux
def test_an_explicit_number_of_threads_overrides_omp_num_threads():
    assert threads_started("pdist(X, 'dtw', n_jobs=2)", OMP_NUM_THREADS="1") > 0


@needs_linux
@pytest.mark.parametrize("environment", [{}, {"OMP_NUM_THREADS": "many"}], ids=["unset", "garbled"])
def test_the_default_uses_threads_if_there_are_cores(environment):
    has_cores = len(os.sched_getaffinity(0)) > 1
    assert (threads_started("pdist(X, 'dtw')", **environment) > 0) == has_cores


@needs_linux
def test_a_small_call_runs_inline():
    assert threads_started("cdist(X[:3], X[:3])") == 0
