"""Every estimator passes scikit-learn's estimator checks."""

from sklearn.utils.estimator_checks import parametrize_with_checks

from patternkit.classifiers import (
    SVC,
    GaussianBayes,
    MinimumSquaredError,
    NaiveBayes,
    NearestPrototype,
    Perceptron,
)
from patternkit.cluster import DBSCAN, KMeans, KMedoids
from tests.support.estimators import ESTIMATORS, may_not_converge

VARIANTS = [
    DBSCAN(),
    KMeans(),
    KMedoids(),
    GaussianBayes("shared", "predictive"),
    GaussianBayes("spherical", "map"),
    MinimumSquaredError("widrow-hoff", multi_class="ovr"),
    NearestPrototype("medoid", 2, metric="mahalanobis"),
    SVC(kernel="precomputed"),
    SVC(kernel="linear", probability=True),
    NaiveBayes("multinomial"),
]


def expected_failures(estimator):
    reason = "as in scikit-learn, an iteration takes another path when rows repeat or move"
    is_iterative = isinstance(estimator, SVC | Perceptron) or "widrow" in repr(estimator)
    is_iterative |= getattr(estimator, "n_prototypes", 1) > 1
    checks = [f"check_sample_weight_equivalence_on_{form}_data" for form in ("dense", "sparse")]
    return dict.fromkeys(checks if is_iterative else [], reason)


@may_not_converge
@parametrize_with_checks(
    [kind() for kind in ESTIMATORS] + VARIANTS, expected_failed_checks=expected_failures
)
def test_the_estimator_checks_pass(estimator, check):
    check(estimator)
