"""From an engine's raw scores to log-likelihood ratios, and from a false-accept rate to a threshold.

The high scores of strangers against one speaker follow a normal tail. Its level is a weighted mean of two estimates: a
prior one, from the quality of both sides and the speaker's decoys, and what this very clip scores against the other
people who are enrolled. The prior counts as three people, so it gives way smoothly as a gallery grows. A score's
distance above that level, in spreads, is its z. The false-accept rate fixes the z that a match needs, and the llr is a
line in z.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import NormalDist

import numpy as np

from earmark.arrays import PARAMETERS, Floats
from earmark.quality import Quality
from earmark.results import Origin

DEFAULT_FALSE_ACCEPT = 0.01
SHIPPED = PARAMETERS / "calibration"
FORMAT = 2  # counts changes to the model that make older numbers meaningless

PRIOR_PEOPLE = 3
CAUTION = 0.2  # spreads, by which the prior level is raised: users may be more alike than the people of the fit
_MATRICES = ("level", "log_spread", "log_slope", "offset")


def chances(speakers: int) -> float:
    """How many independent tries a gallery gives a stranger. In a large one, who passes for one passes for several."""
    return speakers * float(np.interp(speakers, (1, 20), (1, 0.8)))


def narrowness(bandwidth_hz: Floats | float) -> Floats:
    """1 for telephone speech, 0 for wideband."""
    return np.clip((7000 - np.asarray(bandwidth_hz)) / 3000, 0, 1)


def radio_narrowness(bandwidth_hz: Floats | float) -> Floats:
    """1 for two-way radio, 0 for telephone speech and anything wider."""
    return np.clip((3500 - np.asarray(bandwidth_hz)) / 800, 0, 1)


def clip_terms(qualities: Sequence[Quality]) -> Floats:
    """(clips, 5): a constant, shortness, SNR and two steps of narrowness. All are bounded, so no input extrapolates."""
    speech_s, snr_db, band_hz = np.reshape([(q.speech_s, q.snr_db, q.bandwidth_hz) for q in qualities], (-1, 3)).T
    shortness, clearness = 6 / (2 + speech_s) - 1.5, np.clip(snr_db, -8, 25) / 10 - 1
    return np.column_stack(
        [np.ones(len(qualities)), shortness, clearness, narrowness(band_hz), radio_narrowness(band_hz)]
    )


def speaker_terms(qualities: Sequence[Quality], decoy_cosines: Sequence[float]) -> Floats:
    """(speakers, 6): as for clips, and how alike the speaker's decoys are."""
    return np.column_stack([clip_terms(qualities), 5 * np.clip(decoy_cosines, -0.2, 0.6)])


def cohort_levels(scores: Floats, people: Floats) -> tuple[Floats, Floats]:
    """What each clip scores against everyone but each speaker, and how far that can be trusted, from 0 to 1.

    The mean is taken over exp(score), as only a clip's nearest voices tell how high strangers reach. `people` is the
    number of people that each column stands for.
    """
    others = people.sum() - np.minimum(people, 1)
    scores = np.where(people > 0, scores, scores.min(axis=1, keepdims=True))
    top = scores.max(axis=1, keepdims=True)
    each = np.exp(scores - top)
    sums = (each @ people)[:, None] - each * np.minimum(people, 1)
    return top + np.log(np.maximum(sums, 1e-15) / np.maximum(others, 1)), others / (others + PRIOR_PEOPLE)


@dataclass(frozen=True, eq=False)
class Calibration:
    """Each matrix is (clip terms, speaker terms), and gives its quantity as a bilinear form."""

    unit: float  # of scores: the spread of all strangers' together
    level: Floats  # the prior one
    cohort: Floats  # the offset and the gain that turn `cohort_levels` into a level
    log_spread: Floats
    doubt: float  # added to the log spread as far as the level rests on the prior
    log_slope: Floats
    offset: Floats
    fitted_for: dict[str, object] = field(default_factory=dict)  # the engine's key, and for shipped ones its scores
    origin: Origin = "own"

    def z(self, scores: Floats, clips: Floats, speakers: Floats, people: Floats) -> Floats:
        """From (clips, speakers) raw scores and the terms of both sides. With `people` all 0, there is no cohort."""
        scores = scores.astype(float) / self.unit
        others, trust = cohort_levels(scores, people)
        level = (1 - trust) * (clips @ self.level @ speakers.T) + trust * (self.cohort[0] + self.cohort[1] * others)
        spread = np.exp(clips @ self.log_spread @ speakers.T + self.doubt * (1 - trust))
        return (scores - level) / spread - CAUTION * (1 - trust)

    def llr(self, scores: Floats, clips: Floats, speakers: Floats, people: Floats) -> Floats:
        """Natural-log likelihood ratios, (clips, speakers)."""
        return self._line(self.z(scores, clips, speakers, people), clips, speakers)

    def threshold(self, clips: Floats, speakers: Floats, *, false_accept: float, trials: float) -> Floats:
        """(clips, speakers): the llr that a stranger's best of `trials` exceeds with probability `false_accept`."""
        return self._line(-NormalDist().inv_cdf(false_accept / max(trials, 1)), clips, speakers)

    def _line(self, z: Floats | float, clips: Floats, speakers: Floats) -> Floats:
        return np.exp(clips @ self.log_slope @ speakers.T) * z + clips @ self.offset @ speakers.T

    def to_json(self) -> str:
        numbers = {name: np.round(getattr(self, name), 5).tolist() for name in (*_MATRICES, "cohort", "doubt")}
        return json.dumps({"fitted_for": self.fitted_for, "unit": float(f"{self.unit:.6g}"), **numbers}) + "\n"

    @classmethod
    def from_json(cls, text: str, *, origin: Origin = "own") -> Calibration:
        values = json.loads(text)
        return cls(**values | {name: np.array(values[name]) for name in (*_MATRICES, "cohort")}, origin=origin)


def shipped(name: str) -> Calibration | None:
    """The calibration that ships for an engine or network of this name, if there is one."""
    path = SHIPPED / f"{name}.json"
    return Calibration.from_json(path.read_text(), origin="shipped") if path.exists() else None
