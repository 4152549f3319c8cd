"""Routes that recognise: identify, verify, compare and embed."""

from typing import Annotated, Any

from fastapi import APIRouter, Form

from earmark.gallery import DEFAULT_TOP
from earmark.results import Result
from earmark.server import schemas
from earmark.server.discretion import discreet, suggesting_names
from earmark.server.failures import Refused
from earmark.server.guard import is_limited
from earmark.server.service import Current
from earmark.server.uploads import Channel, End, Start, Upload, label_of, parties_of
from earmark.server.work import CurrentWork, Work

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
    among: Annotated[list[str] | None, Form(description="Consider only these speakers, a field for each.")] = None,
    learn: Annotated[bool, Form(description="Keep the clip if it matches beyond doubt and is new.")] = False,
) -> dict[str, Any]:
    """Name the speaker, or say that the voice is unknown."""
    if learn and is_limited(job.request.scope):
        raise Refused("forbidden", "this token may only recognise, and learning stores audio")

    def work() -> Result:
        clip = parties_of(audio, service.limits.clip_s, channel, start_s, end_s)
        result = service.voices.identify(clip, top=top, false_accept=false_accept, among=among, learn=learn)
        return result.placed(channel, start_s, clip.duration_s)

    with suggesting_names(job.request.scope):
        return {"file": label_of(audio)} | _answer(job, "identify", await job.run(work))


@router.post("/verify", response_model=schemas.Claim)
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
        result = service.voices.verify(speaker, clip, false_accept=false_accept)
        return result.placed(channel, start_s, clip.duration_s)

    with suggesting_names(job.request.scope):
        return {"file": label_of(audio), "claimed": speaker} | _answer(job, "verify", await job.run(work))


@router.post("/embed", response_model=schemas.Embedding)
async def embed(
    service: Current, job: CurrentWork, audio: Upload, channel: Channel = None, start_s: Start = None, end_s: End = None
) -> dict[str, Any]:
    """The vector that stands for a clip's voice."""
    embedding = await job.run(
        lambda: service.voices.embed(parties_of(audio, service.limits.clip_s, channel, start_s, end_s))
    )
    return {"file": label_of(audio)} | embedding.to_dict()


@router.post("/compare", response_model=schemas.Comparison)
async def compare(
    service: Current, job: CurrentWork, first: Upload, second: Upload, false_accept: FalseAccept = None
) -> dict[str, Any]:
    """Check that two clips are one voice. Enrolled speakers play no part."""

    def work() -> Result:
        clips = (parties_of(each, service.limits.clip_s) for each in (first, second))
        return service.voices.compare(*clips, false_accept=false_accept)

    files = {"file": label_of(second), "reference": label_of(first)}
    return files | _answer(job, "compare", await job.run(work))


def _answer(job: Work, operation: str, result: Result) -> dict[str, Any]:
    job.service.metrics.decisions.labels(operation, result.decision).inc()
    return discreet(job.request.scope, result.to_dict())
