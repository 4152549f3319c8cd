"""Fit the model of clean speech to a stretch's own channel and noise.

In log powers, noisy = log(exp(speech + channel) + exp(noise)). Around each component that is nearly linear (a vector
Taylor series), with a slope in each band from 1, where the voice dominates, to 0, where the noise masks it.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from earmark.arrays import Floats
from earmark.engines.gmm.bands import Stretch, likeness
from earmark.engines.gmm.model import Model
from earmark.stats.full_gmm import FullMixture, apply, products

_ITERATIONS = 2
_PAUSE_WEIGHT = 0.15  # of one more component, which is noise alone
_MASKED = -15  # how far that one lies under the noise
_PHASE_VARIANCE = 0.1  # what voice and noise add by interfering, where they are equally strong
_FRAME_WORTH = 0.3  # neighbouring frames are far from independent


@dataclass(frozen=True)
class Fit:
    """For each component, the last being noise alone: how the stretch's frames lie around the compensated model."""

    counts: Floats  # (components,)
    residuals: Floats  # (components, bands), the mean of its frames less its own
    slopes: Floats  # (components, bands)
    precisions: Floats  # (components, bands, bands)

    def conditions_information(self, counts: Floats) -> Floats:
        """The Fisher information that `counts` frames hold about (channel, noise mean)."""
        weighted = self.precisions * counts[:, None, None]
        sloped = self.slopes[:, :, None] * weighted
        both, one = np.einsum("kab,kb->ab", sloped, self.slopes), sloped.sum(axis=0)
        return np.block([[both, one - both], [one.T - both, weighted.sum(axis=0) - one - one.T + both]])

    def towards_conditions(self, pulls: Floats) -> Floats:
        """Carry (components, bands, ...) gradients of the means over to (channel, noise mean)."""
        channel = np.einsum("kb,kb...->b...", self.slopes, pulls)
        return np.concatenate([channel, pulls.sum(axis=0) - channel])

    def moved_by(self, conditions: Floats) -> Floats:
        """How a change of (channel, noise mean) moves the means."""
        channel, noise = np.split(conditions.astype(np.float32), 2)
        return noise + self.slopes * (channel - noise)


def channel_covariance(bands: int) -> Floats:
    """What a microphone may do: any gain and a smooth colouring. That much is never put down to a voice."""
    return 100 + likeness(bands, 8).astype(float) + 0.03**2 * np.eye(bands)


@cache
def conditions_precision(bands: int) -> Floats:
    """The prior on (channel, error of the noise mean)."""
    noise = 0.3**2 * (likeness(bands, 3) + 0.3 * np.eye(bands))
    return np.linalg.inv(np.block([[channel_covariance(bands), 0 * noise], [0 * noise, noise]]))


def log_add(
    means: Floats, covariances: Floats, noise: Floats, noise_covariance: Floats
) -> tuple[Floats, Floats, Floats]:
    """The means, covariances and slopes of components once Gaussian noise is added to their powers."""
    # The spread of both softens the corner of log(1 + exp(d)), as in the probit approximation to a logistic's mean.
    softness = np.sqrt(1 + np.pi / 8 * (covariances.diagonal(axis1=1, axis2=2) + noise_covariance.diagonal()))
    leads = ((means - noise) / softness).clip(_MASKED, 40)
    excess = np.log1p(np.exp(leads))
    slopes = np.exp(leads - excess)
    rest = 1 - slopes
    noisy = slopes[:, :, None] * slopes[:, None] * covariances + rest[:, :, None] * rest[:, None] * noise_covariance
    np.einsum("kbb->kb", noisy)[...] += 4 * _PHASE_VARIANCE * slopes * rest * softness
    return noise + softness * excess, noisy, slopes


def compensate(model: Model, stretch: Stretch) -> Fit:
    """Estimate the channel and refine the noise by Gauss-Newton steps, aligning the frames anew for each."""
    bands, frames = stretch.bands, stretch.frames
    weights = np.append(model.weights * (1 - _PAUSE_WEIGHT), np.float32(_PAUSE_WEIGHT))
    means = np.pad(model.means[:, bands], [(0, 1), (0, 0)], constant_values=-100)
    covariances = np.pad(model.covariances[:, bands, bands], [(0, 1), (0, 0), (0, 0)], mode="edge")
    prior, frame_products = conditions_precision(frames.shape[1]), products(frames)
    conditions = np.append(_first_channel(weights, means, covariances, stretch), np.zeros(frames.shape[1]))
    for _ in range(_ITERATIONS):
        channel, noise_error = np.split(conditions.astype(np.float32), 2)
        noise = stretch.noise_mean + noise_error
        noisy_means, noisy_covariances, slopes = log_add(means + channel, covariances, noise, stretch.noise_covariance)
        noisy = FullMixture.of(weights, noisy_means, noisy_covariances)
        shares = noisy.posteriors(frames, frame_products)
        counts = shares.sum(axis=0)
        fit = Fit(counts, shares.T @ frames / counts[:, None] - noisy_means, slopes, noisy.precisions)
        worth = _FRAME_WORTH * counts
        gradient = fit.towards_conditions(apply(fit.precisions, fit.residuals) * worth[:, None])
        step = np.linalg.solve(fit.conditions_information(worth) + prior, gradient - prior @ conditions)
        conditions += step
    return Fit(counts, fit.residuals - fit.moved_by(step), slopes, noisy.precisions)


def _first_channel(weights: Floats, means: Floats, covariances: Floats, stretch: Stretch) -> Floats:
    """The smooth channel that matches the model's mean power to the stretch's, less its noise."""
    expected = weights @ np.exp(means + covariances.diagonal(axis1=1, axis2=2) / 2, dtype=float)
    noisy, noise = (
        np.exp(stretch.frames).mean(axis=0),
        np.exp(stretch.noise_mean + stretch.noise_covariance.diagonal() / 2),
    )
    rough, prior = np.log(np.maximum(noisy - noise, noisy / 10) / expected), channel_covariance(len(noisy))
    return prior @ np.linalg.solve(prior + np.eye(len(noisy)), rough)
