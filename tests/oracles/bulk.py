"""The edit recurrence a row at a time in NumPy, for inputs too large for plain loops."""

import numpy as np


def levenshtein_matrix(queries, targets, weights=(1, 1, 1), transpose=False):
    """Exact for costs that are whole numbers or binary fractions."""
    insert, delete, substitute = weights
    matrix = np.empty((len(queries), len(targets)))
    lengths = np.array([len(target) for target in targets])
    for length in np.unique(lengths):
        columns = np.flatnonzero(lengths == length)
        symbols = np.array([list(map(ord, targets[column])) for column in columns])
        ramp = np.arange(length + 1.0) * insert
        for at, query in enumerate(queries):
            row = np.tile(ramp, (len(columns), 1))
            older, before = row.copy(), -1
            for symbol in map(ord, query):
                changed = row[:, :-1] + substitute * (symbols != symbol)
                if transpose:
                    is_swapped = (symbols[:, :-1] == symbol) & (symbols[:, 1:] == before)
                    swapped = np.where(is_swapped, older[:, :-2] + substitute, np.inf)
                    changed[:, 1:] = np.minimum(changed[:, 1:], swapped)
                    older, before = row.copy(), symbol
                row += delete
                np.minimum(row[:, 1:], changed, out=row[:, 1:])
                # A run of insertions is a running minimum, once their cost is taken out.
                row = np.minimum.accumulate(row - ramp, axis=1) + ramp
            matrix[at, columns] = row[:, -1]
    return matrix
