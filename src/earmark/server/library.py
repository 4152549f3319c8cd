"""Routes about the index: its files, the voices that recur in them, and searches. No route takes a path."""

from collections.abc import Callable
from typing import Annotated, Any

from fastapi import APIRouter, Depends, File, Form

from earmark.archive import Archive, Hit
from earmark.archive.search import DEFAULT_FALSE_SHARE
from earmark.errors import InputError, NotFoundError
from earmark.server import schemas
from earmark.server.indexed import key_of
from earmark.server.service import Current
from earmark.server.uploads import OptionalFile, clip_of
from earmark.server.work import CurrentWork
from earmark.server.workbench import Force
from earmark.store.names import printable

MOST_HITS = 10_000

router = APIRouter(tags=["Library"])


def _archive(service: Current) -> Archive:
    if not service.archive.exists():
        raise NotFoundError("no recordings are indexed")
    return service.archive


Indexed = Annotated[Archive, Depends(_archive)]


@router.get("/files", response_model=list[schemas.IndexedFile])
async def list_files(service: Current, job: CurrentWork) -> list[dict[str, Any]]:
    """None if there is no index."""
    files = await job.run(lambda: service.archive.files() if service.archive.exists() else [])
    return [{"timeline": key_of(each), "file": printable(each.path), "duration_s": each.duration_s} for each in files]


@router.get("/voices", response_model=list[schemas.Voice], response_model_exclude_unset=True)
async def list_voices(service: Current, job: CurrentWork) -> list[dict[str, Any]]:
    """As `earmark discover` lists them. None if there is no index."""

    def work() -> list[dict[str, Any]]:
        if not service.archive.exists():
            return []
        placed = _placer(service.archive)
        voices = [each.to_dict() for each in service.archive.discover()]
        return [each | {"sample": placed(each["sample"])} for each in voices]

    return await job.run(work, long=True)


@router.get("/voices/{id}", response_model=list[schemas.Appearance])
async def files_of_voice(archive: Indexed, job: CurrentWork, id: str) -> list[dict[str, Any]]:
    """The files in which it speaks, and how long."""
    files = await job.run(lambda: archive.files_of(id))
    return [
        {"timeline": key_of(file), "file": printable(file.path), "speech_s": round(speech_s, 2)}
        for file, speech_s in files
    ]


@router.post("/voices/{id}/enroll", response_model=schemas.Enrolment)
async def enroll_voice(
    archive: Indexed, job: CurrentWork, id: str, name: Annotated[str, Form()], force: Force = False
) -> dict[str, Any]:
    """Enrol clean samples of it, from several files."""
    return (await job.run(lambda: archive.enroll(name, id, force=force), long=True)).to_dict()


@router.post("/voices/{id}/merge", status_code=204)
async def merge_voice(archive: Indexed, job: CurrentWork, id: str, into: Annotated[str, Form()]) -> None:
    """Say that it is the same person as another voice."""
    await job.run(lambda: archive.merge(id, into))


@router.post("/search", response_model=list[schemas.Hit], response_model_exclude_unset=True)
async def search(
    service: Current,
    archive: Indexed,
    job: CurrentWork,
    speaker: Annotated[str | None, Form(description="An enrolled name, or a voice's id.")] = None,
    audio: Annotated[OptionalFile, File(description="Or a sample of the voice.")] = None,
    top: Annotated[int, Form(ge=1, le=MOST_HITS)] = 200,
    false_share: Annotated[float, Form(gt=0, lt=1, description="Of hits.")] = DEFAULT_FALSE_SHARE,
) -> list[dict[str, Any]]:
    """Where someone speaks in the indexed recordings."""

    def work() -> list[dict[str, Any]]:
        hits: list[Hit]
        if speaker and not audio:
            hits = archive.search(speaker, false_accept=false_share)
        elif audio and not speaker:
            hits = archive.search_like(clip_of(audio, service.limits.clip_s), false_accept=false_share)
        else:
            raise InputError("give a speaker or a sample, not both")
        return list(map(_placer(archive), (each.to_dict() for each in hits[:top])))

    return await job.run(work, long=True)


def _placer(archive: Archive) -> Callable[[dict[str, Any]], dict[str, Any]]:
    """Gives a hit the id by which its file is played."""
    keys = {each.path: key_of(each) for each in archive.files()}
    return lambda hit: hit | {"timeline": keys.get(hit["file"], ""), "file": printable(hit["file"])}
