"""Name a recording's voices, each from all that it says alone."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from earmark.engines.base import Profile
from earmark.gallery import Gallery
from earmark.plumbing.parallel import checkpoint
from earmark.results import Result
from earmark.timeline.clustering import Count
from earmark.timeline.segmentation import Segment

_DENYING_LLR = -2.0
_CANDIDATES = 10
# Pooling evens out the luck that gets a stranger's clip named: it happens at under half of the calibration's rate.
_POOLED_RATE_FACTOR = 2


class Naming(NamedTuple):
    name: str | None
    llr: float | None  # the segment's own: for its name, or else for the nearest enrolled person


def names_of(
    segments: Sequence[Segment], gallery: Gallery, false_accept: float, count: Count, given: Mapping[int, str]
) -> list[Naming]:
    """A segment takes its voice's name unless its own speech denies it, and that name was not `given`.

    A wanted number of voices is kept.
    """
    results = [_identified(each, gallery, false_accept) for each in segments]
    of_voice = _names_of_voices(segments, gallery, false_accept, count.least)
    pinned = {voice: name for voice, name in given.items() if voice in of_voice and name in gallery.names}
    of_voice |= pinned
    labels = {name or voice for voice, name in of_voice.items()}
    namings = []
    for segment, result in zip(segments, results, strict=True):
        name, has_room = of_voice[segment.voice], segment.voice in labels or len(labels) < count.most
        if result and segment.voice not in pinned:
            if result.speaker in labels and count.least == 1:
                name = result.speaker
            elif name and _llr(result, name) < _DENYING_LLR and has_room:
                labels.add(segment.voice)
                name = None
        namings.append(Naming(name, (_llr(result, name) if name else result.llr) if result else None))
    return namings


def identify_voice(features: Sequence[Profile], gallery: Gallery, false_accept: float) -> Result:
    """From the features of all its segments."""
    rate = min(_POOLED_RATE_FACTOR * false_accept, (1 + false_accept) / 2) if len(features) > 1 else false_accept
    return gallery.identify_pooled(features, false_accept=rate)


def _identified(segment: Segment, gallery: Gallery, false_accept: float) -> Result | None:
    checkpoint()
    if not (segment.features and segment.quality.has_speech and gallery.names):
        return None
    llr = gallery.llr([segment.features], [segment.quality])[0]
    result = gallery.decide(llr, segment.quality, top=_CANDIDATES, false_accept=false_accept)
    return result if result.candidates else None


def _llr(result: Result, name: str) -> float:
    """A name that is not among the candidates gets the last one's llr, which is the most that it can have."""
    return next((each for each in result.candidates if each.speaker == name), result.candidates[-1]).llr


def _names_of_voices(
    segments: Sequence[Segment], gallery: Gallery, false_accept: float, least: int
) -> dict[int, str | None]:
    """Voices of one name become one person, as long as that leaves the `least` number of them. The surest go first."""
    features: dict[int, list[Profile]] = {}
    for each in segments:
        if each.features and gallery.names:
            features.setdefault(each.voice, []).append(Profile(each.features, each.quality))
    results = {voice: identify_voice(own, gallery, false_accept) for voice, own in features.items()}
    names: dict[int, str | None] = dict.fromkeys(each.voice for each in segments)
    spare = len(names) - least
    for voice in sorted(results, key=lambda voice: -(results[voice].llr or 0)):
        name = results[voice].speaker
        is_twin = name is not None and name in names.values()
        if not is_twin or spare > 0:
            names[voice], spare = name, spare - is_twin
    return names
