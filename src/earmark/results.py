"""What recognition returns. Python, the command and the service share these shapes."""

from dataclasses import dataclass
from typing import Any, Literal

from earmark.quality import Quality

Decision = Literal["match", "unknown", "no_speech"]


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

    def to_dict(self) -> dict[str, Any]:
        """The JSON shape."""
        quality = self.quality
        return {
            "decision": self.decision,
            "speaker": self.speaker,
            "llr": None if self.llr is None else round(self.llr, 4),
            "threshold": None if self.threshold is None else round(self.threshold, 4),
            "engine": self.engine,
            "candidates": [{"speaker": each.speaker, "llr": round(each.llr, 4)} for each in self.candidates],
            "quality": {
                "speech_s": round(quality.speech_s, 2),
                "snr_db": round(quality.snr_db, 1),
                "bandwidth_hz": round(quality.bandwidth_hz),
                "clipping": round(quality.clipping, 4),
                "several_voices": quality.several_voices,
            },
        }


@dataclass(frozen=True)
class Verification(Result):
    @property
    def accepted(self) -> bool:
        return self.decision == "match"

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"accepted": self.accepted}
