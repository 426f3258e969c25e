"""Threads write and read every kind of index at once, and each answer fits a state it has had.

The items come from a small pool whose distances are known. Each writer has ids of its own, and
logs each state of them before it makes the change. A reader's answer, as far as it concerns one
writer, must be that of a state which was current at some moment of the call.
"""

import pickle
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest
import shapely

from patternkit import NO_MATCH
from patternkit.series import SeriesIndex
from patternkit.spatial import GeoIndex, GeometryIndex, KDTree, RTree, ScanIndex
from patternkit.strings import StringIndex
from tests.support.inputs import walks, words

POOL, WRITERS, READERS, SECONDS = 200, 2, 3, 2


def points(rng):
    return list(rng.integers(0, 30, (POOL, 2)).astype(float))


def tokens(rng):
    return [list(map(int, rng.integers(0, 3000, rng.integers(1, 5)))) for _ in range(POOL)]


def positional(items):
    return (items,), {}


def geographic(items):
    lat, lon = np.transpose(items)
    return (), {"lat": lat, "lon": lon}


#: How to build each, make its pool, and pass it some of the pool.
KINDS = {
    "rtree": (RTree, points, positional),
    "geo": (GeoIndex, points, geographic),
    "geometries": (
        GeometryIndex,
        lambda rng: [shapely.box(*corner, *corner + 1) for corner in points(rng)],
        positional,
    ),
    "kdtree": (KDTree, points, positional),
    "scan": (ScanIndex, points, positional),
    "series": (partial(SeriesIndex, band=2), lambda rng: walks(rng, POOL, 8, 14), positional),
    "strings": (StringIndex, lambda rng: words(rng, POOL, 1, 16, "abé"), positional),
    "jaro": (
        partial(StringIndex, metric="jaro_winkler"),
        lambda rng: words(rng, POOL, 1, 9),
        positional,
    ),
    "tokens": (StringIndex, tokens, positional),
}


class Trial:
    def __init__(self, kind, rng):
        build, make_pool, self.arguments = KINDS[kind]
        self.pool = make_pool(rng)
        self.index = self.call(build, range(POOL))
        found = self.call(self.index.query, range(POOL), k=POOL)
        self.distances = np.take_along_axis(found.distances, found.indices.argsort(axis=1), axis=1)
        #: For each writer, its states: dicts from an id to a row of the pool.
        self.logs = [[{id: id for id in range(own, POOL, WRITERS)}] for own in range(WRITERS)]
        #: For each writer, the latest state that is surely in force.
        self.settled = [0] * WRITERS

    def call(self, method, rows, *first, **options):
        items, named = self.arguments([self.pool[row] for row in rows])
        return method(*first, *items, **named, **options)

    def write(self, writer, rng):
        state, count = dict(self.logs[writer][-1]), rng.choice([1, 3, 40, 300])
        held = rng.permutation(list(state))[:count].tolist()
        action = rng.choice(["insert", "update", "delete", "fail"]) if held else "insert"
        rows = rng.integers(POOL, size=count if action == "insert" else len(held)).tolist()
        if action == "fail":
            with pytest.raises(KeyError):
                self.index.delete([*held, 2**50])
            return
        if action == "insert":
            free = np.setdiff1d(
                np.arange(writer, WRITERS * (len(state) + count), WRITERS), [*state]
            )
            state |= zip(ids := free[:count].tolist(), rows, strict=True)
            change = partial(self.call, self.index.insert, rows, ids=ids)
        elif action == "update":
            state |= zip(held, rows, strict=True)
            change = partial(self.call, self.index.update, rows, held)
        else:
            state = {id: state[id] for id in state.keys() - held}
            change = partial(self.index.delete, held)
        self.logs[writer].append(state)
        change()
        self.settled[writer] += 1

    def read(self, path, rng):
        rows, oldest = rng.integers(POOL, size=rng.choice([1, 20])), list(self.settled)
        index, way = self.index, rng.random()
        if way < 0.05:
            index = pickle.loads(pickle.dumps(index))
        elif way < 0.1:
            index.save(path)
            index = type(index).load(path, mmap=way < 0.075)
        # Each row's matches, and the (distance, id) up to which it must hold all.
        if rng.random() < 0.5:
            radius = rng.choice(np.sort(self.distances[rows[0]])[:20])
            found = self.call(index.query_radius, rows, r=radius)
            cuts = found.indptr[1:-1]
            answers = zip(
                np.split(found.distances, cuts), np.split(found.indices, cuts), strict=True
            )
            answers = [list(zip(*answer, strict=True)) for answer in answers]
            ends = [(radius, NO_MATCH)] * len(rows)
        else:
            found = self.call(index.query, rows, k=int(rng.choice([1, 7, 100])))
            answers = [list(zip(*answer, strict=True)) for answer in zip(*found, strict=True)]
            ends = [answer[-1] for answer in answers]
        for writer, log in enumerate(self.logs):
            own = [
                [
                    (distance, id)
                    for distance, id in answer
                    if id % WRITERS == writer and id != NO_MATCH
                ]
                for answer in answers
            ]
            states = log[oldest[writer] :]
            assert any(self.fits(state, rows, own, ends) for state in states), (rows, own)

    def fits(self, state, rows, answers, ends):
        ids, items = np.array([*state], int), [*state.values()]
        for row, answer, end in zip(rows, answers, ends, strict=True):
            distances = self.distances[row, items]
            near = zip(distances[distances <= end[0]], ids[distances <= end[0]], strict=True)
            if answer != sorted(match for match in near if match <= end):
                return False
        return True


@pytest.fixture
def frequent_switches():
    before = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(before)


@pytest.mark.usefixtures("frequent_switches")
@pytest.mark.parametrize("kind", KINDS)
def test_every_answer_is_that_of_one_whole_state(kind, seed, tmp_path):
    rng, has_failed = np.random.default_rng(seed), threading.Event()
    trial, deadline = Trial(kind, rng), time.monotonic() + SECONDS
    roles = [partial(trial.read, tmp_path / str(reader)) for reader in range(READERS)]
    if hasattr(trial.index, "insert"):
        roles += [partial(trial.write, writer) for writer in range(WRITERS)]

    def play(role, rng):
        try:
            while time.monotonic() < deadline and not has_failed.is_set():
                role(rng)
        except BaseException:
            has_failed.set()
            raise

    with ThreadPoolExecutor(len(roles)) as threads:
        list(threads.map(play, roles, rng.spawn(len(roles))))
    assert trial.index.ids.tolist() == sorted(id for log in trial.logs for id in log[-1])
