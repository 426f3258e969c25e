"""The string examples give sensible results."""

import gzip

from examples import deduplicate_places, map_reads
from tests.oracles.strings import reverse_complement
from tests.support.words import word


def test_merged_spellings_nearly_always_name_one_place():
    places = deduplicate_places.with_representatives(deduplicate_places.load_places()[:20_000])
    merged = places[~places["is_kept"]]
    assert len(merged) > 5_000
    assert (merged["place"] == merged["merged_place"]).mean() > 0.9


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
