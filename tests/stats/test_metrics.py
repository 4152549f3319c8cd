import numpy as np
import pytest
from scipy.stats import norm
from sklearn.metrics import roc_curve

from earmark.stats import metrics


@pytest.mark.parametrize("seed", range(5))
def test_the_curve_and_min_dcf_agree_with_scikit_learn_on_tied_scores(seed):
    generator = np.random.default_rng(seed)
    targets, others = generator.normal(2, 1, 80).round(1), generator.normal(0, 1, 900).round(1)
    accepts, hits, _ = roc_curve([1] * 80 + [0] * 900, [*targets, *others], drop_intermediate=False)
    np.testing.assert_allclose(metrics.error_curve(targets, others), [1 - hits[::-1], accepts[::-1]], atol=1e-12)
    assert metrics.min_dcf(targets, others) == pytest.approx(np.min(0.01 * (1 - hits) + 0.99 * accepts) / 0.01)


def test_the_eer_of_two_gaussians():
    others = norm.ppf((np.arange(20_000) + 0.5) / 20_000)
    assert metrics.equal_error_rate(others + 2, others) == pytest.approx(norm.cdf(-1), abs=1e-4)


@pytest.mark.parametrize(
    ("targets", "others", "eer"),
    [([2, 3], [0, 1], 0), ([0, 1], [2, 3], 1), ([1, 1], [1, 1, 1], 0.5), ([-np.inf, 3], [0, 1], 0.5)],
)
def test_the_eer_at_its_edges(targets, others, eer):
    assert metrics.equal_error_rate(np.array(targets, float), np.array(others, float)) == eer


def test_cllr_is_its_equation_and_no_score_costs_a_bit():
    targets, others = np.array([2.0, -1, 800]), np.array([-3.0, 0.5])
    expected = (np.log2(1 + np.exp(-targets)).mean() + np.log2(1 + np.exp(others)).mean()) / 2
    assert metrics.cllr(targets, others) == pytest.approx(expected)
    assert metrics.cllr(np.array([-np.inf]), np.array([-np.inf, 0])) == pytest.approx(1)


def test_ties_and_missing_scores_are_identification_errors_and_strangers_do_not_count():
    scores = np.array([[2, 1], [2, 1], [1, 1], [-np.inf, -np.inf], [9, 0]])
    assert metrics.identification_error(scores, np.array([0, 1, 0, 0, -1])) == 0.75


@pytest.mark.parametrize("measure", [metrics.equal_error_rate, metrics.min_dcf, metrics.cllr])
def test_no_trials_is_an_error_not_a_zero(measure):
    with pytest.raises(ValueError, match="target"):
        measure(np.zeros(0), np.ones(3))


def test_error_reduction():
    np.testing.assert_equal(metrics.error_reduction(np.array([0.5, 0.25, 0]), 0.375), [0.25, -0.5, np.nan])
