"""Turns a run of pytest into one round of the soak: deeper, shuffled, and with a time limit."""

import random
import time
from pathlib import Path

import pytest
from hypothesis import settings

FOLDER = Path(__file__).parent
#: A property gets this many times the examples that it has in the suite.
DEPTH = 5


def pytest_addoption(parser):
    parser.addoption("--until", type=float, help="the time after which no further test starts")


def pytest_ignore_collect(collection_path):
    return False if collection_path == FOLDER else None


def seed_of(config):
    return int(config.getoption("hypothesis_seed"))


@pytest.fixture
def seed(pytestconfig):
    return seed_of(pytestconfig)


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    properties = [item for item in items if item.get_closest_marker("hypothesis")]
    for holder, name in set(map(settings_of, properties)):
        own = getattr(holder, name)
        setattr(
            holder, name, settings(own, derandomize=False, max_examples=DEPTH * own.max_examples)
        )
    items[:] = properties + [item for item in items if item.path.parent == FOLDER]
    random.Random(seed_of(config)).shuffle(items)
    # These are few, and a short run should not miss them.
    items.sort(key=lambda item: item.path != FOLDER / "test_histories.py")


def settings_of(item):
    """Where a property keeps its settings. Hypothesis has no public way to change them."""
    if hasattr(item.cls, "settings"):
        return item.cls, "settings"
    return item.function, "_hypothesis_internal_use_settings"


def pytest_runtest_teardown(item):
    if time.time() > item.config.getoption("until"):
        item.session.items.clear()


def pytest_terminal_summary(terminalreporter, config):
    terminalreporter.line(f"To repeat: make soak ARGS=--hypothesis-seed={seed_of(config)}")
