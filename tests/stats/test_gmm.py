import numpy as np
import pytest
from scipy import integrate
from scipy.special import logsumexp, softmax
from scipy.stats import norm
from sklearn.mixture import GaussianMixture

from earmark.stats.gmm import ALL, Bank, Mixture, adapt, fit, maximise, moments


def random_mixture(rng, components=5, size=4, spread=1.0):
    shape = (components, size)
    return Mixture(rng.dirichlet(np.ones(components)), spread * rng.normal(size=shape), rng.uniform(0.3, 2, shape))


def densities(mixture, frames):
    each = norm.logpdf(frames[:, None], mixture.means, np.sqrt(mixture.variances))
    return each.sum(axis=2) + np.log(mixture.weights)


@pytest.mark.parametrize("spread", [0.1, 1, 30])  # the last puts models far outside float32's range of each other
@pytest.mark.parametrize("dimensions", [ALL, slice(1, 3)])
def test_a_bank_is_exact(spread, dimensions):
    rng = np.random.default_rng(0)
    mixtures = [random_mixture(rng, spread=spread) for _ in range(7)]
    frames = np.vstack([spread * rng.normal(size=(400, 4)), mixtures[3].means])
    expected = [logsumexp(densities(each.marginal(dimensions), frames[:, dimensions]), axis=1) for each in mixtures]
    actual = Bank(mixtures, dimensions).log_likelihoods(frames)
    np.testing.assert_allclose(actual, expected, rtol=1e-4, atol=1e-4 + 1e-5 * spread**2)


def test_a_bank_is_exact_where_models_share_parameters():
    rng = np.random.default_rng(1)
    prior, frames = random_mixture(rng), rng.normal(size=(50, 4))
    mixtures = [prior, prior, adapt(prior, moments(prior, frames + 1), relevance=4)]
    expected = [logsumexp(densities(each, frames), axis=1) for each in mixtures]
    np.testing.assert_allclose(Bank(mixtures).log_likelihoods(frames), expected, atol=1e-4)
    assert Bank(mixtures).log_likelihoods(frames[:0]).shape == (3, 0)


def test_equation_3_is_the_integral_of_equation_2():
    mixture, grid = random_mixture(np.random.default_rng(2), size=3), np.linspace(-12, 12, 121)
    for value in (-1.5, 0.0, 2.0):
        points = np.stack(np.meshgrid(grid, [value], grid, indexing="ij"), axis=-1).reshape(-1, 3)
        joint = np.exp(mixture.log_likelihoods(points).astype(float)).reshape(121, 121)
        marginal = mixture.marginal(slice(1, 2)).log_likelihoods(np.array([[value]]))
        assert np.exp(marginal[0]) == pytest.approx(integrate.simpson(integrate.simpson(joint, grid), grid), rel=1e-4)


def test_map_follows_reynolds():
    rng = np.random.default_rng(3)
    prior, frames = random_mixture(rng), rng.normal(0.5, 1, (700, 4))
    shares = softmax(densities(prior, frames), axis=1)
    counts = shares.sum(axis=0)[:, None]
    alpha = counts / (counts + 16)
    means = alpha * (shares.T @ frames) / counts + (1 - alpha) * prior.means
    variances = alpha * (shares.T @ frames**2) / counts + (1 - alpha) * (prior.variances + prior.means**2) - means**2
    weights = (alpha * counts / 700)[:, 0] + (1 - alpha[:, 0]) * prior.weights
    sums = moments(prior, frames[:100]) + moments(prior, frames[100:])
    adapted = adapt(prior, sums, relevance=16, parameters="wmv")
    np.testing.assert_allclose(prior.posteriors(frames), shares, atol=1e-5)
    for name, expected in {"weights": weights / weights.sum(), "means": means, "variances": variances}.items():
        np.testing.assert_allclose(getattr(adapted, name), expected, atol=1e-4)
    means_only = adapt(prior, sums, relevance=16)
    assert (means_only.weights is prior.weights, means_only.variances is prior.variances) == (True, True)


def test_no_frames_leave_the_prior():
    prior = random_mixture(np.random.default_rng(4))
    adapted = adapt(prior, moments(prior, np.zeros((0, 4))), relevance=2, parameters="wmv")
    np.testing.assert_allclose(adapted.coefficients(), prior.coefficients(), atol=1e-5)


@pytest.mark.filterwarnings("ignore:.*did not converge")
def test_em_steps_equal_scikit_learns():
    rng = np.random.default_rng(5)
    mixture, frames = random_mixture(rng), rng.normal(size=(2000, 4))
    start = {"weights_init": mixture.weights, "means_init": mixture.means, "precisions_init": 1 / mixture.variances}
    reference = GaussianMixture(5, covariance_type="diag", max_iter=3, tol=0, reg_covar=0, **start).fit(frames)
    for _ in range(3):
        mixture = maximise(moments(mixture, frames), np.zeros(4))
    np.testing.assert_allclose(mixture.means, reference.means_, atol=1e-4)
    np.testing.assert_allclose(mixture.variances, reference.covariances_, atol=1e-4)
    np.testing.assert_allclose(mixture.weights, reference.weights_, atol=1e-5)


def test_fitting_finds_clusters_and_floors_their_variances():
    frames = np.append(np.random.default_rng(6).normal(-5, 1, 900), np.full(300, 5))[:, None]
    mixture = fit(frames, components=2, iterations=40)
    order = mixture.means[:, 0].argsort()
    np.testing.assert_allclose(mixture.weights[order], [0.75, 0.25], atol=0.01)
    np.testing.assert_allclose(mixture.variances[order, 0], [1, 0.01 * frames.var()], rtol=0.15)
