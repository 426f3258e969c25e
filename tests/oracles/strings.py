"""Edit distance by the recurrence of Wagner and Fischer, and occurrences by that of Sellers."""

IUPAC = dict(
    zip(
        "ACGTURYSWKMBDHVN",
        "A C G T T AG CT CG AT GT AC CGT AGT ACT ACG ACGT".split(),  # noqa: SIM905
        strict=True,
    )
)
_COMPLEMENTS = str.maketrans("ACGTURYSWKMBDHVN", "TGCAAYRSWMKVHDBN")


def levenshtein(a, b, weights=(1, 1, 1), substitutions=None, transpose=False, normalize=False):
    """The least cost of turning `a` into `b`. It adds thousandths, so decimal costs are exact."""
    insert, delete, substitute = (round(1000 * cost) for cost in weights)
    prices = {pair: round(1000 * cost) for pair, cost in (substitutions or {}).items()}
    swap = substitute if transpose is True else None if transpose is False else 1000 * transpose
    above, row = None, [0]
    for _ in b:
        row.append(row[-1] + insert)
    for i, x in enumerate(a):
        above_that, above, row = above, row, [row[0] + delete]
        for j, y in enumerate(b):
            change = 0 if x == y else prices.get((x, y), substitute) if prices else substitute
            cell = min(above[j] + change, above[j + 1] + delete, row[j] + insert)
            if swap is not None and i and j and x == b[j - 1] and a[i - 1] == y:
                cell = min(cell, above_that[j - 1] + swap)
            row.append(cell)
    if not normalize or row[-1] == 0:
        return row[-1] / 1000
    shared = min(len(a), len(b))
    surplus = (len(a) - shared) * delete + (len(b) - shared) * insert
    dearest = min(max([substitute, *prices.values()]), insert + delete)
    return min(row[-1] / (shared * dearest + surplus), 1)


def reverse_complement(pattern):
    return pattern.upper().translate(_COMPLEMENTS)[::-1]


def is_base_of(code, letter):
    return set(IUPAC.get(letter.upper(), "?")) <= set(IUPAC[code.upper()])


def end_scores(pattern, text, matches=lambda x, y: x == y, *, anchored=False):
    """For each end from 0 on, the least edits of a span that ends there."""
    column = list(range(len(pattern) + 1))
    scores = [column[-1]]
    for y in text:
        before, column = column, [column[0] + anchored]
        for i, x in enumerate(pattern):
            column.append(min(before[i] + (not matches(x, y)), before[i + 1] + 1, column[i] + 1))
        scores.append(column[-1])
    return scores


def occurrences(pattern, text, limit, matches=lambda x, y: x == y):
    """The (start, end, edits) of each end that scores 0 or closes a valley."""
    scores = [*end_scores(pattern, text, matches), float("inf")]
    hits, has_fallen = [], False
    for end in range(1, len(text) + 1):
        score = scores[end]
        has_fallen = score < scores[end - 1] or (has_fallen and score == scores[end - 1])
        if score == 0 or (has_fallen and score < scores[end + 1] and score <= limit):
            behind = text[max(0, end - len(pattern) - score) : end][::-1]
            spans = end_scores(pattern[::-1], behind, matches, anchored=True)
            lengths = [length for length, edits in enumerate(spans) if edits == score]
            length = min(lengths, key=lambda length: (abs(length - len(pattern)), -length))
            hits.append((end - length, end, score))
    return sorted(hits)
