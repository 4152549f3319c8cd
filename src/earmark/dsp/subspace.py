"""Subspace speech enhancement: the conventional method, and the SNR-aware one of Wang et al., section 2."""

from dataclasses import dataclass
from itertools import groupby
from typing import Literal

import numpy as np

from earmark.arrays import Floats
from earmark.dsp import wavelets
from earmark.dsp.klt import klt_filter

_LARGEST_ORDER = 128  # the cost grows with its cube


@dataclass(frozen=True)
class ConventionalSubspace:
    """Ephraim and Van Trees's time-domain-constrained estimator on the full band: equations 10 to 12."""

    order_s: float = 0.016  # M
    hop_s: float = 0.032
    span: int = 3  # frames that each covariance is averaged over
    beta: float = 8.0
    whiten: bool = True  # False takes the noise as white, as equation 3 does

    def __call__(self, samples: Floats, noise: Floats, rate_hz: int) -> Floats:
        """Enhance mono samples, given a stretch of the noise alone."""
        return klt_filter(
            samples[None],
            noise[None],
            lambda snr: np.full_like(snr, self.beta),
            order=min(2 * round(self.order_s * rate_hz / 2), _LARGEST_ORDER),
            hop=max(round(self.hop_s * rate_hz), 1),
            span=self.span,
            whiten=self.whiten,
        )[0]


@dataclass(frozen=True)
class PerceptualSubspace:
    """The paper's method: a subspace filter in each critical band (15 to 17), attenuating by its SNR (18)."""

    wavelet: str = "db38"
    order: int = 6  # M, in coefficients of the band
    hop_s: float = 0.016
    span: int = 7
    kappa: float = 16.0  # in units of the band's noise variance, so that the recording level does not matter
    snr_unit: Literal["db", "bel", "ratio"] = "bel"
    snr_over: Literal["frame", "clip"] = "frame"
    whiten: bool = True

    def attenuation(self, snr: Floats) -> Floats:
        """Equation 18, for prior SNRs given as power ratios."""
        if self.snr_over == "clip":
            snr = np.broadcast_to(snr.mean(axis=-1, keepdims=True), snr.shape)
        if self.snr_unit != "ratio":
            snr = np.log10(np.maximum(snr, 1e-20)) * (10 if self.snr_unit == "db" else 1)
        return self.kappa / 2 * (1 - np.tanh(snr / 2))  # the same sigmoid, with no overflow

    def __call__(self, samples: Floats, noise: Floats, rate_hz: int) -> Floats:
        """Enhance mono samples, given a stretch of the noise alone."""
        bands = wavelets.perceptual_bands(rate_hz)
        noisy, noises = (wavelets.decompose(x, bands, wavelet=self.wavelet) for x in (samples, noise))
        enhanced: dict[wavelets.Band, Floats] = {}
        for level, group in groupby(bands, lambda band: band.level):
            alike = list(group)
            filtered = klt_filter(
                np.stack([noisy[band] for band in alike]),
                np.stack([noises[band] for band in alike]),
                self.attenuation,
                order=self.order,
                hop=max(round(self.hop_s * rate_hz / (1 << level)), 1),
                span=self.span,
                whiten=self.whiten,
            )
            enhanced.update(zip(alike, filtered, strict=True))
        return wavelets.reconstruct(enhanced, wavelet=self.wavelet, length=len(samples))
