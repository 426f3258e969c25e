"""The types that a cases module is written in."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Contender:
    """One library's way of doing the work."""

    call: Callable[[], Any]
    # Converts the result to the form that all contenders share. It isn't timed.
    answer: Callable[[Any], Any] = lambda result: result


@dataclass(frozen=True)
class Contest:
    """Calls on the same data, whose answers must agree to a relative `tolerance`."""

    ours: Contender
    peers: Mapping[str, Contender]
    tolerance: float = 0.0
    # Runs before every call, untimed, to discard whatever the last call cached on the inputs.
    reset: Callable[[], None] = lambda: None
    # The share of the work that the peers do, where all of it would take them too long.
    peer_share: float = 1.0


@dataclass(frozen=True)
class Case:
    """One row of the table."""

    name: str
    work: str
    # The fastest peer's time over ours, on all cores. None for a row that only informs.
    target: float | None
    # Takes the number of threads that each contender may use.
    prepare: Callable[[int], Contest]
