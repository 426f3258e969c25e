"""Leave-one-out for nearest neighbours: ask for one more, and pass over the pattern itself.

Removing a row keeps the others in (distance, id) order, so the votes are those of a refit.

Behind a scaler, each refit stretches the features a little differently. A longer list of neighbours
is then measured again in the refit's units. No other row can be nearer than the last of the list
times the least stretch, which proves that the list was long enough.
Cost: one search of all the patterns.
"""

from typing import Any

import numpy as np

from ..._data import as_floats
from ..._learning.arrays import Array, blocks
from ..._learning.held_out import UNSURE, HeldOut, Request
from ..._learning.patterns import learning_params
from ..._metrics import resolve
from ..._results import Neighbors

#: Beyond twice the neighbours that vote, this many are measured again.
_SPARE_CANDIDATES = 6


def nearest_others(model: Any, request: Request) -> HeldOut | None:
    model.fit(request.X, request.labels)
    k, is_given = model.n_neighbors, model.metric == "precomputed"
    params = learning_params(model.metric, model.metric_params)
    metric = None if is_given else resolve(model.metric, params, request.X)
    # An unsettled metric would learn its parameters anew in each refit.
    if k >= len(request.labels) or (metric and not metric.is_settled):
        return None
    if not request.is_rescaled:
        neighbors, is_sure, slack = _others(model, request.X, k), np.ones(1, bool), np.zeros(1)
    elif request.stretches is None or metric is None or (form := metric.minkowski) is None:
        return None
    else:
        neighbors, is_sure, slack = _remeasured(model, request, *form)
    labels, is_inexact = model._winners(neighbors), slack.any()
    if not (request.response or is_inexact):
        return HeldOut(np.where(is_sure, labels, UNSURE))
    shares = model._shares(neighbors)
    # A class that has every vote, or none, has it in a refit too.
    errors = slack[:, None] * shares * (1 - shares)
    if is_inexact:
        leaders = shares + errors >= (shares - errors).max(axis=1, keepdims=True)
        is_sure = is_sure & (leaders.sum(axis=1) == 1)
    scores = (shares, shares - errors, shares + errors) if request.response else None
    return HeldOut(np.where(is_sure, labels, UNSURE), scores)


def _others(model: Any, X: Any, count: int) -> Neighbors:
    distances, rows = model.kneighbors(X, count + 1)
    is_other = rows != np.arange(len(rows))[:, None]
    # Earlier duplicates can crowd a pattern out of its own list.
    is_other[:, -1] &= ~is_other.all(axis=1)
    shape = len(rows), count
    return Neighbors(distances[is_other].reshape(shape), rows[is_other].reshape(shape))


def _remeasured(
    model: Any, request: Request, order: float, takes_root: bool
) -> tuple[Neighbors, Array, Array]:
    """The neighbours in each refit's units, which are certain, and the votes' relative error."""
    X, stretches, k = as_floats(request.X, "X"), request.stretches, model.n_neighbors
    assert stretches is not None
    count, power = min(2 * k + _SPARE_CANDIDATES, len(X) - 1), 1 if takes_root else order
    before, rows = _others(model, request.X, count)
    lengths = np.empty(rows.shape)
    for block in blocks(len(X), count * X.shape[1]):
        gaps = np.subtract(X[rows[block]], X[block, None], dtype=np.float64)
        lengths[block] = np.linalg.norm(gaps * stretches[block, None], order, axis=2)
    places = np.argsort(lengths, axis=1, kind="stable")
    lengths, rows = np.take_along_axis(lengths, places, 1), np.take_along_axis(rows, places, 1)

    # Scaling rounds each value, here and in the refit.
    sizes = np.linalg.norm((abs(X) + 1) * stretches, order, axis=1) + lengths[:, k - 1]
    doubt = (16 * np.finfo(X.dtype).eps + 1e-12) * sizes
    unlisted = before[:, -1] ** (1 / power) * stretches.min(axis=1)
    is_sure = (count == len(X) - 1) | (lengths[:, k - 1] + doubt < unlisted)
    # A tie for the last place matters only if it leaves a row out, and the classes differ.
    is_tied = abs(lengths - lengths[:, k - 1, None]) <= doubt[:, None]
    is_rival = is_tied & (request.labels[rows] != request.labels[rows[:, k - 1, None]])
    is_sure &= ~(is_tied[:, k:].any(axis=1) & is_rival.any(axis=1))
    slack = np.zeros(len(X))
    if model.weights == "distance":
        slack = 4 * power * doubt / np.where(lengths > 0, lengths, np.inf).min(axis=1)
        is_sure &= slack < 0.1
    return Neighbors(lengths[:, :k] ** power, rows[:, :k]), is_sure, slack
