import numpy as np
import pytest
from scipy.special import softmax
from scipy.stats import multivariate_normal

from earmark.stats.full_gmm import FullMixture, invert, products, refine


def covariances(rng, count, size):
    factors = rng.normal(size=(count, size, size))
    return (factors @ factors.mT / size + 0.05 * np.eye(size)).astype(np.float32)


@pytest.mark.parametrize("size", [1, 4, 5, 31, 42])
def test_inverses_equal_lapacks(size):
    matrices = covariances(np.random.default_rng(size), 6, size)
    inverses, log_determinants = invert(matrices)
    np.testing.assert_allclose(inverses, np.linalg.inv(matrices.astype(float)), atol=2e-3)
    np.testing.assert_allclose(log_determinants, np.linalg.slogdet(matrices.astype(float))[1], atol=1e-3)


def test_posteriors_equal_scipys():
    rng = np.random.default_rng(0)
    weights, means, spreads = rng.dirichlet(np.ones(3)), rng.normal(size=(3, 6)), covariances(rng, 3, 6)
    frames = rng.normal(size=(40, 6))
    densities = np.transpose([multivariate_normal(*each).logpdf(frames) for each in zip(means, spreads, strict=True)])
    shares = FullMixture.of(weights, means, spreads).posteriors(frames, products(frames))
    np.testing.assert_allclose(shares, softmax(densities + np.log(weights), axis=1), atol=1e-3)


def test_em_recovers_a_mixture_from_a_rough_start():
    rng = np.random.default_rng(1)
    means, spreads = np.array([[-2, 0, 0], [2, 1, 0]]), covariances(rng, 2, 3)
    frames = np.vstack([rng.multivariate_normal(*each) for each in zip(means, spreads, (6000, 2000), strict=True)])
    rough = np.eye(2)[(frames[:, 0] > -1).astype(int)]
    fitted = refine(frames.astype(np.float32), rough, iterations=15, shared_frames=1, variance_floor=1e-4)
    for actual, expected in zip(fitted, ([0.75, 0.25], means, spreads), strict=True):
        np.testing.assert_allclose(actual, expected, atol=0.12)
