"""The learning rules, as their definitions state them."""

import math

import numpy as np


def dot(a, b):
    return sum(p * q for p, q in zip(a, b, strict=True))


def signed_rows(X, y):
    return [[sign * v for v in (1, *x)] for x, sign in zip(X, (2 * c - 1 for c in y), strict=True)]


def perceptron(rows, is_batch, rate, margin, epochs):
    """The weights, the number of corrections, and whether an epoch was clean."""
    weights, updates = [0.0] * len(rows[0]), 0
    for _ in range(epochs):
        start, before = weights, updates
        for row in rows:
            if dot(row, start if is_batch else weights) <= margin:
                weights = [w + rate * v for w, v in zip(weights, row, strict=True)]
                updates = before + 1 if is_batch else updates + 1
        if updates == before:
            return weights, updates, True
    return weights, updates, False


def widrow_hoff(rows, targets, rate, is_constant, epochs):
    weights = [0.0] * len(rows[0])
    for k, (row, target) in enumerate(list(zip(rows, targets, strict=True)) * epochs, 1):
        step = (rate if is_constant else rate / k) * (target - dot(row, weights))
        weights = [w + step * v for w, v in zip(weights, row, strict=True)]
    return weights


def kernel(name, a, b, gamma, coef0, degree):
    if name == "rbf":
        return math.exp(-gamma * math.dist(a, b) ** 2)
    if name == "poly":
        return (gamma * dot(a, b) + coef0) ** degree
    return math.tanh(gamma * dot(a, b) + coef0) if name == "sigmoid" else dot(a, b)


def total_to_medoids(distances, medoids):
    return sum(min(distances[m][row] for m in medoids) for row in range(len(distances)))


def best_exchange(distances, medoids):
    """The least total that replacing one medoid can give."""
    return min(
        total_to_medoids(distances, [new if m == old else m for m in medoids])
        for old in medoids
        for new in range(len(distances))
    )


def coupled(chances, classes):
    """Wu, Lin and Weng's class probabilities, from their equations with a Lagrange multiplier."""
    r = np.zeros((classes, classes))
    r[np.triu_indices(classes, 1)] = chances
    r += np.tril(1 - r.T, -1)
    system = np.pad(np.diag((r**2).sum(axis=0)) - r * r.T, (0, 1), constant_values=1)
    system[-1, -1] = 0
    return np.linalg.solve(system, np.eye(classes + 1)[-1])[:-1]


def weighted_mean(values, weights):
    """Of the values that are not NaN, or 0 if there are none."""
    pairs = [(v, w) for v, w in zip(values, weights, strict=True) if v == v]
    return math.fsum(v * w for v, w in pairs) / (math.fsum(w for _, w in pairs) or 1)


def co_moment(a, b, weights):
    """The weighted sum of products of two columns about their means."""
    means = weighted_mean(a, weights), weighted_mean(b, weights)
    terms = (w * (p - means[0]) * (q - means[1]) for p, q, w in zip(a, b, weights, strict=True))
    return math.fsum(term for term in terms if term == term)
