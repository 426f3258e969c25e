"""Matching records: the string metrics beyond Levenshtein's, and joins within blocks."""

# The peers are installed only in the benchmark environments.
# mypy: disable-error-code="import-not-found, import-untyped"

import random
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import polars as pl
import polars_ds
import polars_sim
from rapidfuzz import fuzz, process
from rapidfuzz.distance import DamerauLevenshtein, Hamming, JaroWinkler
from sklearn.feature_extraction.text import TfidfVectorizer
from sparse_dot_topn import sp_matmul_topn

from benchmarks import texts
from benchmarks.case import Case, Contender, Contest
from patternkit.distance import cdist
from patternkit.strings import join

PEERS = ["rapidfuzz", "scikit-learn", "sparse-dot-topn", "polars", "polars-ds", "polars-sim"]


def two_tables(make: Callable[[int], list[str]], lefts: int, rights: int) -> list[list[str]]:
    """Half the left rows are mistyped copies of right ones. The rest have no counterpart."""
    rows = make(rights + lefts // 2)
    random.Random(0).shuffle(rows)
    left = rows[rights:] + texts.with_errors(rows[:rights], lefts - lefts // 2, 4, texts.LETTERS)
    random.Random(1).shuffle(left)
    return [[row.strip() or "x" for row in table] for table in (left, rows[:rights])]


def tfidf_best(threads: int) -> Contest:
    left, right = two_tables(texts.street_addresses, 50_000, 50_000)

    def with_scikit_learn() -> Any:
        vectors = TfidfVectorizer(
            analyzer="char_wb", ngram_range=(3, 3), lowercase=False, dtype=np.float32
        ).fit_transform(left + right)
        return sp_matmul_topn(vectors[: len(left)], vectors[len(left) :].T, 1, n_threads=threads)

    return Contest(
        ours=Contender(
            lambda: join(left, right, metric="tfidf", n_jobs=threads),
            lambda joined: joined.similarities,
        ),
        peers={"sparse_dot_topn": Contender(with_scikit_learn, lambda best: best.data)},
        tolerance=1e-5,
    )


def trigrams_best(threads: int) -> Contest:
    """polars-sim does not weigh its trigrams, so only the number of matches can be compared."""
    left, right = (
        pl.DataFrame({"s": rows}) for rows in two_tables(texts.street_addresses, 50_000, 50_000)
    )
    ours = partial(join, left["s"], right["s"], metric="tfidf", n_jobs=threads)
    theirs = partial(polars_sim.join_sim, left, right, on="s", top_n=1, threads=threads)
    return Contest(
        ours=Contender(lambda: ours().to_frame(left, right), len),
        peers={"polars-sim": Contender(theirs, len)},
    )


def matrix(
    threads: int, metric: str, scorer: Any, make: Callable[[int], list[str]], count: int
) -> Contest:
    """rapidfuzz writes its default, narrower type: float32 or int32."""
    left, right = two_tables(make, count, count)
    is_ratio, is_moot = scorer is fuzz.token_set_ratio, np.zeros((1, 1), bool)
    if metric == "jaro_winkler":
        # Before 4.1, rounding decides whether rapidfuzz gives these pairs the bonus for a prefix.
        is_moot = cdist(left, right, "jaro") == 0.3

    def comparable(distances: Any) -> Any:
        return np.where(is_moot, 1, distances + 1)

    return Contest(
        ours=Contender(lambda: cdist(left, right, metric, n_jobs=threads), comparable),
        peers={
            "rapidfuzz": Contender(
                lambda: process.cdist(left, right, scorer=scorer, workers=threads),
                lambda found: comparable(1 - found / 100 if is_ratio else found),
            )
        },
        tolerance=1e-6,
    )


def jaro_winkler_join(threads: int) -> Contest:
    left, right = two_tables(texts.ascii_names, 5_000, 50_000)
    # Just under 0.9, so that rounding decides no pair on either side.
    least, scorer = 0.9 - 1e-6, JaroWinkler.similarity
    options: dict[str, Any] = {"score_cutoff": least, "workers": threads}

    def from_matrix() -> Any:
        return process.cdist(left, right, scorer=scorer, **options).nonzero()

    def in_order(rows: Any, columns: Any) -> Any:
        return np.sort(np.asarray(rows, np.int64) * len(right) + columns)

    return Contest(
        ours=Contender(
            lambda: join(
                left, right, metric="jaro_winkler", min_similarity=least, keep="all", n_jobs=threads
            ),
            lambda joined: in_order(joined.left, joined.right),
        ),
        peers={
            "rapidfuzz cdist": Contender(from_matrix, lambda found: in_order(*found)),
            "rapidfuzz Matcher": Contender(
                lambda: process.Matcher(right, scorer).within(left, **options),
                lambda found: in_order(found.query_indices, found.indices),
            ),
        },
    )


def blocked_join(threads: int) -> Contest:
    rng, names = np.random.default_rng(0), texts.ascii_names(100_000)
    picks, blocks = rng.integers(len(names), size=1_000_000), rng.integers(100_000, size=1_000_000)
    right = pl.DataFrame({"name": pl.Series(names)[picks], "block": blocks})
    typing = random.Random(0)
    misspelt = [
        texts.mutated(typing, name, typing.randint(0, 3), texts.LETTERS) + "." for name in names
    ]
    left = right.with_columns(name=pl.Series(misspelt)[picks]).sample(
        fraction=1, shuffle=True, seed=0
    )

    def with_polars() -> Any:
        pairs = (
            left.lazy()
            .with_row_index("left")
            .join(right.lazy().with_row_index("right"), on="block")
        )
        measured = pairs.select(
            "left",
            "right",
            distance=polars_ds.str_leven("name", "name_right", parallel=threads > 1),
        )
        return measured.filter(pl.col("distance") <= 2).collect()

    keys: dict[str, Any] = {"left_keys": left["block"], "right_keys": right["block"]}
    return Contest(
        ours=Contender(
            lambda: join(
                left["name"], right["name"], max_distance=2, keep="all", n_jobs=threads, **keys
            ),
            np.array,
        ),
        peers={
            "polars-ds": Contender(
                with_polars, lambda found: found.sort("left", "distance", "right").to_numpy().T
            )
        },
    )


CASES = [
    Case("tfidf", "TF-IDF best match, 50,000 x 50,000 addresses, from strings", 5, tfidf_best),
    Case("trigrams", "The same with frames, against unweighted trigrams", 5, trigrams_best),
    Case(
        "winkler-matrix",
        "Jaro-Winkler matrix, 5,000 x 5,000 names",
        2,
        partial(
            matrix,
            metric="jaro_winkler",
            scorer=JaroWinkler.distance,
            make=texts.ascii_names,
            count=5_000,
        ),
    ),
    Case("winkler-join", "Jaro-Winkler join at 0.9, 5,000 x 50,000 names", 5, jaro_winkler_join),
    Case(
        "token-set",
        "Token-set matrix, 1,000 x 1,000 addresses",
        3,
        partial(
            matrix,
            metric="token_set",
            scorer=fuzz.token_set_ratio,
            make=texts.street_addresses,
            count=1_000,
        ),
    ),
    Case(
        "damerau",
        "Damerau matrix, 2,000 x 2,000 names",
        None,
        partial(
            matrix,
            metric="damerau",
            scorer=DamerauLevenshtein.distance,
            make=texts.ascii_names,
            count=2_000,
        ),
    ),
    Case(
        "hamming",
        "Hamming matrix, 5,000 x 5,000 UMIs of 12 bases",
        None,
        partial(
            matrix,
            metric="hamming",
            scorer=Hamming.distance,
            make=partial(texts.codes, length=12),
            count=5_000,
        ),
    ),
    Case("blocks", "Join within 2 edits, a million rows a side in 100,000 blocks", 2, blocked_join),
]
