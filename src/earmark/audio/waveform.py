"""Samples together with their rate."""

from dataclasses import dataclass
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from earmark.arrays import Floats
from earmark.audio.limits import check_layout, check_values
from earmark.errors import AudioError


@dataclass(frozen=True, init=False, eq=False, repr=False)
class Audio:
    """Immutable audio, from an array shaped (N,), (N, channels) or (channels, N), of integers or floats.

    `samples` is a read-only float32 copy, (N,) for mono and (N, channels) otherwise. Integers are scaled to ±1.
    """

    samples: Floats
    rate: int

    def __init__(self, samples: ArrayLike, rate: float) -> None:
        if not isinstance(rate, Real):
            raise AudioError(f"the sample rate must be a number of hertz, not {type(rate).__name__}")
        array = _time_first(_as_floats(np.asarray(samples)))
        check_layout(float(rate), array.shape[1] if array.ndim == 2 else 1, "the array")
        check_values(array, "the array")
        array.flags.writeable = False
        object.__setattr__(self, "samples", array)
        object.__setattr__(self, "rate", int(float(rate)))

    @staticmethod
    def adopting(samples: Floats, rate: int) -> Audio:
        """Without a copy or a check, for mono float32 samples that nothing else refers to."""
        audio = Audio(samples[:0], rate)
        samples.flags.writeable = False
        object.__setattr__(audio, "samples", samples)
        return audio

    @property
    def channels(self) -> int:
        return self.samples.shape[1] if self.samples.ndim == 2 else 1

    @property
    def duration_s(self) -> float:
        return len(self.samples) / self.rate

    def thinned(self, most_s: float, pieces: int = 12) -> Audio:
        """At most so much of it, in pieces that are spread evenly over the whole."""
        if self.duration_s <= most_s:
            return self
        frames = int(most_s * self.rate / pieces)
        starts = np.linspace(0, len(self.samples) - frames, pieces).astype(int)
        return Audio(np.concatenate([self.samples[start : start + frames] for start in starts]), self.rate)

    def __repr__(self) -> str:
        return f"Audio({self.duration_s:.2f} s, rate={self.rate}, channels={self.channels})"


def _as_floats(array: np.ndarray) -> Floats:
    kind = array.dtype.kind
    if kind not in "fiu":
        raise AudioError(f"samples must be integers or floats, not {array.dtype}")
    with np.errstate(over="ignore"):
        floats = array.astype(np.float32)
    if kind == "f":
        return floats
    # No audio has 64-bit integer samples: those are 16-bit ones that passed through a Python list.
    bits = 16 if array.itemsize == 8 else 8 * array.itemsize
    return floats / 2 ** (bits - 1) - int(kind == "u")


def _time_first(array: Floats) -> Floats:
    if array.ndim not in (1, 2):
        raise AudioError(f"samples must be shaped (N,), (N, channels) or (channels, N), not {array.shape}")
    if array.ndim == 1 or min(array.shape) <= 1:
        return array.reshape(-1)
    return array.T if array.shape[0] < array.shape[1] else array
