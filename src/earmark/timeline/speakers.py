"""Gather a recording's segments into speakers, and name those who are enrolled."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from earmark.gallery import Gallery
from earmark.results import Result
from earmark.timeline.segmentation import Segment
from earmark.timeline.voices import Voice, likeness, total

SAME_SPEAKER = 0.75
FOUNDER_S = 2.0
JOIN = 0.45
POOLING = 0.0
LLR_WEIGHT = 0.02
NEUTRAL = 4.0
MINOR = 0.3
_CANDIDATES = 10
_BATCH = 300  # so many segments at a time join the groups so far, which keeps time and memory linear


@dataclass(frozen=True, slots=True, eq=False)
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

    @property
    def speech_s(self) -> float:
        return self.result.quality.speech_s

    def llr(self, name: str) -> float:
        """A name that is not among the candidates gets the last one's llr, which is the most that it can have."""
        candidates = self.result.candidates
        return next((each for each in candidates if each.speaker == name), candidates[-1]).llr


@dataclass(eq=False)
class Speaker:
    members: list[Heard]
    voice: Voice
    name: str | None = None

    def __add__(self, other: "Speaker") -> "Speaker":
        return Speaker(self.members + other.members, self.voice + other.voice, self.name or other.name)


def speakers_of(heard: Sequence[Heard]) -> list[Speaker]:
    """The speaker of each segment. Long segments found the speakers; then every segment goes to the one it suits."""
    speakers = _named(_grouped([each for each in heard if each.speech_s >= FOUNDER_S or each.result.speaker]))
    home = {member: speaker for speaker in speakers for member in speaker.members}
    chosen = {each: _suited(each, speakers, home.get(each)) for each in heard}
    for speaker in _grouped([each for each in heard if chosen[each] is None]):
        chosen |= dict.fromkeys(speaker.members, speaker)
    return [speaker for speaker in chosen.values() if speaker]


def _grouped(heard: Sequence[Heard]) -> list[Speaker]:
    groups: list[Speaker] = []
    for start in range(0, len(heard), _BATCH):
        groups = _merged(
            groups + [Speaker([each], each.voice, each.result.speaker) for each in heard[start : start + _BATCH]]
        )
    return groups


def _merged(groups: list[Speaker]) -> list[Speaker]:
    """Join the most alike pair until none is alike. Groups that were matched to different names stay apart."""

    def links(rows: Sequence[Speaker]) -> np.ndarray:
        apart = [
            [bool(row.name and each.name) and row.name != each.name or row is each for each in groups] for row in rows
        ]
        return np.where(apart, -np.inf, likeness([each.voice for each in rows], [each.voice for each in groups]))

    scores, alive = links(groups), np.ones(len(groups), bool)
    while scores.max() >= SAME_SPEAKER:
        kept, gone = np.unravel_index(scores.argmax(), scores.shape)
        groups[kept], alive[gone] = groups[kept] + groups[gone], False
        scores[kept] = scores[:, kept] = np.where(alive, links([groups[kept]])[0], -np.inf)
        scores[gone] = scores[:, gone] = -np.inf
    return [each for each, is_alive in zip(groups, alive, strict=True) if is_alive]


def _named(groups: Sequence[Speaker]) -> list[Speaker]:
    """Each group under the name that all its speech earns; groups of one name become one."""
    speakers: dict[object, Speaker] = {}
    for group in groups:
        group.name = _name(group.members)
        key = group.name or group
        speakers[key] = speakers[key] + group if key in speakers else group
    return list(speakers.values())


def _name(members: Sequence[Heard]) -> str | None:
    weights = np.array([each.speech_s for each in members])
    weights /= weights.sum()
    names = sorted({each.result.candidates[0].speaker for each in members if each.result.candidates})
    if not names:
        return None
    margins = np.array([[each.llr(name) - each.result.threshold for each in members] for name in names]) @ weights
    # A mean over several segments has less chance in it than one segment, so it may fall short by a little.
    allowance = POOLING * (1 - np.linalg.norm(weights))
    return names[margins.argmax()] if margins.max() + allowance > 0 else None


def _suited(segment: Heard, speakers: Sequence[Speaker], home: Speaker | None) -> Speaker | None:
    if home and len(home.members) == 1 and (home.name or segment.speech_s > ALONE_S):
        return home
    others = [each for each in speakers if each.members != [segment]]
    if not others:
        return home
    voices = [each.voice - segment.voice if each is home else each.voice for each in others]
    scores = likeness([segment.voice], voices)[0]
    scores += [LLR_WEIGHT * (np.clip(segment.llr(each.name), -15, 15) - NEUTRAL) if each.name else 0 for each in others]
    scores -= [MINOR / (1 + each.evidence) for each in voices]
    return others[scores.argmax()] if scores.max() >= JOIN else home


ALONE_S = 4.0
