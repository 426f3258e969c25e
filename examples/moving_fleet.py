"""Dispatch from a simulated fleet: vehicles move, and each request looks for the nearest free one.

Run it with `python examples/moving_fleet.py`. Positions are in kilometres on a flat map.
"""

import time

import numpy as np

from patternkit.spatial import RTree

SIDE = 60.0
REQUESTS = 200
FARTHEST_PICKUP = 5.0


def main(vehicles: int = 200_000, ticks: int = 10) -> None:
    rng = np.random.default_rng(0)
    positions = rng.uniform(0, SIDE, (vehicles, 2))
    is_free = rng.random(vehicles) < 0.3
    fleet = RTree(positions)

    for tick in range(ticks):
        moving = rng.choice(vehicles, vehicles // 20, replace=False)
        positions[moving] += rng.normal(0, 0.05, (len(moving), 2))
        is_free[moving] = rng.random(len(moving)) < 0.3

        start = time.perf_counter()
        fleet.update(moving, positions[moving])
        pickups = []
        # One at a time, so that no two requests take the same vehicle.
        for request in rng.uniform(0, SIDE, (REQUESTS, 2)):
            nearest = fleet.query(request, max_distance=FARTHEST_PICKUP, allowed=is_free)
            is_free[nearest.indices[nearest.found]] = False
            pickups += nearest.distances[nearest.found].tolist()
        milliseconds = (time.perf_counter() - start) * 1000
        print(
            f"Tick {tick}: {len(moving):,} moves, and {len(pickups)} of {REQUESTS} requests served "
            f"from {np.mean(pickups) * 1000:.0f} m away on average, in {milliseconds:.1f} ms"
        )


if __name__ == "__main__":
    main()
