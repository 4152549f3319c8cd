"""From the log-likelihoods of frames to a score for each speaker.

`likelihoods` is (streams, 1 + speakers, frames), with the background model first. A stream is the whole feature
vector, or one subband. `noise` is the noise model's, (streams, frames).

Every score is a mean log-likelihood less the background model's: the test that equations 5, 10 and 17 mean, though they
print a quotient. It ranks speakers as the sums of equations 4, 8 and 15 do, so one score serves both tasks.
"""

import numpy as np

from earmark.arrays import Floats, Mask


def mean_ratio(likelihoods: Floats) -> Floats:
    """Equations 4 to 7, summed over the streams."""
    totals = likelihoods.sum(axis=(0, 2), dtype=float)
    return (totals[1:] - totals[0]) / max(likelihoods.shape[2], 1)


def reliable(likelihoods: Floats, noise: Floats) -> Mask:
    """The condition of equations 9 and 16: a model explains a feature at least as well as the noise model does."""
    return likelihoods >= noise[:, None]


def substitution(likelihoods: Floats, noise: Floats) -> Floats:
    """Equations 8 to 14 for one stream, 15 to 21 for subbands: an unreliable feature takes the noise model's value."""
    return mean_ratio(np.maximum(likelihoods, noise[:, None]))


def exclusion(likelihoods: Floats, noise: Floats) -> Floats:
    """Leave unreliable features out.

    Each speaker keeps other features, so each is compared with the background model on its own. A plain sum, or a
    plain mean, would favour whoever drops the most.
    """
    kept = reliable(likelihoods[:, 1:], noise)
    totals = ((likelihoods[:, 1:] - likelihoods[:, :1]) * kept).sum(axis=(0, 2), dtype=float)
    return len(likelihoods) * totals / np.maximum(kept.sum(axis=(0, 2)), 1)
