"""The JSON shapes, for the OpenAPI description. A field that the results gain must be added here, or tests fail."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from earmark.results import Decision, Origin, Reason


class Shape(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Refusal(Shape):
    file: str
    error: str


class Failure(Shape):
    error: str = Field(description="One line that names the cause.")
    code: str = Field(description="Stable, for programs.")
    refused: list[Refusal] = Field([], description="Of an enrolment: every file that stood in its way.")


class Health(Shape):
    status: str
    engine: str
    version: str


class Quality(Shape):
    speech_s: float
    snr_db: float
    bandwidth_hz: int
    clipping: float = Field(description="The share of samples at the rails.")
    several_voices: bool | None = Field(description="Null for a recording that an earlier release enrolled.")


class Candidate(Shape):
    speaker: str
    llr: float


class Identification(Shape):
    file: str
    decision: Decision
    speaker: str | None = Field(description="Null unless the decision is a match.")
    llr: float | None = Field(description="The best candidate's calibrated natural-log likelihood ratio.")
    threshold: float | None = Field(description="The llr that a match needed.")
    reason: Reason | None = Field(description="Why it is no match. Stable, for programs.")
    advice: str | None = Field(
        description="The reason in plain words, with the next step; or what a match does not tell."
    )
    engine: str
    calibration: Origin | None = Field(description="Which one gave the llrs: earmark's, or the store's own.")
    candidates: list[Candidate]
    quality: Quality
    channel: int | None = Field(description="The one that was asked for or that decided; null for their mix.")
    start: float | None = Field(description="With `end`, the seconds of the file that were used.")
    end: float | None
    learnt: bool = Field(description="The clip joined the speaker's voiceprint.")


class Verification(Identification):
    accepted: bool


class Claim(Verification):
    claimed: str


class Embedding(Shape):
    file: str
    embedding: list[float]
    model: str = Field(description="Vectors can be compared only if this is the same.")
    quality: Quality


class Comparison(Verification):
    reference: str


class Turn(Shape):
    start: float
    end: float
    speaker: str = Field(description="An enrolled name, or unknown-N for the recording's Nth voice.")
    llr: float | None
    channel: int | None = None


class Talk(Shape):
    speaker: str
    speech_s: float
    share: float
    turns: int
    interruptions: int


class Timeline(Shape):
    file: str
    engine: str
    duration_s: float
    turns: list[Turn] = Field(description="They overlap where people speak at once.")
    summary: list[Talk]
    ranges: dict[str, str] = Field(description="For each unknown voice that speaks enough: the `ranges` to enrol.")


class Job(Shape):
    id: str
    file: str
    state: Literal["running", "done", "failed"]
    progress: float | None = Field(None, description="While it runs: from 0 to 1.")
    failure: Failure | None = None
    timeline: Timeline | None = None


class Place(Shape):
    timeline: str = Field(description="The file's id, for the routes under /timelines.")
    file: str


class IndexedFile(Place):
    duration_s: float


class Appearance(Place):
    speech_s: float


class Sample(Place):
    start: float
    end: float
    channel: int | None = None
    away: bool = False


class Hit(Sample):
    llr: float | None


class Voice(Shape):
    voice: str
    speaker: str | None
    files: int
    speech_s: float
    sample: Sample


class Waveform(Shape):
    duration_s: float
    peaks: list[float] = Field(description="Of equal stretches, relative to the highest.")


class Spectrogram(Shape):
    duration_s: float
    levels_db: list[list[int]] = Field(description="Equal stretches by 80 mel bands from 20 Hz to 8 kHz.")


class Speaker(Shape):
    speaker: str
    recordings: int
    speech_s: float


class Enrolment(Speaker):
    added: int
    repeated: int = Field(description="Recordings that the speaker had already.")
    refused: list[Refusal] = Field(description="Samples of a discovered voice that were left out.")
    advice: str | None = Field(description="How much more speech would help, where there is little.")


class Recording(Shape):
    id: int
    speaker: str
    file: str
    added: str
    learnt: bool = Field(description="From use, not enrolled.")
    duration_s: float
    quality: Quality


class NewName(Shape):
    name: str
    force: bool = Field(False, description="Take a name that reads like another speaker's.")
    merge: bool = Field(False, description="The name is another speaker's, who gets this one's recordings.")
