"""A file of the index, with the same abilities as an uploaded meeting. Its corrections go into the index."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from earmark.archive import Archive, IndexedFile
from earmark.archive.discovery import id_of
from earmark.audio import Source
from earmark.errors import NotFoundError
from earmark.recognizer import Recognizer
from earmark.results import Enrolment
from earmark.store.names import printable
from earmark.timeline import Stretch, Turn
from earmark.timeline.editing import voices_labelled
from earmark.timeline.turns import labelled

FILE_ID = re.compile(r"file-(\d{1,15})-[0-9a-f]*")


def key_of(file: IndexedFile) -> str:
    return f"file-{file.id}-{file.digest[:6].hex()}"


class IndexedRecording:
    channel = None

    def __init__(self, archive: Archive, number: int, key: str) -> None:
        self._archive, self._file = archive, archive.file(number)
        self.id, self.name = key_of(self._file), printable(Path(self._file.path).name)
        self.duration_s = self._file.duration_s
        if key != self.id:
            raise NotFoundError("that file has left the index, or was scanned again")

    @contextmanager
    def audio(self) -> Iterator[Source]:
        """Whatever else has come to lie at its path is not in the index, and is never served."""
        if not self._archive.is_at_hand(self._file):
            raise NotFoundError(f"{self.name} is away, or has changed since it was indexed")
        yield self._file.path

    def turns(self) -> list[Turn]:
        return self._archive.timeline(self._file.path)

    def move(self, speaker: str, stretch: Stretch, to: str | None) -> None:
        target = to and self._voices(to)[0]
        for voice in self._voices(speaker, stretch):
            target = self._archive.move(self._file.path, *stretch[:2], to=target, channel=stretch.channel, voice=voice)

    def merge(self, speaker: str, into: str) -> None:
        self._archive.merge(self._voices(speaker)[0], self._voices(into)[0])

    def enroll(self, speaker: str, name: str, *, force: bool) -> Enrolment:
        return self._archive.enroll(name, self._voices(speaker)[0], force=force)

    def _voices(self, speaker: str, stretch: Stretch | None = None) -> list[str]:
        """The ids behind a label, most heard first."""
        voices: Recognizer = self._archive.searcher()
        diarization = self._archive.diarization_of(self._file.path)
        parts = labelled(diarization, voices.gallery(), voices.false_accept)
        return list(map(id_of, voices_labelled(diarization, parts, speaker, stretch)))
