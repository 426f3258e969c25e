"""Sites and barcodes by brute force, and alignment scores by the recurrence of Gotoh."""

import math
import re

from tests.oracles.strings import end_scores, is_base_of, occurrences, reverse_complement

_RESIDUES = {"B": "BDN", "Z": "ZEQ", "J": "JIL", "X": "ABCDEFGHIJKLMNOPQRSTUVWXYZ"}


def is_residue_of(code, letter):
    return letter.upper() in _RESIDUES.get(code.upper(), code.upper())


def _mismatches(pattern, text, matches):
    return sum(not matches(x, y) for x, y in zip(pattern, text, strict=True))


def _anchored(pattern, text, matches):
    """The least edits of a prefix of the text, and the length nearest the pattern's own."""
    scores = end_scores(pattern, text, matches, anchored=True)
    length = min(range(len(scores)), key=lambda n: (scores[n], abs(n - len(pattern)), -n))
    return scores[length], length


def _cut_off(pattern, text, limit, matches, indels, min_overlap):
    """The letters of the text and the edits of the best proper prefix that ends it, or None."""
    allowed = []
    for overlap in range(min_overlap, len(pattern) + 1):
        if indels:
            edits, length = _anchored(pattern[:overlap][::-1], text[::-1], matches)
        elif overlap <= len(text):
            edits, length = _mismatches(pattern[:overlap], text[-overlap:], matches), overlap
        else:
            break
        if edits * len(pattern) <= limit * overlap:
            allowed.append((overlap - 2 * edits, overlap, length, edits))
    return max(allowed)[2:] if allowed and max(allowed)[1] < len(pattern) else None


def strand_sites(pattern, text, limit, matches, indels=True, min_overlap=None):
    """The (start, end, edits) of each site on the forward strand."""
    size, limit = len(pattern), min(limit, len(pattern) - 1)
    if indels:
        found = occurrences(pattern, text, limit, matches)
    else:
        spans = [(end - size, end) for end in range(size, len(text) + 1)]
        found = [(i, j, _mismatches(pattern, text[i:j], matches)) for i, j in spans]
        found = [site for site in found if site[2] <= limit]
    if min_overlap is None:
        return found
    cut = []
    if head := _cut_off(pattern[::-1], text[::-1], limit, matches, indels, min_overlap):
        found, cut = [site for site in found if site[0] > 0], [(0, *head)]
    if tail := _cut_off(pattern, text, limit, matches, indels, min_overlap):
        found = [site for site in found if site[1] < len(text)]
        cut.append((len(text) - tail[0], len(text), tail[1]))
    return found + cut


def sites(pattern, text, limit, **options):
    """The (start, end, edits, strand) of each site in DNA."""
    forward, reverse = (
        strand_sites(pattern, strand, limit, is_base_of, **options)
        for strand in (text, reverse_complement(text))
    )
    mirrored = [(len(text) - end, len(text) - start, edits, -1) for start, end, edits in reverse]
    return [(*site, 1) for site in forward] + mirrored


def barcode_in(barcode, read, where):
    """The least edits of a barcode in one strand of a read, and its first such span."""
    if where == "start":
        edits, length = _anchored(barcode, read, is_base_of)
        return edits, 0, length
    if where == "end":
        edits, length = _anchored(barcode[::-1], read[::-1], is_base_of)
        return edits, len(read) - length, len(read)
    window = slice(None) if where == "anywhere" else where
    offset, text = window.indices(len(read))[0], read[window]
    edits = min(end_scores(barcode, text, is_base_of))
    found = occurrences(barcode, text, edits, is_base_of) or [(0, 0)]
    start, end, *_ = min(found, key=lambda hit: hit[1])
    return edits, offset + start, offset + end


def gotoh(a, b, score, gap_open, gap_extend, mode):
    """The best score, with a table each for alignments that end in a pair or in either gap."""
    is_free_a, is_free_b = mode in ("semiglobal", "local"), mode != "global"
    none, ends = (-math.inf,) * 3, []
    row = []
    for i in range(len(a) + 1):
        above, row = row, []
        for j in range(len(b) + 1):
            diagonal = above[j - 1] if i and j else none
            up, left = above[j] if i else none, row[j - 1] if j else none
            paired = max(diagonal) + score(a[i - 1], b[j - 1]) if i and j else -math.inf
            down = max(up[0] - gap_open, up[1] - gap_extend, up[2] - gap_open)
            across = max(left[0] - gap_open, left[1] - gap_open, left[2] - gap_extend)
            if mode == "local" or (i == 0 and (is_free_b or j == 0)) or (j == 0 and is_free_a):
                paired = max(paired, 0)
            row.append((paired, down, across))
            is_a_done, is_b_done = i == len(a), j == len(b)
            if (
                mode == "local"
                or (is_a_done and (is_free_b or is_b_done))
                or (is_b_done and is_free_a)
            ):
                ends.append(max(row[j]))
    return max(ends)


def replay(cigar, a, b, score, gap_open, gap_extend, matches):
    """The score of a CIGAR, which must cover all of `a` and `b` and tell = from X rightly."""
    runs = [(int(length), step) for length, step in re.findall(r"([1-9]\d*)([=XIDS])", cigar)]
    assert "".join(f"{length}{step}" for length, step in runs) == cigar
    i = j = total = 0
    for length, step in runs:
        if step in "=X":
            pairs = list(zip(a[i : i + length], b[j : j + length], strict=True))
            assert {matches(x, y) for x, y in pairs} == {step == "="}
            total += sum(score(x, y) for x, y in pairs)
        elif step in "ID":
            total -= gap_open + (length - 1) * gap_extend
        i, j = i + length * (step != "D"), j + length * (step in "=XD")
    assert (i, j) == (len(a), len(b))
    return total
