"""A saved index comes back whole, and a file that is not whole is refused."""

import os
import pickle
import stat

import numpy as np
import pytest

from patternkit._index import storage
from patternkit.spatial import ScanIndex
from patternkit.strings import StringIndex
from tests.support.answers import assert_alike
from tests.support.catalogue import ask, each_entry
from tests.support.checks import assert_same
from tests.support.inputs import DATA
from tests.support.processes import needs_posix, run_python

POINTS = np.random.default_rng(0).random((9, 3))
INDEXES = {
    "vectors": (POINTS.astype(np.float32), lambda X: ScanIndex(X, "minkowski", p=3, w=[1, 2, 3])),
    "estimated VI": (POINTS, lambda X: ScanIndex(X, "mahalanobis")),
    "series": ([[1, 2, 3], [4]], lambda X: ScanIndex(X, "dtw", band=1)),
    "empty": ([], ScanIndex),
    "text": (["a", None, "\ud83d\ude00", "😀"], lambda X: StringIndex(X, ids=[7, 2**62, 0, 3])),
    "costs": (
        ["ab", "ba"],
        lambda X: StringIndex(X, substitutions={("a", "b"): 0.5}, transpose=True),
    ),
    "bytes": ([b"\xff", b""], StringIndex),
    "tokens": (
        [["\ud83d\ude00", 2**70, (b"x", None)], [np.int8(1), 2.5, frozenset("a")]],
        StringIndex,
    ),
}


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "index.pk"
    StringIndex(["cat", "dog"]).save(path)
    return path


@pytest.mark.parametrize(("X", "build"), INDEXES.values(), ids=INDEXES)
def test_a_loaded_index_answers_like_the_original(path, X, build):
    index = build(X)
    index.save(str(path))
    assert_same(type(index).load(path).query(X, 3), index.query(X, 3))
    assert os.listdir(path.parent) == [path.name]


def test_a_version_1_file_and_pickle_still_open():
    folder = DATA / "saved"
    loaded = StringIndex.load(folder / "string-index-1.pk")
    for index in (loaded, pickle.loads((folder / "string-index-1.pickle").read_bytes())):
        assert_same(index.query("Zurich", 2), ([0.25, 1], [10, 30]))
        assert (len(index), index.insert("Bern")) == (3, 41)
    assert_same(ScanIndex.load(folder / "scan-index-1.pk").query([3, 3], 2), ([1, 6], [1, 0]))


def test_every_truncation_and_every_damaged_byte_is_refused(path):
    whole = path.read_bytes()
    cut = [whole[:length] for length in range(len(whole))]
    flipped = [whole[:at] + bytes([byte ^ 1]) + whole[at + 1 :] for at, byte in enumerate(whole)]
    for content in [*cut, *flipped, whole + b"\0"]:
        path.write_bytes(content)
        with pytest.raises(ValueError, match=r"index\.pk.* (truncated|damaged|newer|not a saved)"):
            StringIndex.load(path)


def test_a_newer_file_or_pickle_asks_for_an_upgrade(path, monkeypatch):
    with monkeypatch.context() as future:
        future.setattr(storage.FORMAT, "version", storage.FORMAT.version + 1)
        StringIndex(["a"]).save(path)
        pickled = pickle.dumps(StringIndex(["a"]))
    for load in (lambda: StringIndex.load(path), lambda: pickle.loads(pickled)):
        with pytest.raises(ValueError, match="upgrade patternkit"):
            load()


def test_another_kind_of_file_is_named_as_such(path):
    with pytest.raises(ValueError, match="holds a StringIndex, not a ScanIndex"):
        ScanIndex.load(path)
    path.write_bytes(pickle.dumps(StringIndex(["a"])))
    with pytest.raises(ValueError, match="not a saved patternkit index"):
        StringIndex.load(path)


def test_a_failed_save_leaves_the_old_file(path, monkeypatch):
    def fail(_):
        raise OSError("the disk is full")

    before = path.read_bytes()
    with pytest.raises(TypeError, match="use pickle"):
        ScanIndex(POINTS, lambda a, b: 0.0).save(path)
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(OSError, match="disk is full"):
        StringIndex(["new"]).save(path)
    assert (path.read_bytes(), os.listdir(path.parent)) == (before, [path.name])


@pytest.mark.skipif(os.name != "posix", reason="permissions and links differ")
def test_saving_again_keeps_permissions_and_links(path):
    path.chmod(0o600)
    link = path.with_name("link")
    link.symlink_to(path)
    StringIndex(["new"]).save(link)
    assert (len(StringIndex.load(path)), stat.S_IMODE(path.stat().st_mode)) == (1, 0o600)


@each_entry(where=lambda entry: entry.has("save"))
def test_every_index_can_be_saved(entry, path):
    X, y = entry.sample()
    entry.make(X, y).save(path)
    assert_alike(ask(entry.kind.load(path), X), entry.run(X, y))


@needs_posix
def test_a_save_that_is_killed_at_any_call_leaves_the_old_file_or_the_whole_new_one(path):
    script = f"""
        import itertools, json, os, signal, sys
        from patternkit.strings import StringIndex

        # Longer than a file's buffer, so that some kills leave it partly written.
        index, lengths = StringIndex(["new" * 9] * 5000), []
        writes = "open", "write", "flush", "fsync", "replace", "unlink"
        for fatal in itertools.count():
            if (child := os.fork()) == 0:
                steps = itertools.count()

                def watch(frame, event, function):
                    if event == "c_return" and function.__name__ in writes and next(steps) == fatal:
                        os.kill(os.getpid(), signal.SIGKILL)

                sys.setprofile(watch)
                index.save({str(path)!r})
                os._exit(0)
            if os.waitpid(child, 0)[1] != signal.SIGKILL:
                break
            lengths.append(len(StringIndex.load({str(path)!r})))
        print(json.dumps(lengths))
    """
    lengths = run_python(script)
    assert lengths == sorted(lengths)
    assert set(lengths) == {2, 5000}
    assert lengths.count(2) > 5
