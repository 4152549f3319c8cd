"""One voice of one file, summed up: what it sounds like, and where it is heard best."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from earmark.arrays import Floats, unit
from earmark.engines.base import EMBEDDING
from earmark.timeline import Segment, Stretch
from earmark.timeline.embeddings import chance_of
from earmark.timeline.excerpts import uninterrupted

_SAMPLES = 4
_GOOD_SAMPLE_S = 8
# The power of chance in a voice's mean embedding: over its segments' evidence, and for the day, room and device.
_SEGMENTS_CHANCE, _OCCASION_CHANCE = 1.35, 0.2


class Sample(NamedTuple):
    merit: float
    place: int  # of its segment among the file's
    stretch: Stretch


class Appearance(NamedTuple):
    number: int  # within its file
    speech_s: float
    evidence: float  # the power of the speaker's part of the embedding over that of chance
    embedding: Floats  # empty if the voice never speaks alone
    samples: list[Sample]  # best first; never none


def appearances_of(segments: Sequence[Segment]) -> list[Appearance]:
    places: dict[int, list[int]] = {}
    for place, segment in enumerate(segments):
        places.setdefault(segment.voice, []).append(place)
    return [_appearance(segments, own) for own in places.values()]


def _appearance(segments: Sequence[Segment], places: list[int]) -> Appearance:
    number, speech_s = segments[places[0]].voice, sum(segments[at].end_s - segments[at].start_s for at in places)
    solo = [at for at in places if segments[at].features]
    if not solo:
        longest = max(places, key=lambda at: segments[at].end_s - segments[at].start_s)
        return Appearance(number, speech_s, 0, np.zeros(0), [Sample(0, longest, _stretch(segments[longest]))])
    qualities = [segments[at].quality for at in solo]
    embeddings = np.array([segments[at].features[EMBEDDING] for at in solo])
    lengths_s, snrs_db = np.array([(each.speech_s, each.snr_db) for each in qualities]).T
    embedding = unit(lengths_s @ embeddings)
    evidence = 1 / (_SEGMENTS_CHANCE / sum(1 / chance_of(each) for each in qualities) + _OCCASION_CHANCE)
    # Clean, and like the rest.
    rates = np.interp(snrs_db, (-5, 30), (0.1, 1)) * (embeddings @ embedding).clip(0.01) ** 2
    samples = []
    for best in np.argsort(-rates * np.minimum(lengths_s, _GOOD_SAMPLE_S))[: 2 * _SAMPLES].tolist():
        whole = _stretch(segments[solo[best]])
        others = [
            _stretch(each)
            for each in segments
            if each.start_s < whole.end_s and each.end_s > whole.start_s and each is not segments[solo[best]]
        ]
        if alone := max(uninterrupted(whole, others), key=lambda each: each.length_s, default=None):
            samples.append(
                Sample(float(rates[best]) * min(alone.length_s, lengths_s[best], _GOOD_SAMPLE_S), solo[best], alone)
            )
    samples = sorted(samples, key=lambda each: -each.merit)[:_SAMPLES] or [
        Sample(0, solo[0], _stretch(segments[solo[0]]))
    ]
    return Appearance(number, speech_s, evidence, embedding, samples)


def _stretch(segment: Segment) -> Stretch:
    return Stretch(segment.start_s, segment.end_s, segment.channel)
