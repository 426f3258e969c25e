"""String metrics, joins and clusters, straight from their definitions."""

import math
from collections import Counter

from .strings import end_scores, levenshtein


def jaro(a, b, prefix_weight=0.0):
    reach, taken, matched = max(max(len(a), len(b)) // 2 - 1, 0), [], []
    for i, letter in enumerate(a):
        near = range(max(i - reach, 0), min(i + reach + 1, len(b)))
        if (j := next((j for j in near if b[j] == letter and j not in taken), None)) is not None:
            taken.append(j)
            matched.append(letter)
    if not matched:
        return float(bool(a or b))
    swaps = sum(b[j] != letter for j, letter in zip(sorted(taken), matched, strict=True)) // 2
    m = len(matched)
    similarity = (m / len(a) + m / len(b) + (m - swaps) / m) / 3
    prefix = sum(a[:n] == b[:n] for n in range(1, min(len(a), len(b), 4) + 1))
    return (1 - similarity) * (1 - (similarity > 0.7 + 1e-12) * prefix * prefix_weight)


def jaro_winkler(a, b, prefix_weight=0.1):
    return jaro(a, b, prefix_weight)


def token_set(a, b):
    a, b = set(a.split()), set(b.split())
    if not a or not b:
        return 1.0
    shared = sorted(a & b)
    common, first, second = (" ".join(shared + sorted(own)) for own in ((), a - b, b - a))
    pairs = [(first, second), (common, first), (common, second)]
    return min(levenshtein(x, y, (1, 1, 2)) / (len(x) + len(y)) for x, y in pairs)


def partial(a, b):
    if not a or not b:
        return float(bool(a or b))
    return min(min(end_scores(x, y)) / len(x) for x, y in ((a, b), (b, a)) if len(x) <= len(y))


def hamming(a, b, normalize=False):
    longer = max(len(a), len(b))
    return (longer - sum(x == y for x, y in zip(a, b, strict=False))) / (
        max(longer, 1) if normalize else 1
    )


def damerau(a, b, normalize=False):
    """The recurrence of Lowrance and Wagner."""
    table = [list(range(i, i + len(b) + 1)) for i in range(len(a) + 1)]
    for i, x in enumerate(a):
        for j, y in enumerate(b):
            cell = min(table[i][j] + (x != y), table[i][j + 1] + 1, table[i + 1][j] + 1)
            row, column = a.rfind(y, 0, i), b.rfind(x, 0, j)
            if min(row, column) >= 0:
                cell = min(cell, table[row][column] + (i - row) + (j - column) - 1)
            table[i + 1][j + 1] = cell
    return table[-1][-1] / (max(len(a), len(b), 1) if normalize else 1)


def trigrams(text):
    return Counter(f" {word} "[at : at + 3] for word in text.split() for at in range(len(word)))


def tfidf(rows):
    """The distance whose weights come from `rows`."""
    holders = Counter(trigram for row in rows for trigram in trigrams(row))

    def vector(text):
        return {
            trigram: count * (math.log((1 + len(rows)) / (1 + holders[trigram])) + 1)
            for trigram, count in trigrams(text).items()
        }

    def distance(a, b):
        a, b = vector(a), vector(b)
        dot = sum(a[trigram] * b[trigram] for trigram in a.keys() & b.keys())
        return 1 - dot / math.hypot(*a.values()) / math.hypot(*b.values()) if dot else 1.0

    return distance


def close_pairs(matrix, cutoff):
    """Every (distance, left, right) that is finite and within the cutoff, in order."""
    cells = ((cell, i, j) for i, row in enumerate(matrix) for j, cell in enumerate(row))
    return sorted(cell for cell in cells if cell[0] <= cutoff and cell[0] < math.inf)


def join(matrix, cutoff, keep="best", k=1):
    """The (left, distance, right) of each match, in order."""
    links, lefts, rights = [], Counter(), Counter()
    for distance, i, j in close_pairs(matrix, cutoff):
        if keep == "all" or (lefts[i] < k and not (keep == "one_to_one" and rights[j])):
            links.append((i, distance, j))
            lefts[i] += 1
            rights[j] += 1
    return sorted(links)


def clusters(spellings, matrix, cutoff, method, counts):
    """The representative of each row. Rows of one spelling are those with equal `spellings`."""
    totals, firsts = Counter(), {}
    for row, spelling in enumerate(spellings):
        totals[firsts.setdefault(spelling, row)] += counts[row]
    ranked, leader_of = sorted(totals, key=lambda row: -totals[row]), {}
    if method == "representative":
        leaders = []
        for row in ranked:
            if all(matrix[row][leader] > cutoff for leader in leaders):
                leaders.append(row)
        leader_of = {row: min(leaders, key=matrix[row].__getitem__) for row in ranked}
        leader_of.update(zip(leaders, leaders, strict=True))
    for leader in ranked:
        reached = [] if leader in leader_of else [leader]
        leader_of.setdefault(leader, leader)
        for row in reached:
            for other in ranked:
                flows = method == "connected" or totals[row] >= 2 * totals[other] - 1
                if other not in leader_of and flows and matrix[row][other] <= cutoff:
                    leader_of[other] = leader
                    reached.append(other)
    return [leader_of[firsts[spelling]] for spelling in spellings]
