"""Edit distance by the recurrence of Wagner and Fischer."""


def levenshtein(a, b, weights=(1, 1, 1)):
    """The least cost of turning `a` into `b`."""
    insert, delete, substitute = weights
    row = [j * insert for j in range(len(b) + 1)]
    for x in a:
        above, row = row, [row[0] + delete]
        for j, y in enumerate(b):
            change = 0 if x == y else substitute
            row.append(min(above[j] + change, above[j + 1] + delete, row[j] + insert))
    return row[-1]
