"""Deals the blocks of rows that share a key into buckets, each of which one task then holds.

Idea: only the keys come to this process, where they are numbered and the blocks are dealt out,
largest first. Each piece of strings then sends a bucket just the rows that belong in it.
Cost: every string travels once. This process holds the keys, and two integers for each row.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from distributed import Client
from numpy.typing import NDArray

from .._data import Keyed, concatenate_rows, take_rows
from ._parts import Parts
from ._tasks import later, run

Rows = NDArray[np.int64]

#: The most strings of one side that a task holds, unless one block has more.
MOST_ROWS = 2_000_000


class Bucket(NamedTuple):
    #: Positions in the whole, in order.
    rows: Rows
    blocks: Rows
    #: The strings, or a task that gives them.
    strings: Any


def gathered(parts: Parts, column: Any, names: tuple[str, str], client: Client) -> Any:
    """A column that has a row for each row of `parts`, in this process."""
    if isinstance(column, str):
        raise TypeError(f"{names[1]} must hold a value for each row, such as frame[{column!r}]")
    other = parts.beside(names[0], {names[1]: column}, client)[names[1]]
    pieces = other.pieces if other.is_local else run(client, other.pieces)
    return concatenate_rows(*pieces) if pieces[1:] else pieces[0]


def keyed(parts: Parts, keys: Any, names: tuple[str, str], client: Client) -> Keyed:
    """The keys of a side, in this process. Which strings are missing is left to the tasks."""
    own = None if keys is None else gathered(parts, keys, names, client)
    return Keyed(own, names[1], np.ones(len(parts), bool))


def deal(sides: Sequence[tuple[Parts, Rows]], count: int) -> list[list[Bucket]]:
    """At most `count` buckets of about equal work, each with its share of every side."""
    total = max(int(blocks.max(initial=-1)) for _, blocks in sides) + 1
    sizes = [np.bincount(blocks + 1, minlength=total + 1)[1:] for _, blocks in sides]
    count = max(min(count, total), 1)
    # Dealing back and forth evens out the loads. The last place serves the rows of no block.
    turns = np.arange(total) % (2 * count)
    owners = np.zeros(total + 1, np.int64)
    owners[np.argsort(-sizes[0] * sizes[-1], kind="stable")] = np.minimum(
        turns, 2 * count - 1 - turns
    )
    shares = [_buckets(parts, blocks, owners[blocks], count) for parts, blocks in sides]
    return [list(bucket) for bucket in zip(*shares, strict=True)]


def _buckets(parts: Parts, blocks: Rows, owners: Rows, count: int) -> list[Bucket]:
    order = np.argsort(owners, kind="stable")
    bounds = np.searchsorted(owners[order], np.arange(count + 1))
    shares = (order[start:stop] for start, stop in pairwise(bounds))
    return [Bucket(rows, blocks[rows], _taken(parts, rows)) for rows in shares]


def _taken(parts: Parts, rows: Rows) -> Any:
    if parts.is_local:
        return take_rows(parts.pieces[0], rows)
    runs = np.split(rows, np.searchsorted(rows, parts.bounds[1:-1]))
    pieces = zip(parts, runs, strict=True)
    tasks = [later(take_rows, piece, own - start) for (start, piece), own in pieces if len(own)]
    return later(concatenate_rows, *tasks) if tasks else []


def as_keys(blocks: Rows | None) -> Any:
    """A bucket's blocks as keys, in which -1 is missing."""
    return blocks if blocks is None or (blocks >= 0).all() else np.where(blocks < 0, np.nan, blocks)
