"""Many classes from two-class machines, one for each pair: (0, 1), (0, 2), ..., (1, 2), ..."""

import numpy as np

from .._learning.arrays import Array

# Sums of scores that are cut off here cannot overflow.
_LARGEST_SCORE = 1e290
_MOST_CLASSES = 5000


def require_few_classes(classes: int) -> None:
    if classes > _MOST_CLASSES:
        raise ValueError(
            f"y has {classes:,} classes, but a machine for each pair of them is limited to "
            f"{_MOST_CLASSES:,} classes; use NearestPrototype or KNeighborsClassifier"
        )


def tally(scores: Array, classes: int) -> tuple[Array, Array]:
    """Each class's votes and summed scores. A score of 0 or more is for the first of its pair."""
    votes, sums = np.zeros((2, len(scores), classes))
    start = 0
    for first in range(classes - 1):
        own = scores[:, start : start + classes - first - 1]
        wins = own >= 0
        votes[:, first] += wins.sum(axis=1)
        votes[:, first + 1 :] += ~wins
        sums[:, first] += own.sum(axis=1)
        sums[:, first + 1 :] -= own
        start += own.shape[1]
    return votes, sums


def winners(scores: Array, classes: int) -> Array:
    """The class with most votes, or the first such. Of two classes, the second is the positive."""
    if classes == 2:
        return (scores[:, 0] > 0).astype(np.intp)
    with np.errstate(over="ignore", invalid="ignore"):
        chosen: Array = tally(scores, classes)[0].argmax(axis=1)
    return chosen


def class_scores(scores: Array, classes: int) -> Array:
    """The votes of each class, plus its summed scores squeezed to less than a third of a vote."""
    votes, sums = tally(scores.clip(-_LARGEST_SCORE, _LARGEST_SCORE), classes)
    ranked: Array = votes + sums / (3 * (abs(sums) + 1))
    return ranked
