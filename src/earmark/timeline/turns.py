"""Join the named segments of a recording into turns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated, Any

from earmark.calibration import DEFAULT_FALSE_ACCEPT
from earmark.gallery import Gallery
from earmark.timeline.clustering import ANY_COUNT, Count
from earmark.timeline.naming import names_of
from earmark.timeline.segmentation import PAUSE_S, Segment

UNBROKEN_PAUSE_S = 1.0  # a shorter one does not end a turn, unless someone else speaks in it


@dataclass(frozen=True, slots=True)
class Turn:
    start: float  # seconds
    end: float
    speaker: Annotated[str, "An enrolled name, or unknown-N for the recording's Nth voice."]
    llr: float | None
    known: bool
    channel: int | None = None
    # Where it overlaps itself, since two voices were given one label.
    doubled: tuple[tuple[float, float], ...] = field(default=(), repr=False, compare=False)

    def to_dict(self) -> dict[str, Any]:
        llr = None if self.llr is None else round(self.llr, 4)
        shape = {"start": round(self.start, 2), "end": round(self.end, 2), "speaker": self.speaker, "llr": llr}
        return shape if self.channel is None else shape | {"channel": self.channel}


@dataclass(frozen=True)
class Diarization:
    """A recording's segments and voices, as yet without names."""

    segments: Sequence[Segment]
    count: Count = ANY_COUNT
    labels: Mapping[int, str] = field(default_factory=dict)  # of voices that have one from elsewhere
    names: Mapping[int, str] = field(default_factory=dict)  # likewise; they hold while those people are enrolled
    spent: int = 0  # voices below this number may have existed, so no new one takes their labels

    def label(self, voice: int) -> str:
        """Named voices are counted too, so that enrolling one never gives its label to another."""
        return self.labels.get(voice, f"unknown-{voice + 1}")


def turns_of(diarization: Diarization, gallery: Gallery, *, false_accept: float = DEFAULT_FALSE_ACCEPT) -> list[Turn]:
    """In order of their starts. They overlap where people speak at once."""
    return joined(labelled(diarization, gallery, false_accept))


def labelled(diarization: Diarization, gallery: Gallery, false_accept: float) -> list[Turn]:
    """A turn for each segment."""
    namings = names_of(diarization.segments, gallery, false_accept, diarization.count, diarization.names)
    return [
        Turn(each.start_s, each.end_s, name or diarization.label(each.voice), llr, bool(name), each.channel)
        for each, (name, llr) in zip(diarization.segments, namings, strict=True)
    ]


def joined(parts: Sequence[Turn]) -> list[Turn]:
    """Each speaker's turns, in order of their starts, with those that only a short pause divides made one."""
    turns: list[Turn] = []
    latest: dict[tuple[str, int | None], int] = {}
    for part in parts:
        at = latest.setdefault((part.speaker, part.channel), len(turns))
        if at < len(turns):
            last = turns[at]
            others = (turns[each] for each in latest.values() if each != at and turns[each].channel == part.channel)
            is_unbroken = all(each.end <= last.end for each in others)
            if part.start - last.end <= (UNBROKEN_PAUSE_S if is_unbroken else PAUSE_S):
                llr = max((each.llr for each in (last, part) if each.llr is not None), default=None)
                doubled = last.doubled + ((part.start, min(last.end, part.end)),) * (part.start < last.end)
                turns[at] = replace(last, end=max(last.end, part.end), llr=llr, doubled=doubled)
                continue
        latest[part.speaker, part.channel] = len(turns)
        turns.append(part)
    return turns
