"""Repeatable Hypothesis runs, and the fixtures that every folder uses."""

import sys

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

import patternkit

collect_ignore = ["soak"]
pytest.register_assert_rewrite("tests.support")

settings.register_profile(
    "repeatable",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=25,
    # The SIMD level is meant to hold for all the examples of a test.
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("repeatable")


@pytest.fixture(params=patternkit.simd_levels())
def simd_level(request):
    """Run the test once at each SIMD level that this CPU has."""
    before = patternkit.simd_level()
    patternkit.set_simd_level(request.param)
    yield request.param
    patternkit.set_simd_level(before)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(autouse=True)
def no_open_figures():
    yield
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")
