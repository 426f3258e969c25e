"""Dynamic time warping, with the whole table written out."""

import math


def dtw(a, b, band=None):
    """Each step of a series is a number, or a list with one number for each channel."""
    n, m = len(a), len(b)
    reach = math.inf if band is None else band
    table = [[math.inf] * (m + 1) for _ in range(n + 1)]
    table[0][0] = 0.0
    for i in range(n):
        for j in range(m):
            if i - j <= reach + max(n - m, 0) and j - i <= reach + max(m - n, 0):
                before = min(table[i][j], table[i][j + 1], table[i + 1][j])
                table[i + 1][j + 1] = before + _squared_gap(a[i], b[j])
    return math.sqrt(table[n][m])


def _squared_gap(x, y):
    if isinstance(x, list):
        return sum((p - q) ** 2 for p, q in zip(x, y, strict=True))
    return (x - y) ** 2
