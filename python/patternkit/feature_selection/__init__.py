"""Choose a subset of the features: exactly, by exhaustion or branch and bound, or by heuristics."""

from .._learning.estimator import publish
from ._exact import BranchAndBoundSelector, ExhaustiveSelector
from ._heuristic import GeneticSelector, SequentialSelector
from ._score import score_subset
from ._selector import Subset

__all__ = [
    "BranchAndBoundSelector",
    "ExhaustiveSelector",
    "GeneticSelector",
    "SequentialSelector",
    "Subset",
    "score_subset",
]

publish(
    __name__,
    BranchAndBoundSelector,
    ExhaustiveSelector,
    GeneticSelector,
    SequentialSelector,
    Subset,
    score_subset,
)
