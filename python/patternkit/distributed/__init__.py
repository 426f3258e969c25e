"""Indexes, joins, distance matrices, fits and subset searches that are spread over a Dask cluster.

Start a `dask.distributed.Client` first. Dask schedules the work, and repeats what a lost worker
had done.
"""

from importlib.util import find_spec

if find_spec("distributed") is None:
    raise ImportError(
        'patternkit.distributed needs Dask; run pip install "dask[array,distributed]"'
    )

from ._deduplicate import deduplicate
from ._fit import fit
from ._index import ShardedIndex
from ._join import join
from ._matrix import cdist
from ._select import select

__all__ = ["ShardedIndex", "cdist", "deduplicate", "fit", "join", "select"]
