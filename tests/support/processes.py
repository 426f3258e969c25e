"""Runs code in a fresh interpreter, for what cannot be observed from inside pytest."""

import json
import os
import subprocess
import sys
from functools import cache
from textwrap import dedent

import pytest

from tests.support.inputs import ROOT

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


@cache
def outcomes(hazard):
    """What became of each case of a function in `hazards`. One interpreter serves them all."""
    script = f"""
        import json, sys
        sys.path.insert(0, {str(ROOT)!r})
        from tests.support import hazards
        print(json.dumps(hazards.{hazard}()))
    """
    return run_python(script, timeout=300, OMP_NUM_THREADS="2", OPENBLAS_NUM_THREADS="1")
