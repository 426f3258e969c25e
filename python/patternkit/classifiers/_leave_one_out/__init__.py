"""The formulas behind the classifiers' `_leave_one_out`, which `_learning.held_out` describes.

Each takes its classifier unfitted, and returns None for whatever it does not cover.
"""

from .bayes import gaussian_bayes, naive_bayes
from .least_squares import least_squares
from .neighbors import nearest_others

__all__ = ["gaussian_bayes", "least_squares", "naive_bayes", "nearest_others"]
