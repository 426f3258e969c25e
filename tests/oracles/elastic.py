"""The elastic distances with the whole table written out, as their papers and aeon define them.

Each step of a series is a number, or a list with one number for each channel.
"""

import math
from fractions import Fraction

from tests.oracles.series import dtw, z_scores


def distance(a, b, metric, *, normalize=False, derivative=False, layout=None, **params):
    a, b = (transformed(each, normalize, derivative) for each in (a, b))
    return {"dtw": dtw, "msm": msm, "twe": twe, "erp": erp, "lcss": lcss}[metric](a, b, **params)


def transformed(series, normalize, derivative):
    series = z_scores(series) if normalize else series
    if not derivative:
        return series
    steps = _steps(series)
    triples = (zip(*steps[i : i + 3], strict=True) for i in range(len(steps) - 2))
    return [[((q - p) + (r - p) / 2) / 2 for p, q, r in triple] for triple in triples]


def msm(a, b, c=1.0, **band):
    def split(value, one, other):
        is_between = one <= value <= other or other <= value <= one
        return c if is_between else c + min(abs(value - one), abs(value - other))

    def of_channel(x, y):
        def prices(i, j):
            return abs(x[i] - y[j]), split(x[i], x[i - 1], y[j]), split(y[j], x[i], y[j - 1])

        return _cheapest(len(x), len(y), prices, **band)

    channels = (zip(*_steps(each), strict=True) for each in (a, b))
    return sum(map(of_channel, *channels))


def twe(a, b, nu=0.001, lmbda=1.0, **band):
    # Index -1 is the step of zeros before the first.
    x, y = ([*steps, [0] * len(steps[0])] for steps in map(_steps, (a, b)))

    def prices(i, j):
        match = math.dist(x[i], y[j]) + math.dist(x[i - 1], y[j - 1]) + 2 * nu * abs(i - j)
        return match, math.dist(x[i], x[i - 1]) + nu + lmbda, math.dist(y[j], y[j - 1]) + nu + lmbda

    return _cheapest(len(a), len(b), prices, **band)


def erp(a, b, g=0.0, **band):
    x, y = _steps(a), _steps(b)
    gaps = [[math.dist(step, [g] * len(step)) for step in each] for each in (x, y)]

    def prices(i, j):
        return math.dist(x[i], y[j]), gaps[0][i], gaps[1][j]

    return _cheapest(len(x), len(y), prices, borders=map(sum, gaps), **band)


def lcss(a, b, epsilon=1.0, **band):
    x, y = _steps(a), _steps(b)

    def gains(i, j):
        return -(sum((p - q) ** 2 for p, q in zip(x[i], y[j], strict=True)) ** 0.5 <= epsilon), 0, 0

    return 1 + _cheapest(len(x), len(y), gains, borders=(0, 0), **band) / min(len(x), len(y))


def best_spans(query, series, k=None, cutoff=math.inf, **params):
    """The start, end and distance of each span, from the distance of every span that has no gap."""
    spans = [
        (dtw(query, series[start:end], **params), end, -start)
        for end in range(1, len(series) + 1)
        for start in range(end)
        if not any(math.isnan(value) for step in _steps(series[start:end]) for value in step)
    ]
    found = []
    for gap, end, start in ((gap, end, -back) for gap, end, back in sorted(spans)):
        is_free = all(end <= first or last <= start for first, last, _ in found)
        if len(found) != k and gap <= cutoff and is_free:
            found.append((start, end, gap))
    return found


def _steps(series):
    return [step if isinstance(step, list) else [step] for step in series]


def _cheapest(n, m, prices, band=None, band_fraction=None, borders=(math.inf, math.inf)):
    """`prices(i, j)` are those of entering a cell diagonally, from above and from the left."""
    if band_fraction is not None:
        band = math.floor(Fraction(str(band_fraction)) * max(n, m))
    reach, (left, top) = math.inf if band is None else band, borders
    table = [[0.0] + [top] * m] + [[left] + [math.inf] * m for _ in range(n)]
    for i in range(n):
        for j in range(m):
            if i - j <= reach + max(n - m, 0) and j - i <= reach + max(m - n, 0):
                before = table[i][j], table[i][j + 1], table[i + 1][j]
                table[i + 1][j + 1] = min(map(sum, zip(before, prices(i, j), strict=True)))
    return table[n][m]
