"""The support vector classifier (Cortes and Vapnik, 1995). The solver is in Rust."""

import math
from collections.abc import Callable, Mapping
from typing import Any, Literal, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from .._data import as_flag, as_integer, as_jobs, as_matrix
from .._learning.arguments import as_cap, as_choice, as_real, as_weights
from .._learning.arrays import Array, blocks, map_rows, require_in_range, rows_by_class
from .._learning.estimator import Classifier, atomic
from .._learning.patterns import as_collection
from .._learning.statistics import summarise
from .._native import SvmKernel
from ._voting import class_scores, require_few_classes, winners

_KERNELS = ["linear", "poly", "rbf", "sigmoid", "precomputed"]
_OVERFLOW = "the kernel overflows float64; scale X down, or lower gamma or degree"
# Up to this many patterns' worth of scatter, the RBF kernel keeps nine digits in dot products.
_MOST_SCATTER_FOR_DOTS = 1e6
# Prediction holds at most about this many scores, or values of a callable kernel, at once.
_VALUES_AT_ONCE = 1 << 22


class SVC(Classifier):
    """Support vector classifier, with one machine for each pair of classes.

    `X` is never rescaled. A tied vote goes to the first of `classes_`. The parameters and
    attributes that scikit-learn's ``SVC`` also has mean the same, and have the same layout.

    Parameters
    ----------
    C : float
        The price of a margin violation. ``float("inf")`` asks for a hard margin.
    kernel : "linear", "poly", "rbf", "sigmoid", "precomputed" or callable
        x·z, (gamma x·z + coef0)^degree, exp(-gamma ‖x - z‖²) or tanh(gamma x·z + coef0). A callable
        takes two collections of patterns, of any kind, and returns their kernel matrix.
    gamma : float, "scale" or "auto"
        ``"scale"`` is 1 / (features * X.var()), and ``"auto"`` is 1 / features.
    degree : int
    coef0 : float
    class_weight : dict or "balanced", optional
        Multiplies `C` for each class.
    tol : float
        How far the optimality conditions may be broken.
    max_iter : int, optional
        The most SMO steps for each machine. By default, ten million or 100 for each pattern.
    cache_size : float
        The most memory for kernel rows, in MiB. A callable kernel's matrix is held whole.
    shrinking : bool
        Set aside the variables that rest at a bound.
    decision_function_shape : "ovr" or "ovo"
        For three classes or more: a column for each class, or for each pair.
    n_jobs : int, optional
        The number of threads. By default, every core, capped by ``OMP_NUM_THREADS``.

    Attributes
    ----------
    classes_, class_weight_, support_, support_vectors_, n_support_, dual_coef_, intercept_
    coef_ : ndarray
        For the linear kernel.
    dual_objective_, margin_, n_iter_ : ndarray
        For each machine. The margin is 1 / ‖w‖, half the width of the band.
    gamma_ : float
    converged_ : bool

    Examples
    --------
    >>> X, y = [[1, 1], [-1, -1], [1, -1], [-1, 1]], [1, 1, -1, -1]
    >>> xor = SVC(100, "poly", 1, degree=2, coef0=1, tol=1e-9).fit(X, y)
    >>> xor.decision_function([[2, 3]]).round(6), xor.dual_coef_.round(6)
    (array([6.]), array([[-0.125, -0.125,  0.125,  0.125]]))
    """

    def __init__(
        self,
        C: float = 1.0,
        kernel: str | Callable[[Any, Any], Any] = "rbf",
        gamma: float | Literal["scale", "auto"] = "scale",
        *,
        degree: int = 3,
        coef0: float = 0.0,
        class_weight: Mapping[Any, float] | Literal["balanced"] | None = None,
        tol: float = 1e-3,
        max_iter: int | None = None,
        cache_size: float = 200,
        shrinking: bool = True,
        decision_function_shape: Literal["ovr", "ovo"] = "ovr",
        n_jobs: int | None = None,
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.class_weight = class_weight
        self.tol = tol
        self.max_iter = max_iter
        self.cache_size = cache_size
        self.shrinking = shrinking
        self.decision_function_shape = decision_function_shape
        self.n_jobs = n_jobs

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        return tags

    @atomic
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Train the machines. `sample_weight` multiplies `C` for each pattern."""
        self._function = self.kernel if callable(self.kernel) else None
        name = "precomputed" if self._function else as_choice(self.kernel, "kernel", _KERNELS)
        patterns = as_collection(X) if self._function else as_matrix(X, "X")
        self._begin(X, patterns.shape)
        labels = self._read_labels(y, len(patterns))
        self._require_rivals()
        require_few_classes(len(self.classes_))
        self._is_by_pair()
        penalties, settings = self._penalties(labels, sample_weight), self._settings(len(labels))
        members = rows_by_class(labels, len(self.classes_))
        members = [rows[penalties[rows] > 0].astype(np.uintp) for rows in members]
        if (sizes := np.array([len(rows) for rows in members])).min() == 0:
            raise ValueError(
                f"class {self.classes_[sizes.argmin()]} has no pattern of positive weight; drop it"
            )
        data = self._called(patterns, patterns) if self._function else patterns
        if name == "precomputed":
            _require_symmetric(data)
        self._kernel = self._kernel_arguments(name, data)
        n_jobs = as_jobs(self.n_jobs)
        machines = SvmKernel(*self._kernel).train(data, members, penalties, settings, n_jobs)
        self._store(machines, patterns, labels)
        if not self.converged_:
            self._warn_unconverged(
                "scale the features, lower C or raise max_iter; a hard margin exists only if the "
                "kernel separates the classes"
            )
        return self

    def _settings(self, count: int) -> tuple[float, int, int, bool]:
        is_default = self.max_iter is None or self.max_iter == -1
        return (
            as_real(self.tol, "tol"),
            max(10**7, 100 * count) if is_default else as_cap(self.max_iter, "max_iter"),
            int(min(as_real(self.cache_size, "cache_size", "[0, inf)"), 2**40) * 2**20),
            as_flag(self.shrinking, "shrinking"),
        )

    def _penalties(self, labels: Array, sample_weight: Any) -> Array:
        given = 1 if sample_weight is None else sample_weight
        weights, classes = as_weights(given, "sample_weight", len(labels)), self.classes_.tolist()
        factors: Any = 1
        if isinstance(self.class_weight, Mapping):
            unknown = [label for label in self.class_weight if label not in classes]
            # A fold may lack a class, so a spare label is an error only if it may be a misspelling.
            if unknown and len(self.class_weight) - len(unknown) < len(classes):
                raise ValueError(f"class_weight names {unknown}, but the classes are {classes}")
            factors = [self.class_weight.get(label, 1) for label in classes]
        elif self.class_weight is not None:
            as_choice(self.class_weight, "class_weight, unless a dict,", ["balanced"])
            factors = len(labels) / len(classes) / np.bincount(labels)
        self.class_weight_ = as_weights(factors, "class_weight", len(classes))
        weights *= self.class_weight_[labels]
        weights[weights > 0] *= as_real(self.C, "C", "(0, inf]")
        return weights

    def _kernel_arguments(self, name: str, X: Array) -> tuple[str, float, float, int, Array | None]:
        coef0, degree = as_real(self.coef0, "coef0", "(-inf, inf)"), self.degree
        if as_integer(degree, "degree", 0) > 1000:
            raise ValueError(f"degree must be at most 1000, not {degree}")
        if name == "precomputed":
            return name, 0.0, coef0, int(degree), None
        statistics = summarise(X, None, 1, "diagonal")
        means, scatter = statistics.means[0], statistics.squares.sum()
        if isinstance(self.gamma, str):
            is_scaled = (
                as_choice(self.gamma, "gamma, unless a number,", ["scale", "auto"]) != "auto"
            )
            spread = scatter / len(X) + means.var() * len(means) if is_scaled else len(means)
            self.gamma_ = float(1 / spread) if spread else 1.0
        else:
            self.gamma_ = as_real(self.gamma, "gamma", "[0, inf)")
        if name == "poly":
            longest = float(np.einsum("ij,ij->i", X, X, dtype=np.float64).max())
            if degree * math.log10(max(self.gamma_ * longest + abs(coef0), 1)) > 300:
                raise ValueError(_OVERFLOW)
        # Neither solution depends on the origin, and dot products are most accurate about the mean.
        is_centered = name == "linear" or (
            name == "rbf" and self.gamma_ * scatter <= _MOST_SCATTER_FOR_DOTS
        )
        return name, self.gamma_, coef0, int(degree), means if is_centered else None

    def _store(self, machines: list[Any], patterns: Array, labels: Array) -> None:
        supports, coefficients, intercepts, objectives, steps, statuses = zip(
            *machines, strict=True
        )
        if not np.isfinite([intercepts, objectives]).all():
            raise ValueError(_OVERFLOW)
        classes = len(self.classes_)
        rows = np.unique(np.concatenate(supports)).astype(np.intp)
        self.support_ = rows[np.argsort(labels[rows], kind="stable")]
        self.n_support_ = np.bincount(labels[rows], minlength=classes)
        has_vectors = self._function or self._kernel[0] != "precomputed"
        self.support_vectors_ = patterns[self.support_] if has_vectors else np.empty((0, 0))
        # Of two classes the second is the positive, but within a pair it is the first.
        sign = -1 if classes == 2 else 1
        columns = np.zeros(len(labels), np.intp)
        columns[self.support_] = np.arange(len(rows))
        self.dual_coef_ = np.zeros((classes - 1, len(rows)))
        for a, b, own, beta in zip(
            *np.triu_indices(classes, 1), supports, coefficients, strict=True
        ):
            self.dual_coef_[np.where(labels[own] == a, b - 1, a), columns[own]] = sign * beta
        self.intercept_ = self._intercepts = sign * np.array(intercepts)
        self.dual_objective_, self.n_iter_ = np.array(objectives), np.array(steps)
        self.converged_ = all(statuses)
        squared_norms = 2 * ([abs(beta).sum() for beta in coefficients] - self.dual_objective_)
        with np.errstate(divide="ignore"):
            self.margin_ = squared_norms.clip(0) ** -0.5
        if self._kernel[0] == "linear":
            origin = np.asarray(self._kernel[-1])
            self.coef_ = self._combine((self.support_vectors_ - origin).T).T
            self.intercept_ = self._intercepts - self.coef_ @ origin

    def _combine(self, values: Array) -> Array:
        """Each machine's weighted sum of columns that stand for the support vectors."""
        ends = self.n_support_.cumsum()
        owns = [slice(end - count, end) for end, count in zip(ends, self.n_support_, strict=True)]
        sums = np.array([self.dual_coef_[:, own] @ values[:, own].T for own in owns])
        first, second = np.triu_indices(len(owns), 1)
        combined: Array = (sums[first, second - 1] + sums[second, first]).T
        return combined

    def _called(self, A: Array, B: Array) -> Array:
        assert self._function is not None
        A, B = (each.astype(float) if each.dtype == np.float32 else each for each in (A, B))
        matrix = as_matrix(self._function(A, B), "the result of kernel")
        if matrix.shape != (len(A), len(B)):
            raise ValueError(f"kernel must return shape {len(A), len(B)}, not {matrix.shape}")
        return matrix

    def _pair_scores(self, X: Array) -> Array:
        pairs, name, origin = len(self._intercepts), self._kernel[0], self._kernel[-1]
        if self._function:
            sums = self._combine(self._called(X, self.support_vectors_))
        elif name == "precomputed":
            sums = self._combine(X[:, self.support_])
        elif name == "linear":
            sums = map_rows(lambda rows: (rows - origin) @ self.coef_.T, X, pairs)
        else:
            classes = np.repeat(np.arange(len(self.classes_), dtype=np.uintp), self.n_support_)
            vectors = as_matrix(self.support_vectors_, "support_vectors_")
            support = vectors, classes, np.array(self.dual_coef_.T, order="C")
            sums = np.empty((len(X), pairs))
            SvmKernel(*self._kernel).decide(support, X, sums, as_jobs(self.n_jobs))
        sums += self._intercepts
        return sums

    def _decide(self, X: Any, finish: Callable[[Array, int], Array]) -> Array:
        """Finish the scores of the pairs a block at a time, since many classes have very many."""
        check_is_fitted(self)
        if self._function:
            self._require_same_names(X)
            self._require_same_features((X := as_collection(X)).shape)
        else:
            X = self._read(X)
        width = len(self._intercepts) + len(self.support_) * (self._kernel[0] == "precomputed")
        parts = [finish(np.empty((0, len(self._intercepts))), len(self.classes_))]
        for block in blocks(len(X), width, _VALUES_AT_ONCE // width + 1):
            scores = require_in_range(self._pair_scores(X[block]), block.start)
            parts.append(finish(scores, len(self.classes_)))
        return np.concatenate(parts)

    def _is_by_pair(self) -> bool:
        shape = self.decision_function_shape
        return as_choice(shape, "decision_function_shape", ["ovr", "ovo"]) == "ovo"

    def decision_function(self, X: Any) -> Array:
        """For two classes, a score that is positive for the second.

        For more, ``"ovo"`` gives a score for each pair, positive for its first class. ``"ovr"``
        gives each class's votes plus a fraction that grows with its scores.
        """
        check_is_fitted(self)
        if len(self.classes_) == 2:
            return self._decide(X, lambda scores, _: scores[:, 0])
        return self._decide(X, (lambda scores, _: scores) if self._is_by_pair() else class_scores)

    def predict(self, X: Any) -> Array:
        """The class with the most votes for each pattern."""
        chosen = self._decide(X, winners)
        predictions: Array = self.classes_[chosen]
        return predictions


def _require_symmetric(matrix: Array) -> None:
    if matrix.shape[0] != matrix.shape[1]:
        raise ValueError(f"a precomputed kernel must be a square matrix, not {matrix.shape}")
    # A sample is enough to catch the usual slip, which is a matrix between two different sets.
    sample = matrix[:: len(matrix) // 64 + 1, :: len(matrix) // 64 + 1]
    if abs(sample - sample.T).max() > 1e-4 * abs(sample).max():
        raise ValueError("the kernel matrix of the training patterns must be symmetric")
