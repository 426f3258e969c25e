"""Results of any shape as named arrays, so that any two can be compared."""

import dataclasses
from collections.abc import Mapping
from contextlib import contextmanager

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import issparse

#: Fields that repeat the input, or hold a model.
_ECHOES = {"a", "b", "estimator", "estimators", "_details"}


def parts(result, name="result"):
    if issparse(result):
        result = result.toarray()
    elif dataclasses.is_dataclass(result):
        result = vars(result)
    elif isinstance(result, tuple | list):
        result = dict(zip(getattr(result, "_fields", range(len(result))), result, strict=True))
    if not isinstance(result, Mapping):
        return {name: np.asarray(result)}
    nested = (parts(value, f"{name}.{key}") for key, value in result.items() if key not in _ECHOES)
    return {key: array for each in nested for key, array in each.items()}


def assert_alike(actual, expected, tolerance=0.0):
    assert actual.keys() == expected.keys()
    for name, wanted in expected.items():
        assert actual[name].shape == wanted.shape, name
        if wanted.dtype.kind == "f" and tolerance:
            # PCA answers float32 data in float32.
            own = (
                max(tolerance, 1e-5)
                if np.float32 in (actual[name].dtype, wanted.dtype)
                else tolerance
            )
            assert_allclose(actual[name].astype(float), wanted, own, own, err_msg=name)
        else:
            assert_array_equal(actual[name], wanted, err_msg=name)


def assert_no_nan(answers):
    assert not [name for name, array in answers.items() if (array != array).any()]


@contextmanager
def noting(case):
    """Say which turn of a loop failed."""
    try:
        yield
    except BaseException as error:
        error.add_note(f"In the case: {case}")
        raise
