"""Edit distance and the string index: few letters, shared ends, every length, and copies."""

import random
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA, Levenshtein

from benchmarks import texts
from benchmarks.cliffs.cell import Cell, Race
from benchmarks.texts import LETTERS
from patternkit.distance import cdist, paired
from patternkit.spatial import ScanIndex
from patternkit.strings import StringIndex, align, levenshtein

Make = Callable[[int], list[str]]

SHAPES: dict[str, Make] = {
    "names": texts.ascii_names,
    "sorted-names": lambda count: sorted(texts.ascii_names(count)),
    "bases": partial(texts.codes, length=12),
    "bits": partial(texts.codes, length=32, alphabet="01"),
    "reads": partial(texts.codes, length=150),
    "phones": texts.phone_numbers,
    "mail": texts.mail_addresses,
    "links": lambda count: [
        f"https://example.org/place/{name}/map" for name in texts.ascii_names(count)
    ],
    "streets": texts.street_addresses,
    "cyrillic": lambda count: [
        "".join(chr(0x3D0 + ord(letter)) for letter in name) for name in texts.ascii_names(count)
    ],
}
# A size on each side of a word, the q-gram filter, a vector of words and a table left whole.
LENGTHS = (1, 3, 16, 17, 19, 20, 31, 32, 64, 65, 128, 129, 511, 513, 1_024, 1_025, 4_000, 10_000)
COSTS: dict[str, tuple[dict[str, Any], Any, dict[str, Any]]] = {
    "plain": ({}, Levenshtein, {}),
    "transpose": ({"transpose": True}, OSA, {}),
    "gaps": ({"weights": (1, 1, 2)}, Levenshtein, {"weights": (1, 1, 2)}),
    "weights": ({"weights": (2, 3, 4)}, Levenshtein, {"weights": (2, 3, 4)}),
}


def searching(make: Make, ask: Callable[[Any, list[str]], object]) -> Callable[[int], Race]:
    """The index against the plain scan, each with its build."""

    def prepare(count: int) -> Race:
        stored = make(count)
        queries = texts.with_errors(stored, 1_000, 3, stored[0])
        return Race(
            lambda: ask(StringIndex(stored), queries),
            {"the scan": lambda: ask(ScanIndex(stored, "levenshtein"), queries)},
        )

    return prepare


def related(count: int, length: int) -> list[str]:
    """Strings of about one length, in families that are up to a tenth apart."""
    originals = texts.codes(max(count // 4, 1), length, LETTERS)
    return texts.with_errors(originals, count, length // 10 + 1, LETTERS)


def matrix(items: list[str], cutoff: int | None = None) -> Race:
    others = items[::-1]
    return Race(
        lambda: cdist(items, others, "levenshtein", max_distance=cutoff),
        {
            "rapidfuzz": lambda: process.cdist(
                items, others, scorer=Levenshtein.distance, score_cutoff=cutoff, workers=-1
            )
        },
    )


def one_pair(costs: str, length: int) -> Race:
    (a, b), (ours, scorer, theirs) = related(2, length), COSTS[costs]
    repeats = range(10)
    return Race(
        lambda: [levenshtein(a, b, **ours) for _ in repeats],
        {"rapidfuzz": lambda: [scorer.distance(a, b, **theirs) for _ in repeats]},
    )


def long_pair(a: str, b: str) -> Race:
    """The peer is told the distance in advance, which is its best case."""
    hint = int(levenshtein(a, b) or 0)
    return Race(
        lambda: levenshtein(a, b),
        {"rapidfuzz": lambda: Levenshtein.distance(a, b, score_hint=hint)},
    )


def diverged(length: int, edits: int, alphabet: str = "ACGT") -> list[str]:
    (a,) = texts.codes(1, length, alphabet)
    return [a, texts.mutated(random.Random(0), a, edits, alphabet)]


def with_long_gap(length: int) -> Race:
    """One string lacks a stretch early on, and the other lacks one near the end."""
    a, b = diverged(50_000, 500)
    return long_pair(a[:5_000] + a[5_000 + length :], b[: 45_000 - length] + b[45_000:])


def with_cluster(length: int) -> Race:
    """Most edits come first, which suggests far too wide a band."""
    a, b = diverged(50_000, 100)
    return long_pair(a, texts.codes(1, length, seed=1)[0] + b[length:])


def alignment(length: int) -> Race:
    (a, b), repeats = related(2, length), range(10)
    return Race(
        lambda: [align(a, b) for _ in repeats],
        {"rapidfuzz": lambda: [Levenshtein.editops(a, b) for _ in repeats]},
    )


def row_by_row(length: int) -> Race:
    a = related(min(200_000 // length, 5_000), length)
    b = a[::-1]
    return Race(
        lambda: paired(a, b, "levenshtein", max_distance=length // 5),
        {
            "rapidfuzz": lambda: process.cpdist(
                a, b, scorer=Levenshtein.distance, score_cutoff=length // 5, workers=-1
            )
        },
    )


def one_query(count: int) -> Race:
    stored = texts.ascii_names(count)
    index = StringIndex(stored)
    return Race(
        lambda: index.query("Sprinkfeild", 3),
        {
            "rapidfuzz": lambda: process.extract(
                "Sprinkfeild", stored, scorer=Levenshtein.distance, limit=3
            )
        },
    )


def many_neighbours(k: int) -> Race:
    stored, queries = texts.ascii_names(20_000), texts.ascii_names(20_100)[20_000:]
    index = StringIndex(stored)
    return Race(
        lambda: index.query(queries, k),
        {"the matrix": lambda: np.argsort(cdist(queries, stored, "levenshtein"), kind="stable")},
    )


def copies(count: int) -> list[str]:
    return texts.ascii_names(10) * (count // 10)


QUESTIONS: dict[str, Callable[[Any, list[str]], object]] = {
    "best": lambda index, queries: index.query(queries),
    "within-2": lambda index, queries: index.query_radius(queries, 2),
    "pairs-1": lambda index, _: index.query_pairs(1),
}

CELLS = [
    *(
        # The table of parts is built from 256 distinct strings on, or 768 symbols of long ones.
        Cell(
            f"{question}-{shape}", searching(make, ask), (5, 6, 15, 18, 250, 280, 20_000), growth=2
        )
        for question, ask in QUESTIONS.items()
        for shape, make in SHAPES.items()
    ),
    Cell("best-copies", searching(copies, QUESTIONS["best"]), (2_000, 50_000)),
    Cell("one-query", one_query, (10, 96, 97, 250, 280, 50_000)),
    Cell("many-neighbours", many_neighbours, (1, 16, 17, 300, 5_000)),
    Cell(
        "matrix-count",
        lambda count: matrix(texts.ascii_names(count)),
        (2, 4, 5, 20, 96, 97, 513),
        2,
    ),
    Cell("matrix-length", lambda length: matrix(related(16, length)), LENGTHS[:-1], 2),
    Cell(
        "matrix-cutoff", lambda length: matrix(related(60, length), length // 10), LENGTHS[:-1], 2
    ),
    Cell(
        "matrix-documents",
        lambda length: matrix(texts.documents(30, length), length // 10),
        (100, 1_000, 10_000, 17_000),
        2,
    ),
    Cell("paired", row_by_row, LENGTHS),
    Cell("align", alignment, LENGTHS, 2),
    Cell(
        "long-edits",
        lambda edits: long_pair(*diverged(50_000, edits)),
        (50, 250, 500, 2_500, 15_000),
        growth=2,
    ),
    Cell(
        "long-length",
        lambda n: long_pair(*diverged(n, n // 20)),
        (2_000, 2_100, 20_000, 200_000),
        2,
    ),
    Cell(
        "long-text",
        lambda edits: long_pair(*diverged(50_000, edits, LETTERS + " ,.TAI")),
        (500, 5_000),
    ),
    Cell("long-gap", with_long_gap, (100, 1_000, 10_000)),
    Cell("long-cluster", with_cluster, (100, 1_000, 10_000)),
    Cell(
        "long-repeat",
        lambda edits: long_pair(
            "AC" * 25_000, texts.mutated(random.Random(0), "AC" * 25_000, edits, "ACGT")
        ),
        (50, 500),
    ),
    Cell(
        "long-lopsided",
        lambda n: long_pair(*texts.codes(1, n), *texts.codes(1, 200_000, seed=1)),
        (64, 65, 1_000),
    ),
    *(Cell(f"pair-{costs}", partial(one_pair, costs), LENGTHS[:-1], 2) for costs in COSTS),
]
