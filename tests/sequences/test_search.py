"""Sites in records, against brute force."""

import gzip
import pickle
from collections import UserString
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from patternkit.sequences import align, read, scores, search
from patternkit.strings import assign_barcodes
from tests.oracles import sequences as oracle
from tests.oracles.strings import is_base_of, reverse_complement
from tests.support.words import mutated, word


def rows(sites):
    fields = (sites.records, sites.starts, sites.ends, sites.patterns, sites.distances)
    return list(zip(*(field.tolist() for field in (*fields, -sites.strands)), strict=True))


def expected_rows(patterns, records, limit, **options):
    return sorted(
        (record, start, end, number, edits, -strand)
        for record, text in enumerate(records)
        for number, pattern in enumerate(patterns)
        for start, end, edits, strand in oracle.sites(pattern, text or "", limit, **options)
    )


def assert_details_hold(sites, patterns, records, matches=is_base_of):
    for site, text, cigar in zip(rows(sites), sites.texts, sites.cigars, strict=True):
        record, start, end, number, edits, side = site
        letters = records[record][start:end]
        assert text == letters if side < 0 else text.upper() == reverse_complement(letters)
        cost = oracle.replay(
            cigar, patterns[number], text, lambda *p: matches(*p) - 1, 1, 1, matches
        )
        assert cost == -edits


@settings(max_examples=60)
@given(
    st.lists(st.text("ACGTNy", min_size=1, max_size=8), max_size=3),
    st.lists(st.none() | st.text("ACGTACGTacuNR", max_size=30), max_size=4),
    st.integers(0, 3),
    st.booleans(),
    st.none() | st.integers(1, 5),
)
@example(["ACGTAC"], ["ttACGTA", "CGTACtt", "ACGTAC"], 2, True, 3)
def test_sites_are_those_of_brute_force(simd_level, patterns, records, limit, indels, min_overlap):
    options = {"indels": indels, "min_overlap": min_overlap}
    sites = search(patterns, records, max_distance=limit, **options)
    assert rows(sites) == expected_rows(patterns, records, limit, **options)
    assert_details_hold(sites, patterns, records)


@pytest.mark.parametrize("indels", [True, False])
@pytest.mark.parametrize(("count", "length", "limit"), [(70, 9, 1), (3, 23, 3), (1, 70, 8)])
def test_screened_records_lose_no_site(simd_level, rng, count, length, limit, indels):
    patterns = [word(rng, length + number % 3, "ACGTACGTR") for number in range(count)]
    copies = [mutated(rng, rng.choice(patterns), rng.integers(limit + 2), "ACGT") for _ in range(8)]
    copies[::2] = map(reverse_complement, copies[::2])
    text = "".join(copy + word(rng, rng.integers(500 // count), "ACGT") for copy in copies)
    records = [
        "".join(part) for part in np.split(list(text), np.sort(rng.integers(len(text), size=4)))
    ]
    sites = search(patterns, records, max_distance=limit, indels=indels)
    assert rows(sites) == expected_rows(patterns, records, limit, indels=indels)
    assert_details_hold(sites, patterns, records)


@pytest.mark.parametrize("indels", [True, False])
def test_a_long_pattern_may_be_cut_off(rng, indels):
    pattern = word(rng, 90, "ACGT")
    damaged = mutated(rng, pattern, 2, "ACGT") if indels else pattern[:40] + "N" + pattern[41:]
    records = ["TTTT" + damaged[:75], reverse_complement(damaged[12:] + "TT")]
    options = {"indels": indels, "min_overlap": 66}
    sites = search([pattern], records, max_distance=5, **options)
    assert len(sites) == 2
    assert rows(sites) == expected_rows([pattern], records, 5, **options)
    assert_details_hold(sites, [pattern], records)


@given(
    st.lists(st.text("DNBXe*", min_size=1, max_size=6), min_size=1, max_size=2),
    st.text("DNBXEQdn*", max_size=40),
    st.integers(0, 2),
    st.sampled_from([1, 40]),
)
def test_proteins_have_one_strand_and_their_own_codes(simd_level, patterns, text, limit, copies):
    sites = search(patterns, [text] * copies, max_distance=limit, alphabet="protein")
    once = sorted(
        (start, end, number, edits, -1)
        for number, pattern in enumerate(patterns)
        for start, end, edits in oracle.strand_sites(pattern, text, limit, oracle.is_residue_of)
    )
    assert rows(sites) == [(record, *site) for record in range(copies) for site in once]
    assert_details_hold(sites, patterns, [text] * copies, oracle.is_residue_of)


@pytest.mark.parametrize("indels", [True, False])
@pytest.mark.parametrize("n_jobs", [1, 3])
def test_sites_are_found_wherever_a_file_is_cut(rng, tmp_path, n_jobs, indels):
    patterns = [word(rng, 12, "ACGT"), word(rng, 20, "ACGT")]
    unit = "".join([*patterns, *map(reverse_complement, patterns), "N" * 25])
    once, repeats = expected_rows(patterns, [unit], 2, indels=indels), [2800, 0, 1, 8400, 3]
    path = tmp_path / "genome.fa.gz"
    fasta = "".join(f">r{n} x\n" + f"{unit[:7]}\n{unit[7:]}\n" * r for n, r in enumerate(repeats))
    path.write_bytes(gzip.compress(fasta.encode(), 1))
    sites = search(patterns, path, max_distance=2, indels=indels, n_jobs=n_jobs)
    assert rows(sites) == [
        (record, start + shift, end + shift, *rest)
        for record, count in enumerate(repeats)
        for shift in range(0, count * len(unit), len(unit))
        for _, start, end, *rest in once
    ]
    assert sites.names.tolist() == [f"r{record}" for record in sites.records]
    assert sites.texts == sites.texts[: len(once)] * sum(repeats)


def test_every_form_of_input_names_its_records_and_patterns(tmp_path):
    (tmp_path / "primers.fa").write_text(">fwd 1\nGATTACA\n")
    (tmp_path / "reads.fq").write_text("@x\nCCCC\n+\nIIII\n@y 1:N\ncTGTAATC\n+\nIIIIIIII\n")
    [primers], [reads] = read(tmp_path / "primers.fa"), read(tmp_path / "reads.fq")
    line = {"chrom": "y", "start": 1, "end": 8, "name": "fwd", "score": 0, "strand": "-"}
    for patterns in (
        tmp_path / "primers.fa",
        str(tmp_path / "primers.fa"),
        primers,
        {"fwd": b"GATTACA"},
    ):
        for source in (str(tmp_path / "reads.fq"), reads, {"x": None, "y": "cTGTAATC"}):
            sites = pickle.loads(pickle.dumps(search(patterns, source, max_distance=0)))
            assert sites.to_frame().to_dict("records") == [line]
    frame = search("GATTACA", pl.Series(reads.sequences), max_distance=0).to_frame(details=True)
    assert frame.rows() == [("1", 1, 8, "GATTACA", 0, "-", "GATTACA", "7=")]


def test_records_keep_their_names_alone_or_in_a_list(tmp_path):
    (tmp_path / "genes.fa").write_text(">a cat\nCCCC\n>t gag\nttGATTACA\n")
    [(first, second)] = read(tmp_path / "genes.fa")
    for source in (second, [second], [first, second]):
        sites = search("GATTACA", source, max_distance=0)
        assert (sites.names.tolist(), sites.starts.tolist()) == (["t"], [2])
    assert (
        align(second, [first, second]).scores.tolist()
        == scores(second, [first, second])[0].tolist()
    )


@pytest.mark.parametrize("call", [partial(search, max_distance=0), scores, align])
def test_files_and_batches_are_not_taken_for_sequences(tmp_path, call):
    path = tmp_path / "genes.fa"
    path.write_text(">a\nACGT\n")
    for files in ([path, path], [str(path)]):
        with pytest.raises(TypeError, match=r"names the file .*genes\.fa"):
            call("ACGT", files)
    with pytest.raises(TypeError, match="holds batches"):
        call("ACGT", read(path))


class Seq(UserString):
    """Like Biopython's, it is no str, and iterating it gives its letters."""

    def __bytes__(self):
        return self.data.encode()


def test_one_sequence_object_is_not_a_collection_of_letters():
    primer, genome = Seq("GATTACA"), Seq("ttGATTACAtt")
    assert search(primer, genome, max_distance=0).starts.tolist() == [2]
    assert assign_barcodes(primer, genome, max_distance=0).starts.tolist() == [2]
    assert scores(primer, genome, mode="local").tolist() == [[14]]
    assert align(primer, ["GATTACA", "GATCACA"]).cigars == ["7=", "3=1X3="]


def test_a_frame_of_no_sites_has_the_same_types():
    some, none = (search("ACG", pl.Series([text]), max_distance=0) for text in ("ACG", "TTT"))
    assert none.to_frame(details=True).schema == some.to_frame(details=True).schema
    assert isinstance(none.to_frame(library="pandas"), pd.DataFrame)


@pytest.mark.parametrize(
    ("patterns", "source", "options", "error", "message"),
    [
        (["AC", ""], ["A"], {}, ValueError, r"patterns\[1\] is empty"),
        (["AC", "A-C"], ["A"], {}, ValueError, r"patterns\[1\] has '-' at position 1"),
        (["AC"], ["A", "MKLV"], {}, ValueError, r"source\[1\] has 'L' at position 2.*protein"),
        ([], ["A", "A\u4e2d"], {}, ValueError, r"source\[1\] has '\u4e2d' at position 1"),
        (["AC"], ["ACGT\n"], {}, ValueError, "strip"),
        (["AC"], "ACGT" * 100, {}, TypeError, "in a list"),
        (["AC"], np.frombuffer(b"ACGT", "S1"), {}, TypeError, "one run of bytes"),
        (["AC"], "absent.fa", {}, FileNotFoundError, "absent.fa"),
        (["AC"], ["A"], {"alphabet": "rna"}, ValueError, "alphabet must be"),
        (["AC"], ["A"], {"alphabet": "protein", "both_strands": True}, ValueError, "one strand"),
        (["AC"], ["A"], {"min_overlap": 0}, ValueError, "min_overlap"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_bad_search_is_explained(patterns, source, options, error, message):
    with pytest.raises(error, match=message):
        search(patterns, source, max_distance=1, **options)


def test_the_first_foreign_letter_is_reported_at_any_thread_count():
    records = ["ACGT" * 100_000 + "?"] * 8
    with pytest.raises(ValueError, match=r"source\[0\] has '\?' at position 400000"):
        search("GATTACA", records, max_distance=1, n_jobs=4)
