"""Map reads to a genome, on both strands, and show the alignment of the first with an edit.

Usage: python examples/map_reads.py [GENOME.fa.gz READS.fq.gz]

By default it reads the lambda phage genome and simulated reads of Bowtie 2 (Langmead and Salzberg),
from Debian's bowtie2-examples package.
"""

import gzip
import sys
import time
from pathlib import Path
from typing import NamedTuple

from patternkit.strings import align, find

EXAMPLES = Path("/usr/share/doc/bowtie2/examples")
MAX_ERROR_RATE = 0.1
COMPLEMENTS = str.maketrans("ACGT", "TGCA")


class Mapping(NamedTuple):
    start: int
    end: int
    edits: int
    strand: int


def read_lines(path: Path) -> list[str]:
    with gzip.open(path, "rt") as file:
        return file.read().upper().splitlines()


def best_mapping(read: str, genome: str) -> Mapping | None:
    hits = find(read, genome, max_distance=int(MAX_ERROR_RATE * len(read)), dna=True)
    if len(hits.starts) == 0:
        return None
    best = hits.distances.argmin()
    return Mapping(*(int(field[best]) for field in hits))


def main(genome_path: Path, reads_path: Path) -> None:
    genome = "".join(line for line in read_lines(genome_path) if not line.startswith(">"))
    reads = read_lines(reads_path)[1::4]
    start = time.perf_counter()
    mapped = [(read, found) for read in reads if (found := best_mapping(read, genome))]
    seconds = time.perf_counter() - start
    print(f"Mapped {len(mapped):,} of {len(reads):,} reads in {seconds:.1f} s.")
    for read, found in [pair for pair in mapped if pair[1].edits][:1]:
        oriented = read if found.strand == 1 else read.translate(COMPLEMENTS)[::-1]
        alignment = align(oriented, genome[found.start : found.end])
        print(f"{found}, CIGAR {alignment.cigar}\n{alignment}")


if __name__ == "__main__":
    defaults = [EXAMPLES / "reference/lambda_virus.fa.gz", EXAMPLES / "reads/reads_1.fq.gz"]
    paths = list(map(Path, sys.argv[1:])) or defaults
    if len(paths) != 2 or not all(path.is_file() for path in paths):
        sys.exit("Pass a gzipped FASTA genome and FASTQ reads, or install bowtie2-examples.")
    main(*paths)
