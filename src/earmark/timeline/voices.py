"""Compare voices that nobody enrolled, on a scale that the recording itself sets.

A sketch of little or noisy speech is mostly chance, so two sketches of one voice may be far apart. How far shows in
neighbouring pieces of the recording, since most of those are one voice. Allowing for it gives a likeness near 1 for
one voice and well below for two, whatever the engine, the noise and the lengths.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from earmark.arrays import Floats

_USUAL_BLUR_S = 0.9
_USUAL_WEIGHT = 3  # in pairs of neighbours: what a very short recording leans on
QUANTILE = 0.4


@dataclass(frozen=True, slots=True)
class Voice:
    """The mean of some sketches, each lengthened by as much as chance has turned it away from its speaker."""

    direction: Floats
    evidence: float  # the power of the speaker's part over that of chance

    @staticmethod
    def of(sketch: Floats, speech_s: float, blur_s: float) -> "Voice":
        evidence = max(speech_s, 0.05) / blur_s
        return Voice(np.sqrt(1 + 1 / evidence, dtype=np.float32) * sketch, evidence)

    def __add__(self, other: "Voice") -> "Voice":
        evidence = self.evidence + other.evidence
        return Voice((self.evidence * self.direction + other.evidence * other.direction) / evidence, evidence)

    def likeness(self, other: "Voice") -> float:
        return float(self.direction @ other.direction)


def blur_s(sketches: Floats, speech_s: Floats) -> float:
    """The seconds of speech at which a sketch is half speaker and half chance, from consecutive pieces."""
    cosines = np.clip((sketches[1:] * sketches[:-1]).sum(axis=1), 0.05, 0.98)
    estimates = np.sqrt(speech_s[1:] * speech_s[:-1]) * (1 / cosines - 1)
    # Pairs that straddle a change of speaker give large estimates, hence a quantile below the middle.
    return float(np.quantile(np.append(estimates, [_USUAL_BLUR_S] * _USUAL_WEIGHT), QUANTILE))


def total(voices: Sequence[Voice]) -> Voice:
    return sum(voices[1:], voices[0])
