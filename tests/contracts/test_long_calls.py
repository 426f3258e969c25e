"""A long call lets other threads run, stops for Ctrl-C, and can show its progress."""

import pytest

from tests.support.calls import MATRICES, SEARCHES, each_family, over, sample
from tests.support.checks import assert_same
from tests.support.hazards import INTERRUPTED
from tests.support.processes import PRELUDE, needs_linux, outcomes, run_python


@needs_linux
@pytest.mark.parametrize("name", INTERRUPTED)
def test_ctrl_c_stops_a_long_call_and_the_next_call_works(name):
    assert outcomes("interruptions")[name] == "passed"


@over(MATRICES | SEARCHES)
@each_family
def test_a_bar_is_shown_only_on_request_and_changes_nothing(call, metric, capfd):
    X = sample(metric, 70)  # Too many for the route of small matrices, which rounds differently.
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
