"""A collection as consecutive runs of rows, whether it is in this process or in Dask."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any, Self, TypeAlias

import dask.array
import numpy as np
from dask.base import is_dask_collection
from dask.delayed import Delayed
from dask.typing import DaskCollection
from distributed import Client

from .._data import (
    RowOrder,
    as_sliceable,
    concatenate_rows,
    count_rows,
    may_be_made_text,
    slice_rows,
    unless_made_text,
)
from ._tasks import later, run

#: A Dask array, dataframe, series or bag, or a list of delayed parts.
Lazy: TypeAlias = DaskCollection | Sequence[Delayed]


def is_lazy(collection: Any) -> bool:
    """Whether this is a Dask collection, or a list of delayed parts."""
    if isinstance(collection, list | tuple):
        return bool(collection) and isinstance(collection[0], Delayed)
    return is_dask_collection(collection)


@dataclass(frozen=True)
class Parts:
    """Piece ``i`` holds the rows from ``bounds[i]`` up to ``bounds[i + 1]``. One always exists."""

    #: Data, or tasks that give it.
    pieces: list[Any]
    bounds: list[int]
    #: The pandas labels of the whole, if every piece has them.
    order: RowOrder | None = None

    @classmethod
    def of(cls, collection: Any, name: str, client: Client | None) -> Self:
        """Rows that Dask has not counted are counted now, which reads them once."""
        if not is_lazy(collection):
            rows = as_sliceable(collection, name)
            return cls([rows], [0, count_rows(rows, name)], RowOrder.of(rows))
        pieces: Any
        lengths: Any = [np.nan]
        if isinstance(collection, dask.array.Array):
            if collection.ndim == 0:
                raise TypeError(f"{name} must be a collection, not one number")
            whole_rows = collection.rechunk(dict.fromkeys(range(1, collection.ndim), -1))
            pieces, lengths = list(whole_rows.to_delayed().flat), whole_rows.chunks[0]
        elif isinstance(collection, Delayed):
            pieces = [collection]
        else:
            pieces = collection if isinstance(collection, list | tuple) else collection.to_delayed()
        if may_be_made_text(collection):
            pieces = [later(unless_made_text, piece, name) for piece in pieces]
        orders: Any = [None]
        if np.isnan(lengths).any():
            surveys = run(client, [later(_survey, piece, name) for piece in pieces])
            lengths, orders = zip(*surveys, strict=True)
        checked = [later(_counted, *each, name) for each in zip(pieces, lengths, strict=True)]
        return cls(checked, [0, *accumulate(lengths)], RowOrder.joined(orders))

    def __len__(self) -> int:
        return self.bounds[-1]

    def __iter__(self) -> Iterator[tuple[int, Any]]:
        """The first row of each piece, and the piece."""
        return zip(self.bounds, self.pieces, strict=False)

    @property
    def is_local(self) -> bool:
        return not isinstance(self.pieces[0], Delayed)

    def spread(self, threads: int) -> "Parts":
        """Dask's own pieces, less the empty ones; or, of local data, a piece for each thread."""
        return self.split(threads) if self.is_local else self.cut(self.bounds)

    def split(self, count: int) -> "Parts":
        """`count` pieces of about equal length, or fewer if rows are fewer."""
        count = max(min(count, len(self)), 1)
        return self.cut([len(self) * place // count for place in range(count + 1)])

    def at_most(self, rows: int) -> "Parts":
        """The same pieces, with any that is longer than `rows` cut evenly."""
        bounds = [0]
        for start, stop in pairwise(self.bounds):
            count = -((start - stop) // rows)
            bounds += [start + (stop - start) * (place + 1) // count for place in range(count)]
        return self.cut(bounds)

    def cut(self, bounds: Sequence[int]) -> "Parts":
        """The rows between other bounds. A piece is empty only if the whole is."""
        if len(self) == 0:
            return Parts(self.pieces[:1], [0, 0])
        distinct = sorted(set(bounds))
        return Parts([self._between(*span) for span in pairwise(distinct)], distinct, self.order)

    def _between(self, start: int, stop: int) -> Any:
        runs = []
        while start < stop:
            place = bisect_right(self.bounds, start) - 1
            piece, first, last = self.pieces[place], self.bounds[place], self.bounds[place + 1]
            if start > first or stop < last:
                span = start - first, min(stop, last) - first
                piece = (
                    slice_rows(piece, *span) if self.is_local else later(slice_rows, piece, *span)
                )
            runs.append(piece)
            start = last
        if len(runs) == 1:
            return runs[0]
        return concatenate_rows(*runs) if self.is_local else later(concatenate_rows, *runs)

    def beside(
        self, name: str, columns: Mapping[str, Any], client: Client | None
    ) -> dict[str, "Parts"]:
        """Other collections with a row for each of these, cut in the same places."""
        found = {name: self}
        for own, column in columns.items():
            parts = Parts.of(column, own, client)
            if len(parts) != len(self):
                raise ValueError(f"{name} has {len(self)} rows, but {own} has {len(parts)}")
            for other, known in found.items():
                if parts.order and known.order and parts.order.is_reordering_of(known.order):
                    raise ValueError(
                        f"{other} and {own} have the same row labels in different orders (Dask's "
                        "from_pandas sorts them). To pair rows by label, put both in one "
                        f"dataframe; to pair them by position, pass {own}.values"
                    )
            found[own] = parts
        return {own: found[own].cut(self.bounds) for own in columns}


def bundles(lead: Parts, columns: Mapping[str, Any], client: Client) -> list[Delayed]:
    """For each piece of `lead`, which is the first column, a dict of all the columns' pieces."""
    first, *others = columns
    rest = lead.beside(first, {name: columns[name] for name in others}, client)
    rows = zip(lead.pieces, *(parts.pieces for parts in rest.values()), strict=True)
    return [later(_bundle, list(columns), *pieces) for pieces in rows]


def _bundle(names: list[str], *pieces: Any) -> dict[str, Any]:
    return dict(zip(names, pieces, strict=True))


def _survey(piece: Any, name: str) -> tuple[int, RowOrder | None]:
    rows = as_sliceable(piece, name)
    # Joining leaves only a digest, so that the labels stay on the worker.
    return count_rows(rows, name), RowOrder.joined([RowOrder.of(rows)])


def _counted(piece: Any, length: int, name: str) -> Any:
    """A part of another length would shift the ids of all the rows after it."""
    rows = as_sliceable(piece, name)
    if (found := count_rows(rows, name)) != length:
        raise ValueError(
            f"a part of {name} has {found} rows where {length} were counted; each part must "
            "be the same whenever Dask computes it"
        )
    return rows
