"""The measures that ``scoring=`` can name, other than accuracy."""

from .choice import as_measure
from .measure import Measure, Tests
from .positive import choose_positive
from .scorer import NEEDS_MODEL
from .scores import by_threshold

__all__ = ["NEEDS_MODEL", "Measure", "Tests", "as_measure", "by_threshold", "choose_positive"]
