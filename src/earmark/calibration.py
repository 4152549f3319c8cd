"""From an engine's raw scores to log-likelihood ratios, and from a false-accept rate to a threshold."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from earmark.arrays import PARAMETERS, Floats
from earmark.quality import Quality

DEFAULT_FALSE_ACCEPT = 0.01
SHIPPED = PARAMETERS / "calibration"
THRESHOLD_SNRS_DB = (1, 13, 27)  # thresholds are measured on the clips nearest to each, and blended between

_COHORT_SPEAKERS = (5, 20)  # a gallery begins to serve as the cohort, and does so fully
_NEIGHBOUR_SHARE = 0.2
_NEIGHBOUR_WEIGHT = 0.9
_CROWD_MARGIN = 1.5  # a large gallery errs on sound-alikes, and any one corpus holds too few of those to measure


def narrowness(bandwidth_hz: Floats | float) -> Floats:
    """1 for telephone speech, 0 for wideband."""
    return np.clip((7000 - np.asarray(bandwidth_hz)) / 3000, 0, 1)


def _terms(qualities: Sequence[Quality], longest_s: float) -> Floats:
    """Quality on scales around zero, held to the range that calibrations are fitted on."""
    values = np.array([(each.speech_s, each.snr_db, each.bandwidth_hz) for each in qualities]).reshape(-1, 3)
    speech_s, snr_db, bandwidth_hz = np.clip(values, (0.25, -8, 0), (longest_s, 25, np.inf)).T
    return np.column_stack([np.ones(len(values)), np.log(speech_s / 3), snr_db / 10 - 1, narrowness(bandwidth_hz)])


def enrolment_terms(qualities: Sequence[Quality]) -> Floats:
    """(speakers, 4): a constant, log speech, SNR and narrowness."""
    return _terms(qualities, longest_s=15)


def clip_terms(qualities: Sequence[Quality]) -> Floats:
    """(clips, 6): as for enrolments, with the squares of log speech and SNR."""
    terms = _terms(qualities, longest_s=12)
    return np.hstack([terms, terms[:, 1:3] ** 2 / 2])


def cohort_weight(speakers: int) -> float:
    """How far a gallery of this size can show what a clip scores against people like its speaker."""
    return float(np.interp(speakers, _COHORT_SPEAKERS, (0, 1)))


def neighbour_level(scores: Floats) -> Floats:
    """(clips, 1): what each clip scores against its nearest speakers after the best one.

    Whatever raises all of a clip's scores, such as a shared language, age or line, raises this too.
    """
    count = max(round(_NEIGHBOUR_SHARE * scores.shape[1]), 2)
    nearest = np.sort(scores, axis=1)[:, -count - 1 : -1]
    # A voiceprint without speech scores minus infinity.
    return _NEIGHBOUR_WEIGHT * np.where(np.isfinite(nearest), nearest, 0).mean(axis=1, keepdims=True)


@dataclass(frozen=True, eq=False)
class Scale:
    """llr = slope × (score − centre) + offset, where log slope and offset are bilinear in both sides' quality."""

    centre: Floats
    log_slope: Floats  # (clip terms, enrolment terms)
    offset: Floats  # likewise
    rates: Floats  # falling false-accept rates of one comparison
    thresholds: Floats  # (THRESHOLD_SNRS_DB, rates): the llr that strangers exceed at each rate

    def llr(self, scores: Floats, clips: Floats, enrolments: Floats) -> Floats:
        """From (clips, speakers) scores and the quality terms of both sides."""
        slopes = np.exp(clips @ self.log_slope @ enrolments.T)
        return slopes * (scores - self.centre) + clips @ self.offset @ enrolments.T

    def threshold(self, snr_db: float, rate: float) -> float:
        rarity, measured = -math.log(rate), -np.log(self.rates)
        within = np.interp(snr_db, THRESHOLD_SNRS_DB, [np.interp(rarity, measured, row) for row in self.thresholds])
        # Past the measured rates: a true llr exceeds t for a share of strangers that falls at least as exp(−t).
        return float(within + max(rarity - measured[-1], 0))


@dataclass(frozen=True)
class Calibration:
    """Two scales, blended by `cohort`, a gallery's `cohort_weight`."""

    alone: Scale  # for raw scores
    crowd: Scale  # for scores less their clip's `neighbour_level`

    def llr(
        self, scores: Floats, clips: Sequence[Quality], enrolments: Sequence[Quality], *, cohort: float = 0
    ) -> Floats:
        """Natural-log likelihood ratios for a (clips, speakers) matrix of raw scores."""
        terms = clip_terms(clips), enrolment_terms(enrolments)
        if cohort == 0:
            return self.alone.llr(scores, *terms)
        crowd = self.crowd.llr(scores - neighbour_level(scores), *terms)
        return crowd if cohort == 1 else cohort * crowd + (1 - cohort) * self.alone.llr(scores, *terms)

    def threshold(self, clip: Quality, *, false_accept: float, trials: float, cohort: float = 0) -> float:
        """The llr that a stranger's best of `trials` comparisons exceeds with probability `false_accept` at most."""
        # At one threshold, strangers pass about twice as often by telephone, and on a second of speech.
        caution = (1 + float(narrowness(clip.bandwidth_hz))) * float(np.interp(clip.speech_s, (1, 2), (2, 1)))
        rate = false_accept / max(trials, 1) / caution
        alone, crowd = self.alone.threshold(clip.snr_db, rate), self.crowd.threshold(clip.snr_db, rate / _CROWD_MARGIN)
        return cohort * crowd + (1 - cohort) * alone

    def to_json(self) -> str:
        def plain(scale: Scale) -> dict[str, Any]:
            return {field.name: np.round(getattr(scale, field.name), 6).tolist() for field in fields(scale)}

        return json.dumps({"alone": plain(self.alone), "crowd": plain(self.crowd)}) + "\n"

    @classmethod
    def from_json(cls, text: str) -> "Calibration":
        def scale(values: Mapping[str, Any]) -> Scale:
            return Scale(**{name: np.array(value) for name, value in values.items()})

        return cls(**{name: scale(values) for name, values in json.loads(text).items()})


def shipped(name: str) -> Calibration | None:
    """The calibration that ships for an engine or network of this name, if there is one."""
    path = SHIPPED / f"{name}.json"
    return Calibration.from_json(path.read_text()) if path.exists() else None
