"""Calls so small that their fixed costs count."""

# The peers are installed only in the benchmark environments.
# mypy: disable-error-code="import-not-found, import-untyped"

import random
from collections.abc import Callable
from functools import partial
from itertools import starmap
from typing import Any

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA, Levenshtein
from scipy.spatial.distance import cdist as scipy_cdist

from benchmarks.case import Case, Contender, Contest
from benchmarks.cases.strings import place_names
from benchmarks.molecules import bases
from benchmarks.texts import mutated
from patternkit.distance import cdist
from patternkit.strings import StringIndex, align, levenshtein

PEERS = ["scipy", "rapidfuzz"]
CALLS = 1000

Arguments = list[tuple[Any, ...]]


def each(
    call: Callable[..., Any], arguments: Arguments, answer: Callable[[Any], Any] = np.asarray
) -> Contender:
    return Contender(
        lambda: list(starmap(call, arguments)), lambda results: [answer(one) for one in results]
    )


def groups_of_names(size: int) -> Arguments:
    rng, names = random.Random(1), place_names()
    return [(rng.sample(names, size), rng.sample(names, size)) for _ in range(CALLS)]


def pairs_of_names() -> Arguments:
    return [(a, b) for (a,), (b,) in groups_of_names(1)]


def pairs_of_reads() -> Arguments:
    rng, reads = random.Random(1), [bases(150, seed) for seed in range(CALLS)]
    return [(read, mutated(rng, read, rng.randrange(8), "ACGT")) for read in reads]


def vector_matrix(threads: int, size: int) -> Contest:
    pairs = [tuple(pair) for pair in np.random.default_rng(0).random((CALLS, 2, size, 8))]
    return Contest(each(cdist, pairs), {"SciPy": each(scipy_cdist, pairs)}, tolerance=1e-9)


def string_matrix(threads: int) -> Contest:
    groups = groups_of_names(20)
    return Contest(
        each(partial(cdist, metric="levenshtein"), groups),
        {"rapidfuzz": each(partial(process.cdist, scorer=Levenshtein.distance), groups)},
    )


def weighted(threads: int) -> Contest:
    pairs = pairs_of_names()
    return Contest(
        each(partial(levenshtein, weights=(1, 2, 2)), pairs),
        {"rapidfuzz": each(partial(Levenshtein.distance, weights=(1, 2, 2)), pairs)},
    )


def transposing(threads: int) -> Contest:
    pairs = pairs_of_names()
    # Only one side takes a keyword, so `partial` would slow that one alone.
    return Contest(
        each(lambda a, b: levenshtein(a, b, transpose=True), pairs),
        {"rapidfuzz": each(lambda a, b: OSA.distance(a, b), pairs)},
    )


def cutoff(threads: int) -> Contest:
    pairs = pairs_of_reads()
    return Contest(
        each(partial(levenshtein, max_distance=3), pairs, lambda d: 4 if d is None else d),
        {"rapidfuzz": each(partial(Levenshtein.distance, score_cutoff=3), pairs)},
    )


def alignments(threads: int, make: Callable[[], Arguments]) -> Contest:
    pairs = make()
    return Contest(
        each(align, pairs, lambda alignment: alignment.distance),
        {"rapidfuzz": each(Levenshtein.editops, pairs, len)},
    )


def best_name(threads: int) -> Contest:
    names = random.Random(0).sample(place_names(), 1000)
    queries = [(query,) for query, _ in pairs_of_names()]
    peer = partial(process.extractOne, choices=names, scorer=Levenshtein.distance)
    return Contest(
        each(StringIndex(names).query, queries, lambda found: found.distances[0]),
        {"rapidfuzz": each(peer, queries, lambda found: found[1])},
    )


_ROWS: list[tuple[str, str, Callable[[int], Contest]]] = [
    ("vectors-5", "Euclidean, 5 x 5 x 8", partial(vector_matrix, size=5)),
    ("vectors-50", "Euclidean, 50 x 50 x 8", partial(vector_matrix, size=50)),
    ("names", "Levenshtein, 20 x 20 names", string_matrix),
    ("weights", "one pair of names, weights (1, 2, 2)", weighted),
    ("transpose", "one pair of names, with transpositions", transposing),
    ("cutoff", "one pair of reads of 150, up to 7 edits apart, cutoff 3", cutoff),
    ("align-names", "aligning two names", partial(alignments, make=pairs_of_names)),
    ("align-reads", "aligning two such reads", partial(alignments, make=pairs_of_reads)),
    ("best-name", "the nearest of 1,000 names", best_name),
]
CASES = [Case(name, f"{CALLS:,} calls: {work}", 1, prepare) for name, work, prepare in _ROWS]
