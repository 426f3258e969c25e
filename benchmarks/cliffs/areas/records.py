"""The string metrics, folding, joins and clusters: every length, alphabet, block size and crowd."""

import random
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from rapidfuzz import fuzz, process
from rapidfuzz.distance import DamerauLevenshtein, Hamming, JaroWinkler

from benchmarks import texts
from benchmarks.cliffs.cell import Cell, Race
from patternkit.distance import cdist, paired
from patternkit.strings import StringIndex, deduplicate, join, similarity

Make = Callable[[int], list[str]]

SCORERS: dict[str, Any] = {
    "jaro_winkler": JaroWinkler.distance,
    "token_set": fuzz.token_set_ratio,
    "partial": fuzz.partial_ratio,
    "damerau": DamerauLevenshtein.distance,
    "hamming": Hamming.distance,
}
METRICS = [*SCORERS, "tfidf"]
SHAPES: dict[str, Make] = {
    "names": texts.ascii_names,
    "streets": texts.street_addresses,
    "bases": partial(texts.codes, length=12),
    "mail": texts.mail_addresses,
    "ideographs": lambda count: [
        "".join(chr(0x4E00 + random.Random(row * 9 + at).randrange(3000)) for at in range(8))
        for row in range(count)
    ],
}
READS: Make = partial(texts.codes, length=100)
# A size on each side of every width of lane, of a further strip, and of Jaro's last use of lanes.
LENGTHS = (1, 16, 17, 32, 33, 64, 65, 128, 129, 256, 257, 760, 780, 1_000)
FOLDS: dict[str, Any] = dict.fromkeys(
    ["fold_case", "fold_accents", "fold_punctuation", "sort_words"], True
)


def by_length(metric: str, length: int) -> Race:
    rows = texts.codes(64 if metric == "damerau" else 200, length, "abcdefghij ")
    theirs = partial(process.cdist, rows, rows[:], scorer=SCORERS[metric], workers=-1)
    return Race(partial(cdist, rows, rows, metric), {"rapidfuzz": theirs})


def few_pairs(metric: str, count: int) -> Race:
    rows = texts.ascii_names(2 * count)
    theirs = partial(process.cdist, rows[:count], rows[count:], scorer=SCORERS[metric])
    return Race(partial(cdist, rows[:count], rows[count:], metric), {"rapidfuzz": theirs})


def row_by_row(metric: str, count: int) -> Race:
    rows = texts.street_addresses(count)
    theirs = partial(process.cpdist, rows, rows[::-1], scorer=SCORERS[metric], workers=-1)
    return Race(partial(paired, rows, rows[::-1], metric), {"rapidfuzz": theirs})


def single_calls(metric: str, count: int) -> Race:
    rows, scorer = texts.ascii_names(count), SCORERS[metric]
    return Race(
        lambda: [similarity(row, "Springfield", metric=metric) for row in rows],
        {"rapidfuzz": lambda: [scorer(row, "Springfield") for row in rows]},
    )


def best_match(metric: str, make: Make, count: int) -> Race:
    """The queries have no close match, so that no bound can help much."""
    rows = make(count + 200)
    left, right = rows[:200], rows[200:]
    return Race(
        partial(join, left, right, metric=metric),
        {"the matrix": lambda: cdist(left, right, metric).argmin(1)},
    )


def similar(make: Make, is_self_join: bool, count: int) -> Race:
    """The filters and the index against the plain matrix, which has neither."""
    right = make(count)
    left = right if is_self_join else right[::-1]

    def from_matrix() -> Any:
        matrix = cdist(left, right, "levenshtein", normalize=True)
        rows, columns = np.nonzero(matrix <= 0.2)
        return np.lexsort((matrix[rows, columns], rows))

    ours = partial(join, left, right, min_similarity=0.8, keep="all")
    return Race(ours, {"the matrix": from_matrix})


def many_streets(count: int) -> Race:
    rows = texts.street_addresses(count)
    return Race(partial(StringIndex(rows, normalize=True).query_radius, rows[:8_000], 0.2))


def best_street(edits: int, count: int) -> Race:
    rows = list(dict.fromkeys(texts.street_addresses(2 * count)))[:count]
    queries, index = texts.with_errors(rows, 1_000, edits, texts.LETTERS), StringIndex(rows)
    return Race(
        partial(index.query, queries),
        {"the matrix": lambda: cdist(queries, rows, "levenshtein").argmin(1)},
    )


def one_street(count: int) -> list[str]:
    """Nearly every pair shares enough q-grams to pass the filter."""
    return [f"{name} House, Old Kent Road, London SE1 5UE" for name in texts.ascii_names(count)]


def one_query(metric: str, count: int) -> Race:
    rows = texts.street_addresses(count)
    index, query = StringIndex(rows, metric=metric), "12 Station Road, Springfield"
    return Race(
        partial(index.query, query, 5), {"the matrix": partial(cdist, [query], rows, metric)}
    )


def blocks_of(metric: str, size: int) -> Race:
    rows = texts.ascii_names(20_000)
    keys = np.arange(len(rows)) // size
    return Race(
        partial(
            join,
            rows,
            rows[::-1],
            metric=metric,
            left_keys=keys,
            right_keys=keys,
            min_similarity=0.8,
        )
    )


def one_to_one(make: Make, count: int) -> Race:
    rows = make(2 * count)
    left, right = rows[:count], rows[count:]
    return Race(
        partial(join, left, right, keep="one_to_one"),
        {"sorting the matrix": lambda: cdist(left, right, "levenshtein").argsort(None)},
    )


def clusters(method: Any, make: Make, count: int) -> Race:
    return Race(partial(deduplicate, make(count), max_distance=2, method=method))


def folding(count: int) -> Race:
    rows = texts.place_names()[:count]
    return Race(partial(paired, rows, rows, "hamming", fold_unicode=True, **FOLDS))


CROWDS: dict[str, Make] = {
    "names": texts.ascii_names,
    "copies": lambda count: ["Acme", "Apex"] * (count // 2),
    "crowded": lambda count: [
        chr(0x4E00 + row // 100) + chr(0x4E00 + row % 100) for row in range(count)
    ],
}
CELLS = [
    *(Cell(f"length/{name}", partial(by_length, name), LENGTHS, 2) for name in SCORERS),
    *(
        Cell(f"few/{name}", partial(few_pairs, name), (1, 4, 5, 23, 24, 64, 65), 2)
        for name in SCORERS
    ),
    *(Cell(f"paired/{name}", partial(row_by_row, name), (100, 10_000)) for name in SCORERS),
    *(Cell(f"single/{name}", partial(single_calls, name), (5_000,)) for name in SCORERS),
    *(
        Cell(f"best/{name}/{shape}", partial(best_match, name, make), (1_000, 8_000))
        for name in METRICS
        for shape, make in SHAPES.items()
    ),
    # On each side of hashing, and of finding each pair only once.
    *(
        Cell(f"{kind}/{shape}", partial(similar, make, kind == "self"), (990, 1_990, 2_010), 2)
        for kind in ("self", "cross")
        for shape, make in (SHAPES | {"reads": READS, "one-street": one_street}).items()
    ),
    # On each side of the size at which more queries share a pass over the index.
    Cell("cross/many-streets", many_streets, (60_000, 68_000)),
    # On each side of a first pass within a few edits, for queries that it settles and does not.
    *(
        Cell(f"best/errors-{edits}", partial(best_street, edits), (250, 280, 30_000))
        for edits in (6, 60)
    ),
    *(Cell(f"one-query/{name}", partial(one_query, name), (1_000, 30_000)) for name in METRICS),
    # On each side of collapsing copies, of a block for one thread, and of hashing.
    *(
        Cell(f"blocks/{name}", partial(blocks_of, name), (1, 4, 32, 33, 450, 550, 999, 1_001))
        for name in ("levenshtein", "jaro_winkler", "tfidf")
    ),
    *(
        Cell(f"one-to-one/{shape}", partial(one_to_one, make), (64, 66, 500, 2_000), 2)
        for shape, make in CROWDS.items()
    ),
    *(
        Cell(f"clusters/{method}/{shape}", partial(clusters, method, make), (500, 2_040, 2_060), 2)
        for method in ("representative", "connected", "directional")
        for shape, make in CROWDS.items()
    ),
    Cell("folding", folding, (1_000, 50_000)),
]
