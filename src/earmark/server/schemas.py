"""The JSON shapes, for the OpenAPI description: those of the library's results, and the service's own."""

from typing import Annotated, Any, Literal

from pydantic import Field

import earmark
from earmark.server.derivation import Shape, shape_of
from earmark.store import StoredRecording

_MAYBE_CHANNEL = (int | None, None)

Refusal: Any = shape_of(earmark.Refusal, error=str)
Quality: Any = shape_of(earmark.Quality, bandwidth_hz=int)
Candidate: Any = shape_of(earmark.Candidate)
Identification: Any = shape_of(earmark.Result, "Identification", file=str, candidates=list[Candidate], quality=Quality)
Embedding: Any = shape_of(earmark.Embedding, without=["vector"], file=str, embedding=list[float], quality=Quality)
Turn: Any = shape_of(earmark.Turn, without=["known", "doubled"], channel=_MAYBE_CHANNEL)
Talk: Any = shape_of(earmark.Talk)
Speaker: Any = shape_of(earmark.Speaker, without=["name"], speaker=str)
Recording: Any = shape_of(StoredRecording, "Recording", quality=Quality)
Enrolment: Any = shape_of(
    earmark.Enrolment,
    refused=Annotated[list[Refusal], "Samples of a discovered voice that were left out."],
    advice=Annotated[str | None, "How much more speech would help, where there is little."],
)

_TIMELINE_ID = Annotated[str, "The file's id, for the routes under /timelines."]
_STRETCH: dict[str, Any] = {"timeline": _TIMELINE_ID, "channel": _MAYBE_CHANNEL, "away": (bool, False)}
Hit: Any = shape_of(earmark.Hit, **_STRETCH)
Sample: Any = shape_of(earmark.Hit, "Sample", without=["llr"], **_STRETCH)
Voice: Any = shape_of(earmark.Voice, sample=Sample)


class Failure(Shape):
    error: str = Field(description="One line that names the cause.")
    code: str = Field(description="Stable, for programs.")
    refused: list[Refusal] = Field([], description="Of an enrolment: every file that stood in its way.")


class Health(Shape):
    status: str
    engine: str
    version: str


class Verification(Identification):
    accepted: bool


class Claim(Verification):
    claimed: str


class Comparison(Verification):
    reference: str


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


class Waveform(Shape):
    duration_s: float
    peaks: list[float] = Field(description="Of equal stretches, relative to the highest.")


class Spectrogram(Shape):
    duration_s: float
    levels_db: list[list[int]] = Field(description="Equal stretches by 80 mel bands from 20 Hz to 8 kHz.")


class NewName(Shape):
    name: str
    force: bool = Field(False, description="Take a name that reads like another speaker's.")
    merge: bool = Field(False, description="The name is another speaker's, who gets this one's recordings.")
