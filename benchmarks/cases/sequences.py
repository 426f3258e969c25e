"""Affine alignment, and search and demultiplexing from files."""

# The peers are installed only in the benchmark environments.
# mypy: disable-error-code="import-not-found, import-untyped"

import random
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

import numpy as np
import parasail
import pyopal
import pywfa
import sassy
from isal import igzip
from zlib_ng import gzip_ng

from benchmarks.case import Case, Contender, Contest
from benchmarks.molecules import bases, distant_barcodes, proteins, tagged_reads
from benchmarks.texts import mutated
from patternkit.sequences import align, scores, search
from patternkit.strings import assign_barcodes

PEERS = ["pyopal", "parasail", "pywfa", "sassy-rs", "cutadapt", "isal", "zlib-ng"]

_FOLDER = TemporaryDirectory()
FILES = Path(_FOLDER.name)


def in_threads(work: Callable[[Any], Any], items: list[Any], threads: int) -> list[Any]:
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, items))


def protein_scores(threads: int, mode: Literal["local", "global"]) -> Contest:
    """pyopal's database is encoded and sorted by length beforehand, which is its best case."""
    queries, targets = proteins(20, 0), sorted(proteins(2_000, 1), key=len)
    name = "sw" if mode == "local" else "nw"
    database, aligner = pyopal.Database(targets), pyopal.Aligner("BLOSUM62", 11, 1)
    function = "sw_striped_profile_sat" if mode == "local" else "nw_scan_profile_16"
    create = parasail.profile_create_sat if mode == "local" else parasail.profile_create_16
    shuffle = np.random.default_rng(0).permutation(len(targets))
    unsorted = [targets[row] for row in shuffle]

    def opal_row(query: str) -> Any:
        return aligner.align(query, database, algorithm=name)

    def parasail_row(query: str) -> list[int]:
        profile, score = create(query, parasail.blosum62), getattr(parasail, function)
        return [score(profile, target, 11, 1).score for target in unsorted]

    return Contest(
        ours=Contender(
            lambda: scores(queries, unsorted, matrix="BLOSUM62", mode=mode, n_jobs=threads)
        ),
        peers={
            "pyopal": Contender(
                lambda: in_threads(opal_row, queries, threads),
                lambda rows: np.array([[hit.score for hit in row] for row in rows])[:, shuffle],
            ),
            "parasail": Contender(lambda: in_threads(parasail_row, queries, threads)),
        },
    )


def cigars(threads: int, count: int, length: int) -> Contest:
    """The costs are WFA's defaults. The peers run on one thread."""
    rng = random.Random(0)
    reads = [bases(length, seed) for seed in range(count)]
    references = [mutated(rng, read, length // 20, "ACGT") for read in reads]
    aligner, matrix = (
        pywfa.WavefrontAligner(span="end-to-end"),
        parasail.matrix_create("ACGT", 0, -4),
    )
    pairs = list(zip(reads, references, strict=True))

    def wavefronts() -> list[tuple[int, str]]:
        return [(aligner.wavefront_align(a, b), aligner.cigarstring) for a, b in pairs]

    def tables() -> list[tuple[int, bytes]]:
        results = (parasail.nw_trace_scan_16(a, b, 8, 2, matrix) for a, b in pairs)
        return [(result.score, result.cigar.decode) for result in results]

    def first_fields(results: list[Any]) -> list[int]:
        return [result[0] for result in results]

    peers = {"pywfa": Contender(wavefronts, first_fields)}
    if length < 1000:  # On long pairs, parasail's whole tables take many times as long as pywfa.
        peers["parasail"] = Contender(tables, first_fields)
    return Contest(
        ours=Contender(
            lambda: align(
                reads, references, match=0, mismatch=-4, gap_open=8, gap_extend=2, n_jobs=threads
            ),
            lambda found: found.scores,
        ),
        peers=peers,
    )


def guides(threads: int) -> Contest:
    rng, patterns = random.Random(0), [bases(23, seed) for seed in range(100)]
    records = []
    for seed in range(100, 5_100):
        flanks, cut = bases(rng.randrange(500, 3_500), seed), rng.randrange(500)
        copy = mutated(rng, rng.choice(patterns), rng.randrange(4), "ACGT")
        records.append((flanks[:cut] + copy + flanks[cut:]).encode())
    encoded = [pattern.encode() for pattern in patterns]

    def least_costs(found: Any) -> Any:
        """Each pair's best, since libraries differ on which ends of an occurrence are sites."""
        costs = np.full((len(records), len(patterns)), np.inf)
        record, pattern, cost = np.array(list(found), int).T
        np.minimum.at(costs, (record, pattern), cost)
        return costs

    def peer(alphabet: str, mode: str) -> Contender:
        searcher = sassy.Searcher(alphabet, rc=True)
        return Contender(
            lambda: searcher.search_many(encoded, records, 3, threads, mode),
            lambda found: least_costs((m.text_idx, m.pattern_idx, m.cost) for m in found),
        )

    return Contest(
        ours=Contender(
            lambda: search(patterns, records, max_distance=3, n_jobs=threads),
            lambda s: least_costs(zip(s.records, s.patterns, s.distances, strict=True)),
        ),
        peers={
            "sassy": peer("dna", "single"),
            "sassy, patterns batched": peer("iupac", "batch_patterns"),
            "sassy, texts batched": peer("iupac", "batch_texts"),
        },
    )


def primer_in_gzip(threads: int) -> Contest:
    """The peers only decompress the file, a buffer at a time."""
    primer, path = bases(24, 0), FILES / "genome.fa.gz"
    with gzip_ng.open(path, "wt", compresslevel=6) as file:
        for number in range(4):
            letters = bases(5_000_000, number + 1) + primer
            lines = (letters[at : at + 60] for at in range(0, len(letters), 60))
            file.write(f">chr{number}\n" + "\n".join(lines) + "\n")

    def count_records(module: Any) -> Contender:
        def decompress() -> None:
            with module.open(path) as file:
                while file.read(1 << 17):
                    pass

        return Contender(decompress, lambda _: module.decompress(path.read_bytes()).count(b">"))

    return Contest(
        ours=Contender(lambda: search(primer, path, max_distance=2, n_jobs=threads), len),
        peers={"isal": count_records(igzip), "zlib-ng": count_records(gzip_ng)},
    )


def demultiplex(threads: int) -> Contest:
    """cutadapt writes only each read's barcode, to one file, and its time includes its start."""
    codes, reads, out = distant_barcodes(96, 12), FILES / "reads.fq", FILES / "called.fa"
    (FILES / "codes.fa").write_text("".join(f">{n}\n{code}\n" for n, code in enumerate(codes)))
    with reads.open("w") as file:
        for seed in range(10):
            batch = enumerate(tagged_reads(codes, 100_000, seed))
            file.writelines(f"@r{seed}.{n}\n{read}\n+\n{'F' * len(read)}\n" for n, read in batch)
    command = [sys.executable, "-m", "cutadapt", "--quiet", f"-j{threads}", "-e1", "--length=0"]
    command += [f"-g^file:{FILES}/codes.fa", "--rename={adapter_name}", f"-o{out}", str(reads)]

    def called(_: object) -> list[int]:
        names = out.read_text().split()
        return [int(name[1:]) if name[1:].isdigit() else -1 for name in names]

    return Contest(
        ours=Contender(
            lambda: assign_barcodes(codes, reads, max_distance=1, where="start", n_jobs=threads),
            lambda calls: np.where(calls.assigned, calls.best, -1),
        ),
        peers={"cutadapt": Contender(lambda: subprocess.run(command, check=True), called)},
    )


CASES = [
    Case(
        "local",
        "Local scores, BLOSUM62, 20 x 2,000 proteins",
        2,
        partial(protein_scores, mode="local"),
    ),
    Case("global", "The same, global", 2, partial(protein_scores, mode="global")),
    Case(
        "cigars-short",
        "Affine CIGARs, 20,000 pairs of 150 bases, 5% apart",
        3,
        partial(cigars, count=20_000, length=150),
    ),
    Case(
        "cigars-long",
        "The same, 20 pairs of 10,000",
        3,
        partial(cigars, count=20, length=10_000),
    ),
    Case("guides", "100 guides within 3 edits in 5,000 records, both strands", 3, guides),
    Case("gzip", "One primer in a gzipped genome of 20 Mb", 0.8, primer_in_gzip),
    Case("demultiplex", "96 barcodes at the start of a million reads, from FASTQ", 3, demultiplex),
]
