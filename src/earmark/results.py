"""What recognition returns. Python, the command and the service share these shapes.

The text in an annotation also describes its field in the service's reference.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal, Self

import numpy as np

from earmark.arrays import Floats
from earmark.errors import Refusal
from earmark.quality import Quality

Decision = Literal["match", "unknown", "no_speech"]
Reason = Literal["too_little_speech", "too_noisy", "several_voices", "close_to_one", "between_two", "like_nobody"]
Origin = Literal["shipped", "own"]  # of a calibration
# Called during long work with a few words that name it, the steps done, and the steps in all.
Progress = Callable[[str, int, int], None]

ENOUGH_ENROLMENT_S = 10  # of speech


def no_progress(task: str, done: int, total: int) -> None:
    """The Progress of a caller who does not want any."""


def quality_dict(quality: Quality) -> dict[str, Any]:
    return {
        "speech_s": round(quality.speech_s, 2),
        "snr_db": round(quality.snr_db, 1),
        "bandwidth_hz": round(quality.bandwidth_hz),
        "clipping": round(quality.clipping, 4),
        "several_voices": quality.several_voices,
    }


@dataclass(frozen=True, slots=True)
class Candidate:
    speaker: str
    llr: float


@dataclass(frozen=True)
class Result:
    decision: Decision
    speaker: Annotated[str | None, "Null unless the decision is a match."]
    llr: Annotated[float | None, "The best candidate's calibrated natural-log likelihood ratio, if there is one."]
    threshold: Annotated[float | None, "The llr that a match needed."]
    engine: str
    candidates: Annotated[tuple[Candidate, ...], "Best first."]
    quality: Quality
    reason: Annotated[Reason | None, "Why it is no match. Stable, for programs."] = None
    advice: Annotated[str | None, "The reason in plain words, with the next step; or a caveat on a match."] = None
    calibration: Annotated[Origin | None, "Which one gave the llrs: earmark's, or the store's own."] = None
    channel: Annotated[int | None, "The one that was asked for or that decided; null for their mix."] = None
    start: Annotated[float | None, "With `end`, the seconds of the source that were used."] = None
    end: float | None = None
    learnt: Annotated[bool, "The clip joined the speaker's voiceprint."] = False

    def placed(self, channel: int | None, start_s: float | None, duration_s: float) -> Self:
        """With the part of the source that it is about."""
        channel, start_s = channel if self.channel is None else self.channel, start_s or 0.0
        return replace(self, channel=channel, start=start_s, end=start_s + duration_s)

    def to_dict(self) -> dict[str, Any]:
        """The JSON shape."""
        return {
            "decision": self.decision,
            "speaker": self.speaker,
            "llr": None if self.llr is None else round(self.llr, 4),
            "threshold": None if self.threshold is None else round(self.threshold, 4),
            "reason": self.reason,
            "advice": self.advice,
            "engine": self.engine,
            "calibration": self.calibration,
            "candidates": [{"speaker": each.speaker, "llr": round(each.llr, 4)} for each in self.candidates],
            "quality": quality_dict(self.quality),
            "channel": self.channel,
            "start": None if self.start is None else round(self.start, 2),
            "end": None if self.end is None else round(self.end, 2),
            "learnt": self.learnt,
        }


@dataclass(frozen=True)
class Verification(Result):
    @property
    def accepted(self) -> bool:
        return self.decision == "match"

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"accepted": self.accepted}


@dataclass(frozen=True, eq=False)
class Embedding:
    vector: Floats  # of length one
    model: Annotated[str, "Vectors can be compared only if this is the same."]
    quality: Quality

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Floats:
        return np.array(self.vector, dtype, copy=copy)

    def to_dict(self) -> dict[str, Any]:
        numbers = [round(each, 7) for each in self.vector.tolist()]
        return {"embedding": numbers, "model": self.model, "quality": quality_dict(self.quality)}


@dataclass(frozen=True, slots=True)
class Speaker:
    name: str
    recordings: int
    speech_s: float

    def to_dict(self) -> dict[str, Any]:
        return {"speaker": self.name, "recordings": self.recordings, "speech_s": round(self.speech_s, 2)}


@dataclass(frozen=True)
class Enrolment:
    speaker: str
    added: int
    repeated: Annotated[int, "Recordings that the speaker had already."]
    refused: tuple[Refusal, ...]
    recordings: int  # this and speech_s count all that the speaker has now
    speech_s: float

    @property
    def advice(self) -> str | None:
        """How much more speech would help, where there is little."""
        if not self.recordings or self.speech_s >= ENOUGH_ENROLMENT_S:
            return None
        return f"{math.ceil(ENOUGH_ENROLMENT_S - self.speech_s)} s more speech would help, best from another day"

    def to_dict(self) -> dict[str, Any]:
        return Speaker(self.speaker, self.recordings, self.speech_s).to_dict() | {
            "added": self.added,
            "repeated": self.repeated,
            "refused": [each.to_dict() for each in self.refused],
            "advice": self.advice,
        }
