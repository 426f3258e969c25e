"""Reading columns: each layout of strings, each width of letter, and frames long and wide."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from benchmarks import texts
from benchmarks.cliffs.cell import Cell, Race
from patternkit.distance import cdist, paired

COLUMNS: dict[str, Callable[[list[str]], Any]] = {
    "views": pl.Series,
    "offsets": partial(pd.Series, dtype="string[pyarrow]"),
    "dictionary": partial(pl.Series, dtype=pl.Categorical),
    "chunks": lambda cells: pl.concat(
        [pl.Series(cells[start : start + 50]) for start in range(0, len(cells), 50)], rechunk=False
    ),
}
ALPHABETS = {"ascii": "abcdef", "latin": "abcdéü", "greek": "αβγδεζ", "cjk": "中文字典汉语"}


def strings(column: str, alphabet: str, length: int) -> Race:
    cells = texts.codes(100_000, length=length, alphabet=ALPHABETS[alphabet])
    held = COLUMNS[column](cells)
    call = partial(cdist, B=[""], metric="levenshtein")
    return Race(partial(call, held), {"a list": partial(call, cells)})


def pairs(hold: Callable[[list[str]], Any], alphabet: str, count: int, length: int) -> Race:
    a = texts.codes(count, length=length, alphabet=ALPHABETS[alphabet])
    b = a[::-1]
    theirs = partial(process.cpdist, a, b, scorer=Levenshtein.distance, workers=-1)
    return Race(partial(paired, hold(a), hold(b), "levenshtein"), {"rapidfuzz": theirs})


def long_frame(rows: int) -> Race:
    held = pl.DataFrame(np.random.default_rng(0).random((rows, 8)))
    call = partial(cdist, B=np.zeros((1, 8)))
    return Race(partial(call, held), {"polars' copy": lambda: call(held.to_numpy(order="c"))})


def frame(make: Callable[[Any], Any], width: int) -> Race:
    X = np.random.default_rng(0).random((2_000_000 // width, width))
    held, call = make(X), partial(cdist, B=X[:1])
    return Race(partial(call, held), {"NumPy's copy": lambda: call(held.to_numpy().copy("C"))})


CELLS = [
    # A view holds 12 bytes, and ASCII is copied in one step up to 32.
    *(
        Cell(f"{column}-{alphabet}", partial(strings, column, alphabet), (12, 13, 32, 33))
        for column, alphabet in [(c, "ascii") for c in COLUMNS]
        + [("views", a) for a in ALPHABETS][1:]
    ),
    # A lane holds 32 symbols, and columns are measured in blocks up to a mean of 128 bytes.
    *(
        Cell(
            f"paired-{letters}",
            partial(pairs, pl.Series, letters, 20_000),
            (8, 32, 33, 128, 129),
            2,
        )
        for letters in ALPHABETS
    ),
    # Up to 512 pairs in lists skip the general checks, and a block has 2,048 rows.
    Cell("paired-lists", partial(pairs, list, "latin", length=10), (1, 512, 513)),
    Cell("paired-rows", partial(pairs, pl.Series, "latin", length=10), (200, 2_048, 2_049, 20_000)),
    # From 8 MiB, the copy has pages of its own.
    Cell("polars-length", long_frame, (131_000, 131_100)),
    Cell("pandas-width", partial(frame, pd.DataFrame), (2, 64, 1_900, 2_000), growth=0),
    Cell("polars-width", partial(frame, pl.DataFrame), (2, 64, 2_000), growth=0),
]
