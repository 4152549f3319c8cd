"""Name the segments of a recording and join them into turns."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from earmark.audio import Source, describe
from earmark.audio.sources import rereadable
from earmark.calibration import DEFAULT_FALSE_ACCEPT
from earmark.errors import InputError
from earmark.gallery import Gallery
from earmark.results import Progress, no_progress
from earmark.timeline.segmentation import segments
from earmark.timeline.speakers import Heard, Namer, Speaker, name_of, speakers_of

BRIDGE_S = 2.0  # a shorter pause does not end a turn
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
    with rereadable(source) as opened:
        header = describe(opened)
        channels: list[int | None] = list(range(header.channels)) if by_channel else [channel]
        duration_s = round(header.duration_s or 0)
        found, namer = [], partial(name_of, gallery=gallery, false_accept=false_accept)
        for position, each in enumerate(channels):
            heard = []
            for segment in segments(opened, gallery.engine, channel=each):
                heard.append(Heard.of(segment, gallery, false_accept))
                if segment.end_s < duration_s:
                    progress(_TASK, position * duration_s + int(segment.end_s), len(channels) * duration_s)
            found += [replace(turn, channel=each if by_channel else None) for turn in _joined(heard, namer)]
    progress(_TASK, len(channels) * duration_s, len(channels) * duration_s)
    return _numbered(sorted(found, key=lambda turn: turn.start))


def _joined(heard: Sequence[Heard], namer: Namer) -> list[Turn]:
    """Voices without a name get labels that differ, and are yet to be `_numbered`."""
    runs: list[tuple[Speaker, list[Heard]]] = []
    for each, speaker in speakers_of(heard, namer).items():
        if runs and runs[-1][0] is speaker and each.start_s - runs[-1][1][-1].end_s <= BRIDGE_S:
            runs[-1][1].append(each)
        else:
            runs.append((speaker, [each]))
    return [_turn(*run) for run in runs]


def _turn(speaker: Speaker, heard: Sequence[Heard]) -> Turn:
    name = speaker.name
    llrs = [each.llr(name) if name else each.result.llr for each in heard]
    llr = max((each for each in llrs if each is not None), default=None)
    return Turn(heard[0].start_s, heard[-1].end_s, name or str(id(speaker)), llr, bool(name))


def _numbered(found: Iterable[Turn]) -> list[Turn]:
    numbers: dict[tuple[int | None, str], int] = {}
    return [
        turn
        if turn.known
        else replace(turn, speaker=f"unknown-{numbers.setdefault((turn.channel, turn.speaker), len(numbers) + 1)}")
        for turn in found
    ]
