"""Random inserts, deletes, updates, queries and reloads, against a dictionary and brute force.

Hypothesis chooses the steps and their seeds. Each step changes many items, so that trees grow deep.
"""

import pickle
from itertools import islice

import numpy as np
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule
from numpy.testing import assert_allclose

from patternkit.spatial import GeoIndex, RTree
from tests.spatial import brute_force
from tests.support.checks import assert_same

generators = st.integers(0, 2**16).map(np.random.default_rng)
sizes = st.sampled_from([1, 7, 60, 250, 600])
LAYOUTS = {
    "spread": lambda rng, shape: rng.normal(size=shape),
    "grid": lambda rng, shape: rng.integers(6, size=shape) / 2,
    "duplicates": lambda rng, shape: np.ones(shape) * rng.integers(2, size=(shape[0], 1)),
    "collinear": lambda rng, shape: np.eye(1, shape[1]) * rng.normal(size=(shape[0], 1)),
    "huge offset": lambda rng, shape: 1.7e15 + rng.integers(50, size=shape),
}


class Histories(RuleBasedStateMachine):
    """`rows` holds what `index` should. Subclasses say what a row is."""

    def start(self, index, rows):
        self.index, self.rows, self.next_id = index, dict(enumerate(rows)), len(rows)

    def some_ids(self, rng, size):
        return rng.permutation(np.array(list(self.rows), np.int64))[:size]

    def content(self, width):
        ids = np.array(sorted(self.rows), np.int64)
        return ids, np.reshape([np.resize(self.rows[each], width) for each in ids], (-1, width))

    @rule(rng=generators, size=sizes, singly=st.booleans(), names_ids=st.booleans())
    def insert(self, rng, size, singly, names_ids):
        rows, ids = self.draw(rng, size), self.next_id + np.arange(size)
        if names_ids:
            ids = self.next_id + rng.permutation(size) * rng.choice([1, 2**40])
        given = ids if names_ids else [None] * size if singly else None
        if singly:
            chosen = [self.call_insert(*item) for item in zip(rows, given, strict=True)]
        else:
            chosen = self.call_insert(rows, given)
        assert_same(chosen, ids)
        self.rows |= zip(ids.tolist(), rows, strict=True)
        self.next_id = ids.max() + 1

    @rule(rng=generators, size=sizes, singly=st.booleans())
    def delete(self, rng, size, singly):
        ids = self.some_ids(rng, size)
        for batch in ids if singly else [ids]:
            self.index.delete(batch)
        for each in ids:
            del self.rows[each]

    @rule(rng=generators, size=sizes, singly=st.booleans(), nudges=st.booleans())
    def update(self, rng, size, singly, nudges):
        ids = self.some_ids(rng, size)
        rows = self.draw(rng, len(ids))
        if nudges:
            rows = [self.rows[each] * rng.uniform(0.97, 1) for each in ids]
        for batch in zip(ids, rows, strict=True) if singly or nudges else [(ids, rows)]:
            self.call_update(*batch)
        self.rows |= zip(ids.tolist(), rows, strict=True)

    @rule()
    def reload(self):
        self.index = pickle.loads(pickle.dumps(self.index))

    @invariant()
    def the_tree_is_sound(self):
        self.index._tree.verify()
        assert len(self.index) == len(self.rows)


class RTreeHistories(Histories):
    @initialize(
        rng=generators,
        size=st.sampled_from([0, 17, 257, 4100]),
        dim=st.sampled_from([1, 2, 3, 10]),
        layout=st.sampled_from(list(LAYOUTS)),
        box_share=st.sampled_from([0, 0.5]),
    )
    def build(self, rng, size, dim, layout, box_share):
        self.dim, self.layout, self.box_share = dim, LAYOUTS[layout], box_share
        points = self.layout(rng, (size, dim))
        self.start(RTree(points), points)

    def draw(self, rng, size, box_share=None):
        lows = self.layout(rng, (size, self.dim))
        if rng.random() >= (box_share or self.box_share):
            return lows
        return np.hstack([lows, lows + rng.integers(3, size=lows.shape) / 2])

    def call_insert(self, rows, ids):
        return self.index.insert(rows, ids)

    def call_update(self, ids, rows):
        self.index.update(ids, rows)

    @rule(rng=generators, k=st.sampled_from([1, 4, 30]))
    def query(self, rng, k):
        tree, (ids, items) = self.index, self.content(2 * self.dim)
        queries = self.draw(rng, rng.choice([2, 20]), box_share=0.5)
        boxes = brute_force.as_boxes(queries, self.dim)
        table = brute_force.box_distances(boxes, items)
        expected = brute_force.nearest(table, ids, k)
        assert_same(tree.query(queries, k), expected)
        ranked = list(zip(expected[0][0], expected[1][0], strict=True))[: len(ids)]
        assert list(islice(tree.iter_nearest(queries[0]), k)) == ranked
        among = brute_force.nearest(table[:, ::7], ids[::7], k)
        assert_same(tree.query(queries, k, allowed=set(ids[::7])), among)
        radius = expected[0][0, -1]
        assert_same(tree.query_radius(queries, radius), brute_force.within(table, ids, radius))
        for predicate in ("intersects", "within", "contains"):
            relation = brute_force.box_relation(boxes, items, predicate)
            assert_same(tree.query_box(queries, predicate), brute_force.related(relation, ids))
        if len(ids) < 300:
            square = brute_force.box_distances(items, items)
            assert_same(tree.query_pairs(0.5), brute_force.pairs(square, ids, 0.5))


class GeoHistories(Histories):
    @initialize(rng=generators, size=st.sampled_from([0, 300]), is_coarse=st.booleans())
    def build(self, rng, size, is_coarse):
        self.is_coarse = is_coarse
        places = self.draw(rng, size)
        self.start(GeoIndex(lat=places[:, 0], lon=places[:, 1]), places)

    def draw(self, rng, size):
        """Coarse places fall on the poles, the antimeridian and each other."""
        places = rng.uniform([-90, -200], [90, 370], (size, 2))
        return 30 * np.round(places / 30) if self.is_coarse else places

    def call_insert(self, rows, ids):
        return self.index.insert(lat=rows.T[0], lon=rows.T[1], ids=ids)

    def call_update(self, ids, rows):
        self.index.update(ids, lat=rows.T[0], lon=rows.T[1])

    @rule(rng=generators, k=st.sampled_from([1, 4, 30]))
    def query(self, rng, k):
        index, (ids, places), queries = self.index, self.content(2), self.draw(rng, 18)
        where = {"lat": queries[:, 0], "lon": queries[:, 1]}
        # Two formulas round differently, so the index's own distances, once checked, rank the rest.
        table = np.empty((18, len(ids)))
        everything = index.query_radius(**where, r=np.inf)
        columns = np.searchsorted(ids, everything.indices)
        table[np.repeat(range(18), len(ids)), columns] = everything.distances
        assert_allclose(table, brute_force.great_circles(queries, places), rtol=1e-12, atol=1e-7)
        expected = brute_force.nearest(table, ids, k)
        assert_same(index.query(**where, k=k), expected)
        among = brute_force.nearest(table[:, ::7], ids[::7], k)
        assert_same(index.query(**where, k=k, allowed=set(ids[::7])), among)
        radius = expected[0][0, -1]
        assert_same(index.query_radius(**where, r=radius), brute_force.within(table, ids, radius))
        assert_same(index.count_radius(**where, r=radius), (table <= radius).sum(axis=1))

        (south, north), (west, east) = np.sort(queries[:2, 0]), queries[:2, 1]
        inside = brute_force.in_sector(places, south, west, north, east)
        found = index.query_box(south=south, west=west, north=north, east=east)
        assert_same(found.indices, ids[inside])


TestRTree, TestGeoIndex = RTreeHistories.TestCase, GeoHistories.TestCase
TestRTree.settings = settings(max_examples=60, stateful_step_count=25)
TestGeoIndex.settings = settings(max_examples=25, stateful_step_count=25)
