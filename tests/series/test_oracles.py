"""Small arbitrary series, through every call, against the full table."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from patternkit.series import dtw
from tests.oracles import series
from tests.support.checks import assert_every_call_matches

pytestmark = pytest.mark.usefixtures("simd_level")

VALUES = st.integers(-3, 3) | st.integers(-(10**6), 10**6).map(lambda value: value / 997)
BANDS = st.none() | st.integers(0, 6)
STEPS = {"one channel": VALUES, "three channels": st.lists(VALUES, min_size=3, max_size=3)}
LAST = {"layout": "channels_last"}
each_step = pytest.mark.parametrize("step", STEPS.values(), ids=STEPS)


@each_step
@given(data=st.data(), band=BANDS)
def test_every_call_gives_the_cheapest_path(step, data, band):
    collection = st.lists(st.lists(step, min_size=1, max_size=9), min_size=1, max_size=9)
    # Several series of one step each look like one series of shape (time, 1).
    queries = collection.filter(lambda A: len(A) == 1 or max(map(len, A)) > 1)
    assert_every_call_matches(
        series.dtw, data.draw(queries), data.draw(collection), "dtw", band=band, **LAST
    )


@each_step
@given(data=st.data(), band=BANDS)
def test_one_pair_gives_the_cheapest_path_either_way_round(step, data, band):
    a, b = (data.draw(st.lists(step, min_size=1, max_size=25)) for _ in "ab")
    assert dtw(a, b, band=band, **LAST) == pytest.approx(series.dtw(a, b, band), rel=1e-12)
    assert dtw(a, b, band=band, **LAST) == dtw(b, a, band=band, **LAST)
