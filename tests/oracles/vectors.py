"""The vector metrics, on lists of floats. Sums that can cancel are taken in exact fractions."""

import math
from fractions import Fraction


def _gaps(x, y, w):
    """The weight and absolute difference of each feature that counts."""
    weights = [1.0] * len(x) if w is None else w
    return [(weight, abs(a - b)) for weight, a, b in zip(weights, x, y, strict=True) if weight > 0]


def minkowski(x, y, p=2, w=None):
    gaps = _gaps(x, y, w)
    largest = max(gap for _, gap in gaps)
    if largest == 0 or p == math.inf:
        return largest
    return largest * math.fsum(weight * (gap / largest) ** p for weight, gap in gaps) ** (1 / p)


def euclidean(x, y, w=None):
    return minkowski(x, y, 2, w)


def manhattan(x, y, w=None):
    return minkowski(x, y, 1, w)


def chebyshev(x, y, w=None):
    return minkowski(x, y, math.inf, w)


def sqeuclidean(x, y, w=None):
    return math.fsum(weight * gap * gap for weight, gap in _gaps(x, y, w))


def hamming(x, y, w=None):
    gaps = _gaps(x, y, w)
    return math.fsum(weight for weight, gap in gaps if gap) / math.fsum(each for each, _ in gaps)


def kmedian(x, y, k=None):
    rank = (len(x) + 1) // 2 if k is None else k
    return sorted(gap for _, gap in _gaps(x, y, None))[rank - 1]


def cosine(x, y, w=None):
    weights = [1] * len(x) if w is None else w

    def dot(u, v):
        return sum(math.prod(map(Fraction, terms)) for terms in zip(weights, u, v, strict=True))

    product = dot(x, y)
    square = product**2 / (dot(x, x) * dot(y, y))
    if product <= 0:
        return 1 + math.sqrt(square)
    return float(1 - square) / (1 + math.sqrt(square))


def mahalanobis(x, y, VI):
    d = [Fraction(a) - Fraction(b) for a, b in zip(x, y, strict=True)]
    features = range(len(d))
    return math.sqrt(sum(d[i] * Fraction(VI[i][j]) * d[j] for i in features for j in features))
