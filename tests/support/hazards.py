"""The cases of fork, Ctrl-C and a memory cap. `processes.outcomes` runs them.

Each runs in a forked child, so that one which hangs or ends its process fails alone.
"""

import os
import signal
import threading
import warnings
from contextlib import suppress
from functools import cache, partial

import numpy as np
import pytest

from patternkit import classifiers, distance, evaluation, preprocessing, sequences, spatial, strings
from tests.support import pressure
from tests.support.answers import assert_alike, noting
from tests.support.catalogue import CATALOGUE, answer, ask
from tests.support.limits import assert_prompt, in_child, memory_cap
from tests.support.samples import BUSY, LONG, sample

CAP_MB = 300


def warm_up():
    """Load all that is imported on first use, once for all the children."""
    warnings.simplefilter("ignore")
    for entry in CATALOGUE:
        entry.run(*entry.sample())


def forks():
    def outcome(entry):
        X, y = entry.sample(*BUSY[entry.data])
        options = {"n_jobs": 2} if "n_jobs" in entry.defaults else {}
        expected, made = entry.run(X, y, **options), entry.make(X, y, **options)

        def repeat():
            assert_alike(entry.run(X, y, **options), expected)
            if entry.questions:
                assert_alike(ask(made, X), expected)

        return in_child(repeat)

    warm_up()
    return {entry.name: outcome(entry) for entry in CATALOGUE}


large = cache(sample)


def long_call(entry, question=None):
    X, y = large(entry.data, *LONG[entry.data])
    if question is None:
        return partial(entry.run, X, y)
    return partial(answer, built(entry), question, X)


@cache
def built(entry):
    return entry.make(*large(entry.data, *LONG[entry.data]))


def numbers(*shape):
    return large("vectors", *shape)[0]


def text(length):
    return large("text", length)[0]


#: Each prepares a call. Those after the catalogue's reach kernels that its options do not.
INTERRUPTED = {
    **{entry.name: partial(long_call, entry) for entry in CATALOGUE if not entry.has("query")},
    **{
        f"{entry.name}.{question}": partial(long_call, entry, question)
        for entry in CATALOGUE
        for question in entry.questions
        if entry.has("query")
    },
    "minkowski": lambda: partial(distance.pdist, numbers(12_000, 150), "minkowski", p=2.7),
    "factoring": lambda: partial(
        distance.cdist, X := numbers(2, 3500), X, "mahalanobis", VI=np.eye(3500)
    ),
    "narrow scan": lambda: partial(spatial.ScanIndex(X := numbers(10**6, 12)).query, X),
    "one thread": lambda: partial(distance.pdist, [text(5000)] * 1500, "levenshtein", n_jobs=1),
    "far pairs": lambda: partial(
        spatial.ScanIndex(large("strings", 50_000, 150)[0], "levenshtein").query_pairs, 120
    ),
    "weights": lambda: partial(
        strings.levenshtein, text(10**6), text(10**6)[::-1], weights=(1, 2, 2)
    ),
    "long alignment": lambda: partial(sequences.align, "AC" * 200_000, "GT" * 200_000),
    "long patterns": lambda: partial(
        sequences.search, ["ACGT" * 4000] * 4, ["ACGT" * 100_000], max_distance=500
    ),
    "function": lambda: partial(
        spatial.ScanIndex(X := numbers(20_000, 2), lambda a, b: 1.0).query, X
    ),
}


def interrupt(call):
    def repeat():
        # A Python thread can send the signal only if the call releases the GIL.
        threading.Timer(0.06, os.kill, (os.getpid(), signal.SIGINT)).start()
        while True:
            call()

    signal.signal(signal.SIGINT, signal.default_int_handler)
    assert_prompt(repeat, 1.5, expects_press=True)
    assert distance.cdist(np.eye(200), np.eye(200), "manhattan").sum() == 2 * 200 * 199


def interruptions():
    warm_up()
    return {name: in_child(partial(interrupt, prepare())) for name, prepare in INTERRUPTED.items()}


#: A large value for these asks for time or for workers, and not for memory.
EFFORTS = {"max_iter", "n_generations", "n_init", "n_splits", "repeats", "n_jobs", "progress"}


def huge_options(entry):
    X, y = entry.sample()
    for name in (entry.defaults.keys() | entry.options.keys()) - EFFORTS:
        for size in (10**10, 2**64 + 5):
            with noting(f"{name}={size}"), suppress(MemoryError, ValueError, TypeError):
                entry.run(X, y, **{name: size})


def refuse(call):
    with pytest.raises(MemoryError):
        call()


def crowd(entry, question, **options):
    """Every one of many patterns matches every other."""
    X, y = entry.sample(1)
    X = X * 50_000 if isinstance(X, list) else np.repeat(X, 50_000, axis=0)
    refuse(lambda: answer(entry.make(X, y), question, X, **options))


MANY = np.arange(50_000)
OVERSIZE = {
    **{entry.name: partial(huge_options, entry) for entry in CATALOGUE},
    **{
        f"{entry.name}.{question}": partial(crowd, entry, question, **options)
        for entry in CATALOGUE
        for question, options in [
            ("query", {"k": 50_000}),
            ("query_radius", {}),
            ("query_pairs", {}),
            ("query_box", {}),
            ("join", {}),
        ]
        if question in entry.questions
    },
    "join": lambda: refuse(
        lambda: strings.join(["a"] * 50_000, ["a"] * 50_000, max_distance=0, keep="all")
    ),
    "keyed join": lambda: refuse(
        lambda: strings.join(
            ["a"] * 50_000,
            ["a"] * 50_000,
            max_distance=0,
            keep="all",
            left_keys=MANY % 2,
            right_keys=MANY % 2,
        )
    ),
    "hits": lambda: refuse(lambda: strings.find("a", "a" * 30_000_000, max_distance=0)),
    "confusion": lambda: refuse(lambda: evaluation.confusion(MANY, MANY).matrix),
    "distances": lambda: refuse(
        lambda: preprocessing.DistanceFeatures().fit_transform(MANY[:, None])
    ),
    "covariances": lambda: refuse(
        lambda: classifiers.GaussianBayes().fit(numbers(4, 50_000), [0, 0, 1, 1]).covariances_
    ),
}


def oversize_requests():
    warm_up()
    return {name: in_child(memory_cap(CAP_MB)(case)) for name, case in OVERSIZE.items()}


def light_pressure():
    """The quick form of tests/soak/test_pressure.py: the catalogue, at two depths."""
    warm_up()
    outcomes = {}
    for entry in CATALOGUE:
        X, y = pressure.crowd(entry.data, "many", 200_000)
        outcomes[entry.name] = in_child(partial(pressure.squeeze, entry, X, y, [1, 36], 0.02, 0.1))
    return outcomes
