"""Map reads to a small genome, on both strands, and show the alignment of the first with an edit.

Usage: python examples/map_reads.py [GENOME.fa READS.fq]

By default it reads the lambda phage genome and simulated reads of Bowtie 2 (Langmead and Salzberg),
from Debian's bowtie2-examples package.
"""

import sys
import time
from pathlib import Path

import numpy as np

from patternkit.sequences import align, read, search

EXAMPLES = Path("/usr/share/doc/bowtie2/examples")
MAX_EDITS = 8


def main(genome: Path, reads_path: Path) -> None:
    reads = [record.sequence for batch in read(reads_path) for record in batch]
    start = time.perf_counter()
    sites = search(reads, genome, max_distance=MAX_EDITS)
    seconds = time.perf_counter() - start
    by_distance = np.argsort(sites.distances, kind="stable")
    best = by_distance[np.unique(sites.patterns[by_distance], return_index=True)[1]]
    print(f"Mapped {len(best):,} of {len(reads):,} reads in {seconds:.1f} s.")
    for site in best[sites.distances[best] > 0][:1]:
        place = f"{sites.names[site]}:{sites.starts[site]}-{sites.ends[site]}"
        print(f"{place}, strand {sites.strands[site]}")
        print(align(reads[sites.patterns[site]], sites.texts[site]))


if __name__ == "__main__":
    defaults = [EXAMPLES / "reference/lambda_virus.fa.gz", EXAMPLES / "reads/reads_1.fq.gz"]
    paths = list(map(Path, sys.argv[1:])) or defaults
    if len(paths) != 2 or not all(path.is_file() for path in paths):
        sys.exit("Pass a FASTA genome and FASTQ reads, or install bowtie2-examples.")
    main(*paths)
