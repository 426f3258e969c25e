"""Each side of the sizes at which the string kernels, the index and the join change method."""

from functools import partial

from rapidfuzz.distance import Levenshtein

from benchmarks import texts
from benchmarks.cliffs.areas.edit import diverged, long_pair, matrix, searching
from benchmarks.cliffs.areas.records import CROWDS
from benchmarks.cliffs.cell import Cell, Race
from patternkit.distance import cdist, paired
from patternkit.strings import align, join, levenshtein

IDEOGRAPHS = "".join(map(chr, range(0x4E00, 0x4E00 + 3_000)))


def substituted(text: str, edits: int) -> str:
    """Exactly `edits` away, since the new symbol occurs nowhere else."""
    letters = list(text)
    for number in range(edits):
        letters[number * (len(text) - 1) // (edits - 1)] = "#"
    return "".join(letters)


def apart(length: int, edits: int) -> tuple[str, str]:
    (text,) = texts.codes(1, length)
    return text, substituted(text, edits)


def within(a: str, b: str, cutoff: int) -> Race:
    return Race(
        partial(levenshtein, a, b, max_distance=cutoff),
        {"rapidfuzz": partial(Levenshtein.distance, a, b, score_cutoff=cutoff)},
    )


def periodic(length: int) -> Race:
    """Many diagonals match for long, so that following them does not pay."""
    text = "AC" * (length // 2)
    return within(text, substituted(text, 40), 50)


def alignment(a: str, b: str) -> Race:
    return Race(partial(align, a, b), {"rapidfuzz": partial(Levenshtein.editops, a, b)})


def long_rows(length: int) -> Race:
    a = texts.codes(16, length)
    return Race(partial(paired, a, [substituted(text, length // 20) for text in a], "levenshtein"))


def long_targets(length: int) -> Race:
    return Race(
        partial(cdist, texts.codes(4, 100, seed=1), texts.codes(256, length), "levenshtein")
    )


def few_long(length: int) -> Race:
    rows = texts.codes(7, length)
    return Race(partial(cdist, rows, rows, "alignment"))


def many_targets(metric: str, count: int) -> Race:
    names = texts.ascii_names(count)
    return Race(partial(cdist, names[:100], names, metric))


def best_of(metric: str, count: int) -> Race:
    names = texts.ascii_names(count + 200)
    return Race(partial(join, names[:200], names[200:], metric=metric))


def radius(edits: int) -> Race:
    race = searching(texts.ascii_names, lambda index, queries: index.query_radius(queries, edits))
    return race(10_000)


def rivalry(count: int) -> Race:
    """Every row on the left ranks those on the right alike, so that their lists keep growing."""
    left = [f"x{text}" for text in CROWDS["crowded"](count)]
    right = texts.codes(count, 12, "xyz")
    return Race(partial(join, left, right, keep="one_to_one"))


CELLS = [
    # MAX_STRINGS and MAX_STRING_LEN, in the bindings' shortcut.
    Cell("matrix/count", lambda count: matrix(texts.ascii_names(count)), (64, 65), 2),
    Cell("matrix/length", lambda length: matrix(texts.codes(4, length)), (64, 65), 2),
    # MAX_WORDS of a few targets, and their MAX_TABLE_LEN.
    Cell("matrix/few", lambda length: matrix(texts.codes(16, length)), (1_024, 1_025), 2),
    Cell(
        "matrix/alphabet",
        lambda letters: matrix(texts.codes(32, 500, IDEOGRAPHS[:letters])),
        (100, 1_000, 1_900, 2_200, 3_000),
    ),
    # MAX_SLICED_LEN
    Cell("matrix/long-targets", long_targets, (16_383, 16_384)),
    # MAX_BLOCK, of edit distance and of the other metrics.
    Cell("matrix/targets/levenshtein", partial(many_targets, "levenshtein"), (8_192, 8_193)),
    Cell("matrix/targets/jaro_winkler", partial(many_targets, "jaro_winkler"), (4_096, 4_097)),
    # MIN_LEN_ALONE, for fewer than eight targets.
    Cell("matrix/few-long/alignment", few_long, (999, 1_000), 2),
    # MAX_LEN_IN_COMPANY
    Cell("paired", long_rows, (16_384, 16_385), 2),
    # MAX_NARROW_LIMIT
    Cell("pair/cutoff", lambda cutoff: within(*apart(5_000, 50), cutoff), (54, 55)),
    Cell("pair/edits", lambda edits: long_pair(*apart(5_000, edits)), (2, 31, 32, 54, 55)),
    # MAX_NARROW_LEN
    Cell("pair/periodic", periodic, (1 << 22, (1 << 22) + 2)),
    # MAX_INLINE_LEN and MIN_LEN_TO_THIN
    Cell("pair/length", lambda n: long_pair(*apart(n, n // 4)), (1_024, 1_025, 2_047, 2_048), 2),
    # MAX_KEPT_EDITS
    Cell("align/edits", lambda edits: alignment(*apart(100_000, edits)), (1_000, 1_050), 2),
    # MAX_WHOLE_HEIGHT, and then MAX_RECORD_BYTES.
    Cell(
        "align/length",
        lambda length: alignment(*diverged(length, length // 3)),
        (1_000, 1_050, 2_000, 3_000, 4_500, 7_000),
        2,
    ),
    # MAX_EDITS of the sieve.
    Cell("index/radius", radius, (1, 2, 3, 4), 3),
    # BLOCK of the letter counts.
    *(
        Cell(f"join/targets/{metric}", partial(best_of, metric), (1_024, 1_025))
        for metric in ("jaro_winkler", "token_set")
    ),
    # MAX_PLACES: only the larger has that many pairs.
    Cell("join/rivalry", rivalry, (1_000, 2_500), 2),
]
