"""Dask collections that are cut where a test wants them cut."""

from itertools import pairwise

import dask
import dask.array
import numpy as np


def array(values, *cuts):
    """Equal cuts leave an empty chunk between them."""
    values = np.asarray(values)
    rows = tuple(np.diff([0, *cuts, len(values)]).tolist())
    return dask.array.from_array(values, (rows, *values.shape[1:]))


def parts(values, *cuts):
    rows = getattr(values, "iloc", values)
    spans = pairwise([0, *cuts, len(values)])
    return [dask.delayed(rows[start:stop], traverse=False) for start, stop in spans]
