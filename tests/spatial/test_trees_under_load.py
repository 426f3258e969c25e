"""Many threads at once, Ctrl-C, and results too large to hold."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from patternkit.spatial import KDTree, RTree
from tests.support.checks import assert_same
from tests.support.processes import PRELUDE, needs_linux, needs_posix, run_python

IMPORTS = "from patternkit.spatial import GeoIndex, KDTree, RTree"


def test_readers_never_see_half_of_a_change(rng):
    tree, other = RTree(rng.random((5000, 2))), RTree(rng.random((50, 2)))
    convoy, is_over = tree.insert(np.full((40, 2), 10.0)), threading.Event()

    def write():
        try:
            for step in range(300):
                tree.update(convoy, np.full((40, 2), 10.0 + step))
                tree.delete(tree.insert((0.5, 0.5)))
                other.update(0, (0.5, step / 300))
        finally:
            is_over.set()

    def read(first, second):
        while True:
            found = tree.query([[1000, 1000]] * 50, 40)
            assert (found.indices == convoy).all()
            assert np.ptp(found.distances) == 0
            assert tree.count_box([5, 5, 999, 999]) == 40
            assert len(tree) in (5040, 5041)
            assert (first.join(second, 0.01).distances <= 0.01).all()
            if is_over.is_set():
                return

    with ThreadPoolExecutor(3) as pool:
        for job in [
            pool.submit(read, tree, other),
            pool.submit(read, other, tree),
            pool.submit(write),
        ]:
            job.result(timeout=60)
    tree._tree.verify()


def test_writers_never_choose_the_same_id():
    tree = RTree(dim=2)
    with ThreadPoolExecutor(4) as pool:
        ids = list(
            pool.map(lambda x: [tree.insert((x, 0)), *tree.insert([[x, 1]] * 9)], range(400))
        )
    assert sorted(np.ravel(ids)) == list(range(4000))
    tree._tree.verify()


@needs_posix
def test_ctrl_c_stops_long_calls_and_leaves_the_tree_whole():
    script = """
        signal.signal(signal.SIGINT, signal.default_int_handler)
        X = rng.random((200_000, 30))
        tree, outcomes = RTree(X), []
        for call in [
            lambda: tree.query(X, 5),
            lambda: tree.count_radius(X, 9),
            lambda: tree.query_pairs(0.9),
            lambda: [tree.delete(tree.insert(X)) for _ in range(10**4)],
        ]:
            start = time.monotonic()
            try:
                threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
                call()
            except KeyboardInterrupt:
                is_prompt = time.monotonic() - start < 5
                outcomes.append([is_prompt, len(tree) % len(X), tree._tree.verify()])
        report(outcomes)
    """
    assert run_python(PRELUDE, IMPORTS, script) == [[True, 0, None]] * 4


@needs_posix
def test_a_signal_handler_that_uses_the_busy_tree_is_refused():
    script = """
        X = rng.random((100_000, 30))
        tree = RTree(X)
        signal.signal(signal.SIGALRM, lambda *_: tree.delete(0))
        threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGALRM)).start()
        try:
            tree.query(X, 5)
        except RuntimeError as error:
            report([str(error), len(tree)])
    """
    message, length = run_python(PRELUDE, IMPORTS, script)
    assert "signal handler" in message
    assert length == 100_000


@needs_linux
def test_a_result_that_cannot_fit_is_refused():
    script = """
        import resource
        tree = KDTree(rng.random((200_000, 2)), n_jobs=1)
        resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
        try:
            tree.query_box(np.tile([0, 0, 1, 1], (100_000, 1)))
        except MemoryError as error:
            report(str(error))
    """
    assert "more than fit" in run_python(PRELUDE, IMPORTS, script, OPENBLAS_NUM_THREADS="1")


@pytest.mark.parametrize("kind", [KDTree, RTree])
def test_a_bar_is_shown_on_request(kind, rng, capfd):
    X = rng.random((50, 2))
    assert_same(kind(X).query(X[0], 2, progress=True), kind(X).query(X[0], 2))
    assert "100%" in capfd.readouterr().err


@needs_posix
@pytest.mark.parametrize(
    ("index", "work", "outcomes"),
    [
        ("RTree(X)", "index.query(X, 30)", ["done", "refused"]),
        ("RTree(X)", "index.insert(X[:100_000])", ["refused", "refused"]),
        ("StringIndex(X := reads(300_000, 20))", "index.insert(X)", ["done", "done"]),
    ],
    ids=["tree in a query", "tree in a change", "strings in a change"],
)
def test_a_fork_in_the_middle_of_a_call_never_leaves_the_child_waiting(index, work, outcomes):
    script = f"""
        from patternkit.strings import StringIndex
        X = rng.random((500_000, 4))
        index = {index}

        def attempt(call):
            try:
                call(X[0])
            except RuntimeError:
                return "refused"
            return "done"

        def keep_working():
            while True:
                {work}

        threading.Thread(target=keep_working, daemon=True).start()
        # A fork may fall between two calls, so the least that any child could do is what counts.
        seen = []
        for _ in range(4):
            time.sleep(0.03)
            if (child := os.fork()) == 0:
                signal.alarm(30)
                os._exit([attempt(index.query), attempt(index.insert)].count("refused"))
            seen.append(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
        report(seen)
        sys.stdout.flush()
        os._exit(0)
    """
    refusals = run_python(PRELUDE, IMPORTS, script)
    assert min(refusals) >= 0
    assert max(refusals) == outcomes.count("refused")
