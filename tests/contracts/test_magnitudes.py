"""Far from the origin, or at any scale, an answer is right or else refused."""

from contextlib import contextmanager

import numpy as np
import pytest

from tests.support.answers import assert_no_nan, parts
from tests.support.catalogue import answer, each_entry, each_object
from tests.support.samples import NUMERIC

each_relative = each_entry(*NUMERIC, where=lambda entry: "absolute" not in entry.traits)


def assert_follows(entry, change, undo):
    """Each part of the answer either stays as it was, or changes as the data did."""
    X, y = entry.sample()
    found = entry.run(change(X), y)
    for name, expected in entry.run(X, y).items():
        assert found[name].shape == expected.shape, name
        if not np.array_equal(found[name], expected):
            with np.errstate(over="ignore"):
                readings = found[name], undo(found[name])
            assert any(np.allclose(each, expected, 1e-4, 1e-4) for each in readings), name


@contextmanager
def unless_out_of_range():
    try:
        yield
    except ValueError as error:
        if not any(cause in str(error) for cause in ("float64", "latitude")):
            raise


@each_relative
def test_a_far_origin_cancels_no_digits(entry):
    assert_follows(entry, lambda X: X + 1.7e9, lambda found: found - 1.7e9)


@each_relative
@pytest.mark.parametrize("scale", [2.0**-660, 2.0**660], ids=["tiny", "huge"])
def test_squares_never_leave_the_range_of_float64_in_silence(entry, scale):
    with unless_out_of_range():
        assert_follows(entry, lambda X: X * scale, lambda found: found / scale)


@each_object(*NUMERIC)
def test_a_query_at_the_end_of_the_range_gives_no_nan(entry):
    X, y = entry.sample()
    made = entry.make(X, y)
    X[(17, 2)[: X.ndim]] = 1e308
    for name in entry.questions:
        with unless_out_of_range():
            assert_no_nan(parts(answer(made, name, X)))
