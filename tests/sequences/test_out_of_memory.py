"""Calls that want more memory than is left give MemoryError, and the interpreter lives."""

from tests.support.processes import PRELUDE, needs_linux, run_python

SCRIPT = """
    import resource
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
    used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + 250_000_000, -1))
    refused = []
    for name, call in calls.items():
        try:
            call()
        except MemoryError:
            refused.append(name)
    report([sorted(calls.keys() - refused), sequences.align("GAT", "GT").cigars])
"""


@needs_linux
def test_large_requests_are_refused_under_a_cap():
    outcome = run_python(PRELUDE, SCRIPT, OMP_NUM_THREADS="2", OPENBLAS_NUM_THREADS="1")
    assert outcome == [[], ["1=1I1="]]
