"""How much a clip, or a speaker's enrolment, can tell about a voice."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

MIN_SPEECH_S = 0.25


@dataclass(frozen=True, slots=True)
class Quality:
    speech_s: float
    snr_db: float
    bandwidth_hz: float
    clipping: Annotated[float, "The share of samples at the rails."] = 0.0
    several_voices: Annotated[bool | None, "Null where it was not examined."] = None

    @property
    def has_speech(self) -> bool:
        return self.speech_s >= MIN_SPEECH_S


def pooled(qualities: Sequence[Quality]) -> Quality:
    """The quality of several recordings together: speech adds up, the rest is averaged over it."""
    weights = [max(quality.speech_s, 1e-3) for quality in qualities]

    def mean(field: str) -> float:
        return float(sum(getattr(q, field) * w for q, w in zip(qualities, weights, strict=True)) / sum(weights))

    return Quality(sum(q.speech_s for q in qualities), mean("snr_db"), mean("bandwidth_hz"), mean("clipping"))
