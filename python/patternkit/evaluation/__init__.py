"""How well a classifier will do on new patterns, and how sure that figure is."""

from .._learning.estimator import publish
from ._bootstrap import Bootstrap
from ._compare import Comparison, FinalTest, compare, select_and_test
from ._concentration import DistanceCurve, distance_curve
from ._confusion import Confusion, confusion
from ._curves import Curve, feature_curve, learning_curve
from ._estimates import error_632, no_information_rate
from ._evaluate import evaluate
from ._report import Report
from ._significance import PairTest, mcnemar
from ._uncertainty import Interval

__all__ = [
    "Bootstrap",
    "Comparison",
    "Confusion",
    "Curve",
    "DistanceCurve",
    "FinalTest",
    "Interval",
    "PairTest",
    "Report",
    "compare",
    "confusion",
    "distance_curve",
    "error_632",
    "evaluate",
    "feature_curve",
    "learning_curve",
    "mcnemar",
    "no_information_rate",
    "select_and_test",
]

publish(__name__, *(globals()[name] for name in __all__))
