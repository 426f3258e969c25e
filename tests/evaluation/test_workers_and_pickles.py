"""Reports are the same wherever the work is done, and last.

`python -m tests.evaluation.test_workers_and_pickles` writes the stored pickle if it is not there.
"""

import multiprocessing
import os
import pickle
import threading
from types import SimpleNamespace

import joblib
import numpy as np
import pytest
from sklearn.dummy import DummyClassifier

from patternkit._learning import workers
from patternkit.classifiers import GaussianBayes, NaiveBayes
from patternkit.evaluation import (
    compare,
    distance_curve,
    evaluate,
    learning_curve,
    select_and_test,
)
from patternkit.feature_selection import ExhaustiveSelector, _problem
from tests.support.estimators import blobs
from tests.support.stored import path_of

X, y = blobs(60, 2, gap=0.7)


def where_it_ran(threads=None, **options):
    """The processes that fitted the models, once the report is known to be the usual one."""

    class Witness(GaussianBayes):
        def fit(self, X, y):
            super().fit(X, y).process_ = os.getpid()
            assert (
                self.process_ == parent or os.environ["OMP_NUM_THREADS"] == threads or not threads
            )
            return self

    parent = os.getpid()
    shared = {"method": ".632+", "repeats": 6}
    report = evaluate(Witness(), X, y, return_estimators=True, **shared, **options)
    usual = evaluate(GaussianBayes(), X, y, n_jobs=1, **shared)
    assert str(report) == str(usual)
    np.testing.assert_array_equal(report.fold_scores, usual.fold_scores)
    return [model.process_ for model in report.estimators]


@pytest.fixture
def long_work(monkeypatch):
    """Makes any work seem long, on two cores."""
    for name in ("_WORTH_PROCESSES", "_SETTLING_SECONDS", "_SHORTEST_JOB"):
        monkeypatch.setattr(workers, name, 0)
    monkeypatch.setattr(workers, "default_threads", lambda: 2)
    monkeypatch.setattr(workers.time, "process_time", lambda: 0)


def test_short_work_starts_no_process():
    assert set(where_it_ran()) == {os.getpid()}


def test_n_jobs_and_joblibs_configuration_are_obeyed():
    assert os.getpid() not in where_it_ran(n_jobs=2)
    with joblib.parallel_config(n_jobs=2):
        assert os.getpid() not in where_it_ran()


def test_long_work_moves_to_processes_unless_threads_are_capped(monkeypatch, long_work):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    assert [process == os.getpid() for process in where_it_ran(threads="1")] == [True] + [False] * 5
    monkeypatch.setattr(workers, "default_threads", lambda: 1)
    assert set(where_it_ran()) == {os.getpid()}


def process_of(*_):
    return float(os.getpid())


def processes_of_a_search(**options):
    selector = ExhaustiveSelector(1, n_best=2, **options).fit(X[:, :2], y)
    return {subset.score for subset in selector.best_subsets_}


def test_a_long_search_by_a_classifier_moves_to_processes_too(long_work):
    assert len(processes_of_a_search(criterion=DummyClassifier(), scoring=process_of, cv=2)) == 2


def test_a_users_function_stays_in_this_process(long_work):
    assert processes_of_a_search(criterion=process_of) == {os.getpid()}


def test_what_cannot_be_pickled_stays_in_this_process(long_work):
    def scoring(*_, lock=threading.Lock()):  # noqa: B008
        return process_of()

    assert processes_of_a_search(criterion=DummyClassifier(), scoring=scoring) == {os.getpid()}


def test_a_later_entrant_or_a_fitted_model_need_not_pickle(long_work):
    class Locking(GaussianBayes):
        def fit(self, X, y):
            self.lock_ = threading.Lock()
            return super().fit(X, y)

    class Locked(GaussianBayes):
        lock = threading.Lock()

    usual = evaluate(GaussianBayes(), X, y, n_jobs=1).fold_scores
    report = evaluate(Locking(), X, y, return_estimators=True)
    np.testing.assert_array_equal(report.fold_scores, usual)
    models = {"first": NaiveBayes(), "second": GaussianBayes(), "locked": Locked()}
    assert str(compare(models, X, y)) == str(compare(models, X, y, n_jobs=1))


def test_an_error_of_a_job_or_of_their_source_is_raised(long_work):
    for jobs in ([3, 2, 1, 0], (6 // each for each in [3, 2, 1, 0])):
        with (
            workers.workers_as_needed(lambda job: 1 / job, (), None) as pool,
            pytest.raises(ZeroDivisionError),
        ):
            list(pool.run(jobs))


def test_a_daemon_starts_no_process(monkeypatch, long_work):
    monkeypatch.setitem(multiprocessing.current_process()._config, "daemon", True)
    assert set(where_it_ran()) == {os.getpid()}


def test_a_time_limit_stops_a_batch_of_refits_and_keeps_its_scores(monkeypatch):
    calls = []

    def scoring(*_):
        calls.append(None)
        return len(calls)

    monkeypatch.setattr(workers, "default_threads", lambda: 64)
    monkeypatch.setattr(workers, "_SETTLING_SECONDS", np.inf)
    monkeypatch.setattr(_problem, "time", SimpleNamespace(monotonic=lambda: len(calls)))
    options = {"criterion": DummyClassifier(), "scoring": scoring, "cv": 2, "time_limit": 7}
    selector = ExhaustiveSelector(1, **options).fit(np.tile(X, 10), y)
    assert (selector.subset_, selector.n_evaluations_, len(calls)) == ((3,), 4, 8)
    assert not selector.is_optimal_


def test_progress_counts_the_fits(capsys):
    evaluate(NaiveBayes(), X, y, repeats=2, progress=True)
    assert "10/10" in capsys.readouterr().err


def results():
    final = select_and_test({"full": GaussianBayes(), "naive": NaiveBayes()}, X, y)
    return final, learning_curve(NaiveBayes(), X, y, [9, 30]), distance_curve(X)


def test_pickles_of_this_release_and_the_first_open():
    stored = pickle.loads(path_of("0.1-evaluation").read_bytes())
    assert str(pickle.loads(pickle.dumps(results()))) == str(results())
    # The first format did not record a curve's baseline.
    assert str(stored) == str(results()).replace("\n\nThe baseline is 50.0%.", "")
    assert stored[0].report.score_interval == stored[0].report.interval
    assert stored[0].report.votes.sum() == 15
    assert b"patternkit.evaluation._" not in pickle.dumps(results())


def test_a_pickle_from_a_later_release_says_so():
    with pytest.raises(ValueError, match="upgrade patternkit"):
        distance_curve(X).__setstate__({"format": 3})


if __name__ == "__main__" and not path_of("0.1-evaluation").exists():
    path_of("0.1-evaluation").write_bytes(pickle.dumps(results(), protocol=5))
