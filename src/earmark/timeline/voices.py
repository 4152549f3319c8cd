"""Compare voices that nobody enrolled, on a scale that the recording itself sets.

A sketch of little speech is mostly chance, so two sketches of one voice may be far apart. How far shows in
neighbouring pieces of the recording, since most of those are one voice. Allowing for it gives a likeness near 1 for
one voice and well below for two, whatever the engine and the lengths.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from earmark.arrays import Arrays, Floats, unit
from earmark.clip import Clip
from earmark.engines import registry
from earmark.engines.base import SKETCH

_USUAL_BLUR_S = 1.5
_USUAL_WEIGHT = 3  # in pairs of neighbours: what a very short recording leans on
_DOUBT = 0.15


@dataclass(frozen=True, slots=True)
class Voice:
    """Some speech, summed so that voices add and subtract."""

    vector: Floats  # sketches, each scaled so that its speaker's part has the length of its evidence
    evidence: float  # the power of the speaker's part over that of chance

    @staticmethod
    def of(sketch: Floats, speech_s: float, blur_s: float) -> "Voice":
        evidence = max(float(speech_s), 0.05) / blur_s
        return Voice((evidence * (1 + evidence)) ** 0.5 * sketch, evidence)

    def __add__(self, other: "Voice") -> "Voice":
        return Voice(self.vector + other.vector, self.evidence + other.evidence)

    def __sub__(self, other: "Voice") -> "Voice":
        return Voice(self.vector - other.vector, self.evidence - other.evidence)


def sketch_of(clip: Clip, features: Arrays) -> Floats:
    """The sketch among a clip's features. An engine that gives none borrows the built-in engine's."""
    return (features if SKETCH in features else registry.create("gmm").features(clip))[SKETCH]


def total(voices: Sequence[Voice]) -> Voice:
    return sum(voices[1:], voices[0])


def likeness(rows: Sequence[Voice], columns: Sequence[Voice]) -> Floats:
    """(rows, columns). Where there is little speech, the doubt counts in favour of one voice."""
    (left, left_chance), (right, right_chance) = _terms(rows), _terms(columns)
    return left @ right.T + _DOUBT * np.sqrt(left_chance[:, None] + right_chance)


def _terms(voices: Sequence[Voice]) -> tuple[Floats, Floats]:
    """Directions, lengthened by as much as chance has turned them, and chance's share of their power."""
    chance = 1 / (1 + np.array([each.evidence for each in voices], np.float32))
    return unit(np.array([each.vector for each in voices])) / np.sqrt(1 - chance)[:, None], chance


def blur_s(sketches: Floats, speech_s: Floats) -> float:
    """The seconds of speech at which a sketch is half speaker and half chance, from consecutive pieces."""
    cosines = np.clip((sketches[1:] * sketches[:-1]).sum(axis=1), 0.05, 0.98)
    estimates = np.sqrt(speech_s[1:] * speech_s[:-1]) * (1 / cosines - 1)
    # Pairs that straddle a change of speaker give large estimates, hence a quantile below the middle.
    return float(np.quantile(np.append(estimates, [_USUAL_BLUR_S] * _USUAL_WEIGHT), 0.4))
