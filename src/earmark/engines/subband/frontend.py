"""From samples to what the paper's systems score: cepstra, the noise frames and each frame's SNR."""

from dataclasses import dataclass

import numpy as np
import soxr

from earmark.arrays import RATE_HZ, Floats, Mask
from earmark.dsp.activity import audible_frames
from earmark.dsp.cepstra import cosine_basis, log_energies, magnitude_spectra

PAPER_RATE_HZ = 8000
FRAME_SAMPLES = 160
HOP_SAMPLES = 80
OPENING_FRAMES = 10
DROPPING_SNR_DB = 30


@dataclass(frozen=True)
class Layout:
    """A column of Table 4. `coefficients` counts the cepstra of one band."""

    name: str
    bands: int
    channels: int
    coefficients: int

    @property
    def slices(self) -> list[slice]:
        """Where each band lies in the combined feature vector."""
        return [slice(band * self.coefficients, (band + 1) * self.coefficients) for band in range(self.bands)]

    def cepstra(self, spectra: Floats, *, low_hz: float = 0, high_hz: float = PAPER_RATE_HZ / 2) -> Floats:
        """Equation 1 for every band, side by side: (frames, bands * coefficients)."""
        energies = log_energies(spectra, channels=self.channels, rate_hz=PAPER_RATE_HZ, low_hz=low_hz, high_hz=high_hz)
        return energies @ cosine_basis(self.channels, self.coefficients, self.bands)


FULL_BAND = Layout("fullband", 1, 33, 18)
TWO_BANDS = Layout("subband2", 2, 32, 9)
THREE_BANDS = Layout("subband3", 3, 33, 6)
FOUR_BANDS_16 = Layout("subband4x4", 4, 32, 4)
FOUR_BANDS_20 = Layout("subband4x5", 4, 32, 5)
MULTIBAND = (TWO_BANDS, THREE_BANDS, FOUR_BANDS_16, FOUR_BANDS_20)


def spectra_of(samples: Floats, *, pre_emphasis: float) -> Floats:
    """Magnitudes of 20 ms frames every 10 ms at 8 kHz, from samples at RATE_HZ. Digital silence is left out."""
    narrow = soxr.resample(np.asarray(samples, np.float32), RATE_HZ, PAPER_RATE_HZ)
    spectra = magnitude_spectra(narrow, frame_samples=FRAME_SAMPLES, hop_samples=HOP_SAMPLES, pre_emphasis=pre_emphasis)
    # A fixed level keeps quiet recordings clear of the floor under the logarithm.
    spectra = spectra * (100 / spectra.max(initial=1e-20))
    return spectra[audible_frames(np.square(spectra))]


def noise_frames(spectra: Floats, *, margin_db: float) -> Mask:
    """Section IV's detector: a frame is noise unless it exceeds the first ten frames' mean energy by the margin.

    A clip that opens with speech would be all noise, so the reference is at most the clip's lower-quartile energy.
    """
    energies = np.square(spectra).sum(axis=1)
    if not len(energies):
        return np.zeros(0, bool)
    reference = min(energies[:OPENING_FRAMES].mean(), np.quantile(energies, 0.25))
    return energies <= reference * 10 ** (margin_db / 10)


def frame_snrs_db(spectra: Floats, noise: Mask) -> Floats:
    """Equations 22 and 23: each frame's SNR after subtracting the noise frames' mean magnitude."""
    if not noise.any():
        return np.full(len(spectra), np.inf)
    floor = spectra[noise].mean(axis=0)
    speech = np.maximum(spectra - 1.1 * floor, 0.001 * floor)
    return 10 * np.log10(np.square(speech).sum(axis=1) / np.square(floor).sum())


def kept_frames(snrs_db: Floats, *, least_share: float) -> Mask:
    """Frame dropping at the paper's 30 dB. That can drop every frame, so the best `least_share` always stay."""
    if not len(snrs_db):
        return np.zeros(0, bool)
    return snrs_db >= min(DROPPING_SNR_DB, np.quantile(snrs_db, 1 - least_share, method="lower").item())
