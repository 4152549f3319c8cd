"""Noisy utterances whose clean speech is known, and the SNR that an enhancer gives them."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from earmark.arrays import Floats
from earmark.audio import load
from earmark.corpus import Recording
from earmark.dsp.mixing import noise_excerpt, power, scaled_noise
from earmark.dsp.piecewise import Enhancer, enhance_samples
from earmark.dsp.subspace import ConventionalSubspace, PerceptualSubspace
from earmark.dsp.subtraction import SpectralSubtraction
from earmark.engines.svm import PAPER_RATE_HZ
from earmark.errors import InputError
from earmark.evaluation.degradation import NOISE_LIMIT_S

NOISE_SAMPLE_S = 1
COMPARED: dict[str, Enhancer] = {
    "Spectral subtraction": SpectralSubtraction(),
    # The paper derives the conventional method for white noise, and does not say whether it whitens first.
    "Conventional subspace, no whitening": ConventionalSubspace(hop_s=0.016, span=5, beta=16, whiten=False),
    "Conventional subspace": ConventionalSubspace(),
    "Proposed": PerceptualSubspace(),
}


@dataclass(frozen=True)
class Mixture:
    clean: Floats
    noisy: Floats
    noise_sample: Floats  # the paper's "pre-obtained noise segment": the second before the utterance

    def snr_db(self, enhancer: Enhancer | None, *, from_pauses: bool) -> float:
        """Over the whole file and band. Distortion of the speech counts as noise."""
        output = self.noisy
        if enhancer is not None:
            noise = None if from_pauses else self.noise_sample
            output = enhance_samples(output, enhancer, rate_hz=PAPER_RATE_HZ, noise=noise)
        return float(10 * np.log10(power(self.clean) / power(output - self.clean)))


def load_noise(path: Path) -> Floats:
    """At the paper's rate, without gaps of digital silence."""
    samples = load(path, end_s=NOISE_LIMIT_S, rate=PAPER_RATE_HZ).samples
    if not samples.any():
        raise InputError(f"{path} is silent, so it cannot serve as a noise")
    return samples[samples != 0]


def mix(recording: Recording, noise: Floats, snr_db: float, *, seed: int) -> Mixture:
    clean = recording.load(rate=PAPER_RATE_HZ).samples
    if not len(clean) or not np.ptp(clean):
        raise InputError(f"{recording.id} is silent, so it has no SNR")
    clean = clean - clean.mean()
    lead = NOISE_SAMPLE_S * PAPER_RATE_HZ
    before, during = np.split(noise_excerpt(noise - noise.mean(), lead + len(clean), seed=seed), [lead])
    added = scaled_noise(clean, during, snr_db, rate_hz=PAPER_RATE_HZ, seed=seed, level="whole")
    return Mixture(clean, clean + added, before * (power(added) / power(during)) ** 0.5)
