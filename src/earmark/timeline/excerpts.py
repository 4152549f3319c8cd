"""Take a voice out of a recording, to enrol it or to listen to it."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from earmark.audio import Audio, Source, load
from earmark.errors import InputError, NotFoundError
from earmark.timeline.turns import Turn

ENOUGH_S = 60.0
_LONGEST_S = 20.0
SHORTEST_S = 2.0
EDGE_S = 0.25  # where the neighbouring voice may still be heard
_LEAST_STRETCH_S = 0.2


class Stretch(NamedTuple):
    start_s: float
    end_s: float
    channel: int | None = None

    @property
    def length_s(self) -> float:
        return self.end_s - self.start_s


def excerpts(source: Source, ranges: Iterable[tuple[float, float]], *, channel: int | None = None) -> list[Audio]:
    """The audio of each (start, end), in seconds."""
    return [load(source, channel=channel, start_s=start_s, end_s=end_s) for start_s, end_s in ranges]


def excerpts_of(source: Source, turns: Sequence[Turn], label: str, *, channel: int | None = None) -> list[Audio]:
    """The best audio of one label of a timeline. `channel` is the one that the timeline was made from."""
    own = channel_of(turns, label)
    return excerpts(source, ranges_of(turns, label), channel=channel if own is None else own)


def channel_of(turns: Sequence[Turn], label: str) -> int | None:
    """The one on which the label speaks most, if the timeline took the channels apart."""
    own = own_turns(turns, label)
    channels = dict.fromkeys(each.channel for each in own)
    return max(channels, key=lambda channel: sum(each.end - each.start for each in own if each.channel == channel))


def own_turns(turns: Sequence[Turn], label: str) -> list[Turn]:
    if own := [turn for turn in turns if turn.speaker == label]:
        return own
    labels = ", ".join(dict.fromkeys(turn.speaker for turn in turns)) or "no speech"
    raise NotFoundError(f"the recording has no voice labelled {label!r}; it has {labels}")


def solo_stretches(turns: Sequence[Turn], label: str) -> Iterator[Stretch]:
    """The label's turns, less any time in which someone else speaks on the same channel."""
    others = [Stretch(turn.start, turn.end, turn.channel) for turn in turns if turn.speaker != label]
    for turn in own_turns(turns, label):
        doubled = [Stretch(*each, turn.channel) for each in turn.doubled]
        yield from uninterrupted(Stretch(turn.start, turn.end, turn.channel), others + doubled)


def uninterrupted(stretch: Stretch, others: Iterable[Stretch]) -> Iterator[Stretch]:
    """The parts of a stretch that none of the others on its channel covers, but for slivers between them."""
    start_s, end_s, channel = stretch
    during = sorted(
        each[:2] for each in others if each.start_s < end_s and each.end_s > start_s and each.channel == channel
    )
    for stop_s, resume_s in [*during, (end_s, end_s)]:
        if stop_s - start_s >= _LEAST_STRETCH_S or not during:
            yield Stretch(start_s, stop_s, channel)
        start_s = max(start_s, resume_s)


def ranges_of(turns: Sequence[Turn], label: str) -> list[tuple[float, float]]:
    """About a minute of the longest stretches in which this label speaks alone, less their edges."""
    channel = channel_of(turns, label)
    own = [each for each in solo_stretches(turns, label) if each.channel == channel]
    ranges: list[tuple[float, float]] = []
    for start_s, end_s, _ in sorted(own, key=lambda each: -each.length_s):
        if end_s - start_s >= SHORTEST_S and sum(stop - start for start, stop in ranges) < ENOUGH_S:
            ranges.append((start_s + EDGE_S, min(end_s, start_s + _LONGEST_S) - EDGE_S))
    if not ranges:
        raise InputError(f"{label} never speaks alone for {SHORTEST_S:g} s on end, which is too little to enrol")
    return sorted(ranges)
