"""Which clips offered for one speaker are clearly someone else."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from earmark.arrays import Arrays, Floats, Mask
from earmark.calibration import Calibration
from earmark.engines.base import Engine
from earmark.gallery.scoring import Gallery
from earmark.store import Profile

# A calibrated llr falls below -x for at most a share exp(-x) of honest clips, however noisy: noise pulls it to 0.
CLEARLY_ANOTHER_LLR = -5.0
MAX_ANCHORS = 7


class Offer(NamedTuple):
    features: Arrays
    statistics: Profile


def unlike_the_enrolled(speaker: Gallery, offers: Sequence[Offer]) -> Mask:
    return _llr(speaker, offers) < CLEARLY_ANOTHER_LLR


def unlike_the_rest(engine: Engine, calibration: Calibration, offers: Sequence[Offer]) -> Mask:
    """For a first enrolment. The speaker is the voice that most clips share; in a tie, the earliest one's."""
    if len(offers) < 2:
        return np.zeros(len(offers), bool)

    def against(members: Sequence[int]) -> Floats:
        statistics = [offers[index].statistics for index in members]
        return _llr(Gallery.from_statistics(engine, {"": statistics}, calibration=calibration), offers)

    # Leaving one out would not do: two clips of an intruder vouch for each other.
    anchors = np.linspace(0, len(offers) - 1, min(len(offers), MAX_ANCHORS)).astype(int)
    groups = [(against([anchor]) > 0) | (np.arange(len(offers)) == anchor) for anchor in anchors]
    core = max(groups, key=np.count_nonzero)
    return ~core if core.all() else ~core & (against(np.flatnonzero(core).tolist()) < CLEARLY_ANOTHER_LLR)


def _llr(speaker: Gallery, offers: Sequence[Offer]) -> Floats:
    return speaker.llr([each.features for each in offers], [each.statistics.quality for each in offers])[:, 0]
