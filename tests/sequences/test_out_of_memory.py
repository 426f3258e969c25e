"""Calls that want more memory than is left give MemoryError, and the interpreter lives."""

import gzip

from tests.support.processes import needs_linux, survivors_of_cap

SCRIPT = """
    from patternkit import sequences, strings

    run, many, long = "A" * 30_000_000, ["A"] * 20_000, "ACGT" * 6_000_000
    calls = {
        "search": lambda: sequences.search("A", [run], max_distance=0),
        "patterns": lambda: sequences.search(many, many, max_distance=0),
        "find": lambda: strings.find("A", run, max_distance=0, dna=True),
        "scores": lambda: sequences.scores(many, many),
        "kernel": lambda: sequences.kernel(many, many),
        "align": lambda: sequences.align(long, long),
    }
    sequences.search("GATTACA", [long], max_distance=1)
"""


@needs_linux
def test_large_requests_are_refused_under_a_cap():
    outcome = survivors_of_cap(SCRIPT, 240, "sequences.align('GAT', 'GT').cigars")
    assert outcome == [[], ["1=1I1="]]


@needs_linux
def test_a_line_that_must_be_held_whole_is_refused_but_a_genome_on_one_line_is_not(tmp_path):
    # Members of a gzip file are read as one stream.
    line = gzip.compress(b"A" * 2**20) * 100
    for name, (before, after) in {
        "header": (b">", b"\nACGT\n"),
        "name": (b"@", b"\nACGT\n+\nIIII\n"),
        "read": (b"@read\n", b"\n+\nIIII\n"),
        "qualities": (b"@read\nACGT\n+\n", b"\n"),
        "genome": (b">genome\n", b"\n"),
    }.items():
        (tmp_path / name).write_bytes(gzip.compress(before) + line + gzip.compress(after))
    script = f"""
        from pathlib import Path
        from patternkit import sequences

        calls = {{}}
        for path in Path({str(tmp_path)!r}).iterdir():
            calls[path.name] = lambda path=path: sequences.search("CCGG", path, max_distance=0)
            calls[f"read {{path.name}}"] = lambda path=path: list(sequences.read(path))
    """
    assert survivors_of_cap(script, 70, "None") == [["genome"], None]
