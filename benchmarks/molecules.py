"""Seeded DNA, proteins and reads."""

import numpy as np

from benchmarks import texts
from patternkit.distance import cdist

# Amino acids, and about how many of each there are in a thousand of a typical protein.
_RESIDUES = b"LAGVESIKRDTPNQFYMHCW"
_SHARES = np.array([97, 83, 71, 69, 67, 66, 59, 58, 55, 55, 54, 47, 41, 39, 39, 29, 24, 23, 14, 11])


def bases(count: int, seed: int) -> str:
    return texts.codes(1, count, seed=seed)[0]


def proteins(count: int, seed: int, median: int = 300) -> list[str]:
    """Unrelated proteins of log-normal length."""
    rng, letters = np.random.default_rng(seed), np.frombuffer(_RESIDUES, np.uint8)
    lengths = np.ceil(median * rng.lognormal(0, 0.6, count)).astype(int)
    return [rng.choice(letters, n, p=_SHARES / _SHARES.sum()).tobytes().decode() for n in lengths]


def distant_barcodes(count: int, length: int) -> list[str]:
    """Barcodes that are at least five edits apart."""
    codes, seed = [bases(length, 0)], 0
    while len(codes) < count:
        code = bases(length, seed := seed + 1)
        if cdist([code], codes, "levenshtein").min() >= 5:
            codes.append(code)
    return codes


def tagged_reads(codes: list[str], count: int, seed: int, length: int = 150) -> list[str]:
    """Reads that start with one of some equally long barcodes, with 2% of its bases drawn again."""
    rng = np.random.default_rng(seed)
    letters = np.frombuffer(bases(count * length, seed).encode(), "S1").reshape(count, -1).copy()
    tags = np.array([list(code) for code in codes], "S1")[rng.integers(len(codes), size=count)]
    np.copyto(letters[:, : tags.shape[1]], tags, where=rng.random(tags.shape) > 0.02)
    return [read.decode() for read in letters.view(f"S{length}").ravel().tolist()]
