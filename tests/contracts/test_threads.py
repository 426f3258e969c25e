"""Threads, batches and processes never change an answer."""

import os
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest

from patternkit.spatial import ScanIndex
from patternkit.strings import levenshtein
from tests.support.answers import assert_alike
from tests.support.calls import each_family, sample
from tests.support.catalogue import ask, each_entry
from tests.support.checks import assert_same
from tests.support.processes import PRELUDE, needs_linux, outcomes, run_python
from tests.support.samples import BUSY


@each_entry(where=lambda entry: entry.is_threaded)
def test_the_number_of_threads_does_not_matter(entry):
    X, y = entry.sample(*BUSY[entry.data])
    expected = entry.run(X, y, n_jobs=1)
    for n_jobs in (5, -1):
        assert_alike(entry.run(X, y, n_jobs=n_jobs), expected)


@each_entry()
def test_python_threads_can_make_the_same_call_or_share_what_it_made(entry):
    X, y = entry.sample(*BUSY[entry.data])
    call = partial(ask, entry.make(X, y), X) if entry.questions else partial(entry.run, X, y)
    with ThreadPoolExecutor(3) as pool:
        futures = [pool.submit(call) for _ in range(3)]
    expected = call()
    for future in futures:
        assert_alike(future.result(), expected)


@needs_linux
@each_entry()
def test_a_forked_child_can_repeat_a_threaded_call(entry):
    assert outcomes("forks")[entry.name] == "passed"


@each_family
@pytest.mark.parametrize("size", [1, 5, 17])
def test_the_batch_size_does_not_matter(simd_level, metric, size):
    index, queries = ScanIndex(sample(metric, 900), metric), sample(metric, 40, seed=1)
    batches = [index.query(queries[start : start + size], 4) for start in range(0, 40, size)]
    assert_same(tuple(map(np.concatenate, zip(*batches, strict=True))), index.query(queries, 4))


def test_python_threads_do_not_mix_up_single_pairs():
    lengths = [10, 300, 5000] * 20
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(lambda n: levenshtein("ab" * n, "b" * n), lengths)) == lengths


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
@pytest.mark.parametrize("environment", [{}, {"OMP_NUM_THREADS": "1"}], ids=["unset", "capped"])
def test_a_local_dask_cluster_does_not_change_the_default(environment):
    script = """
        import json
        from distributed import Client

        with Client(n_workers=1, dashboard_address=None) as client:
            from patternkit._native import default_threads

            in_worker = client.submit(lambda: __import__("patternkit")._native.default_threads())
            print(json.dumps([default_threads(), in_worker.result()]))
    """
    cores = run_python(PRELUDE, "report(sys.modules['patternkit._native'].default_threads())")
    assert run_python(script, **environment) == [1 if environment else cores, 1]


@needs_linux
def test_a_small_call_runs_inline():
    assert threads_started("cdist(X[:3], X[:3])") == 0
