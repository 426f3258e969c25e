"""Dynamic time warping with the whole table written out, and what is built on it.

Each step of a series is a number, or a list with one number for each channel.
"""

import math
from fractions import Fraction


def dtw(a, b, band=None, band_fraction=None, cost="squared", penalty=0, layout=None):
    return finish(_table(a, b, band, band_fraction, cost, penalty)[-1][-1], cost)


def path(a, b, band=None, band_fraction=None, cost="squared", layout=None):
    table, cells = _table(a, b, band, band_fraction, cost), []
    i, j = len(a), len(b)
    while i:
        cells.append([i - 1, j - 1])
        i, j = min((i - 1, j - 1), (i - 1, j), (i, j - 1), key=lambda at: table[at[0]][at[1]])
    return cells[::-1]


def path_distance(a, b, cells, cost="squared"):
    total = 0.0
    for i, j in cells:
        total += _gap(a[i], b[j], cost)
    return finish(total, cost)


def finish(total, cost):
    return math.sqrt(total) if cost == "squared" else total


def z_scores(series):
    """In exact arithmetic up to the last division and root. A flat channel is all zero."""
    if isinstance(series[0], list):
        channels = [z_scores(channel) for channel in zip(*series, strict=True)]
        return [list(step) for step in zip(*channels, strict=True)]
    mean = sum(map(Fraction, series)) / len(series)
    gaps = [Fraction(value) - mean for value in series]
    variance = sum(gap * gap for gap in gaps) / len(series)
    return [
        math.sqrt(gap * gap / variance) * (1 if gap > 0 else -1) if gap else 0.0 for gap in gaps
    ]


def best_apart(distances, length, k=None, cutoff=math.inf):
    """The starts of the best windows that do not overlap. A NaN distance is no window."""
    starts = []
    for _, start in sorted((d, start) for start, d in enumerate(distances) if d <= cutoff):
        if len(starts) != k and all(abs(start - other) >= length for other in starts):
            starts.append(start)
    return starts


def aligned_means(collection, center, band=None):
    """One round of barycentre averaging, for one channel."""
    met = [[] for _ in center]
    for series in collection:
        for i, j in path(center, series, band):
            met[i].append(series[j])
    return [sum(values) / len(values) for values in met]


def _table(a, b, band, band_fraction, cost, penalty=0):
    n, m = len(a), len(b)
    if band_fraction is not None:
        band = math.floor(Fraction(str(band_fraction)) * max(n, m))
    reach = math.inf if band is None else band
    table = [[math.inf] * (m + 1) for _ in range(n + 1)]
    table[0][0] = 0.0
    for i in range(n):
        for j in range(m):
            if i - j <= reach + max(n - m, 0) and j - i <= reach + max(m - n, 0):
                before = min(table[i][j], table[i][j + 1] + penalty, table[i + 1][j] + penalty)
                table[i + 1][j + 1] = before + _gap(a[i], b[j], cost)
    return table


def _gap(x, y, cost):
    total = 0.0
    for p, q in zip(x, y, strict=True) if isinstance(x, list) else [(x, y)]:
        total += (p - q) * (p - q) if cost == "squared" else abs(p - q)
    return total
