"""Routes that manage speakers and their recordings. A name may hold slashes, so nothing follows it in a path."""

import io
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import Annotated, Any

from fastapi import APIRouter, File, Form, Path, Response, UploadFile

from earmark.audio import Source
from earmark.errors import InputError, LimitError
from earmark.results import Enrolment
from earmark.server import schemas
from earmark.server.limits import Limits
from earmark.server.service import Current
from earmark.server.uploads import Channel, file_of, limit_for, measured_length_s
from earmark.server.work import CurrentWork
from earmark.store.encoding import audio_suffix
from earmark.timeline import excerpts

RecordingId = Annotated[int, Path(ge=1, lt=2**63)]
_RANGE = r"\d{1,6}(\.\d+)?-\d{1,6}(\.\d+)?"

router = APIRouter(tags=["Speakers"])


@router.get("/speakers", response_model=list[schemas.Speaker])
def list_speakers(service: Current) -> list[dict[str, Any]]:
    return [each.to_dict() for each in service.voices.speakers()]


@router.get("/speakers/{name:path}", response_model=list[schemas.Recording])
def list_recordings(service: Current, name: str) -> list[dict[str, Any]]:
    return [each.to_dict() for each in service.voices.recordings(name)]


@router.post("/speakers/{name:path}", response_model=schemas.Enrolment)
async def enroll(
    service: Current,
    job: CurrentWork,
    name: str,
    audio: Annotated[list[UploadFile], File(description="One or more recordings of the speaker.")],
    force: Annotated[bool, Form(description="Take clips and names that enrolment doubts.")] = False,
    channel: Channel = None,
    ranges: Annotated[
        str | None,
        Form(pattern=f"^{_RANGE}(,{_RANGE})*$", description="Only these seconds of one file, as in 3-9.5,20-31."),
    ] = None,
) -> dict[str, Any]:
    """Enrol a speaker, or add recordings to one: all of them or, on an error, none."""

    def work() -> Enrolment:
        files = [file_of(each) for each in audio]
        if ranges is None:
            _check_lengths((measured_length_s(each, service.limits.clip_s) for each in files), files, service.limits)
            return service.voices.enroll(name, *files, force=force, channel=channel)
        return service.voices.enroll(name, *_excerpts(files, ranges, channel, service.limits), force=force)

    return (await job.run(work)).to_dict()


@router.patch("/speakers/{name:path}", status_code=204)
def rename(service: Current, name: str, change: schemas.NewName) -> None:
    """Rename a speaker, or merge them into another."""
    if change.merge:
        service.voices.merge(name, change.name)
    else:
        service.voices.rename(name, change.name, force=change.force)


@router.delete("/speakers/{name:path}", status_code=204)
def forget(service: Current, name: str) -> None:
    """Erase a speaker from the store: name, audio and voiceprints."""
    service.voices.forget(name)


@router.delete("/learnt/{name:path}", status_code=204)
def unlearn(service: Current, name: str) -> None:
    """Erase all of a speaker's clips that were learnt from use."""
    service.voices.unlearn(name)


@router.get(
    "/recordings/{id}", response_class=Response, responses={200: {"content": {"audio/flac": {}, "audio/wav": {}}}}
)
def download_recording(service: Current, id: RecordingId) -> Response:
    """The audio, sample for sample as it was enrolled."""
    encoded = service.voices.store.recording(id).encoded()
    return Response(encoded, media_type=f"audio/{audio_suffix(encoded).removeprefix('.')}")


@router.delete("/recordings/{id}", status_code=204)
def drop_recording(service: Current, id: RecordingId, keep_speaker: bool = False) -> None:
    """Erase one recording. A speaker goes with their last one, which `keep_speaker` refuses."""
    service.voices.drop(service.voices.store.recording(id).speaker, id, keep_speaker=keep_speaker)


def _excerpts(files: Sequence[io.BytesIO], ranges: str, channel: int | None, limits: Limits) -> Sequence[Source]:
    if len(files) != 1:
        raise InputError("ranges apply to one file, not to several")
    spans = [(float(start_s), float(end_s)) for start_s, end_s in (each.split("-") for each in ranges.split(","))]
    _check_lengths([abs(end_s - start_s) for start_s, end_s in spans], files, limits)
    measured_length_s(files[0], limits.recording_s)
    return excerpts(files[0], spans, channel=channel)


def _check_lengths(lengths_s: Iterable[float], files: Sequence[io.BytesIO], limits: Limits) -> None:
    max_s = min(limit_for(each, limits.clip_s) for each in files)
    for count, total_s in enumerate(accumulate(lengths_s), 1):
        if count > limits.files or total_s > max_s:
            raise LimitError(f"one enrolment takes at most {limits.files} recordings, of {max_s:g} s together")
