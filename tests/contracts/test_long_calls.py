"""A long call lets other threads run, stops for Ctrl-C, and can show its progress."""

import pytest

from tests.support.calls import MATRICES, SEARCHES, each_family, over, sample
from tests.support.checks import assert_same
from tests.support.processes import PRELUDE, needs_posix, run_python

#: Far above the real delay, for loaded machines, and far below the time that any job needs.
PATIENCE_SECONDS = 5

JOBS = {
    "vector matrix": ("X = rng.random((5000, 2000))", "cdist(X, X, 'minkowski', p=2.7)"),
    "vector search": ("X = rng.random((10**6, 12)); i = ScanIndex(X)", "i.query(X)"),
    "string matrix": ("X = reads(1500, 5000)", "pdist(X, 'levenshtein', n_jobs=1)"),
    "string pairs": ("i = ScanIndex(reads(50_000, 300), 'levenshtein')", "i.query_pairs(120)"),
    "series radius": ("X = rng.random((64, 50_000))", "ScanIndex(X, 'dtw').query_radius(X, 1e9)"),
    "one series pair": ("a, b = rng.random((2, 10**6))", "dtw(a, b)"),
    "one path": ("from patternkit.series import *", "dtw_path(*rng.random((2, 10**6)))"),
    "windows": ("from patternkit.series import *", "find(rng.random(5000), rng.random(10**6))"),
    "one string pair": ("a, b = reads(2, 5 * 10**6)", "levenshtein(a, b)"),
    "one weighted pair": ("a, b = reads(2, 10**6)", "levenshtein(a, b, weights=(1, 2, 2))"),
    "function": ("X = rng.random((20_000, 2))", "ScanIndex(X, lambda a, b: 1.0).query(X)"),
}


@needs_posix
@pytest.mark.parametrize(("setup", "call"), JOBS.values(), ids=JOBS)
def test_ctrl_c_stops_a_long_call_and_the_next_call_works(setup, call):
    # The signal comes from a Python thread, which can run only if the call releases the GIL.
    script = f"""
        signal.signal(signal.SIGINT, signal.default_int_handler)
        {setup}
        start = time.monotonic()
        try:
            threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
            {call}
        except KeyboardInterrupt:
            report([time.monotonic() - start, cdist(np.eye(400), np.eye(400), "manhattan").sum()])
    """
    seconds, total = run_python(PRELUDE, script)
    assert seconds < PATIENCE_SECONDS
    assert total == 2 * 400 * 399


@over(MATRICES | SEARCHES)
@each_family
def test_a_bar_is_shown_only_on_request_and_changes_nothing(call, metric, capfd):
    X = sample(metric, 30)
    expected = call(X, metric)
    assert capfd.readouterr() == ("", "")
    assert_same(call(X, metric, progress=True), expected)
    out, err = capfd.readouterr()
    assert out == ""
    assert "100%" in err


def test_the_bar_moves_while_the_work_goes_on():
    script = """
        import contextlib, io, re
        X, screen = rng.random((30, 2)), io.StringIO()
        with contextlib.redirect_stderr(screen):
            cdist(X, X, lambda a, b: time.sleep(0.001) or 0.0, progress=True)
        report([int(share) for share in re.findall(r"(\\d+)%", screen.getvalue())])
    """
    shares = run_python(PRELUDE, script)
    assert shares == sorted(shares)
    assert any(0 < share < 100 for share in shares)
