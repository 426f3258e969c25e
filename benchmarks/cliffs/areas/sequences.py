"""Search and alignment: every length, repeats, uneven records, and each kernel's bounds."""

import random
from collections.abc import Callable
from functools import partial
from typing import Any

from benchmarks.cliffs.cell import Cell, Race
from benchmarks.molecules import bases, proteins, tagged_reads
from benchmarks.texts import codes, mutated
from patternkit.sequences import align, scores, search
from patternkit.strings import assign_barcodes, find

LETTERS = 4_000_000
GUIDE = bases(23, 0)


def searching(patterns: list[str], records: list[str], limit: int = 2, **options: Any) -> Race:
    return Race(partial(search, patterns, records, max_distance=limit, **options))


def cut_into(length: int) -> Race:
    """The same letters in records of one length, against one record."""
    records = codes(LETTERS // length, length)
    whole = searching([GUIDE], ["".join(records)]).ours
    return Race(searching([GUIDE], records).ours, {"one record": whole} if length > 500 else {})


def related(count: int, length: int, edits: int) -> tuple[list[str], list[str]]:
    rng, first = random.Random(0), codes(count, length)
    return first, [mutated(rng, each, edits, "ACGT") for each in first]


def aligning(mode: Any, count: int, length: int, edits: int) -> Race:
    return Race(partial(align, *related(count, length, edits), mode=mode))


def scoring(mode: Any, queries: list[str], targets: list[str]) -> Race:
    return Race(partial(scores, queries, targets, matrix="BLOSUM62", mode=mode))


def with_outlier(mode: Any, length: int) -> Race:
    """One long target must not slow the others down."""
    queries, usual, outlier = proteins(4, 0), proteins(300, 1), ["A" * length]
    apart = [scoring(mode, queries, targets).ours for targets in (usual, outlier)]
    return Race(
        scoring(mode, queries, usual + outlier).ours, {"apart": lambda: [call() for call in apart]}
    )


def demultiplexing(where: Any, count: int) -> Race:
    barcodes = codes(count, 12)
    reads = tagged_reads(barcodes, 5_000, 0)
    return Race(partial(assign_barcodes, barcodes, reads, max_distance=1, where=where))


def mode_cells(mode: str) -> list[Cell]:
    cells: list[tuple[str, Callable[[int], Race], tuple[int, ...], float]] = [
        ("align-count", lambda n: aligning(mode, n, 150, 7), (1, 3, 4, 32, 33, 512, 513, 5_000), 1),
        (
            "align-length",
            lambda n: aligning(mode, 64, n, n // 20),
            (20, 150, 250, 260, 1024, 1025),
            2,
        ),
        (
            "align-long",
            lambda n: aligning(mode, 1, n, 20),
            (2_000, 8_000, 8_400, 16_000, 17_000, 100_000),
            1,
        ),
        ("align-edits", lambda n: aligning(mode, 1, 10_000, n), (10, 100, 1_000, 5_000), 1),
        (
            "scores-targets",
            lambda n: scoring(mode, proteins(4, 0), proteins(n, 1)),
            (1, 3, 7, 8, 16, 64, 65, 1_000),
            1,
        ),
        (
            "scores-queries",
            lambda n: scoring(mode, proteins(n, 1), proteins(1, 0)),
            (8, 64, 1_000),
            1,
        ),
        ("scores-related", lambda n: scoring(mode, *related(32, n, n // 20)), (20, 60, 300), 2),
        ("scores-outlier", partial(with_outlier, mode), (300, 35_000), 1),
        # A few targets get a thread each from 1,000 letters on.
        ("scores-few", lambda n: scoring(mode, *related(6, n, n // 2)), (300, 980, 1_020), 2),
    ]
    return [Cell(f"{name}-{mode}", make, sizes, growth) for name, make, sizes, growth in cells]


CELLS = [
    Cell("search-records", cut_into, (150, 1_000, 244_000, 245_000, LETTERS), 0),
    Cell(
        "search-letters",
        lambda n: searching([GUIDE], [bases(n, 1)]),
        (50, 511, 513, 50_000, LETTERS),
    ),
    Cell(
        "search-patterns",
        lambda n: searching(codes(n, 23, seed=1), [bases(100_000, 2)]),
        (1, 64, 65, 1_000),
    ),
    Cell(
        "search-length",
        lambda n: searching([bases(n, 1)], [bases(LETTERS, 1)], 1),
        (12, 64, 65, 1_000, 16_000),
    ),
    Cell(
        "search-limit", lambda n: searching([bases(100, 1)], [bases(LETTERS, 2)], n), (1, 5, 10, 25)
    ),
    Cell(
        "search-mismatches",
        lambda n: searching([GUIDE], [bases(LETTERS, 2)], n, indels=False),
        (1, 3, 5, 6),
    ),
    Cell("search-repeats", lambda n: searching(["CA" * 10], ["CA" * n]), (1_000, 200_000)),
    Cell(
        "search-adapters",
        lambda n: searching([GUIDE], codes(n, 150), min_overlap=5),
        (1_000, 30_000),
    ),
    Cell(
        "find-lines",
        lambda n: Race(
            partial(find, GUIDE, "\n".join(codes(LETTERS // n, n)), max_distance=2, dna=True)
        ),
        (60, 1_000, LETTERS),
        0,
    ),
    *(
        Cell(f"barcodes-{where}", partial(demultiplexing, where), (4, 96, 256, 257, 1_000))
        for where in ("start", "anywhere")
    ),
    *(cell for mode in ("global", "local") for cell in mode_cells(mode)),
]
