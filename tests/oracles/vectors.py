"""The vector metrics, on lists of floats. Sums that can cancel are taken in exact fractions."""

import math
from decimal import Decimal, localcontext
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

    if not dot(x, x) * dot(y, y):
        return 1.0
    product = dot(x, y)
    square = product**2 / (dot(x, x) * dot(y, y))
    if product <= 0:
        return 1 + math.sqrt(square)
    return float(1 - square) / (1 + math.sqrt(square))


def mahalanobis(x, y, VI):
    d = [Fraction(a) - Fraction(b) for a, b in zip(x, y, strict=True)]
    features = range(len(d))
    return math.sqrt(sum(d[i] * Fraction(VI[i][j]) * d[j] for i in features for j in features))


def seuclidean(x, y, V):
    return euclidean(x, y, [1 / variance for variance in V])


def correlation(x, y, w=None):
    weights = [Fraction(weight) for weight in w or [1] * len(x)]

    def centred(values):
        mean = sum(a * Fraction(b) for a, b in zip(weights, values, strict=True)) / sum(weights)
        return [Fraction(value) - mean for value in values]

    return cosine(centred(x), centred(y), weights)


def _exact_terms(x, y, w):
    return [tuple(map(Fraction, term)) for term in zip(w or [1] * len(x), x, y, strict=True)]


def canberra(x, y, w=None):
    terms = _exact_terms(x, y, w)
    return float(sum(weight * abs(a - b) / (abs(a) + abs(b)) for weight, a, b in terms if a != b))


def braycurtis(x, y, w=None):
    terms = _exact_terms(x, y, w)
    gap = sum(weight * abs(a - b) for weight, a, b in terms)
    return float(gap and gap / sum(weight * abs(a + b) for weight, a, b in terms))


def jensenshannon(x, y):
    with localcontext(prec=60):
        p, q = ([Decimal(value) / sum(map(Decimal, row)) for value in row] for row in (x, y))
        pairs = [*zip(p, q, strict=True), *zip(q, p, strict=True)]
        return math.sqrt(max(sum(a * (2 * a / (a + b)).ln() for a, b in pairs if a) / 2, 0))


def boolean(name, x, y, w=None):
    terms = _exact_terms(x, y, w)
    both, first, second, neither = (
        sum(weight for weight, a, b in terms if (a != 0, b != 0) == cell)
        for cell in [(True, True), (True, False), (False, True), (False, False)]
    )
    unequal = first + second
    part, rest = {
        "hamming": (unequal, both + neither),
        "jaccard": (unequal, both),
        "dice": (unequal, 2 * both),
        "rogerstanimoto": (2 * unequal, both + neither),
        "russellrao": (unequal + neither, both),
        "sokalsneath": (2 * unequal, both),
        "yule": (2 * first * second, both * neither - first * second),
    }[name]
    return float(part and part / (part + rest))


def gower(x, y, rows, w=None, min_overlap=0):
    """None is a gap, and text is a category. `rows` give the ranges."""
    total = weights = 0
    for place, (weight, a, b) in enumerate(zip(w or [1] * len(x), x, y, strict=True)):
        if a is None or b is None:
            continue
        column = [row[place] for row in rows if row[place] is not None]
        spread = 0 if isinstance(a, str) or not column else max(column) - min(column)
        total += weight * (abs(a - b) / spread if spread else a != b)
        weights += weight
    lacking = max(min_overlap * sum(w or [1] * len(x)) - weights, 0)
    return (total + lacking) / (weights + lacking) if weights + lacking else 1.0
