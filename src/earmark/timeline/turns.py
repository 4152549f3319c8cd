"""Name the segments of a recording and join them into turns."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from earmark.audio import Source, describe
from earmark.calibration import DEFAULT_FALSE_ACCEPT
from earmark.errors import InputError
from earmark.gallery import Gallery
from earmark.results import Progress, Result, no_progress
from earmark.timeline.grouping import group
from earmark.timeline.segmentation import Segment, segments
from earmark.timeline.voices import Voice

BRIDGE_S = 1.5  # a shorter pause does not end a turn
PAD_S = 0.1
POOLING = 2.0
_CANDIDATES = 10
_TASK = "Listening"


@dataclass(frozen=True, slots=True)
class Turn:
    start: float  # seconds
    end: float
    speaker: str  # an enrolled name, or unknown-1, unknown-2, ... in the order in which they first speak
    llr: float | None
    known: bool
    channel: int | None = None

    def to_dict(self) -> dict[str, Any]:
        llr = None if self.llr is None else round(self.llr, 4)
        shape = {"start": round(self.start, 2), "end": round(self.end, 2), "speaker": self.speaker, "llr": llr}
        return shape if self.channel is None else shape | {"channel": self.channel}


@dataclass(frozen=True, slots=True)
class Heard:
    """The little that is kept of a segment until the recording ends."""

    start_s: float
    end_s: float
    voice: Voice
    result: Result

    @staticmethod
    def of(segment: Segment, gallery: Gallery, false_accept: float) -> "Heard":
        llr = gallery.llr([segment.features], [segment.quality])[0]
        result = gallery.decide(llr, segment.quality, top=_CANDIDATES, false_accept=false_accept)
        return Heard(segment.start_s, segment.end_s, segment.voice, result)

    def llr(self, name: str | None) -> float | None:
        """For a name, at most the last candidate's if it is not among them; for None, the best candidate's."""
        if name is None:
            return self.result.llr
        candidates = self.result.candidates
        return next((each for each in candidates if each.speaker == name), candidates[-1]).llr


def turns(
    source: Source,
    gallery: Gallery,
    *,
    channel: int | None = None,
    by_channel: bool = False,
    false_accept: float = DEFAULT_FALSE_ACCEPT,
    progress: Progress = no_progress,
) -> list[Turn]:
    """In order of their starts. `by_channel` takes each channel on its own, and turns may then overlap."""
    if by_channel and channel is not None:
        raise InputError("choose one channel, or all of them by channel, not both")
    header = describe(source)
    channels: list[int | None] = list(range(header.channels)) if by_channel else [channel]
    duration_s = round(header.duration_s or 0)
    found = []
    for position, each in enumerate(channels):
        heard = []
        for segment in segments(source, gallery.engine, channel=each):
            heard.append(Heard.of(segment, gallery, false_accept))
            if segment.end_s < duration_s:
                progress(_TASK, position * duration_s + int(segment.end_s), len(channels) * duration_s)
        found += [replace(turn, channel=each if by_channel else None) for turn in named_turns(heard)]
    progress(_TASK, len(channels) * duration_s, len(channels) * duration_s)
    return numbered(sorted(found, key=lambda turn: turn.start))


def named_turns(heard: Sequence[Heard]) -> list[Turn]:
    speakers: dict[int, tuple[str, bool]] = {}
    for number, members in enumerate(group([each.voice for each in heard], [each.result.speaker for each in heard])):
        name = _name([heard[i] for i in members])
        speakers |= dict.fromkeys(members, (name or str(number), bool(name)))
    runs: list[list[int]] = []
    for i, each in enumerate(heard):
        if i and speakers[i] == speakers[i - 1] and each.start_s - heard[i - 1].end_s <= BRIDGE_S:
            runs[-1].append(i)
        else:
            runs.append([i])
    found = []
    for run in runs:
        speaker, known = speakers[run[0]]
        llrs = [llr for i in run if (llr := heard[i].llr(speaker if known else None)) is not None]
        found.append(Turn(heard[run[0]].start_s, heard[run[-1]].end_s, speaker, max(llrs, default=None), known))
    return found


def _name(members: Sequence[Heard]) -> str | None:
    weights = np.array([each.result.quality.speech_s for each in members])
    names = sorted({each.result.candidates[0].speaker for each in members if each.result.candidates})
    if not names:
        return None
    margins = np.array([[each.llr(name) - each.result.threshold for each in members] for name in names]) @ weights
    best = int(margins.argmax())
    pooled = 1 - np.sqrt((weights**2).sum()) / weights.sum()
    return names[best] if margins[best] / weights.sum() + POOLING * pooled > 0 else None


def numbered(found: Iterable[Turn]) -> list[Turn]:
    numbers: dict[tuple[int | None, str], int] = {}
    return [
        turn
        if turn.known
        else replace(turn, speaker=f"unknown-{numbers.setdefault((turn.channel, turn.speaker), len(numbers) + 1)}")
        for turn in found
    ]
