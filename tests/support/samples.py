"""Each kind of data that a public call takes, at any size, with labels of three classes."""

import numpy as np

from patternkit._data import as_floats

TABLES = ["vectors", "boxes", "series"]
NUMERIC = [*TABLES, "signal"]

#: Shapes that are enough work for several threads.
BUSY = {
    "vectors": (900, 12),
    "boxes": (900, 4),
    "series": (90, 24),
    "signal": (600,),
    "text": (20_000,),
    "strings": (600, 5),
    "dna": (400, 8),
    "labels": (900,),
    "geometries": (300,),
}
#: Shapes at which a call that compares all pairs takes many seconds.
LONG = {
    "vectors": (12_000, 150),
    "boxes": (100_000, 4),
    "series": (60, 8000),
    "signal": (300_000,),
    "text": (3_000_000,),
    "strings": (5000, 500),
    "dna": (20_000, 20),
    "labels": (100_000,),
    "geometries": (20_000,),
}


def sample(kind, count=24, width=4):
    """Patterns and their labels. A "signal" is one series and a "text" one string.

    Numbers are small and whole, so that every dtype holds them and many distances tie.
    """
    rng, y = np.random.default_rng(0), np.arange(count) % 3
    if kind == "labels":
        return rng.permutation(y), y
    if kind == "signal":
        return rng.integers(1, 13, count).astype(float), y
    if kind == "geometries":
        import shapely

        starts = rng.integers(1, 4 * int(count**0.5) + 2, (count, 1, 2))
        return shapely.linestrings(starts + np.array([[0, 0], [2, 1]])), y
    if kind == "text":
        return _bases(rng, count), y
    if kind in ("strings", "dna"):
        return [_bases(rng, 2 * width - label) for label in y], y
    X = rng.integers(1, 9, (count, width)) + 2.0 * np.outer(y, np.arange(width) % 2)
    if kind == "boxes":
        X[:, width // 2 :] = X[:, : width // 2] + X[:, width // 2 :] // 4
    return X, y


def _bases(rng, length):
    return np.frombuffer(b"ACGT", np.uint8)[rng.integers(4, size=length)].tobytes().decode()


def plain(X):
    """Numbers in any container, as an array."""
    return as_floats(X, "X").astype(float)


def reach(X):
    """A radius that finds some matches, and follows the unit of the data but not its origin."""
    try:
        span = np.ptp(plain(X))
    except (TypeError, ValueError):  # Strings, or nothing.
        return 3
    return span / 4 if np.isfinite(span) else 3
