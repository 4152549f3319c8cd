"""Routes about long recordings: who spoke when, and one person's speech."""

import io
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import PurePath
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, File, Form, Response, UploadFile

from earmark.audio import Source
from earmark.errors import InputError, LimitError
from earmark.results import Progress
from earmark.server import schemas
from earmark.server.service import Current, Service
from earmark.server.uploads import Channel, OptionalFile, Upload, file_of, label_of, measured_length_s
from earmark.server.work import CurrentWork
from earmark.timeline import Diarization, Turn, cut, ranges_of, stretches_of, summarise
from earmark.timeline.reports import Report

MAX_TRANSCRIPT_BYTES = 32 << 20
TEXT: dict[int | str, dict[str, Any]] = {200: {"content": {"text/plain": {}}}}
AUDIO_TYPES = {"wav": "audio/wav", "flac": "audio/flac", "ogg": "audio/ogg", "opus": "audio/ogg", "mp3": "audio/mpeg"}

TextForm = Annotated[
    Literal["json", "rttm", "csv", "vtt", "srt", "txt", "audacity"] | None,
    Form(alias="format", description="Answer with a file in this form. txt needs a transcript."),
]
Words = Annotated[OptionalFile, File(description="SRT, WebVTT or Whisper JSON: answer with it, with names.")]

router = APIRouter(tags=["Recognition"])


@dataclass(frozen=True)
class Listening:
    """How a recording is to be divided."""

    channel: Channel = None
    by_channel: Annotated[bool, Form(description="Take each channel as a party of its own.")] = False
    speakers: Annotated[int | None, Form(ge=1, description="How many people speak.")] = None
    min_speakers: Annotated[int | None, Form(ge=1)] = None
    max_speakers: Annotated[int | None, Form(ge=1)] = None

    def diarize(self, service: Service, file: Source, progress: Progress | None = None) -> tuple[Diarization, float]:
        """And the recording's length in seconds."""
        duration_s = measured_length_s(file, service.limits.recording_s)
        return service.voices.diarize(file, **asdict(self), progress=progress), duration_s


Chosen = Annotated[Listening, Depends()]


@router.post("/timeline", response_model=schemas.Timeline, response_model_exclude_unset=True, responses=TEXT)
async def timeline(
    service: Current,
    job: CurrentWork,
    audio: Upload,
    listening: Chosen,
    form: TextForm = None,
    transcript: Words = None,
) -> dict[str, Any] | Response:
    """Who spoke when. With `format` or `transcript`, the answer is what `earmark timeline` would write."""

    def work() -> dict[str, Any] | Response:
        report = report_of(form, transcript)
        diarization, duration_s = listening.diarize(service, file_of(audio))
        turns = service.voices.turns(diarization)
        if report.form:
            return as_file(report, turns, label_of(audio))
        return described(turns, label_of(audio), service.voices.engine.name, duration_s)

    return await job.run(work)


@router.post("/cut", response_class=Response, responses={200: {"content": {each: {} for each in AUDIO_TYPES.values()}}})
async def cut_speaker(
    service: Current,
    job: CurrentWork,
    audio: Upload,
    speaker: Annotated[str, Form(description="A name or a label of the recording's timeline.")],
    listening: Chosen,
    form: Annotated[Literal["wav", "flac", "ogg", "opus", "mp3"], Form(alias="format")] = "wav",
) -> Response:
    """What one person says alone."""

    def work() -> Response:
        file, result = file_of(audio), io.BytesIO()
        turns = service.voices.turns(listening.diarize(service, file)[0])
        cut([(file, stretches_of(turns, speaker, listening.channel))], result, suffix=f".{form}")
        return Response(result.getvalue(), media_type=AUDIO_TYPES[form])

    return await job.run(work)


def report_of(form: str | None, transcript: UploadFile | None, *, summary: bool = False) -> Report:
    if transcript and (transcript.size or 0) > MAX_TRANSCRIPT_BYTES:
        raise LimitError(f"a transcript is limited to {MAX_TRANSCRIPT_BYTES >> 20} MiB")
    return Report.of(form, transcript=file_of(transcript).getvalue() if transcript else None, summary=summary)


def as_file(report: Report, turns: list[Turn], file: str) -> Response:
    text = report.text(turns, PurePath(file).stem)
    return Response(text.encode(errors="replace"), media_type="text/plain")


def described(turns: list[Turn], file: str, engine: str, duration_s: float) -> dict[str, Any]:
    ranges = {}
    for label in dict.fromkeys(each.speaker for each in turns if not each.known):
        with suppress(InputError):  # too little speech
            ranges[label] = ",".join(f"{start_s:.2f}-{end_s:.2f}" for start_s, end_s in ranges_of(turns, label))
    return {
        "file": file,
        "engine": engine,
        "duration_s": round(duration_s, 2),
        "turns": [each.to_dict() for each in turns],
        "summary": [each.to_dict() for each in summarise(turns)],
        "ranges": ranges,
    }
