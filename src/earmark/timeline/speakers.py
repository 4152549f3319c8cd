"""Gather a recording's segments into speakers, and name those who are enrolled."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from earmark.arrays import Arrays, Floats
from earmark.gallery import Gallery, Profile
from earmark.results import Result
from earmark.timeline.segmentation import Segment
from earmark.timeline.voices import Voice, likeness

_SAME_SPEAKER = 0.7  # likeness that makes two groups one
_NEAR_SPEAKER = 0.3  # likeness that lets a segment join the nearest speaker
_FOUNDER_S = 2.0  # the speech that a segment needs to found a speaker
_LEAST_STRAY_S = 0.75  # less than this, and like nobody, is more often a laugh or a cough than a further person
_DENYING_LLR = -2.0
_CANDIDATES = 10
_BATCH = 300  # so many segments at a time join the groups so far, which keeps time and memory linear


@dataclass(frozen=True, slots=True, eq=False)
class Heard:
    """What is kept of a segment until the recording ends."""

    start_s: float
    end_s: float
    voice: Voice
    result: Result
    features: Arrays

    @staticmethod
    def of(segment: Segment, gallery: Gallery, false_accept: float) -> "Heard":
        llr = gallery.llr([segment.features], [segment.quality])[0]
        result = gallery.decide(llr, segment.quality, top=_CANDIDATES, false_accept=false_accept)
        return Heard(segment.start_s, segment.end_s, segment.voice, result, segment.features)

    @property
    def speech_s(self) -> float:
        return self.result.quality.speech_s

    def llr(self, name: str) -> float:
        """A name that is not among the candidates gets the last one's llr, which is the most that it can have."""
        candidates = self.result.candidates
        return next((each for each in candidates if each.speaker == name), candidates[-1]).llr


@dataclass(frozen=True, eq=False)
class Speaker:
    members: list[Heard]
    voice: Voice
    name: str | None = None

    def __add__(self, other: "Speaker") -> "Speaker":
        return Speaker(self.members + other.members, self.voice + other.voice, self.name or other.name)


# The segments of one voice -> its name, if it has one.
Namer = Callable[[Sequence[Heard]], str | None]


def name_of(members: Sequence[Heard], gallery: Gallery, false_accept: float) -> str | None:
    clips = [Profile(each.features, each.result.quality) for each in members]
    return gallery.identify_pooled(clips, false_accept=false_accept).speaker


def speakers_of(heard: Sequence[Heard], namer: Namer) -> dict[Heard, Speaker]:
    """Long segments found the speakers; then each segment, in order, goes to the one it suits. Scraps are left out."""
    founders = [each for each in heard if each.speech_s >= _FOUNDER_S or each.result.speaker]
    speakers = _named(_grouped(founders), namer)
    homes = {member: speaker for speaker in speakers for member in speaker.members}
    chosen = {each: _nearest(each, speakers, homes.get(each)) for each in heard}
    for stray in _grouped([each for each in heard if chosen[each] is None]):
        if not speakers or sum(each.speech_s for each in stray.members) >= _LEAST_STRAY_S:
            chosen |= dict.fromkeys(stray.members, stray)
    return {each: speaker for each, speaker in chosen.items() if speaker}


def _grouped(heard: Sequence[Heard]) -> list[Speaker]:
    groups: list[Speaker] = []
    for start in range(0, len(heard), _BATCH):
        alone = [Speaker([each], each.voice, each.result.speaker) for each in heard[start : start + _BATCH]]
        groups = _merged(groups + alone)
    return groups


def _merged(groups: list[Speaker]) -> list[Speaker]:
    """Join the most alike pair until none is alike. Groups that were matched to different names stay apart."""

    def links(rows: Sequence[Speaker]) -> Floats:
        apart = [[row is each or _are_rivals(row, each) for each in groups] for row in rows]
        return np.where(apart, -np.inf, likeness([each.voice for each in rows], [each.voice for each in groups]))

    scores, alive = links(groups), np.ones(len(groups), bool)
    while scores.max() >= _SAME_SPEAKER:
        kept, gone = np.unravel_index(scores.argmax(), scores.shape)
        groups[kept], alive[gone] = groups[kept] + groups[gone], False
        scores[kept] = scores[:, kept] = np.where(alive, links([groups[kept]])[0], -np.inf)
        scores[gone] = scores[:, gone] = -np.inf
    return [each for each, is_alive in zip(groups, alive, strict=True) if is_alive]


def _are_rivals(first: Speaker, second: Speaker) -> bool:
    return bool(first.name and second.name and first.name != second.name)


def _named(groups: Sequence[Speaker], namer: Namer) -> list[Speaker]:
    """Each group under the name that all its speech earns; groups of one name become one."""
    speakers: dict[str | Speaker, Speaker] = {}
    for group in groups:
        named = Speaker(group.members, group.voice, namer(group.members))
        key = named.name or named
        speakers[key] = speakers[key] + named if key in speakers else named
    return list(speakers.values())


def _nearest(segment: Heard, speakers: Sequence[Speaker], home: Speaker | None) -> Speaker | None:
    """A segment keeps the name that it matched, takes none that its own speech denies, and is not its own witness."""
    if home and (len(home.members) == 1 or (home.name and home.name == segment.result.speaker)):
        return home
    possible = [each for each in speakers if not each.name or segment.llr(each.name) > _DENYING_LLR]
    if not possible:
        return None
    scores = likeness(
        [segment.voice], [each.voice - segment.voice if each is home else each.voice for each in possible]
    )
    return possible[scores.argmax()] if scores.max() >= _NEAR_SPEAKER else None
