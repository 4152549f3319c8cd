"""From an engine's raw scores to log-likelihood ratios, and from a false-accept rate to a threshold."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from earmark.arrays import PARAMETERS, Floats
from earmark.quality import Quality

DEFAULT_FALSE_ACCEPT = 0.01
SHIPPED = PARAMETERS / "calibration"


def _terms(qualities: Sequence[Quality], longest_s: float) -> Floats:
    """Quality on scales around zero, held to the range that calibrations are fitted on."""
    values = np.array([(each.speech_s, each.snr_db, each.bandwidth_hz) for each in qualities]).reshape(-1, 3)
    speech_s, snr_db, bandwidth_hz = np.clip(values, (0.25, -8, 4000), (longest_s, 25, 7000)).T
    return np.column_stack([np.ones(len(values)), np.log(speech_s / 3), snr_db / 10 - 1, (7000 - bandwidth_hz) / 3000])


def enrolment_terms(qualities: Sequence[Quality]) -> Floats:
    """(speakers, 4): a constant, log speech, SNR and narrowness."""
    return _terms(qualities, longest_s=15)


def clip_terms(qualities: Sequence[Quality]) -> Floats:
    """(clips, 6): as for enrolments, with the squares of log speech and SNR."""
    terms = _terms(qualities, longest_s=12)
    return np.hstack([terms, terms[:, 1:3] ** 2 / 2])


@dataclass(frozen=True, eq=False)
class Calibration:
    """llr = slope × (score − centre) + offset, where log slope and offset are bilinear in both sides' quality."""

    centre: float
    log_slope: Floats  # (clip terms, enrolment terms)
    offset: Floats  # likewise
    rates: Floats  # falling false-accept rates of one comparison
    thresholds: Floats  # the llr that strangers exceed at each of those rates

    def llr(self, scores: Floats, clips: Sequence[Quality], enrolments: Sequence[Quality]) -> Floats:
        """Natural-log likelihood ratios for a (clips, speakers) matrix of raw scores."""
        left, right = clip_terms(clips), enrolment_terms(enrolments).T
        return np.exp(left @ self.log_slope @ right) * (scores - self.centre) + left @ self.offset @ right

    def threshold(self, clip: Quality, *, false_accept: float, trials: float) -> float:
        """The llr that a stranger's best of `trials` comparisons exceeds with probability `false_accept` at most."""
        rarity, measured = math.log(max(trials, 1) / false_accept), -np.log(self.rates)
        # Past the measured rates: a true llr exceeds t for a share of strangers that falls at least as exp(−t).
        return float(np.interp(rarity, measured, self.thresholds)) + max(rarity - float(measured[-1]), 0)

    def to_json(self) -> str:
        values = {field.name: np.round(getattr(self, field.name), 8).tolist() for field in fields(self)}
        return "{\n" + ",\n".join(f' "{name}": {json.dumps(value)}' for name, value in values.items()) + "\n}\n"

    @classmethod
    def from_json(cls, text: str) -> "Calibration":
        values = json.loads(text)
        return cls(values.pop("centre"), **{name: np.array(value) for name, value in values.items()})


def shipped(name: str) -> Calibration | None:
    """The calibration that ships for an engine or network of this name, if there is one."""
    path = SHIPPED / f"{name}.json"
    return Calibration.from_json(path.read_text()) if path.exists() else None
