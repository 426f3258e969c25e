"""A StringIndex answers as a scan would, whichever method it picks and however it was changed."""

import pickle
import threading

import numpy as np
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from patternkit import NO_MATCH
from patternkit.distance import cdist
from patternkit.spatial import ScanIndex
from patternkit.strings import StringIndex
from tests.oracles import search, strings
from tests.support.checks import assert_same
from tests.support.words import each_cost, families, is_symmetric, mutated

LETTERS = "abcdefghijklmnopqrs中"
TEXT = st.text("ab中", max_size=5)


class IndexAgainstDict(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.index, self.model, self.largest = StringIndex(), {}, -1

    @rule(items=st.lists(TEXT | st.none(), max_size=12))
    def insert(self, items):
        ids = self.index.insert(items).tolist()
        assert ids == list(range(self.largest + 1, self.largest + 1 + len(items)))
        self.model.update(zip(ids, items, strict=True))
        self.largest += len(items)

    @rule(item=TEXT, id_=st.integers(0, 40) | st.just(2**62))
    def insert_with_id(self, item, id_):
        if id_ in self.model:
            with pytest.raises(ValueError, match="already"):
                self.index.insert(item, id_)
        else:
            assert self.index.insert(item, id_) == id_
            self.model[id_], self.largest = item, max(self.largest, id_)

    @precondition(lambda self: self.model)
    @rule(data=st.data(), item=TEXT | st.none(), deletes=st.booleans())
    def delete_or_update(self, data, item, deletes):
        ids = data.draw(st.lists(st.sampled_from(sorted(self.model)), unique=True))
        with pytest.raises(KeyError, match="not in the index"):
            self.index.delete([*ids, self.largest + 1])
        if deletes:
            self.index.delete(ids)
            self.model = {id_: old for id_, old in self.model.items() if id_ not in ids}
        else:
            self.index.update(ids, [item] * len(ids))
            self.model.update(dict.fromkeys(ids, item))

    @rule()
    def reload(self):
        self.index = pickle.loads(pickle.dumps(self.index))

    def ranked(self, query):
        present = [(id_, item) for id_, item in self.model.items() if item is not None]
        return sorted((strings.levenshtein(query, item), id_) for id_, item in present)

    @rule(query=TEXT, k=st.integers(1, 4), radius=st.integers(0, 3))
    def query(self, query, k, radius):
        ranked = self.ranked(query)
        assert (
            list(zip(*self.index.query(query, k), strict=True))
            == (ranked + [(np.inf, NO_MATCH)] * k)[:k]
        )
        _, ids, distances = self.index.query_radius(query, radius)
        assert list(zip(distances, ids, strict=True)) == [hit for hit in ranked if hit[0] <= radius]

    @invariant()
    def holds_the_same_pairs(self):
        assert len(self.index) == len(self.model)
        expected = [
            (distance, id_, other)
            for id_, item in self.model.items()
            if item is not None
            for distance, other in self.ranked(item)
            if distance <= 1 and id_ < other
        ]
        first, second, distances = self.index.query_pairs(1)
        assert list(zip(distances, first, second, strict=True)) == sorted(expected)


TestIndexAgainstDict = IndexAgainstDict.TestCase
TestIndexAgainstDict.settings = settings(max_examples=25, stateful_step_count=20)


def assert_answers_like_a_matrix(index, reference, queries, radii):
    for k in (1, 4):
        assert_same(index.query(queries, k), search.nearest(reference, k))
    for radius in radii:
        assert_same(
            index.query(queries, 2, max_distance=radius), search.nearest(reference, 2, radius)
        )
        assert_same(index.query_radius(queries, radius), search.within(reference, radius))


@each_cost
def test_looking_up_finds_what_scanning_does(rng, costs):
    stored = families(rng, 4000, (0, 20), LETTERS)
    queries = [mutated(rng, string, rng.integers(4), LETTERS) for string in stored[:100]]
    index, radii = (
        StringIndex(stored, **costs),
        [0, 0.1, 0.25] if "normalize" in costs else [0, 0.6, 1, 2, 3],
    )
    assert_answers_like_a_matrix(
        index, cdist(queries, stored, "levenshtein", **costs), queries, radii
    )
    if is_symmetric(costs) and costs.get("weights") != (1, 1, 0):
        assert_same(
            index.query_pairs(radii[-2]),
            ScanIndex(stored, "levenshtein", **costs).query_pairs(radii[-2]),
        )


@pytest.mark.parametrize(
    ("lengths", "alphabet"),
    [((9, 15), LETTERS), ((8, 20), "ab"), ((100, 130), "ACGT"), ((30, 60), LETTERS)],
)
def test_any_lengths_and_alphabet_give_exact_answers(simd_level, rng, lengths, alphabet):
    stored = families(rng, 3500, lengths, alphabet, edits=6)
    queries = [mutated(rng, string, rng.integers(4), alphabet) for string in stored[:150]]
    reference = cdist(queries, stored, "levenshtein")
    assert_answers_like_a_matrix(StringIndex(stored), reference, queries, [1, 2, 5])


def test_a_large_index_stays_exact_through_changes(rng):
    content = dict(enumerate(families(rng, 15_000, (3, 16), LETTERS)))
    index = StringIndex(list(content.values()))
    for count in (2900, 300, 1, 9000):
        gone = rng.choice(list(content), count, replace=False).tolist()
        new = [mutated(rng, content.pop(id_), 1, LETTERS) for id_ in gone]
        index.delete(gone)
        content.update(zip(index.insert(new).tolist(), new, strict=True))
        scan, ids = ScanIndex(list(content.values()), "levenshtein"), np.array(list(content))
        distances, rows = scan.query(new[:50], 3)
        assert_same(index.query(new[:50], 3), (distances, ids[rows]))
        first, second, distances = scan.query_pairs(1)
        assert_same(index.query_pairs(1), (ids[first], ids[second], distances))


def test_two_hundred_thousand_copies_of_two_strings_are_all_answered():
    stored = ["cat", "dog"] * 100_000
    found = StringIndex(stored).query(stored, 2)
    assert_same(found.indices, np.tile([[0, 2], [1, 3]], (100_000, 1)))


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        (lambda index: index.insert(["x", 7]), TypeError, r"items\[1\]"),
        (lambda index: index.insert(b"x"), TypeError, "bytes"),
        (lambda index: index.insert(["x", "y"], [5]), ValueError, "number of ids .1. differs"),
        (lambda index: index.insert(["x", "y"], [5, 5]), ValueError, "unique"),
        (lambda index: index.insert("x", -1), ValueError, "0 or more"),
        (lambda index: index.insert("x", NO_MATCH), ValueError, "less than NO_MATCH"),
        (lambda index: index.insert("x", 2**64 + 5), ValueError, "less than NO_MATCH"),
        (lambda index: index.insert("x", 1.5), TypeError, "integers"),
        (lambda index: index.delete([0, -3]), KeyError, "-3"),
        (lambda index: index.update([0, 9], ["x", "y"]), KeyError, "9"),
        (lambda index: index.update([0, 1], "x"), ValueError, "number of ids .2. differs"),
    ],
)
def test_a_refused_change_changes_nothing(change, error, message):
    index = StringIndex(["a", "b"])
    before = pickle.dumps(index)
    with pytest.raises(error, match=message):
        change(index)
    assert pickle.dumps(index) == before


def test_a_reader_sees_all_of_a_change_or_none():
    index, seen = StringIndex(["old"] * 3), set()

    def write():
        for number in range(300):
            index.update([0, 1, 2], [["new", "old"][number % 2]] * 3)

    writer = threading.Thread(target=write)
    writer.start()
    while writer.is_alive() or not seen:
        seen.add(tuple(index.query("old", 3).distances))
    assert seen <= {(0, 0, 0), (3, 3, 3)}
