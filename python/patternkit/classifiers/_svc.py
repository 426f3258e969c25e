"""The support vector classifier (Cortes and Vapnik, 1995). The solver is in Rust."""

from collections.abc import Callable, Mapping
from typing import Any, Literal, Self, TypeAlias, get_args

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import NotFittedError
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from .._data import as_flag, as_jobs, rows_from
from .._learning.arguments import as_cap, as_choice, as_real
from .._learning.arrays import Array, require_in_range, rows_by_class
from .._learning.estimator import Classifier, atomic
from .._learning.patterns import as_collection
from .._learning.sparse import Vectors, row_blocks
from .._native import require_memory
from .._runtime import drive
from .._typing import PatternsLike
from ._calibration import Calibration, plan_folds
from ._expansion import Expansion, Support, by_kernel, by_normals
from ._kernels import OVERFLOW, Kernel, call_kernel, settle_kernel
from ._voting import class_scores, require_few_classes, winners

KernelName: TypeAlias = Literal["linear", "poly", "rbf", "sigmoid", "precomputed"]

# Prediction holds at most about this many scores, or values of a callable kernel, at once.
_VALUES_AT_ONCE = 1 << 22


def _has_probabilities(model: "SVC") -> bool:
    if not model.probability:
        raise AttributeError("probabilities need SVC(probability=True)")
    return True


class SVC(Classifier):
    """Support vector classifier, with one machine for each pair of classes.

    `X` may be sparse, and is never rescaled. A tied vote goes to the first of `classes_`. The
    parameters and attributes that scikit-learn's ``SVC`` also has mean the same, and have the same
    layout.

    Parameters
    ----------
    C : float
        The price of a margin violation. ``float("inf")`` asks for a hard margin.
    kernel : "linear", "poly", "rbf", "sigmoid", "precomputed" or callable
        In turn x·z, (gamma x·z + coef0)^degree, exp(-gamma ‖x - z‖²), tanh(gamma x·z + coef0). A
        callable takes two collections of patterns, of any kind, and returns their kernel matrix.
    gamma : float, "scale" or "auto"
        ``"scale"`` is 1 / (features * X.var()), and ``"auto"`` is 1 / features.
    degree : int
        The power of the polynomial kernel.
    coef0 : float
        The constant of the polynomial and sigmoid kernels.
    probability : bool
        Also fit a sigmoid to each machine's cross-validated scores, which gives `predict_proba`.
        `predict` and `decision_function` then follow the probabilities.
    class_weight : dict or "balanced", optional
        Multiplies `C` for each class, and its weight in the probabilities.
    tol : float
        How far the optimality conditions may be broken.
    max_iter : int, optional
        The most SMO steps for each machine. By default, ten million or 100 for each pattern. The
        linear kernel counts passes over the data instead, by default 2,000 or more, unless a pair
        of classes has at most 256 dense patterns.
    cache_size : float
        The most memory for kernel rows, in MiB. A callable kernel's matrix is held whole.
    shrinking : bool
        Set aside the variables that rest at a bound.
    decision_function_shape : "ovr" or "ovo"
        For three classes or more: a column for each class, or for each pair.
    random_state : int, RandomState or None
        Chooses the folds for `probability`.
    n_jobs : int, optional
        How many cores to use. By default, all that the process may use.

    Attributes
    ----------
    classes_, class_weight_, support_, support_vectors_, n_support_, dual_coef_, intercept_
    coef_ : ndarray
        For the linear kernel.
    dual_objective_, margin_, n_iter_ : ndarray
        For each machine. The margin is 1 / ‖w‖, half the width of the band.
    probA_, probB_ : ndarray
        With `probability`, the sigmoid of each machine, as libsvm gives it.
    gamma_ : float
    converged_ : bool

    Examples
    --------
    >>> X, y = [[1, 1], [-1, -1], [1, -1], [-1, 1]], [1, 1, -1, -1]
    >>> xor = SVC(100, "poly", 1, degree=2, coef0=1, tol=1e-9).fit(X, y)
    >>> xor.decision_function([[2, 3]]).round(6), xor.dual_coef_.round(6)
    (array([6.]), array([[-0.125, -0.125,  0.125,  0.125]]))
    """

    #: The slope and the offset that turn each score into log odds.
    _sigmoids: Array | None = None
    #: The fields of a `Kernel`, as a plain tuple for pickles.
    _kernel: tuple[Any, ...]

    def __init__(
        self,
        C: float = 1.0,
        kernel: KernelName | Callable[[Any, Any], Any] = "rbf",
        gamma: float | Literal["scale", "auto"] = "scale",
        *,
        degree: int = 3,
        coef0: float = 0.0,
        probability: bool = False,
        class_weight: Mapping[Any, float] | Literal["balanced"] | None = None,
        tol: float = 1e-3,
        max_iter: int | None = None,
        cache_size: float = 200,
        shrinking: bool = True,
        decision_function_shape: Literal["ovr", "ovo"] = "ovr",
        random_state: int | np.random.RandomState | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.probability = probability
        self.class_weight = class_weight
        self.tol = tol
        self.max_iter = max_iter
        self.cache_size = cache_size
        self.shrinking = shrinking
        self.decision_function_shape = decision_function_shape
        self.random_state = random_state
        self.n_jobs = n_jobs

    @property
    def _takes_sparse(self) -> bool:  # type: ignore[override]
        return isinstance(self.kernel, str) and self.kernel != "precomputed"

    @property
    def _needs_sorted_rows(self) -> bool:  # type: ignore[override]
        return self.kernel != "linear"

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        return tags

    @atomic
    def fit(
        self,
        X: PatternsLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        progress: bool = False,
    ) -> Self:
        """Train the machines.

        Parameters
        ----------
        X : array-like, dataframe or sparse matrix of shape (patterns, features)
            For a callable kernel, a collection of any patterns.
        y : array-like of shape (patterns,)
            The class of each pattern.
        sample_weight : array-like of shape (patterns,), optional
            Multiplies `C` for each pattern.
        progress : bool
            Show the share of the machines that are done.

        Returns
        -------
        self
            The fitted estimator.

        Examples
        --------
        >>> SVC(10, "linear").fit([[0], [1], [3], [4]], list("aabb")).support_
        array([1, 2])
        """
        self._function = self.kernel if callable(self.kernel) else None
        name = (
            "precomputed"
            if self._function
            else as_choice(self.kernel, "kernel", get_args(KernelName))
        )
        patterns: Vectors = as_collection(X) if self._function else self._as_vectors(X)
        self._begin(X, patterns.shape)
        labels = self._read_labels(y, patterns.shape[0])
        self._require_rivals()
        require_few_classes(classes := len(self.classes_))
        self._is_by_pair()
        # As in scikit-learn's SVC, "balanced" goes by the counts alone.
        self.class_weight_ = self._class_factors(self.class_weight, labels, None)
        weights = self._pattern_weights(labels, sample_weight, self.class_weight_)
        members = [rows.astype(np.uintp) for rows in rows_by_class(labels, classes, weights)]
        penalties = np.multiply(
            weights, as_real(self.C, "C", "(0, inf]"), out=0 * weights, where=weights > 0
        )
        settings, calibration = self._settings(len(labels)), None
        if as_flag(self.probability, "probability"):
            calibration = plan_folds(members, weights, self.random_state)

        data = call_kernel(self._function, patterns, patterns) if self._function else patterns
        kernel = settle_kernel(
            name, data, self.gamma, self.coef0, self.degree, as_jobs(self.n_jobs)
        )
        shape = data.shape[1] * (name == "linear"), classes * (classes - 1) // 2
        require_memory(8 * shape[0] * shape[1])
        problem, normals = (kernel.prepared(data), members, penalties), np.zeros(shape)
        trained = drive(
            lambda running: kernel.native().train(
                problem, settings, calibration, normals, running[1:]
            ),
            np.inf,
            as_jobs(self.n_jobs),
            as_flag(progress, "progress"),
        )
        self._store(kernel, trained, normals, patterns, labels)
        if not self.converged_:
            self._warn_unconverged(
                "scale the features, lower C or raise max_iter; a hard margin exists only if the "
                "kernel separates the classes"
            )
        return self

    def _settings(self, count: int) -> tuple[float, int, int, int, bool]:
        cap = (
            None
            if self.max_iter is None or self.max_iter == -1
            else as_cap(self.max_iter, "max_iter")
        )
        return (
            as_real(self.tol, "tol"),
            cap or max(10**7, 100 * count),
            cap or max(2000, 10**7 // count),
            int(min(as_real(self.cache_size, "cache_size", "[0, inf)"), 2**40) * 2**20),
            as_flag(self.shrinking, "shrinking"),
        )

    def _store(
        self,
        kernel: Kernel,
        trained: dict[str, Array],
        normals: Array,
        patterns: Vectors,
        labels: Array,
    ) -> None:
        if not np.isfinite([trained["intercepts"], trained["objectives"]]).all():
            raise ValueError(OVERFLOW)
        classes, self._kernel = len(self.classes_), tuple(kernel)
        if kernel.name != "precomputed":
            self.gamma_ = kernel.gamma
        self.support_ = trained["support"].astype(np.intp)
        self.n_support_ = np.bincount(labels[self.support_], minlength=classes)
        has_vectors = self._function or kernel.name != "precomputed"
        self.support_vectors_ = patterns[self.support_] if has_vectors else np.empty((0, 0))
        coefficients, intercepts = (
            trained["coefficients"].reshape(-1, classes - 1),
            trained["intercepts"],
        )
        slopes, offsets = trained["slopes"], trained["offsets"]
        if self.probability:
            self.probA_, self.probB_ = -slopes, -offsets
        if classes == 2:
            # Of two classes the second is the positive, but within a pair it is the first.
            coefficients, intercepts, normals, offsets = (
                -coefficients,
                -intercepts,
                0 - normals,
                -offsets,
            )
        self._sigmoids = np.array([slopes, offsets]) if self.probability else None
        self.dual_coef_ = coefficients.T
        self.intercept_ = self._intercepts = intercepts
        self.dual_objective_, self.n_iter_ = (
            trained["objectives"],
            trained["iterations"].astype(np.int64),
        )
        self.converged_ = bool(trained["converged"].all())
        with np.errstate(divide="ignore"):
            self.margin_ = trained["squared_norms"].clip(0) ** -0.5
        if kernel.name == "linear" and kernel.origin is not None:
            self.coef_, used = normals.T, np.flatnonzero(kernel.origin)
            self.intercept_ = intercepts - kernel.origin[used] @ normals[used]

    def _expansion(self) -> Expansion:
        kernel, n_jobs = Kernel(*self._kernel), as_jobs(self.n_jobs)
        support = Support(self.support_vectors_, self.n_support_, self.dual_coef_)
        if function := self._function:
            return lambda X: support.combine(call_kernel(function, X, support.vectors))
        if kernel.name == "precomputed":
            return lambda X: support.combine(X[:, self.support_])
        if kernel.name == "linear":
            return by_normals(kernel, support, self.coef_.T, n_jobs)
        return by_kernel(kernel, support, n_jobs)

    def _decide(self, X: Any, finish: Callable[[Array, int], Array]) -> Array:
        """Finish the scores of the pairs a block at a time, since many classes have very many."""
        check_is_fitted(self)
        if self._function:
            self._require_same_names(X)
            self._require_same_features((X := as_collection(X)).shape)
        else:
            X = self._read(X)
        width = len(self._intercepts) + len(self.support_) * (self._kernel[0] == "precomputed")
        parts, expand = (
            [finish(np.empty((0, len(self._intercepts))), len(self.classes_))],
            self._expansion(),
        )
        for block, rows in row_blocks(X, _VALUES_AT_ONCE // width + 1):
            with rows_from(block.start):
                scores = expand(rows)
                scores += self._intercepts
                parts.append(finish(require_in_range(scores), len(self.classes_)))
        return np.concatenate(parts)

    def _is_by_pair(self) -> bool:
        shape = self.decision_function_shape
        return as_choice(shape, "decision_function_shape", ["ovr", "ovo"]) == "ovo"

    def _calibration(self) -> Calibration:
        check_is_fitted(self)
        if self._sigmoids is None:
            raise NotFittedError("this SVC was fitted without probability=True; fit it again")
        return Calibration(self._sigmoids[0], self._sigmoids[1], as_jobs(self.n_jobs))

    def decision_function(self, X: PatternsLike) -> Array:
        """A score for each pattern, which agrees with `predict` unless the vote is tied.

        Parameters
        ----------
        X : array-like, dataframe or sparse matrix of shape (patterns, features)
            Patterns like those of the fit.

        Returns
        -------
        ndarray
            For two classes, one score that is positive for the second. For more, each class's votes
            plus a fraction that grows with its scores. With `probability`, these become the log
            odds and the log probabilities. ``decision_function_shape="ovo"`` always gives the
            machines' own scores, of three classes or more positive for the first of each pair.

        Examples
        --------
        >>> SVC(10, "linear").fit([[1], [3]], ["a", "b"]).decision_function([[0], [3]]).round(6)
        array([-2.,  1.])
        """
        check_is_fitted(self)
        is_raw, is_binary = self._sigmoids is None or self._is_by_pair(), len(self.classes_) == 2
        if is_binary:
            return self._decide(
                X,
                lambda scores, _: (scores if is_raw else self._calibration().log_odds(scores))[
                    :, 0
                ],
            )
        if self._is_by_pair():
            return self._decide(X, lambda scores, _: scores)
        return self._decide(X, class_scores if is_raw else self._calibration().log_probabilities)

    def predict(self, X: PatternsLike) -> Array:
        """The class with the most votes or, with `probability`, the likeliest.

        Parameters
        ----------
        X : array-like, dataframe or sparse matrix of shape (patterns, features)
            Patterns like those of the fit.

        Returns
        -------
        ndarray of shape (patterns,)
            Labels from `classes_`.

        Examples
        --------
        >>> SVC().fit([[1], [3]], ["a", "b"]).predict([[0.5], [2.5]]).tolist()
        ['a', 'b']
        """
        chosen = self._decide(
            X, winners if self._sigmoids is None else self._calibration().likeliest
        )
        predictions: Array = self.classes_[chosen]
        return predictions

    @available_if(_has_probabilities)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: PatternsLike) -> Array:
        """The probability of each class, by Platt's scaling and pairwise coupling.

        Parameters
        ----------
        X : array-like, dataframe or sparse matrix of shape (patterns, features)
            Patterns like those of the fit.

        Returns
        -------
        ndarray of shape (patterns, classes)
            With columns in the order of `classes_`.

        Examples
        --------
        >>> SVC(probability=True).fit([[1], [3]], ["a", "b"]).predict_proba([[3]]).round(2)
        array([[0.33, 0.67]])
        """
        return self._decide(X, self._calibration().probabilities)

    @available_if(_has_probabilities)  # type: ignore[untyped-decorator]
    def predict_log_proba(self, X: PatternsLike) -> Array:
        """The logarithms of `predict_proba`.

        Parameters
        ----------
        X : array-like, dataframe or sparse matrix of shape (patterns, features)
            Patterns like those of the fit.

        Returns
        -------
        ndarray of shape (patterns, classes)
            With columns in the order of `classes_`.

        Examples
        --------
        >>> SVC(probability=True).fit([[1], [3]], ["a", "b"]).predict_log_proba([[2]]).round(2)
        array([[-0.69, -0.69]])
        """
        return self._decide(X, self._calibration().log_probabilities)
