"""From an engine's raw scores to log-likelihood ratios, and from a false-accept rate to a threshold."""

import json
import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass

from earmark.arrays import PARAMETERS, Floats
from earmark.quality import Quality

DEFAULT_FALSE_ACCEPT = 0.01


@dataclass(frozen=True)
class Calibration:
    slope: float
    offset: float

    def llr(self, scores: Floats, clips: Sequence[Quality], enrolments: Sequence[Quality]) -> Floats:
        """Natural-log likelihood ratios for a (clips, speakers) matrix of raw scores."""
        return self.slope * scores + self.offset

    def threshold(self, clip: Quality, *, false_accept: float, trials: float) -> float:
        """The llr that a stranger's best of `trials` comparisons exceeds with probability `false_accept`."""
        return max(math.log(trials / false_accept) - 3, 0)

    def to_json(self) -> str:
        return json.dumps(asdict(self), indent=1)

    @classmethod
    def from_json(cls, text: str) -> "Calibration":
        return cls(**json.loads(text))


def shipped(name: str) -> Calibration:
    return Calibration.from_json((PARAMETERS / "calibration" / f"{name}.json").read_text())
