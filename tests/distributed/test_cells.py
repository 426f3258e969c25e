"""A tree is sharded by space: queries go to few shards, and the shards can be saved."""

import numpy as np
import pytest

from patternkit.distributed import ShardedIndex, _by_space
from patternkit.spatial import GeoIndex, KDTree, ScanIndex
from patternkit.strings import StringIndex
from tests.support.checks import assert_same
from tests.support.words import families


def test_a_query_goes_only_where_its_answer_can_lie(rng, monkeypatch):
    X, queries, sent = rng.random((8000, 2)), rng.random((1000, 2)), []
    sharded, later = ShardedIndex(KDTree, X, shards=8), _by_space.later

    def counting(function, *args):
        sent.append(len(args[1]))
        return later(function, *args)

    monkeypatch.setattr(_by_space, "later", counting)
    assert_same(sharded.query(queries, 3), KDTree(X).query(queries, 3))
    assert sum(sent) < 1.3 * len(queries)
    assert max(sent) < len(queries) / 5


def test_neighbours_across_the_seam_of_periodic_space(rng):
    X = rng.random((300, 2)).astype(np.float32)
    sharded, whole = ShardedIndex(KDTree, X, boxsize=1, shards=4), KDTree(X, boxsize=1)
    assert_same(sharded.query_self(4), whole.query_self(4))
    assert_same(sharded.query_pairs(0.1), whole.query_pairs(0.1))
    assert_same(sharded.query_box([-0.2, -0.2, 0.2, 0.2]), whole.query_box([-0.2, -0.2, 0.2, 0.2]))


@pytest.mark.parametrize("k", [1, 70])
def test_items_find_their_neighbours_without_coming_here(k, rng):
    X, radii, allowed = rng.integers(0, 12, (200, 2)), 4 * rng.random(200), rng.random(200) < 0.7
    sharded, whole = ShardedIndex(KDTree, X, shards=4), KDTree(X)
    options = {"max_distance": radii, "allowed": allowed}
    assert_same(sharded.query_self(k), whole.query_self(k))
    assert_same(sharded.query_self(k, **options), whole.query_self(k, **options))


def test_a_folder_holds_the_last_index_that_was_saved(rng, tmp_path):
    X, folder = rng.normal(size=(200, 2)), tmp_path / "index"
    ShardedIndex(GeoIndex, lat=X[:, 0], lon=X[:, 1], shards=3).save(folder)
    (folder / "notes.txt").write_text("kept")
    ShardedIndex(KDTree, X, "mahalanobis", shards=2).save(folder)
    assert len(list(folder.iterdir())) == 5
    for mmap in (False, True):
        loaded = ShardedIndex.load(folder, mmap=mmap)
        assert repr(loaded) == "<KDTree of 200 items, in 2 shards>"
        assert_same(loaded.query(X, 3), KDTree(X, "mahalanobis").query(X, 3))
    with pytest.raises(TypeError, match="only a sharded tree"):
        ShardedIndex(ScanIndex, X).save(folder)


def test_many_strings_are_sought_nearby_first(rng):
    words = families(rng, 900, (4, 12))
    queries, limits = [None, *words[600:]], rng.integers(0, 9, 301)
    sharded, whole = ShardedIndex(StringIndex, words[:600], shards=2), StringIndex(words[:600])
    for cutoff in (None, limits):
        found = sharded.query(queries, 2, max_distance=cutoff)
        assert_same(found, whole.query(queries, 2, max_distance=cutoff))


@pytest.mark.parametrize("is_written", [False, True])
def test_an_interrupted_save_leaves_one_whole_index(is_written, rng, tmp_path, monkeypatch):
    X, write = rng.random((50, 2)), _by_space.files.write
    ShardedIndex(KDTree, X[:20], shards=2).save(tmp_path)

    def interrupted(path, *rest):
        if is_written or path.name != "manifest":
            write(path, *rest)
        if path.name == "manifest":
            raise KeyboardInterrupt

    monkeypatch.setattr(_by_space.files, "write", interrupted)
    with pytest.raises(KeyboardInterrupt):
        ShardedIndex(KDTree, X, shards=2).save(tmp_path)
    assert len(ShardedIndex.load(tmp_path)) == (50 if is_written else 20)
    assert len(list(tmp_path.iterdir())) == 4
