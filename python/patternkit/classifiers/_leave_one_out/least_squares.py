"""Leave-one-out for the boundary of least squared error.

Idea: without a pattern, its residual is the one that it has in the whole fit, divided by one less
its leverage. A boundary between two other classes does not move. Source: Allen's PRESS (1974).
Cost: one fit.
"""

from collections.abc import Iterable
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np

from ..._data import is_sparse
from ..._learning.arrays import EPSILON, Array, map_rows, rank_of, row_squares
from ..._learning.held_out import UNSURE, HeldOut, Request
from .._problem import Problem
from .decision import ROUNDING, decide, grain_of

# A singular value within this factor of counting might count in a refit. A pattern that leaves a
# quarter of its room can at most halve the largest value, and halve a feature's unit. A wider
# margin would catch true zeros, which some builds of LAPACK report as 16 roundings.
_RANK_MARGIN = 4


def least_squares(model: Any, request: Request) -> HeldOut | None:
    X, y, labels = request[:3]
    if model.solver != "pseudoinverse" or is_sparse(X) or getattr(model, "class_weight", None):
        return None
    # Among equally good weights, the shortest depend on the units unless the model has its own.
    if request.is_rescaled and not model.standardize:
        return None
    held_out = partial(_held_out_scores, grain=grain_of(request))
    results: Iterable[tuple[Array, Array]] = map(held_out, model._pose(X, y))
    results, counts = list(results) if request.response else results, np.bincount(labels)
    if len(counts) > 2 and not model._is_by_pair:
        chosen = decide(*np.transpose(list(results), (1, 2, 0)))
    else:
        pairs = [(1, 0)] if len(counts) == 2 else combinations(range(len(counts)), 2)
        votes, doubts = np.zeros((2, len(counts), len(labels)))
        for (positive, negative), (scores, errors) in zip(pairs, results, strict=True):
            share = np.where(abs(scores) > errors, scores > 0, 0.5)
            votes[[positive, negative]] += share, 1 - share
            doubts[[positive, negative]] += share % 1
        # A tied vote goes to the first class.
        chosen = decide(votes.T - np.linspace(0, 0.25, len(counts)), doubts.T)
    chosen = np.where(counts[labels] > 1, chosen, UNSURE)
    if not request.response:
        return HeldOut(chosen)
    scores, errors = np.transpose(list(results), (1, 2, 0))
    if len(counts) == 2:
        scores = scores * [-1, 1]
    elif model._is_by_pair:
        chosen[~(abs(scores) > errors).all(axis=1)] = UNSURE
        scores = model._class_scores(scores)
        # A class's score is its votes and a fraction, which a tied lead leaves out.
        errors = errors.sum(axis=1, keepdims=True) * (scores % 1 != 0)
    return HeldOut(chosen, (scores, scores - errors, scores + errors))


def _held_out_scores(problem: Problem, grain: Array | float) -> tuple[Array, Array]:
    """The score of every pattern on one boundary, and a bound on its error."""
    basis, mapping, values = problem.decomposed()
    rank, coordinates = basis.shape[1], basis.sum(axis=0)
    weights = problem.to_raw(mapping @ coordinates)

    def score_and_size(rows: Array) -> Array:
        return np.column_stack([rows @ weights[1:], abs(rows) @ abs(weights[1:])])

    scores, sizes = map_rows(score_and_size, problem.X, 2).T
    scores, errors = scores + weights[0], len(weights) * 8 * EPSILON * (sizes + abs(weights[0]))
    leverages = row_squares(basis)
    room = (1 - leverages).clip(0)
    margins = (basis @ coordinates - leverages) / room
    condition = values[0] / values[rank - 1]
    if noise := float(np.linalg.norm(grain * problem.gains)):
        # Coarse rounding moves the weights too, and so the score of a pattern of a third class.
        lengths = 1 + np.sqrt(row_squares((problem.X - problem.center) * problem.gains))
        errors += noise * condition**2 * (1 + np.linalg.norm(mapping @ coordinates)) * lengths
    drift = ROUNDING + (32 * EPSILON + noise) * condition * np.sqrt(len(basis) * leverages)
    doubt = drift * (1 + abs(margins)) / room**2
    if rank < len(values):
        raised = np.append(values[:rank], _RANK_MARGIN * values[rank:])
        is_near = rank_of(raised, (len(basis), len(weights))) > rank
        doubt[is_near | (room < 0.25)] = np.inf
    scores[problem.members] = problem.signs * margins
    errors[problem.members] += np.where(doubt < 0.1 * (1 + abs(margins)), doubt, np.inf)
    return scores, errors
