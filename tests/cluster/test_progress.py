"""A fit shows a bar on request, which only rises and changes no label."""

import pytest
import tqdm

from patternkit._learning import medoids
from patternkit.cluster import DBSCAN, KMeans, KMedoids
from tests.support.checks import assert_same


@pytest.mark.parametrize(
    ("model", "holds_matrix"),
    [
        (KMeans(5, n_init=2), True),
        (KMedoids(5, n_init=2), True),
        (KMedoids(5), False),
        (DBSCAN(1.2, metric="manhattan"), True),
    ],
    ids=str,
)
def test_the_bar_rises_and_changes_nothing(model, holds_matrix, rng, capfd, monkeypatch):
    X, steps = rng.normal(size=(700, 4)), []
    if not holds_matrix:
        monkeypatch.setattr(medoids, "_matrix", lambda *_: None)
    expected = model.fit_predict(X)
    assert capfd.readouterr() == ("", "")
    monkeypatch.setattr(tqdm.tqdm, "update", lambda bar, step: steps.append(bar.n + step))
    assert_same(model.fit_predict(X, progress=True), expected)
    assert "100%" in capfd.readouterr().err
    assert steps == sorted(steps)
    assert any(0 < share < 1 for share in steps)
    assert steps[-1] <= 1
