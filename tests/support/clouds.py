"""Point clouds on which fast arithmetic goes wrong: each makes `rows` points of 24 features."""

import numpy as np

FEATURES = 24


def gaussian(rng, rows):
    return rng.normal(size=(rows, FEATURES))


def near_duplicates(rng, rows):
    copies = gaussian(rng, 5)[rng.integers(5, size=rows)]
    return copies + gaussian(rng, rows) * 10.0 ** rng.integers(-14, -2, (rows, 1))


def many_duplicates(rng, rows):
    return gaussian(rng, 4)[rng.integers(4, size=rows)]


def far_clusters(rng, rows):
    return gaussian(rng, rows) + rng.choice([-1e12, 0, 1.7e9], (rows, 1))


def outliers(rng, rows):
    return gaussian(rng, rows) * rng.choice([1, 1e-30, 1e6, 1e30], (rows, 1), p=[0.91, *[0.03] * 3])


def lattice(rng, rows):
    return rng.integers(1, 3, (rows, FEATURES)).astype(float)


def thin_shell(rng, rows):
    """Every other point is at the centre, from which the rest are all but equally far."""
    points = gaussian(rng, rows)
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    points[:20:2] = 0
    return points + 1


CLOUDS = {
    "gaussian": gaussian,
    "float32": lambda rng, rows: (gaussian(rng, rows) + 100).astype(np.float32),
    "near duplicates": near_duplicates,
    "many duplicates": many_duplicates,
    "far clusters": far_clusters,
    "outliers": outliers,
    "lattice": lattice,
    "thin shell": thin_shell,
    "mixed units": lambda rng, rows: gaussian(rng, rows) * np.logspace(-9, 9, FEATURES),
    "kelvins": lambda rng, rows: 288 + 3 * gaussian(rng, rows),
    "drifting": lambda rng, rows: gaussian(rng, rows) + np.arange(rows)[:, None],
    "tiny": lambda rng, rows: gaussian(rng, rows) * 1e-145,
    "huge": lambda rng, rows: gaussian(rng, rows) * 1e145,
}

#: The metrics that can be computed from dot products.
DOT_METRICS = ["euclidean", "euclidean+w", "sqeuclidean", "cosine", "mahalanobis"]
