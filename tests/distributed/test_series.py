"""A sharded `SeriesIndex` gives the answers of one."""

import numpy as np

from patternkit.distributed import ShardedIndex
from patternkit.series import SeriesIndex
from tests.distributed.inputs import array, parts
from tests.distributed.test_index import assert_agree


def test_series_of_equal_and_unequal_lengths(rng):
    walks = rng.integers(-1, 2, (90, 12)).cumsum(axis=1) * 0.1
    ragged = [walk[: rng.integers(6, 13)] for walk in walks]
    for series, lazy in [(walks, array(walks, 2, 2, 50)), (ragged, parts(ragged, 1, 40))]:
        sharded = ShardedIndex(SeriesIndex, lazy, band=2)
        assert_agree(sharded, SeriesIndex(series, band=2), series[:6], np.sqrt(0.1))
