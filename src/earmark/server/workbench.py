"""Routes for working on one timeline: an uploaded recording's, as a job, or an indexed file's."""

import asyncio
import logging
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Form, Query, Response

from earmark.arrays import RATE_HZ
from earmark.audio import describe, load
from earmark.errors import EarmarkError, InputError
from earmark.server import schemas
from earmark.server.failures import Refused, body_of
from earmark.server.indexed import FILE_ID, IndexedRecording
from earmark.server.meetings import Meeting
from earmark.server.service import Current, Service
from earmark.server.sound import WAV, outline_of, wav_response
from earmark.server.timelines import TEXT, Chosen, Listening, TextForm, Words, as_file, described, report_of
from earmark.server.uploads import Channel, Upload, label_of
from earmark.server.work import CurrentWork
from earmark.timeline import Stretch

LONGEST_PLAY_S = 120
PLAY_RATE_HZ = 24_000
ZOOMED_COLUMNS = 16_000

Label = Annotated[str, Form(description="A name or a label in this timeline.")]
Force = Annotated[bool, Form(description="Take a voice or a name that enrolment doubts.")]

router = APIRouter(tags=["Timelines"])
logger = logging.getLogger(__name__)


async def _recording(service: Current, id: str) -> Meeting | IndexedRecording:
    if match := FILE_ID.fullmatch(id):
        return await service.run(lambda: IndexedRecording(service.archive, int(match[1]), id))
    return service.meetings.get(id)


Recording = Annotated[Meeting | IndexedRecording, Depends(_recording)]


@router.post("/timelines", status_code=202, response_model=schemas.Job, response_model_exclude_unset=True)
async def start_timeline(service: Current, audio: Upload, listening: Chosen) -> dict[str, Any]:
    """Start on a recording, and answer at once. The service keeps it until it is deleted or lies unused for hours."""
    meeting = await service.run(lambda: Meeting(service.voices, audio.file, label_of(audio), listening.channel))
    work = partial(_analyse, service, meeting, listening)
    service.meetings.add(meeting, lambda: asyncio.ensure_future(service.run(work, long=True)))
    return _state(service, meeting)


@router.get("/timelines/{id}", response_model=schemas.Job, response_model_exclude_unset=True)
async def get_timeline(service: Current, recording: Recording) -> dict[str, Any]:
    """How far the job is and, once it is done, the timeline under the names of those who are enrolled now."""
    return await service.run(lambda: _state(service, recording))


@router.delete("/timelines/{id}", status_code=204)
async def delete_timeline(service: Current, id: str) -> None:
    """Stop the job, and erase the upload and its timeline."""
    service.meetings.remove(id)


@router.get("/timelines/{id}/audio", **WAV)
async def play(
    service: Current,
    recording: Recording,
    start_s: Annotated[float, Query(ge=0)] = 0,
    end_s: Annotated[
        float | None, Query(description=f"At most {LONGEST_PLAY_S} s later, which is the default.")
    ] = None,
    channel: Annotated[int | None, Query(ge=0)] = None,
) -> Response:
    """A stretch of the recording, in a form that every browser plays."""
    if end_s is not None and not end_s <= start_s + LONGEST_PLAY_S:
        raise InputError(f"at most {LONGEST_PLAY_S} s are played at a time")

    def work() -> Response:
        with recording.audio() as audio:
            rate, own = (
                max(min(describe(audio).rate, PLAY_RATE_HZ), RATE_HZ),
                recording.channel if channel is None else channel,
            )
            stop_s = start_s + LONGEST_PLAY_S if end_s is None else end_s
            return wav_response(load(audio, channel=own, start_s=start_s, end_s=stop_s, rate=rate))

    return await service.run(work)


@router.get("/timelines/{id}/waveform", response_model=schemas.Waveform)
async def outline(job: CurrentWork, recording: Recording) -> dict[str, Any]:
    """The recording's outline, fine enough to zoom into."""

    def work() -> dict[str, Any]:
        if isinstance(recording, Meeting) and recording.outline:
            return recording.outline
        with recording.audio() as audio:
            return outline_of(audio, ZOOMED_COLUMNS)

    return await job.run(work, long=not isinstance(recording, Meeting))


@router.post("/timelines/{id}/move", status_code=204)
async def move(
    job: CurrentWork,
    recording: Recording,
    speaker: Label,
    start_s: Annotated[float, Form(ge=0)],
    end_s: Annotated[float, Form(gt=0)],
    to: Annotated[str | None, Form(description="Another of its labels. Default: a new voice.")] = None,
    channel: Channel = None,
) -> None:
    """Give a turn to someone else."""
    await job.run(lambda: recording.move(speaker, Stretch(start_s, end_s, channel), to))


@router.post("/timelines/{id}/merge", status_code=204)
async def merge(job: CurrentWork, recording: Recording, speaker: Label, into: Label) -> None:
    """Say that two voices are one. For an indexed file, that holds for the whole index."""
    await job.run(lambda: recording.merge(speaker, into))


@router.post("/timelines/{id}/enroll", response_model=schemas.Enrolment)
async def enroll_label(
    job: CurrentWork, recording: Recording, speaker: Label, name: Annotated[str, Form()], force: Force = False
) -> dict[str, Any]:
    """Enrol one of its voices. Nothing is analysed again, and no other label changes."""
    return (await job.run(lambda: recording.enroll(speaker, name, force=force), long=True)).to_dict()


@router.post("/timelines/{id}/export", response_class=Response, responses=TEXT)
async def export(
    job: CurrentWork,
    recording: Recording,
    form: TextForm = None,
    summary: Annotated[bool, Form(description="Talk times in place of turns, as json or csv.")] = False,
    transcript: Words = None,
) -> Response:
    """What `earmark timeline` would write."""
    return await job.run(
        lambda: as_file(report_of(form, transcript, summary=summary), recording.turns(), recording.name)
    )


def _analyse(service: Service, meeting: Meeting, listening: Listening) -> None:
    def report(task: str, done: int, total: int) -> None:
        meeting.progress = done / (total or 1)

    try:
        with meeting.upload() as audio:
            diarization, meeting.duration_s = listening.diarize(service, audio, report)
            meeting.outline = outline_of(audio, ZOOMED_COLUMNS)
        meeting.diarization = diarization
    except EarmarkError as error:
        meeting.failure = error
    except Exception:
        logger.exception("a timeline failed")
        meeting.failure = Refused("internal", "the service failed; its log says where")


def _state(service: Service, recording: Meeting | IndexedRecording) -> dict[str, Any]:
    state = {"id": recording.id, "file": recording.name}
    if isinstance(recording, Meeting) and recording.diarization is None:
        if recording.failure:
            return state | {"state": "failed", "failure": body_of(recording.failure)}
        return state | {"state": "running", "progress": round(recording.progress, 3)}
    timeline = described(recording.turns(), recording.name, service.voices.engine.name, recording.duration_s)
    return state | {"state": "done", "timeline": timeline}
