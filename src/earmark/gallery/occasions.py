"""How much each of a speaker's recordings counts: ten from one sitting tell little more than three."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from earmark.arrays import Floats, Ints
from earmark.engines.base import EmbeddingEngine, Engine, Profile
from earmark.gallery.scoring import combine
from earmark.store import StoredRecording

OCCASION_S = 3 * 3600  # recordings that were added within this time of an occasion's first belong to it
_HALF_FULL = 1.0  # an occasion with this much worth counts half of what any can


class Held(NamedTuple):
    """One recording of a speaker."""

    statistics: Profile
    added_s: float
    is_learnt: bool = False

    @staticmethod
    def of(recording: StoredRecording, statistics: Profile) -> Held:
        return Held(statistics, recording.added_s, recording.learnt)


def occasions_of(added_s: Sequence[float]) -> Ints:
    numbers, began_s, number = np.zeros(len(added_s), int), -np.inf, -1
    for at in np.argsort(added_s).tolist():
        if added_s[at] - began_s > OCCASION_S:
            began_s, number = added_s[at], number + 1
        numbers[at] = number
    return numbers


def weights_of(held: Sequence[Held], worths: Floats) -> Floats:
    """Factors on the worth that the engine gives each. What was learnt never outweighs what was enrolled."""
    is_learnt = np.array([each.is_learnt for each in held])
    occasions = 2 * occasions_of([each.added_s for each in held]) + is_learnt
    weights = 1 / (_HALF_FULL + np.bincount(occasions, worths)[occasions])
    enrolled, learnt = ((weights * worths)[each].sum() for each in (~is_learnt, is_learnt))
    weights[is_learnt] *= min(enrolled / (learnt or 1), 1)
    return weights / weights[~is_learnt].min(initial=weights.max())  # a single sitting stays as it is


def voiceprint_of(engine: Engine, held: Sequence[Held]) -> Profile:
    """An engine that cannot weigh recordings gets the enrolled ones, as they are."""
    if not isinstance(engine, EmbeddingEngine):
        return combine(engine, [each.statistics for each in held if not each.is_learnt])
    weights = weights_of(held, np.array([engine.worth(each.statistics.quality) for each in held]))
    weighed = [
        each.statistics._replace(arrays={name: array * weight for name, array in each.statistics.arrays.items()})
        for each, weight in zip(held, weights.tolist(), strict=True)
    ]
    return combine(engine, weighed)
