"""String matching at scale: the index, edit costs, long pairs and search within text."""

# The peers are installed only in the benchmark environments.
# mypy: disable-error-code="import-not-found, import-untyped"

import random
from collections.abc import Callable
from functools import partial
from typing import Any

import edlib
import numpy as np
import sassy
import symscan
from rapidfuzz import fuzz, process
from rapidfuzz.distance import Levenshtein

from benchmarks import texts
from benchmarks.case import Case, Contender, Contest
from benchmarks.molecules import bases
from benchmarks.texts import LETTERS, mutated, place_names
from patternkit.distance import cdist
from patternkit.strings import StringIndex, assign_barcodes, find, join, levenshtein

PEERS = ["rapidfuzz", "symscan", "edlib", "sassy-rs"]


def nearest_names(threads: int, k: int) -> Contest:
    """Each side builds its own index. The queries have from one to four errors."""
    names, rng = place_names()[:200_000], random.Random(1)
    queries = [mutated(rng, name, rng.randint(1, 4), LETTERS) for name in rng.sample(names, 2_000)]
    return Contest(
        ours=Contender(
            lambda: StringIndex(names, n_jobs=threads).query(queries, k),
            lambda found: np.array(found[::-1]),
        ),
        peers={
            "rapidfuzz": Contender(
                lambda: process.Matcher(names, Levenshtein.distance).topk(
                    queries, k=k, workers=threads
                ),
                lambda found: np.array([found.indices, found.scores]),
            )
        },
    )


def in_order(pairs: Any) -> Any:
    table = np.array(pairs, np.int64)
    return table[:, np.lexsort(table[::-1])]


def close_pairs(threads: int, make: Callable[[int], list[str]], edits: int) -> Contest:
    """symscan takes only ASCII. rapidfuzz is left out: it takes over ten times as long."""
    items = make(100_000)
    return Contest(
        ours=Contender(lambda: StringIndex(items, n_jobs=threads).query_pairs(edits), in_order),
        peers={"symscan": Contender(lambda: symscan.get_neighbors_within(items, edits), in_order)},
    )


def whitelist(threads: int, edits: int) -> Contest:
    listed = texts.codes(737_000, 16)
    reads = texts.with_errors(listed, 200_000, 2, "ACGT")

    def as_triples(found: Any) -> Any:
        rows = np.repeat(np.arange(len(reads)), np.diff(found.indptr))
        return in_order([rows, found.indices, found.distances])

    return Contest(
        ours=Contender(
            lambda: StringIndex(listed, n_jobs=threads).query_radius(reads, edits), as_triples
        ),
        peers={
            "symscan": Contender(
                lambda: symscan.get_neighbors_across(reads, listed, edits), in_order
            )
        },
    )


def similar_pairs(threads: int, make: Callable[[], list[str]], similarity: float) -> Contest:
    items = make()
    cutoff = round(1 - similarity, 9)
    options: dict[str, Any] = {"scorer": Levenshtein.normalized_distance, "workers": threads}
    return Contest(
        ours=Contender(
            lambda: join(items, items, min_similarity=similarity, keep="all", n_jobs=threads),
            lambda joined: in_order([joined.left, joined.right]),
        ),
        peers={
            "rapidfuzz": Contender(
                lambda: process.cdist(items, items, score_cutoff=cutoff, **options),
                lambda matrix: in_order(np.nonzero(matrix < 1)),
            )
        },
    )


def address_join(threads: int) -> Contest:
    """rapidfuzz would take ten minutes, so it gets one row in 200 while we join them all."""
    items, step = texts.street_addresses(200_000), 200
    options: dict[str, Any] = {"scorer": Levenshtein.normalized_distance, "workers": threads}

    def sampled(joined: Any) -> Any:
        is_sampled = joined.left % step == 0
        return in_order([joined.left[is_sampled] // step, joined.right[is_sampled]])

    return Contest(
        ours=Contender(
            lambda: join(items, items, min_similarity=0.8, keep="all", n_jobs=threads), sampled
        ),
        peers={
            "rapidfuzz": Contender(
                lambda: process.cdist(items[::step], items, score_cutoff=0.2, **options),
                lambda matrix: in_order(np.nonzero(matrix < 1)),
            )
        },
        peer_share=1 / step,
    )


def ratio_matrix(threads: int) -> Contest:
    a, b = place_names()[:3_000], place_names()[3_000:6_000]
    return Contest(
        ours=Contender(
            lambda: cdist(a, b, "levenshtein", weights=(1, 1, 2), normalize=True, n_jobs=threads),
            lambda distances: 100 * (1 - distances),
        ),
        peers={
            "rapidfuzz": Contender(lambda: process.cdist(a, b, scorer=fuzz.ratio, workers=threads))
        },
        tolerance=1e-6,
    )


def weighted_matrix(threads: int) -> Contest:
    names, weights = place_names(), (1, 2, 2)
    a, b = names[:2_000], names[2_000:4_000]
    options: dict[str, Any] = {
        "scorer": Levenshtein.distance,
        "scorer_kwargs": {"weights": weights},
    }
    return Contest(
        ours=Contender(lambda: cdist(a, b, "levenshtein", weights=weights, n_jobs=threads)),
        peers={
            "rapidfuzz": Contender(
                lambda: process.cdist(a, b, dtype=np.uint8, workers=threads, **options)
            )
        },
    )


def long_pair(threads: int) -> Contest:
    """The peers are told the distance in advance, which is their best case. We are not."""
    a = bases(100_000, 0)
    b = mutated(random.Random(0), a, 5_000, "ACGT")
    hint = Levenshtein.distance(a, b, score_hint=5_000)
    return Contest(
        ours=Contender(lambda: levenshtein(a, b)),
        peers={
            "rapidfuzz": Contender(lambda: Levenshtein.distance(a, b, score_hint=hint)),
            "edlib": Contender(lambda: edlib.align(a, b, k=hint)["editDistance"]),
        },
    )


def guide_in_genome(threads: int) -> Contest:
    """edlib is left out: it reports only the best hits, and takes many times as long."""
    guide, rng, gap = bases(28, 1), random.Random(0), 200_000
    filler = bases(20_000_000, 2)
    pieces = [
        filler[at : at + gap // 2]
        + mutated(rng, guide, rng.randrange(4), "ACGT")
        + filler[at + gap // 2 : at + gap]
        for at in range(0, len(filler), gap)
    ]
    text, pattern = "".join(pieces).encode(), guide.encode()
    # The parts are cut outside the timing, and between hits, so they need no overlap.
    parts = [
        text[len(text) * part // threads : len(text) * (part + 1) // threads]
        for part in range(threads)
    ]
    searcher = sassy.Searcher("dna", rc=True)

    def sassy_answer(matches: Any) -> Any:
        offsets = np.cumsum([0, *map(len, parts)])
        return np.array(
            sorted((offsets[match.text_idx] + match.text_end, match.cost) for match in matches)
        )

    return Contest(
        ours=Contender(
            lambda: find(pattern, text, max_distance=3, dna=True, n_jobs=threads),
            lambda hits: np.array(sorted(zip(hits.ends, hits.distances, strict=True))),
        ),
        peers={
            "sassy": Contender(
                lambda: searcher.search_many([pattern], parts, 3, threads, "single"), sassy_answer
            )
        },
    )


def barcodes_in_reads(threads: int) -> Contest:
    rng, filler = random.Random(0), bases(100_000 * 126, 3)
    barcodes = [bases(24, seed) for seed in range(100, 196)]
    reads = []
    for start in range(0, len(filler), 126):
        cut, barcode = (
            start + rng.randrange(126),
            mutated(rng, rng.choice(barcodes), rng.randrange(4), "ACGT"),
        )
        reads.append((filler[start:cut] + barcode + filler[cut : start + 126]).encode())
    patterns, searcher = (
        [barcode.encode() for barcode in barcodes],
        sassy.Searcher("iupac", rc=True),
    )

    def least_costs(matches: Any) -> Any:
        costs = np.full(len(reads), np.inf)
        np.minimum.at(
            costs, [match.text_idx for match in matches], [match.cost for match in matches]
        )
        return costs

    return Contest(
        ours=Contender(
            lambda: assign_barcodes(patterns, reads, max_distance=3, n_jobs=threads).distances
        ),
        peers={
            "sassy": Contender(
                lambda: searcher.search_many(patterns, reads, 3, threads, "batch_texts"),
                least_costs,
            )
        },
    )


PAIRS: list[tuple[str, str, Callable[[int], list[str]], int, float]] = [
    ("names", "names", texts.ascii_names, 2, 4),
    ("umi12", "UMIs of 12 bases", partial(texts.codes, length=12), 1, 2),
    ("umi12", "UMIs of 12 bases", partial(texts.codes, length=12), 2, 2),
    ("umi20", "UMIs of 20 bases", partial(texts.codes, length=20), 2, 2),
    ("phones", "phone numbers", texts.phone_numbers, 2, 2),
    ("mail", "addresses at one mail domain", texts.mail_addresses, 2, 2),
]
CASES = [
    Case(
        "best",
        "Best match, 2,000 misspelt names among 200,000, build included",
        10,
        partial(nearest_names, k=1),
    ),
    Case("top-5", "The same, top 5", 3, partial(nearest_names, k=5)),
    *(
        Case(
            f"pairs-{name}-{edits}",
            f"All pairs within {edits} among 100,000 {kind}, build included",
            target,
            partial(close_pairs, make=make, edits=edits),
        )
        for name, kind, make, edits, target in PAIRS
    ),
    Case(
        "whitelist",
        "200,000 reads within 1 of 737,000 16-mers, build included",
        2,
        partial(whitelist, edits=1),
    ),
    Case(
        "documents",
        "Self-join at 0.9 of 300 documents of about 7,000 characters",
        2,
        partial(similar_pairs, make=partial(texts.documents, 300, 7_000), similarity=0.9),
    ),
    Case(
        "addresses",
        "Self-join at 0.8 of 10,000 street addresses",
        None,
        partial(similar_pairs, make=partial(texts.street_addresses, 10_000), similarity=0.8),
    ),
    Case(
        "many-addresses",
        "The same for 200,000; the peer's time is scaled up from one row in 200",
        None,
        address_join,
    ),
    Case(
        "ratio",
        "Normalised gaps-only distance (`fuzz.ratio`), 3,000 x 3,000 names",
        2,
        ratio_matrix,
    ),
    Case("weights", "Levenshtein with weights (1, 2, 2), 2,000 x 2,000 names", 8, weighted_matrix),
    Case("long-pair", "One pair of 100,000 bases, 5% apart", 4, long_pair),
    Case("find", "A 28-mer within 3 edits in 20 MB, both strands", 2, guide_in_genome),
    Case(
        "barcodes", "96 barcodes of 24 in 100,000 reads of 150, both strands", 2, barcodes_in_reads
    ),
]
