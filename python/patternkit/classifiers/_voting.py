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


def tally(scores: Array, classes: int, *, with_sums: bool = True) -> tuple[Array, Array]:
    """Each class's votes and summed scores. A score of 0 or more is for the first of its pair."""
    # Each class starts with the votes of its pairs with earlier classes, and loses some.
    votes = np.tile(np.arange(classes, dtype=np.int16), (len(scores), 1))
    sums, wins, start = np.zeros(votes.shape), scores >= 0, 0
    for first in range(classes - 1):
        own = slice(start, start := start + classes - first - 1)
        votes[:, first] += wins[:, own].sum(axis=1, dtype=np.int16)
        votes[:, first + 1 :] -= wins[:, own]
        if with_sums:
            sums[:, first] += scores[:, own].sum(axis=1)
            sums[:, first + 1 :] -= scores[:, own]
    return votes, sums


def winners(scores: Array, classes: int) -> Array:
    """The class with most votes, or the first such. Of two classes, the second is the positive."""
    if classes == 2:
        return (scores[:, 0] > 0).astype(np.intp)
    chosen: Array = tally(scores, classes, with_sums=False)[0].argmax(axis=1)
    return chosen


def class_scores(scores: Array, classes: int) -> Array:
    """The votes of each class, plus its summed scores squeezed to less than a third of a vote."""
    votes, sums = tally(scores.clip(-_LARGEST_SCORE, _LARGEST_SCORE), classes)
    ranked: Array = votes + sums / (3 * (abs(sums) + 1))
    return ranked
