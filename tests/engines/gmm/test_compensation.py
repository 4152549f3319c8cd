import numpy as np
import pytest

from earmark.engines.gmm.bands import BANDS, Stretch
from earmark.engines.gmm.compensation import Fit, compensate, log_add
from earmark.engines.gmm.model import MODEL_FILE, Model


@pytest.fixture(scope="module")
def shipped():
    with np.load(MODEL_FILE) as arrays:
        return Model.from_arrays(arrays)


def test_log_adding_matches_sampling():
    rng = np.random.default_rng(0)
    mean, spread = np.array([-8.0, -1, 0, 1.5, 8]), 0.6 * np.eye(5) + 0.6
    noise = rng.multivariate_normal(np.zeros(5), 0.3 * np.eye(5), 100_000)
    heard = np.logaddexp(rng.multivariate_normal(mean, spread, 100_000), noise)
    means, covariances, slopes = log_add(mean[None], spread[None], np.zeros(5), 0.3 * np.eye(5))
    np.testing.assert_allclose(means[0], heard.mean(axis=0), atol=0.04)
    np.testing.assert_allclose(covariances[0], np.cov(heard.T), atol=0.11)
    np.testing.assert_allclose(slopes[0, [0, 2, 4]], [0, 0.5, 1], atol=0.01)


def test_the_blocks_equal_a_plain_design_matrix():
    rng = np.random.default_rng(1)
    factors, counts, slopes = rng.normal(size=(3, 4, 4)), rng.random(3), rng.random((3, 4))
    fit = Fit(counts, rng.normal(size=(3, 4)), slopes, factors @ factors.mT)
    designs, step = np.array([np.hstack([np.diag(row), np.diag(1 - row)]) for row in slopes]), rng.normal(size=8)
    expected = np.einsum("k,kai,kab,kbj->ij", counts, designs, fit.precisions, designs)
    np.testing.assert_allclose(fit.conditions_information(counts), expected)
    np.testing.assert_allclose(fit.towards_conditions(fit.residuals), np.einsum("kai,ka->i", designs, fit.residuals))
    np.testing.assert_allclose(fit.moved_by(step), designs @ step, atol=1e-6)


def test_channel_and_noise_leave_no_residual_on_the_models_own_speech(shipped):
    rng = np.random.default_rng(2)
    drawn = rng.choice(len(shipped.weights), 1500, p=shipped.weights / shipped.weights.sum(dtype=float))
    speech = shipped.means[drawn] + (shipped.roots[drawn] @ rng.normal(size=(1500, BANDS, 1)))[..., 0]
    frames = np.logaddexp(speech + np.linspace(3, 0, BANDS), rng.normal(0, 0.5, speech.shape)).astype(np.float32)
    noise_mean, noise_covariance = np.zeros(BANDS, np.float32), np.eye(BANDS, dtype=np.float32) / 4
    fit = compensate(shipped, Stretch(slice(0, BANDS), frames, noise_mean, noise_covariance))
    assert np.abs(fit.counts @ fit.residuals / 1500).max() < 0.1
    assert np.corrcoef(fit.counts[:-1], np.bincount(drawn, minlength=len(shipped.weights)))[0, 1] > 0.8


def test_the_shipped_model_is_small():
    assert MODEL_FILE.stat().st_size < 1.2e6
