"""A call needs its output, one packed copy of its input and at most 64 MB; or it says no."""

import numpy as np
import pytest

from patternkit.distance import cdist, pdist
from patternkit.spatial import ScanIndex
from tests.support.catalogue import each_entry
from tests.support.hazards import OVERSIZE
from tests.support.processes import PRELUDE, needs_linux, outcomes, run_python, survivors_of_cap

ALLOWANCE_MB = 64

# getrusage would not do: a child inherits the peak of its parent.
METER = """
def status_mb(field):
    with open("/proc/self/status") as lines:
        return next(int(line.split()[1]) for line in lines if line.startswith(field)) / 1024
"""


def growth_mb(setup, call):
    """How far the call lifts peak resident memory above what its input takes."""
    measured = f"before = status_mb('VmRSS')\n{call}\nreport(status_mb('VmHWM') - before)"
    return run_python(PRELUDE, METER, setup, measured, OMP_NUM_THREADS="2")


def test_an_output_that_cannot_fit_is_refused_before_any_work():
    X = np.zeros((10**7, 1), np.float32)
    for call in (lambda: cdist(X, X), lambda: pdist(X), lambda: ScanIndex(X[:2]).query(X, 10**7)):
        with pytest.raises(MemoryError, match=r"shape .* GiB"):
            call()


@pytest.mark.parametrize("k", [2**50, 2**63, 2**64 + 5])
def test_an_absurd_number_of_neighbours_does_not_wrap(k):
    with pytest.raises(MemoryError):
        ScanIndex([[0.0]]).query([0.0], k)


@needs_linux
@pytest.mark.parametrize("name", OVERSIZE)
def test_under_a_memory_cap_too_much_is_refused_and_the_process_lives(name):
    assert outcomes("oversize_requests")[name] == "passed"


@needs_linux
@each_entry()
def test_with_little_memory_a_call_ends_or_is_refused_and_changes_nothing(entry):
    assert outcomes("light_pressure")[entry.name] == "passed"


@needs_linux
def test_the_working_copies_of_one_long_pattern_are_within_the_budget():
    script = """
        from functools import partial
        from patternkit import strings

        texts, X = ["ab" * 6_000_000, "b a" * 4_000_000], rng.random((2, 8_000_000))
        calls = {
            **{name: partial(pdist, X, name) for name in ["canberra", "correlation", "seuclidean"]},
            **{name: partial(pdist, texts, name) for name in ["levenshtein", "jaro", "token_set"]},
            "learnt": partial(pdist, X[:, :900_000].copy(), "gower"),
            "indexed": partial(strings.StringIndex(["a"]).query, texts),
            "join": partial(strings.join, texts, texts[::-1], max_distance=1),
        }
    """
    assert survivors_of_cap(script, 70, "levenshtein('a', 'b')") == [[], 1]


@needs_linux
@pytest.mark.parametrize(
    "call",
    [
        "cdist(X[:16], X); cdist(X, X[:2], 'manhattan'); cdist(X[:16], X, 'cosine')",
        "paired(X, X); cdist(X[:2], X, 'mahalanobis', VI=np.eye(256))",
        "ScanIndex(X).query(X[:16], 5)",
    ],
)
def test_float32_input_is_not_widened_in_memory(call):
    size_mb = 128
    setup = f"X = rng.random(({size_mb * 1024}, 256), np.float32)"
    assert growth_mb(setup, call) < size_mb + ALLOWANCE_MB


@needs_linux
@pytest.mark.parametrize(
    "setup",
    [
        "X, metric = rng.random((12_000, 16)), 'euclidean'",
        "X, metric = rng.random((9_000, 2)), 'manhattan'",
        "X, metric = reads(12_000, 12), 'levenshtein'",
        "X, metric = rng.random((6_000, 2)), 'dtw'",
    ],
)
def test_a_search_never_holds_the_matrix(setup):
    call = (
        "index = ScanIndex(X, metric); index.query(X); index.query_radius(X, 0);"
        "index.query_pairs(0)"
    )
    assert growth_mb(setup, call) < ALLOWANCE_MB


@needs_linux
def test_one_long_pair_needs_no_table():
    setup = "a, b = rng.random((2, 6_000)); s, t = reads(2, 6_000)"
    call = "dtw(a, b); levenshtein(s, t); levenshtein(s, t, weights=(1, 2, 1.5))"
    assert growth_mb(setup, call) < ALLOWANCE_MB


@needs_linux
def test_a_window_search_holds_no_copy_of_the_series_and_a_path_no_table():
    setup = """
        from patternkit.series import dtw_path, find
        signal = np.tile(rng.integers(-9, 10, 10**6).cumsum().astype(np.int32), 20)
        a, b = rng.random((2, 20_000))
    """
    call = "find(signal[:64], signal, k=10, band=3); dtw_path(a, b)"
    assert growth_mb(setup, call) < ALLOWANCE_MB / 2
