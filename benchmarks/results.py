"""The figures that a worker hands back. Standard library only: the driver imports this."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Result:
    """One case at one thread count."""

    name: str
    work: str
    target: float | None
    our_seconds: float
    peer_seconds: dict[str, float]
    # Extra resident memory, ours and the fastest peer's. None where it wasn't measured.
    our_bytes: int | None
    peer_bytes: int | None
    simd_level: str
    versions: dict[str, str]

    @property
    def fastest_peer(self) -> str:
        return min(self.peer_seconds, key=self.peer_seconds.__getitem__)

    @property
    def ratio(self) -> float:
        return self.peer_seconds[self.fastest_peer] / self.our_seconds
