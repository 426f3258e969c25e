"""What each search returns, read off a full matrix of distances."""

import math

import numpy as np

NO_MATCH = 2**63 - 1


def _ranked(row, cutoff):
    """The ids within the cutoff, by (distance, id)."""
    ids = np.flatnonzero(row <= cutoff)
    return ids[np.argsort(row[ids], kind="stable")]


def nearest(matrix, k, cutoff=math.inf):
    distances = np.full((len(matrix), k), math.inf)
    indices = np.full((len(matrix), k), NO_MATCH)
    for query, row in enumerate(matrix):
        ids = _ranked(row, cutoff)[:k]
        distances[query, : len(ids)], indices[query, : len(ids)] = row[ids], ids
    return distances, indices


def within(matrix, radius):
    ids = [_ranked(row, radius) for row in matrix]
    distances = [row[each] for row, each in zip(matrix, ids, strict=True)]
    return np.cumsum([0, *map(len, ids)]), np.concatenate(ids), np.concatenate(distances)


def pairs(matrix, radius):
    first, second = np.nonzero(np.triu(matrix <= radius, 1))
    order = np.lexsort((second, first, matrix[first, second]))
    return first[order], second[order], matrix[first, second][order]
