"""Class separability in exact fractions, and searches for subsets by their definitions."""

import math
from fractions import Fraction
from itertools import combinations


def solve(matrix, columns):
    """The determinant of a positive definite matrix, and its inverse times each column."""
    rows = [[*row, *(column[i] for column in columns)] for i, row in enumerate(matrix)]
    determinant = Fraction(1)
    for i in range(len(rows)):
        determinant *= rows[i][i]
        own = [value / rows[i][i] for value in rows[i]]
        rows = [[a - row[i] * b for a, b in zip(row, own, strict=True)] for row in rows]
        rows[i] = own
    return determinant, list(zip(*rows, strict=True))[len(rows) :]


def determinant(matrix):
    return solve(matrix, [])[0]


def square(matrix, gap):
    return sum(a * b for a, b in zip(gap, solve(matrix, [gap])[1][0], strict=True))


def trace_of_quotient(matrix, other):
    return sum(column[i] for i, column in enumerate(solve(matrix, other)[1]))


def moments(rows):
    columns = list(zip(*rows, strict=True))
    mean = [sum(column) / len(rows) for column in columns]
    gaps = [[value - m for value in column] for column, m in zip(columns, mean, strict=True)]
    dot = lambda a, b: sum(x * y for x, y in zip(a, b, strict=True))  # noqa: E731
    return mean, [[dot(a, b) / len(rows) for b in gaps] for a in gaps]


def blend(weights, matrices):
    size = range(len(matrices[0]))
    pairs = list(zip(weights, matrices, strict=True))
    return [[sum(w * matrix[i][j] for w, matrix in pairs) for j in size] for i in size]


def separability(name, X, y):
    """The criterion as a function of a subset."""
    X, classes = [[Fraction(value) for value in row] for row in X], sorted(set(y))
    groups = [[row for row, label in zip(X, y, strict=True) if label == c] for c in classes]
    whole = [moments(rows) for rows in [X, *groups]]
    priors = [Fraction(len(rows), len(X)) for rows in groups]

    def criterion(subset):
        (_, total), *parts = [
            ([mean[i] for i in subset], [[matrix[i][j] for j in subset] for i in subset])
            for mean, matrix in whole
        ]
        within = blend(priors, [matrix for _, matrix in parts])
        if name == "fisher":
            return float(trace_of_quotient(within, total) - len(subset))
        if name == "determinant":
            return float(determinant(total) / determinant(within))
        values = [
            between(name, within, *first, *second) for first, second in combinations(parts, 2)
        ]
        return float(sum(values) / len(values))

    return criterion


def between(name, within, mean, matrix, other_mean, other):
    gap = [a - b for a, b in zip(mean, other_mean, strict=True)]
    if name == "mahalanobis":
        return square(within, gap)
    if name == "divergence":
        traces = trace_of_quotient(matrix, other) + trace_of_quotient(other, matrix)
        return (traces + square(matrix, gap) + square(other, gap)) / 2 - len(gap)
    middle = blend([Fraction(1, 2)] * 2, [matrix, other])
    volumes = determinant(middle) ** 2 / (determinant(matrix) * determinant(other))
    return square(middle, gap) / 8 + math.log(volumes) / 4


def rank(criterion, subsets):
    """(subset, score) pairs, best first. Ties go to the fewest features, then the lowest."""
    scored = [(tuple(subset), criterion(tuple(subset))) for subset in subsets]
    return sorted(scored, key=lambda pair: (-float(f"{pair[1]:.12g}"), len(pair[0]), pair[0]))


def exhaustive(criterion, features, sizes, forced=(), excluded=()):
    allowed = [feature for feature in range(features) if feature not in excluded]
    subsets = [subset for size in sizes for subset in combinations(allowed, size)]
    return rank(criterion, [subset for subset in subsets if set(forced) <= set(subset)])


def sequential(criterion, features, size, forward, floating):
    """The (subset, score) pairs that the search visits."""

    def step(current, adds):
        moves = set(range(features)) - set(current) if adds else current
        return rank(criterion, [sorted(set(current) ^ {move}) for move in moves])[0]

    path = [step((), True)] if forward else rank(criterion, [range(features)])
    while len(path[-1][0]) != size:
        path.append(step(path[-1][0], forward))
        while floating and len(path[-1][0]) != len(path[0][0]):
            back = step(path[-1][0], not forward)
            record = max(score for subset, score in path if len(subset) == len(back[0]))
            if back[1] <= record + 1e-11 * abs(record):
                break
            path.append(back)
    return path
