"""Seeded collections, and the parameters of each vector metric."""

import math
from pathlib import Path

import numpy as np

DATA = Path(__file__).parents[1] / "data"
ROOT = Path(__file__).parents[2]

CJK = "".join(map(chr, range(0x4E00, 0x4E00 + 700)))

_WEIGHABLE = ["euclidean", "sqeuclidean", "manhattan", "chebyshev", "cosine", "hamming"]
_WEIGHABLE += [f"minkowski:{p}" for p in (0.5, 1.5, 2.7, 3, 4, 40, math.inf)]

#: Each is written as name[:order][+w].
VECTOR_METRICS = [*_WEIGHABLE, *(f"{name}+w" for name in _WEIGHABLE), "kmedian", "mahalanobis"]


def vector_metric(label, features):
    """The name and parameters that a label of `VECTOR_METRICS` stands for."""
    rng = np.random.default_rng(features)
    name, _, order = label.removesuffix("+w").partition(":")
    params = {"p": float(order)} if order else {}
    if label.endswith("+w"):
        weights = rng.uniform(0.1, 3, features)
        weights[1::4] = 0
        params["w"] = weights.tolist()
    if name == "mahalanobis":
        root = rng.normal(size=(features, features))
        params["VI"] = (root @ root.T / features + np.eye(features)).tolist()
    return name, params


def words(rng, count, shortest, longest, alphabet="abcdef"):
    lengths = rng.integers(shortest, longest + 1, count)
    text = "".join(rng.choice(list(alphabet), lengths.sum()).tolist())
    return [text[end - length : end] for end, length in zip(lengths.cumsum(), lengths, strict=True)]


def mutated(rng, text, edits, alphabet="abcdef"):
    """The text after some random insertions, deletions and substitutions."""
    for _ in range(edits):
        at, letter = rng.integers(len(text) + 1), alphabet[rng.integers(len(alphabet))]
        new, dropped = [(letter, 0), ("", 1), (letter, 1)][rng.integers(3)]
        text = text[:at] + new + text[at + dropped :]
    return text


def walks(rng, count, shortest, longest, channels=None):
    shape = () if channels is None else (channels,)
    lengths = rng.integers(shortest, longest + 1, count)
    return [rng.normal(size=(length, *shape)).cumsum(axis=0) for length in lengths]
