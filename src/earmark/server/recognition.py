"""Routes that recognise: identify, verify and compare."""

from typing import Annotated, Any

from fastapi import APIRouter, Form

from earmark.gallery import DEFAULT_TOP
from earmark.results import Result
from earmark.server import schemas
from earmark.server.service import Current, Service
from earmark.server.uploads import Channel, End, Start, Upload, label_of, parties_of
from earmark.server.work import CurrentWork

MAX_TOP = 1000

FalseAccept = Annotated[
    float | None, Form(gt=0, lt=1, description="The share of strangers' clips that may be accepted.")
]

router = APIRouter(tags=["Recognition"])


@router.post("/identify", response_model=schemas.Identification)
async def identify(
    service: Current,
    job: CurrentWork,
    audio: Upload,
    top: Annotated[int, Form(ge=1, le=MAX_TOP, description="How many candidates to list.")] = DEFAULT_TOP,
    false_accept: FalseAccept = None,
    channel: Channel = None,
    start_s: Start = None,
    end_s: End = None,
) -> dict[str, Any]:
    """Name the speaker, or say that the voice is unknown."""

    def work() -> Result:
        clip = parties_of(audio, service.limits.clip_s, channel, start_s, end_s)
        return service.voices.identify(clip, top=top, false_accept=false_accept)

    return {"file": label_of(audio)} | _counted(service, "identify", await job.run(work))


@router.post("/verify", response_model=schemas.Verification)
async def verify(
    service: Current,
    job: CurrentWork,
    speaker: Annotated[str, Form(description="The enrolled speaker's name.")],
    audio: Upload,
    false_accept: FalseAccept = None,
    channel: Channel = None,
    start_s: Start = None,
    end_s: End = None,
) -> dict[str, Any]:
    """Check that a clip is the voice of one enrolled speaker."""

    def work() -> Result:
        clip = parties_of(audio, service.limits.clip_s, channel, start_s, end_s)
        return service.voices.verify(speaker, clip, false_accept=false_accept)

    return {"file": label_of(audio)} | _counted(service, "verify", await job.run(work))


@router.post("/compare", response_model=schemas.Comparison)
async def compare(
    service: Current, job: CurrentWork, first: Upload, second: Upload, false_accept: FalseAccept = None
) -> dict[str, Any]:
    """Check that two clips are one voice. Enrolled speakers play no part."""

    def work() -> Result:
        clips = (parties_of(each, service.limits.clip_s) for each in (first, second))
        return service.voices.compare(*clips, false_accept=false_accept)

    files = {"file": label_of(second), "reference": label_of(first)}
    return files | _counted(service, "compare", await job.run(work))


def _counted(service: Service, operation: str, result: Result) -> dict[str, Any]:
    service.metrics.decisions.labels(operation, result.decision).inc()
    return result.to_dict()
