"""Tokens under threads and failures, and what `save` and `load` do to files."""

import datetime
import os
import pickle
import signal
import tracemalloc
import uuid
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
import shapely

from patternkit._index import tree
from patternkit.series import SeriesIndex
from patternkit.spatial import GeoIndex, GeometryIndex, KDTree, RTree, ScanIndex
from patternkit.strings import StringIndex
from tests.support.checks import assert_same
from tests.support.inputs import DATA
from tests.support.processes import needs_posix

POINTS = np.random.default_rng(0).uniform(-80, 80, (40, 2))
#: Each has a file of format 2 in tests/data, which must never be rewritten.
STORED = {
    "kdtree": lambda: KDTree(POINTS.astype(np.float32), boxsize=200),
    "whitened": lambda: KDTree(POINTS, "mahalanobis", VI=[[2, 1], [1, 1]]),
    "rtree": lambda: RTree.from_boxes(np.hstack([POINTS, POINTS + 1]), np.arange(40) << 40),
    "geo": lambda: GeoIndex(lat=POINTS[:, 0], lon=POINTS[:, 1]),
    "scan": lambda: ScanIndex(POINTS, "manhattan"),
}


def test_threads_that_insert_at_once_give_each_token_its_own_number():
    items = [[[uuid.UUID(int=thread << 32 | n)] for n in range(20_000)] for thread in range(2)]
    index = StringIndex()
    with ThreadPoolExecutor(2) as pool:
        ids = list(pool.map(index.insert, items))
    found = pickle.loads(pickle.dumps(index)).query_radius(items[1], 0)
    assert found.indices.tolist() == ids[1].tolist()


def test_a_query_does_not_see_half_of_an_insertion():
    index = StringIndex([["old"]])

    class Inserting(int):
        def __hash__(self):
            if len(index) == 1:
                index.insert([["new", "pair", 5]])
            return int.__hash__(self)

    assert_same(index.query([["new", "pair", Inserting(5)]]), ([[3]], [[0]]))


def test_tokens_go_with_their_items(tmp_path):
    index = StringIndex([["private", "words"], ["kept", "words"]])
    with pytest.raises(ValueError, match="already in"):
        index.insert([[datetime.date(2020, 1, 1)]], ids=[0])
    index.delete(0)
    index.save(tmp_path / "index")
    assert b"private" not in (tmp_path / "index").read_bytes()
    assert_same(StringIndex.load(tmp_path / "index").query([["kept", "words"]]), ([[0]], [[1]]))
    for turn in range(9):
        index.delete(index.insert([[(turn, n)] for n in range(600)]))
    assert len(index.metric.vocabulary) < 2000
    assert_same(index.query([["kept", "words"]]), ([[0]], [[1]]))


def test_a_deleted_point_is_not_in_the_file(tmp_path):
    index = RTree([[1, 2], [3, 4], [123.456, 7]])
    index.delete(2)
    index.save(tmp_path / "index")
    assert np.float64(123.456).tobytes() not in (tmp_path / "index").read_bytes()


@needs_posix
def test_a_signal_handler_cannot_change_the_index_that_it_interrupts():
    index = StringIndex(["a"])

    def items():
        yield "b"
        signal.raise_signal(signal.SIGUSR1)

    before = signal.signal(signal.SIGUSR1, lambda *_: index.insert("c"))
    try:
        with pytest.raises(RuntimeError, match="signal handler"):
            index.insert(items())
    finally:
        signal.signal(signal.SIGUSR1, before)
    assert index.insert("d") == 1


@needs_posix
def test_save_replaces_only_what_it_could_write(tmp_path):
    index, locked, pipe = KDTree(POINTS), tmp_path / "locked", tmp_path / "pipe"
    locked.write_text("old")
    locked.chmod(0o444)
    os.mkfifo(pipe)
    with pytest.raises(PermissionError, match="locked"):
        index.save(locked)
    with pytest.raises(OSError, match="not a regular file"):
        index.save(pipe)
    assert (locked.read_text(), pipe.is_fifo()) == ("old", True)
    if os.geteuid() == 0:
        locked.chmod(0o600)
        os.chown(locked, 1234, 1235)
        index.save(locked)
        assert (locked.stat().st_uid, locked.stat().st_gid) == (1234, 1235)


@pytest.mark.parametrize("kind", [KDTree, RTree, ScanIndex])
def test_columns_of_any_name_are_saved_and_still_checked(kind, tmp_path):
    frame = pd.DataFrame(POINTS, columns=pd.date_range("2020", periods=2))
    kind(frame).save(tmp_path / "index")
    loaded = kind.load(tmp_path / "index")
    assert loaded.query(frame.iloc[3]).indices.tolist() == [3]
    for swapped in (frame.iloc[:, ::-1], frame.iloc[3, ::-1]):
        with pytest.raises(ValueError, match="different orders"):
            loaded.query(swapped)


@pytest.mark.parametrize("build", [RTree, lambda X, ids: StringIndex(X.x.astype(str), ids=ids)])
def test_labels_that_may_be_ids_are_not_read_as_positions(build):
    frame = pd.DataFrame(POINTS, columns=["x", "y"]).sort_values("x")
    index = pickle.loads(pickle.dumps(build(frame, ids=frame.index)))
    query = frame.iloc[0].tolist() if build is RTree else str(frame.x.iloc[0])
    assert index.query(query).take(frame.y, by="label").tolist() == [frame.y.iloc[0]]
    for call in (
        lambda: index.query(query).take(frame.y),
        lambda: index.query(query, allowed=frame.y > 0),
    ):
        with pytest.raises(ValueError, match="labels"):
            call()


@pytest.mark.parametrize("name", STORED)
@pytest.mark.parametrize("way", ["read", "mapped", "rebuilt"])
def test_files_of_format_2_still_answer(name, way, monkeypatch):
    expected = STORED[name]()
    monkeypatch.setattr(tree, "LAYOUT", tree.LAYOUT + (way == "rebuilt"))
    loaded = type(expected).load(DATA / "saved" / f"2-{name}.index", mmap=way == "mapped")
    assert_same(loaded.query_self(3), expected.query_self(3))


def test_a_mapped_tree_is_copied_on_its_first_change_and_outlives_its_file(tmp_path):
    path = tmp_path / "index"
    RTree(POINTS).save(path)
    before, changed, kept = path.read_bytes(), *(RTree.load(path, mmap=True) for _ in range(2))
    changed.update(0, [500, 500])
    assert path.read_bytes() == before
    if os.name == "posix":
        changed.save(path)
    assert changed.query([500, 500]).indices.tolist() == [0]
    assert_same(kept.query_self(2), RTree(POINTS).query_self(2))


def test_any_damage_to_a_mapped_tree_is_refused_or_survived(tmp_path):
    rng = np.random.default_rng(0)
    RTree(rng.random((700, 2))).save(tmp_path / "whole")
    whole, outcomes = (tmp_path / "whole").read_bytes(), set()
    for trial in range(150):
        at, length = rng.integers(1000, len(whole)), rng.choice([1, 8, 3000])
        noise = [rng.bytes(length), bytes(length), b"\xff" * length][trial % 3]
        (path := tmp_path / str(trial)).write_bytes(
            (whole[:at] + noise + whole[at + length :])[: len(whole)]
        )
        try:
            index = RTree.load(path, mmap=True)
            index.query(POINTS, 20), index.query_pairs(0.01), index.query_box([0, 0, 1, 1])
            index.query(POINTS, allowed=[5]), index.delete(range(100))
            outcomes.add("survived")
        except (ValueError, KeyError):
            outcomes.add("refused")
    assert outcomes == {"survived", "refused"}


def test_mapped_bits_are_neither_unpacked_nor_copied(tmp_path):
    bits, path = np.random.default_rng(0).random((4000, 1021)) < 0.5, tmp_path / "index"
    (index := ScanIndex(bits, "jaccard")).save(path)
    tracemalloc.start()
    try:
        found = ScanIndex.load(path, mmap=True).query(bits[:2], 3)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert_same(found, index.query(bits[:2], 3))
    assert peak < path.stat().st_size / 2


def test_mapped_bits_with_damaged_padding_are_refused(tmp_path):
    ScanIndex([[True, False, True]], "hamming").save(path := tmp_path / "index")
    content = bytearray(path.read_bytes())
    content[-5] |= 1
    path.write_bytes(content)
    with pytest.raises(ValueError, match="damaged"):
        ScanIndex.load(path, mmap=True).query([True, False, True])


@pytest.mark.parametrize(
    ("kind", "X"),
    [(StringIndex, ["a" * 200]), (SeriesIndex, POINTS), (GeometryIndex, shapely.points(POINTS))],
)
def test_an_index_that_cannot_be_mapped_is_always_verified(kind, X, tmp_path):
    kind(X).save(path := tmp_path / "index")
    content = bytearray(path.read_bytes())
    content[-150] ^= 1
    path.write_bytes(content)
    with pytest.raises(ValueError, match="checksum"):
        kind.load(path, mmap=True)


def test_ids_of_format_1_that_may_be_labels_are_not_read_as_positions():
    found = StringIndex.load(DATA / "saved" / "string-index-1.pk").query("Zurich")
    labels = pd.Series(np.arange(50)[::-1], index=np.arange(50)[::-1])
    assert found.take(labels, by="label").tolist() == [10]
    with pytest.raises(ValueError, match="labels"):
        found.take(labels)
