"""Simulated populations as score matrices."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from earmark.arrays import Floats, Ints, Mask
from earmark.calibration import clip_terms
from earmark.engines.base import Engine
from earmark.gallery import Gallery
from earmark.training.simulation import LINES, Person, Population

_BATCH_CLIPS = 64
_RECORDED_WEIGHT = 4  # beside each simulated set-up


@dataclass(frozen=True)
class Trials:
    """Every clip against every speaker of one population."""

    scores: Floats  # (clips, speakers)
    truth: Ints  # (clips,), the column of each one's speaker
    other_day: Mask  # (clips,)
    clips: Floats  # their terms
    speakers: Floats  # likewise
    weight: float = 1


def trials_of(engine: Engine, corpus: Sequence[Population]) -> list[Trials]:
    """Within each population, and with people who enrolled over a line heard as recorded.

    Never across corpora, where strangers would be too easy to tell apart.
    """
    recorded, *others = corpus
    trials = [_score(engine, recorded.people, _RECORDED_WEIGHT)]
    probes = {person.number: person.probes for person in recorded.people}
    for population in others:
        trials.append(_score(engine, population.people, 1))
        if population.set_up in LINES:
            crossed = [person._replace(probes=probes.get(person.number, [])[::2]) for person in population.people]
            trials.append(_score(engine, crossed, 0.3))
    return trials


def _score(engine: Engine, people: Sequence[Person], weight: float) -> Trials:
    gallery = Gallery.from_statistics(engine, {str(person.number): person.enrolment for person in people})
    probes = [probe for person in people for probe in person.probes]
    features = [probe.profile.arrays for probe in probes]
    return Trials(
        np.vstack([gallery.scores(features[i : i + _BATCH_CLIPS]) for i in range(0, len(features), _BATCH_CLIPS)]),
        np.repeat(np.arange(len(people)), [len(person.probes) for person in people]),
        np.array([probe.other_day for probe in probes]),
        clip_terms([probe.profile.quality for probe in probes]),
        gallery.terms,
        weight,
    )
