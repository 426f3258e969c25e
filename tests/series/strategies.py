"""Series that are long enough for every bound to be used, and the ways to compare them."""

from dataclasses import dataclass

import numpy as np
from hypothesis import strategies as st

KINDS = {
    "ties": lambda rng, shape: rng.integers(0, 3, shape).astype(float),
    "plateaus": lambda rng, shape: (rng.random(shape) < 0.08).cumsum(axis=0) % 3.0,
    "walks": lambda rng, shape: rng.normal(size=shape).cumsum(axis=0),
    "noise": lambda rng, shape: rng.normal(size=shape),
    "offset": lambda rng, shape: 2.0**50 + rng.integers(-1, 2, shape).cumsum(axis=0) / 4,
}


@dataclass
class Source:
    """Drawn as a seed, because drawing each value would take most of a test's time."""

    kind: str
    channels: int
    seed: int

    def __post_init__(self):
        self.rng = np.random.default_rng(self.seed)

    def one(self, length):
        shape = (length,) if self.channels == 1 else (length, self.channels)
        return KINDS[self.kind](self.rng, shape)

    def many(self, count, shortest, longest):
        return [self.one(length) for length in self.rng.integers(shortest, longest + 1, count)]


SOURCES = st.builds(
    Source, st.sampled_from(list(KINDS)), st.sampled_from([1, 1, 3]), st.integers(0, 2**32)
)
COSTS = st.sampled_from(["squared", "squared", "absolute"])
BANDS = st.one_of(
    st.fixed_dictionaries({"band": st.none() | st.integers(0, 20)}),
    st.fixed_dictionaries({"band_fraction": st.sampled_from([0, 0.1, 0.29, 1])}),
)
# The layout is named, because a short series may have fewer steps than channels.
WARPINGS = st.builds(
    lambda band, cost: band | {"cost": cost, "layout": "channels_last"}, BANDS, COSTS
)
_PRICES = st.sampled_from([0.5, 0.01, 0, 4])
#: The parameters of each elastic distance.
ELASTIC = {
    "dtw": st.fixed_dictionaries({"penalty": _PRICES, "cost": COSTS}),
    "msm": st.fixed_dictionaries({"c": _PRICES}),
    "twe": st.fixed_dictionaries({"nu": _PRICES, "lmbda": _PRICES}),
    "erp": st.fixed_dictionaries({"g": _PRICES}),
    "lcss": st.fixed_dictionaries({"epsilon": _PRICES}),
}
