"""Plain answers for the trees: full tables in NumPy, which import nothing of the package."""

import numpy as np

from tests.oracles import search

EARTH_RADIUS = 6_371_008.8


def as_boxes(rows, dim):
    rows = np.asarray(rows, float)
    return np.hstack([rows, rows]) if rows.shape[1] == dim else rows


def corners(queries, items):
    """The low and high corners of two lists of boxes, ready to broadcast against each other."""
    return *np.split(queries[:, None], 2, axis=2), *np.split(items[None], 2, axis=2)


def box_distances(queries, items):
    starts, ends, lows, highs = corners(queries, items)
    gaps = np.maximum(np.maximum(lows - ends, starts - highs), 0)
    # Python's sum adds the features in order, as the reference evaluation does.
    return np.sqrt(sum(np.moveaxis(gaps * gaps, 2, 0)))


def box_relation(queries, items, predicate):
    starts, ends, lows, highs = corners(queries, items)
    return {
        "intersects": (lows <= ends) & (highs >= starts),
        "within": (lows >= starts) & (highs <= ends),
        "contains": (lows <= starts) & (highs >= ends),
    }[predicate].all(axis=2)


def great_circles(queries, places):
    """Vincenty's formula for a sphere, which is accurate at every distance."""
    (phi, lam), (psi, mu) = np.radians(queries.T)[:, :, None], np.radians(places.T)[:, None]
    east = np.cos(psi) * np.sin(mu - lam)
    north = np.cos(phi) * np.sin(psi) - np.sin(phi) * np.cos(psi) * np.cos(mu - lam)
    up = np.sin(phi) * np.sin(psi) + np.cos(phi) * np.cos(psi) * np.cos(mu - lam)
    return EARTH_RADIUS * np.arctan2(np.hypot(east, north), up)


def in_sector(places, south, west, north, east):
    lat, lon = places.T
    width = 360 if east - west >= 360 else (east - west) % 360
    return (south <= lat) & (lat <= north) & (((lon - west) % 360 <= width) | (abs(lat) == 90))


def nearest(table, ids, k, cutoff=np.inf):
    """Column j of a table is for ``ids[j]``, and the ids ascend."""
    distances, columns = search.nearest(table, k, cutoff)
    return distances, np.append(ids, search.NO_MATCH)[np.minimum(columns, len(ids))]


def within(table, ids, radius):
    indptr, columns, distances = search.within(table, radius)
    return indptr, ids[columns], distances


def related(relation, ids):
    return within(np.where(relation, 0.0, 1.0), ids, 0)


def pairs(table, ids, radius):
    first, second, distances = search.pairs(table, radius)
    return ids[first], ids[second], distances
