"""Series too long for the memory that is left give MemoryError, and the interpreter lives."""

from tests.support.processes import needs_linux, survivors_of_cap

SCRIPT = """
    from patternkit import series

    a = np.arange(12_000_000, dtype=np.float32) % 97
    both = a.reshape(-1, 2)
    index = series.SeriesIndex([a], band=1)
    calls = {
        "dtw": lambda: dtw(a, a, band=1),
        "normalised": lambda: dtw(a, a, band=1, normalize=True),
        "msm": lambda: series.msm(both, both, band=1),
        "path": lambda: series.dtw_path(a, a, band=1),
        "matrix": lambda: cdist(a[None], a[None], "erp", band=1),
        "query": lambda: index.query(a),
        "find": lambda: series.find(a[:-9], a, band=1),
        "spans": lambda: series.find(a, a, any_length=True),
        "barycenter": lambda: series.barycenter(a[None], band=1),
    }
    dtw(a[:9000], a[:9000])
"""


@needs_linux
def test_long_series_are_refused_under_a_cap():
    assert survivors_of_cap(SCRIPT, 240, "dtw([0, 3], [4, 0])") == [[], 5]
