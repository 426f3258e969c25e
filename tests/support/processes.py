"""Runs code in a fresh interpreter, for what cannot be observed from inside pytest."""

import json
import os
import subprocess
import sys
from functools import cache
from textwrap import dedent

import pytest

from tests.support.inputs import ROOT
from tests.support.limits import THREADS

needs_linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
needs_posix = pytest.mark.skipif(os.name != "posix", reason="needs fork and signals")

PRELUDE = """
import json, os, signal, sys, threading, time
import numpy as np
from patternkit.distance import cdist, paired, pdist
from patternkit.series import dtw
from patternkit.spatial import ScanIndex
from patternkit.strings import levenshtein

rng = np.random.default_rng(0)

def reads(count, length):
    return [bytes(row) for row in rng.integers(97, 101, (count, length), np.uint8)]

def report(value):
    print(json.dumps(value))
"""


def run_python(*parts, timeout=60, **environment):
    """Run the parts as one script, and return the JSON that it prints."""
    inherited = {key: value for key, value in os.environ.items() if key != "OMP_NUM_THREADS"}
    done = subprocess.run(
        [sys.executable, "-c", "\n".join(map(dedent, parts))],
        env=inherited | environment,
        capture_output=True,
        text=True,
        timeout=timeout,
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def run_beside_tests(*parts, timeout=60):
    """Like `run_python`, on two threads and with `tests` on the path."""
    path = f"import json, sys; sys.path.insert(0, {str(ROOT)!r})"
    environment = {
        "OMP_NUM_THREADS": str(THREADS),
        "OPENBLAS_NUM_THREADS": "1",
        # Otherwise glibc keeps address space in hand, and a cap is reached later than it says.
        "MALLOC_ARENA_MAX": "1",
        "MALLOC_MMAP_THRESHOLD_": str(1 << 20),
    }
    return run_python(path, *parts, timeout=timeout, **environment)


@cache
def outcomes(hazard):
    """What became of each case of a function in `hazards`. One interpreter serves them all."""
    script = f"from tests.support import hazards; print(json.dumps(hazards.{hazard}()))"
    return run_beside_tests(script, timeout=300)


def survivors_of_cap(script, spare_mb, afterwards):
    """Those of a script's `calls` that raise no MemoryError under a cap, and then an expression."""
    trial = f"""
        from contextlib import suppress
        from tests.support.limits import memory_cap

        survivors = []
        with memory_cap({spare_mb}):
            for name, call in calls.items():
                with suppress(MemoryError):
                    call()
                    survivors.append(name)
            report([survivors, {afterwards}])
    """
    return run_beside_tests(PRELUDE, script, trial)
