"""Labelled recordings."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol

from earmark import audio

Role = Literal["background", "enroll", "test"]


@dataclass(frozen=True, slots=True)
class Recording:
    id: str  # Kaldi's utterance id, else the path within the corpus, with any channel and time range
    path: Path
    speaker: str
    role: Role | None = None  # None throughout a corpus that has no roles
    gender: str | None = None  # "f", "m", or whatever else the corpus says, in lower case
    age: float | None = None
    start_s: float | None = None
    end_s: float | None = None
    channel: int | None = None

    @property
    def excerpt(self) -> audio.Excerpt:
        return audio.Excerpt(self.path, self.channel, self.start_s, self.end_s)

    def load(self, rate: int | None = None) -> audio.Audio:
        return audio.load(self.path, channel=self.channel, start_s=self.start_s, end_s=self.end_s, rate=rate)


class Labelled(Protocol):
    """A recording of a corpus or of a store."""

    @property
    def speaker(self) -> str: ...

    def load(self, rate: int | None = None) -> audio.Audio: ...


def by_speaker[AnyLabelled: Labelled](recordings: Iterable[AnyLabelled]) -> dict[str, list[AnyLabelled]]:
    """Speakers and their recordings keep the order in which they come."""
    grouped: dict[str, list[AnyLabelled]] = {}
    for recording in recordings:
        grouped.setdefault(recording.speaker, []).append(recording)
    return grouped
