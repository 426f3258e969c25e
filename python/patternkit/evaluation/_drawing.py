"""Draws up a report from the tally of an estimator's splits."""

import math
import warnings
from typing import Any

import numpy as np

from .._learning.arrays import Array
from .._learning.codebook import as_list
from ._confusion import count_cells
from ._estimates import blend, chance_error
from ._measures import Measure, Tests
from ._plan import BOOTSTRAPS
from ._report import Report
from ._scoring import Estimate
from ._tally import Tally
from ._trials import Outcome
from ._uncertainty import Interval, accuracy_interval, overlap_variance, wilson

_ROUNDING = 1e-9
#: The no-information score is the mean over this many shuffles of the labels.
_SHUFFLES = 10


def row_weights(tally: Tally, method: str) -> tuple[Array, Array]:
    """How much of each pattern was right, and how much it counts: on average 1, if tested."""
    hits, tests = tally.by_row()
    # Efron averages each pattern over the replicates that omit it. Other methods pool all tests.
    scales = tests.clip(1) if method in BOOTSTRAPS else tests.sum() / np.count_nonzero(tests)
    return hits / scales, tests / scales


def estimate_of(tally: Tally, method: str) -> Estimate:
    return Estimate.of(tally, tally.tests(row_weights(tally, method)[1])[0])


def draw_up(
    tally: Tally, method: str, confidence: float, apparent: Outcome | None = None
) -> Report:
    """`apparent` holds what a model of all the patterns says of them, if `method` needs it."""
    fields = _accuracy(
        tally, method, confidence, None if apparent is None else tally.encode(apparent)
    )
    if tally.measure:
        fields |= _score(tally, tally.measure, method, confidence, apparent)
    else:
        fields |= _accuracy_as_score(tally, method, fields)
    tests, has_copies = (
        sum(tally.sizes),
        tally.sample.copies is not None and method != "resubstitution",
    )
    if not (copied := float(1 - tally.fresh[0].sum() / tests) if has_copies else 0.0):
        fields["score_without_copies"] = fields["score"]
    votes, classes = tally.votes(), tally.book.classes
    rows, commonest = votes.commonest()
    positive = tally.sample.positive
    report = Report(
        **fields,
        classes=classes,
        confidence=confidence,
        method=method,
        pos_label=None if positive is None else as_list(tally.sample.classes)[positive],
        copied_share=copied,
        unseen_share=float(tally.unseen.sum() / tests),
        unseen_classes=tally.sample.classes[tally.unseen > 0],
        fold_sizes=np.array(tally.sizes),
        rows=rows,
        predictions=classes[commonest],
        estimators=tally.models,
        _votes=(len(tally.sample), *votes),
    )
    # No split could train on a class of one pattern that it tests.
    if tally.unseen[np.bincount(tally.sample.labels) > 1].sum() > tests / 2:
        remedy = "If the rows are sorted by class, give cv a number of folds, or shuffle them."
        warnings.warn(f"{report._cautions()[-1]} {remedy}", stacklevel=4)
    return report


def _accuracy(tally: Tally, method: str, level: float, apparent: Array | None) -> dict[str, Any]:
    """The accuracy, its interval and the confusion matrix."""
    sample, votes, (hits, weights) = tally.sample, tally.votes(), row_weights(tally, method)
    accuracy = min(float(hits.sum() / weights.sum()), 1.0)
    truth, predicted = sample.labels[votes.rows], votes.labels
    shares = votes.counts * weights[votes.rows] / np.bincount(votes.rows, votes.counts)[votes.rows]
    apparent_error = out_of_bag_error = None
    if method == "resubstitution":
        interval = Interval(0.0, wilson(accuracy, len(sample), level).high)
    else:
        overlap = overlap_variance(np.array(tally.scores), np.array(tally.sizes), len(sample))
        evidence = hits, weights, tally.units(), overlap, level
        interval = accuracy_interval(accuracy, *evidence)
    if apparent is not None:
        apparent_error, out_of_bag_error = float(np.mean(apparent != sample.labels)), 1 - accuracy
        chance = chance_error(sample.labels, apparent) if method == ".632+" else None
        accuracy = 1 - blend(apparent_error, out_of_bag_error, chance)
        interval = _covering(interval, accuracy_interval(accuracy, *evidence))
        seen = _apparent_share(1 - accuracy, apparent_error, out_of_bag_error)
        truth, predicted = np.append(truth, sample.labels), np.append(predicted, apparent)
        shares = np.append(shares * (1 - seen), np.full(len(sample), seen * weights.mean()))
    return {
        "accuracy": accuracy,
        "interval": interval,
        "apparent_error": apparent_error,
        "out_of_bag_error": out_of_bag_error,
        "_cells": count_cells(truth, predicted, shares, len(tally.book.classes)),
    }


def _accuracy_as_score(tally: Tally, method: str, found: dict[str, Any]) -> dict[str, Any]:
    truth, _, counts = found["_cells"]
    shares = row_weights(tally, method)[1] / tally.by_row()[1].clip(1)
    tests, hits = tally.fresh @ shares
    return {
        "scoring": "accuracy",
        "score_name": "Accuracy",
        "greater_is_better": True,
        "score": found["accuracy"],
        "score_interval": found["interval"],
        "baseline_score": float(np.bincount(truth, counts).max() / counts.sum()),
        "score_without_copies": float(hits / tests) if tests else None,
        "fold_scores": np.array(tally.scores),
        "_held_out": None,
    }


def _score(
    tally: Tally, measure: Measure, method: str, level: float, apparent: Outcome | None
) -> dict[str, Any]:
    tests, is_fresh = tally.tests(row_weights(tally, method)[1])
    estimate, sign = Estimate.of(tally, tests), -1 if measure.greater_is_better else 1
    score, interval = estimate.value, estimate.interval(level)
    if method == "resubstitution":
        worst = measure.limits[not measure.greater_is_better]
        interval = _covering(interval, Interval(worst, worst))
    if apparent is not None:
        chance = sign * _by_chance(measure, tally.as_tests(apparent)) if method == ".632+" else None
        score = sign * blend(sign * tally.score_of(apparent), sign * score, chance)
        interval = _covering(interval, estimate.interval(level, score))
    is_mixed = is_fresh.any() and not is_fresh.all()
    return {
        "scoring": measure.name,
        "score_name": measure.title,
        "greater_is_better": measure.greater_is_better,
        "score": score,
        "score_interval": interval,
        "baseline_score": measure.baseline(tests),
        "score_without_copies": measure.value(tests.take(is_fresh)) if is_mixed else None,
        "fold_scores": estimate.split_scores,
        "_held_out": None if tests.scores is None else (tests.truth, tests.weights, tests.scores),
    }


def _by_chance(measure: Measure, tests: Tests) -> float:
    """The score that these answers would have if they were unrelated to the labels."""
    random = np.random.default_rng(0)
    shuffled = (tests._replace(truth=random.permutation(tests.truth)) for _ in range(_SHUFFLES))
    return float(np.mean([measure.value(each) for each in shuffled]))


def _covering(first: Interval, second: Interval) -> Interval:
    """A .632 blend can be far too hopeful, so its interval still covers the out-of-bag one."""
    return Interval(min(first.low, second.low), max(first.high, second.high))


def _apparent_share(blended: float, apparent: float, out_of_bag: float) -> float:
    """The weight of the apparent error in a blend, so that the matrices can be blended alike."""
    if math.isclose(apparent, out_of_bag, abs_tol=_ROUNDING):
        return 0.368
    share = (out_of_bag - blended) / (out_of_bag - apparent)
    return share if share > _ROUNDING else 0.0
