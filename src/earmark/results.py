"""What recognition returns. Python, the command and the service share these shapes."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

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
    speaker: str | None  # None unless the decision is a match
    llr: float | None  # the best candidate's; None without speech or candidates
    threshold: float | None  # the llr that a match needed
    engine: str
    candidates: tuple[Candidate, ...]  # best first
    quality: Quality
    reason: Reason | None = None  # why it is no match
    advice: str | None = None  # the reason in plain words, with the next step; or what a match does not tell
    calibration: Origin | None = None  # which one gave the llrs
    channel: int | None = None  # the one that was asked for or that decided; None for their mix
    start: float | None = None  # with `end`, the seconds of the source that were used
    end: float | None = None
    learnt: bool = False  # the clip joined the speaker's voiceprint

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
    model: str  # vectors can be compared only if this is the same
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
    repeated: int  # recordings that the speaker had already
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
