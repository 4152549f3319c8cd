"""Give speech to another voice, where a listener knows better."""

from collections.abc import Sequence
from dataclasses import replace

from earmark.errors import InputError, NotFoundError
from earmark.timeline.excerpts import Stretch, own_turns
from earmark.timeline.segmentation import Segment
from earmark.timeline.turns import Diarization, Turn

_SLIVER_S = 0.3  # no less is split off a segment: typed times are rough


def voice_during(segments: Sequence[Segment], stretch: Stretch) -> int | None:
    """The voice whose speech fits the stretch best. Where two speak throughout, it is the one that ends with it."""
    inside: dict[int, float] = {}
    outside: dict[int, float] = {}
    for each in segments:
        if (shared_s := _shared_s(each, stretch)) > 0:
            inside[each.voice] = inside.get(each.voice, 0) + shared_s
            outside[each.voice] = outside.get(each.voice, 0) + each.end_s - each.start_s - shared_s
    return max(inside, key=lambda voice: inside[voice] - 0.02 * outside[voice], default=None)


def moved(segments: Sequence[Segment], stretch: Stretch, voice: int, to: int) -> list[Segment]:
    """One voice's speech in the stretch goes to another. A divided segment's larger part keeps its features."""
    found = []
    for each in segments:
        if each.voice != voice or _shared_s(each, stretch) <= 0:
            found.append(each)
            continue
        start_s = stretch.start_s if stretch.start_s - each.start_s > _SLIVER_S else each.start_s
        end_s = stretch.end_s if each.end_s - stretch.end_s > _SLIVER_S else each.end_s
        for first_s, last_s, owner in (
            (each.start_s, start_s, voice),
            (start_s, end_s, to),
            (end_s, each.end_s, voice),
        ):
            if last_s > first_s:
                features = each.features if last_s - first_s > (each.end_s - each.start_s) / 2 else {}
                found.append(replace(each, start_s=first_s, end_s=last_s, features=features, voice=owner))
    return sorted(found, key=lambda each: each.start_s)


def voices_labelled(
    diarization: Diarization, parts: Sequence[Turn], label: str, stretch: Stretch | None = None
) -> list[int]:
    """Those behind a label, most heard first. `parts` are the turns of its segments."""
    own_turns(parts, label)
    seconds: dict[int, float] = {}
    for at in _chosen(diarization, parts, label, stretch):
        voice = diarization.segments[at].voice
        seconds[voice] = seconds.get(voice, 0) + parts[at].end - parts[at].start
    return sorted(seconds, key=lambda voice: -seconds[voice])


def reassigned(
    diarization: Diarization, parts: Sequence[Turn], label: str, stretch: Stretch | None, to: str | None
) -> Diarization:
    """With a label's segments in a stretch, or all of them, under another label or a new one.

    They lose their features, so that the gallery does not name them as before.
    """
    if label == to:
        raise InputError(f"that is {label} already")
    chosen, names = set(_chosen(diarization, parts, label, stretch)), dict(diarization.names)
    voice = max([diarization.spent, *(each.voice + 1 for each in diarization.segments)])
    if to:
        voice = voices_labelled(diarization, parts, to)[0]
        names |= {voice: to} if own_turns(parts, to)[0].known else {}
    found = [
        replace(each, voice=voice, features={}) if at in chosen else each
        for at, each in enumerate(diarization.segments)
    ]
    spent = max([diarization.spent, *(each.voice + 1 for each in (*diarization.segments, *found))])
    return replace(diarization, segments=found, names=names, spent=spent)


def _chosen(diarization: Diarization, parts: Sequence[Turn], label: str, stretch: Stretch | None) -> list[int]:
    chosen = [
        at
        for at, (each, part) in enumerate(zip(diarization.segments, parts, strict=True))
        if part.speaker == label and (not stretch or _shared_s(each, stretch) > (each.end_s - each.start_s) / 2)
    ]
    if not chosen:
        raise NotFoundError(f"{label} has no such turn any more")
    return chosen


def _shared_s(segment: Segment, stretch: Stretch) -> float:
    if None not in (segment.channel, stretch.channel) and segment.channel != stretch.channel:
        return 0
    return min(segment.end_s, stretch.end_s) - max(segment.start_s, stretch.start_s)
