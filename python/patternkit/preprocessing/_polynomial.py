"""The feature space of the polynomial kernel.

Idea: the kernel is a power of the dot product of (√coef0, √gamma·x) with its like. By the
multinomial theorem, that is a dot product of monomials, each weighted by the root of its number of
orderings. Cost: one multiplication for each monomial and degree.
"""

import math
from itertools import chain, combinations_with_replacement
from typing import Self

import numpy as np

from .._data import as_integer
from .._learning.arguments import as_real
from .._learning.arrays import Array, map_rows
from .._learning.estimator import Transformer, atomic
from .._typing import TableLike

_MOST_FACTORS = 10**7


class KernelFeatureMap(Transformer):
    """Map vectors so that their dot products are (gamma x·z + coef0)^degree.

    A linear rule on the result is a polynomial rule on `X`. There are C(features + degree, degree)
    columns, in rising degree, or only those of the highest if `coef0` is 0. The columns times the
    degree may be ten million at most; beyond, use ``SVC(kernel="poly")``.

    Parameters
    ----------
    degree : int
        The highest power.
    gamma, coef0 : float
        The kernel's factor and its constant term.

    Attributes
    ----------
    n_output_features_ : int

    Examples
    --------
    >>> mapped = KernelFeatureMap(2).fit_transform([[1, 2], [3, 4]])
    >>> mapped.shape, round(float(mapped[0] @ mapped[1]), 6)
    ((2, 6), 144.0)
    """

    def __init__(self, degree: int = 2, *, gamma: float = 1.0, coef0: float = 1.0) -> None:
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0

    @atomic
    def fit(self, X: TableLike, y: object = None) -> Self:
        """List the monomials.

        Parameters
        ----------
        X : array-like or dataframe of shape (patterns, features)
            Only its number of features matters.
        y : None
            Ignored. Pipelines pass it.

        Returns
        -------
        self
            This estimator, now fitted.

        Examples
        --------
        >>> KernelFeatureMap(3).fit([[1, 2]]).n_output_features_
        10
        """
        degree, gamma = as_integer(self.degree, "degree", 1), as_real(self.gamma, "gamma")
        coef0 = as_real(self.coef0, "coef0", "[0, inf)")
        features = self._read_training(X).shape[1]
        # Symbol 0 is the constant, and the features follow.
        symbols = range(0 if coef0 else 1, features + 1)
        count = math.comb(len(symbols) + min(degree, _MOST_FACTORS) - 1, len(symbols) - 1)
        if count * degree > _MOST_FACTORS:
            raise ValueError(
                f"degree {degree} on {features} features has too many monomials; lower it, or use "
                'SVC(kernel="poly"), which never builds them'
            )
        monomials = chain.from_iterable(combinations_with_replacement(symbols, degree))
        self._factors = np.fromiter(monomials, np.intp).reshape(count, degree).T.copy()
        self._weights, repeats = np.ones(count), np.zeros(count)
        for place, own in enumerate(self._factors):
            repeats = np.where(own == self._factors[max(place - 1, 0)], repeats + 1, 1)
            self._weights *= np.sqrt((place + 1) / repeats * np.where(own, gamma, coef0))
        self.n_output_features_ = self._n_features_out = count
        return self

    def transform(self, X: TableLike) -> Array:
        """The weighted monomials of each pattern.

        Parameters
        ----------
        X : array-like or dataframe of shape (patterns, features)
            The patterns to map.

        Returns
        -------
        ndarray of shape (patterns, output features)
            Dot products of these rows equal the kernel.

        Examples
        --------
        >>> KernelFeatureMap(2).fit([[0]]).transform([[3]]).round(3)
        array([[1.   , 4.243, 9.   ]])
        """

        def monomials(rows: Array) -> Array:
            extended, products = np.column_stack([np.ones(len(rows)), rows]), self._weights
            for own in self._factors:
                products = products * extended[:, own]
            return products

        return map_rows(monomials, self._read(X), self.n_output_features_, 1)
