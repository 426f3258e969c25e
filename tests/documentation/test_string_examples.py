"""The string examples give sensible results."""

import csv
import gzip

import pytest

from examples import deduplicate_places, join_tables, map_reads
from tests.oracles.strings import reverse_complement
from tests.support.inputs import ROOT
from tests.support.words import word


def test_merged_spellings_nearly_always_name_one_place():
    places = deduplicate_places.with_representatives(deduplicate_places.load_places()[:20_000])
    merged = places[~places["is_kept"]]
    assert len(merged) > 5_000
    assert (merged["place"] == merged["merged_place"]).mean() > 0.9


@pytest.mark.parametrize(("start", "line_end"), [("", "\n"), ("\ufeff", "\r\n")])
def test_invoices_join_their_companies(tmp_path, capsys, start, line_end):
    data, invoices = ROOT / "examples/data", tmp_path / "invoices.csv"
    text = (data / "invoices.csv").read_text("utf-8")
    invoices.write_text(start + text, "utf-8", newline=line_end)
    join_tables.main([str(invoices), str(data / "companies.csv"), "Company"])
    rows = list(csv.DictReader(capsys.readouterr().out.splitlines()))
    assert [row["country"] for row in rows] == ["TW", "KR", "US", "US", "DE", "", ""]
    assert rows[0]["invoice"] == "0017"
    with pytest.raises(SystemExit, match="Check --delimiter"):
        join_tables.main([str(invoices), str(invoices), "company", "--delimiter", ";"])


def test_reads_map_to_where_they_came_from(rng, tmp_path, capsys):
    genome = word(rng, 5_000, "ACGT")
    reads = [reverse_complement(genome[700:750] + genome[751:800]), word(rng, 100, "ACGT")]
    files = {
        "genome": f">phage\n{genome}\n",
        "reads": "".join(f"@r\n{read}\n+\n{'!' * len(read)}\n" for read in reads),
    }
    for name, text in files.items():
        (tmp_path / name).write_bytes(gzip.compress(text.encode()))
    map_reads.main(tmp_path / "genome", tmp_path / "reads")
    report = capsys.readouterr().out
    assert "Mapped 1 of 2 reads" in report
    assert "phage:700-800, strand -1" in report
