"""The perceptual wavelet packet filterbank of Wang et al., section 2.2."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import pywt

from earmark.arrays import Floats

# A band is halved while it is wider than this many critical bands. Any value from 1.42 to 1.46 gives the paper's
# 17 bands at 8 kHz, and the same rule extends the tree to every other rate.
_WIDEST_BAND = 1.44
# The only mode in which the transform is orthogonal, so that white noise stays white.
_MODE = "periodization"


def bark(hz: Floats | float) -> Floats:
    """Equation 13, with Zwicker's second term in place of the misprinted one."""
    hz = np.asarray(hz, float)
    return 13 * np.arctan(7.6e-4 * hz) + 3.5 * np.arctan((hz / 7500) ** 2)


def critical_bandwidth_hz(centre_hz: Floats | float) -> Floats:
    """Equation 14."""
    return 25 + 75 * (1 + 1.4e-6 * np.asarray(centre_hz, float) ** 2) ** 0.69


class Band(NamedTuple):
    """A node of the packet tree: the `position`-th lowest of the 2 ** `level` equal parts of the spectrum."""

    level: int
    position: int

    def width_hz(self, rate_hz: int) -> float:
        return rate_hz / 2 / (1 << self.level)

    def centre_hz(self, rate_hz: int) -> float:
        return (self.position + 0.5) * self.width_hz(rate_hz)

    def children(self) -> tuple[Band, Band]:
        """The low-pass and the high-pass child. Decimation mirrors every second band, which swaps its halves."""
        mirrored = self.position % 2
        return Band(self.level + 1, 2 * self.position + mirrored), Band(
            self.level + 1, 2 * self.position + 1 - mirrored
        )


_ROOT = Band(0, 0)


@cache
def perceptual_bands(rate_hz: int) -> tuple[Band, ...]:
    """The leaves of the tree in Figure 1, lowest first."""

    def leaves(band: Band) -> list[Band]:
        if band.width_hz(rate_hz) <= _WIDEST_BAND * critical_bandwidth_hz(band.centre_hz(rate_hz)):
            return [band]
        return [leaf for child in sorted(band.children()) for leaf in leaves(child)]

    return tuple(leaves(_ROOT))


def decompose(samples: Floats, bands: Sequence[Band], *, wavelet: str) -> dict[Band, Floats]:
    """Each band's coefficients, after padding the samples with zeros to a whole number of the deepest band's."""

    def split(band: Band, signal: Floats) -> dict[Band, Floats]:
        if band in bands:
            return {band: signal}
        (low, high), (approximation, detail) = band.children(), pywt.dwt(signal, wavelet, _MODE)
        return split(low, approximation) | split(high, detail)

    step = 1 << max(band.level for band in bands)
    return split(_ROOT, np.pad(samples, (0, -len(samples) % step)))


def reconstruct(coefficients: dict[Band, Floats], *, wavelet: str, length: int) -> Floats:
    """The exact inverse of `decompose`."""

    def merge(band: Band) -> Floats:
        if band in coefficients:
            return coefficients[band]
        low, high = band.children()
        return pywt.idwt(merge(low), merge(high), wavelet, _MODE)

    return merge(_ROOT)[:length]
