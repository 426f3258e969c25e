"""The types that an area of the cliff sweep is written in."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

Call = Callable[[], Any]


@dataclass(frozen=True)
class Race:
    """Our call on one input, and other ways to do the same work: the plain scan, or a peer."""

    ours: Call
    rivals: Mapping[str, Call] = field(default_factory=dict)


@dataclass(frozen=True)
class Cell:
    """One call on one shape of input, at several sizes."""

    name: str
    #: Takes a size, and makes seeded data.
    prepare: Callable[[int], Race]
    #: In rising order. To cover a threshold in the code, list a size on each side of it.
    sizes: tuple[int, ...]
    #: The job needs time in proportion to this power of the size.
    growth: float = 1.0
