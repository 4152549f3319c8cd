"""Uploaded recordings whose timelines are worked out as jobs, and then kept for a while to be heard and corrected."""

import asyncio
import secrets
import shutil
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from typing import IO, Any

from earmark.audio import Source
from earmark.errors import EarmarkError, NotFoundError
from earmark.recognizer import Recognizer
from earmark.results import Enrolment
from earmark.server.failures import Refused
from earmark.server.limits import Limits
from earmark.store.names import canonical
from earmark.timeline import Diarization, Stretch, Turn, excerpts_of
from earmark.timeline.editing import reassigned
from earmark.timeline.turns import labelled


class Meeting:
    """Its audio lies in an unnamed temporary file, which goes with the process."""

    def __init__(self, voices: Recognizer, upload: IO[bytes], name: str, channel: int | None) -> None:
        self.id, self.name, self.channel = secrets.token_urlsafe(16), name, channel
        self.progress, self.duration_s, self.used_s = 0.0, 0.0, time.monotonic()
        self.diarization: Diarization | None = None
        self.outline: dict[str, Any] | None = None
        self.failure: EarmarkError | Refused | None = None
        self.task: asyncio.Future[Any] | None = None
        self._voices, self._lock = voices, threading.RLock()
        self._file = tempfile.TemporaryFile()  # noqa: SIM115  it closes with the last reference to the meeting
        upload.seek(0)
        shutil.copyfileobj(upload, self._file)

    @contextmanager
    def upload(self) -> Iterator[Source]:
        with self._lock:
            yield _Named(self._file, self.name)

    def audio(self) -> AbstractContextManager[Source]:
        """Refused, not waited for, while the job has it."""
        self._finished()
        return self.upload()

    def turns(self) -> list[Turn]:
        return self._voices.turns(self._finished())

    def move(self, speaker: str, stretch: Stretch, to: str | None) -> None:
        self._reassign(speaker, stretch, to)

    def merge(self, speaker: str, into: str) -> None:
        self._reassign(speaker, None, into)

    def enroll(self, speaker: str, name: str, *, force: bool) -> Enrolment:
        """The voice then has the name, whatever its llr."""
        with self.audio() as audio:
            diarization, parts = self._finished(), self._parts()
            clips = excerpts_of(audio, self.turns(), speaker, channel=self.channel)
            enrolment = self._voices.enroll(name, *clips, force=force)
            own = (
                each.voice for each, part in zip(diarization.segments, parts, strict=True) if part.speaker == speaker
            )
            unnamed = [voice for voice in own if diarization.label(voice) == speaker]
            self.diarization = replace(
                diarization, names={**dict.fromkeys(unnamed, canonical(name)), **self._held_names()}
            )
        return enrolment

    def _held_names(self) -> dict[int, str]:
        enrolled = self._voices.gallery().names
        return {voice: name for voice, name in self._finished().names.items() if name in enrolled}

    def _reassign(self, speaker: str, stretch: Stretch | None, to: str | None) -> None:
        with self._lock:
            self.diarization = reassigned(self._finished(), self._parts(), speaker, stretch, to)

    def _parts(self) -> list[Turn]:
        return labelled(self._finished(), self._voices.gallery(), self._voices.false_accept)

    def _finished(self) -> Diarization:
        if self.diarization is None:
            raise self.failure or Refused("unfinished", "the timeline is still being worked out")
        return self.diarization


class _Named:
    """A file under the name that messages should use."""

    def __init__(self, file: IO[bytes], name: str) -> None:
        self._file, self.name = file, name

    def __getattr__(self, attribute: str) -> Any:
        return getattr(self._file, attribute)


class Meetings:
    """Only the event loop's thread touches this."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._held: dict[str, Meeting] = {}

    def add(self, meeting: Meeting, start: Callable[[], asyncio.Future[Any]]) -> None:
        """The finished one that was used longest ago makes room."""
        if len(self._held) >= self._limits.meetings:
            finished = [each for each in self._held.values() if each.task and each.task.done()]
            if not finished:
                raise Refused("busy", f"the service is working on {len(self._held)} recordings; try again shortly")
            self.remove(min(finished, key=lambda each: each.used_s).id)
        self._held[meeting.id], meeting.task = meeting, start()
        self._expire(meeting.id)

    def get(self, key: str) -> Meeting:
        if key not in self._held:
            raise NotFoundError("the service no longer holds this recording")
        self._held[key].used_s = time.monotonic()
        return self._held[key]

    def remove(self, key: str) -> None:
        if task := self.get(key).task:
            task.cancel()
        del self._held[key]

    def _expire(self, key: str) -> None:
        if key in self._held:
            if (left_s := self._held[key].used_s + self._limits.kept_s - time.monotonic()) > 0:
                asyncio.get_running_loop().call_later(left_s, self._expire, key)
            else:
                self.remove(key)
