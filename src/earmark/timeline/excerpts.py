"""Take a voice out of a recording, to enrol it."""

from collections.abc import Iterable, Sequence

from earmark.audio import Audio, Source, load
from earmark.errors import InputError, NotFoundError
from earmark.timeline.turns import Turn

_ENOUGH_S = 60.0
_LONGEST_S = 20.0
_SHORTEST_S = 2.0
_EDGE_S = 0.25  # where the neighbouring voice may still be heard


def excerpts(source: Source, ranges: Iterable[tuple[float, float]], *, channel: int | None = None) -> list[Audio]:
    """The audio of each (start, end), in seconds."""
    return [load(source, channel=channel, start_s=start_s, end_s=end_s) for start_s, end_s in ranges]


def excerpts_of(source: Source, turns: Sequence[Turn], label: str, *, channel: int | None = None) -> list[Audio]:
    """The best audio of one label of a timeline. `channel` is the one that the timeline was made from."""
    channel = next((turn.channel for turn in turns if turn.speaker == label and turn.channel is not None), channel)
    return excerpts(
        source, ranges_of([turn for turn in turns if turn.channel in (None, channel)], label), channel=channel
    )


def ranges_of(turns: Sequence[Turn], label: str) -> list[tuple[float, float]]:
    """About a minute of the longest turns with this label, less their edges."""
    own = sorted((turn for turn in turns if turn.speaker == label), key=lambda turn: turn.start - turn.end)
    if not own:
        labels = ", ".join(dict.fromkeys(turn.speaker for turn in turns)) or "no speech"
        raise NotFoundError(f"the recording has no voice labelled {label!r}; it has {labels}")
    ranges: list[tuple[float, float]] = []
    for turn in own:
        if turn.end - turn.start >= _SHORTEST_S and sum(end_s - start_s for start_s, end_s in ranges) < _ENOUGH_S:
            ranges.append((turn.start + _EDGE_S, min(turn.end, turn.start + _LONGEST_S) - _EDGE_S))
    if not ranges:
        raise InputError(f"{label} never speaks for {_SHORTEST_S:g} s on end, which is too little to enrol")
    return sorted(ranges)
