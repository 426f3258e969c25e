"""Every estimator passes scikit-learn's estimator checks."""

from sklearn.utils.estimator_checks import parametrize_with_checks

from patternkit.classifiers import SVC, GaussianBayes, MinimumSquaredError, NearestPrototype
from tests.support.estimators import ESTIMATORS, may_not_converge

VARIANTS = [
    GaussianBayes("shared", "predictive"),
    GaussianBayes("spherical", "map"),
    MinimumSquaredError("widrow-hoff", multi_class="ovr"),
    NearestPrototype("medoid", 2, metric="mahalanobis"),
    SVC(kernel="precomputed"),
]


def expected_failures(estimator):
    reason = 'as in scikit-learn, gamma="scale" and the solver\'s path differ when rows repeat'
    is_svc = isinstance(estimator, SVC)
    return {"check_sample_weight_equivalence_on_dense_data": reason} if is_svc else {}


@may_not_converge
@parametrize_with_checks(
    [kind() for kind in ESTIMATORS] + VARIANTS, expected_failed_checks=expected_failures
)
def test_the_estimator_checks_pass(estimator, check):
    check(estimator)
