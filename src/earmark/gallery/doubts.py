"""Which clips offered for one speaker are clearly someone else."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from earmark.arrays import Arrays, Floats, Mask
from earmark.calibration import Calibration
from earmark.engines.base import Engine
from earmark.gallery.scoring import Gallery
from earmark.store import Profile

# The llr below which a clip is clearly another person, by the SNR of the noisier side. Calibration is less sure in
# noise, and a poor clip of the right person must not be turned away.
SNRS_DB, CLEARLY_ANOTHER_LLR = (5.0, 20.0), (-4.5, -3.0)
MAX_ANCHORS = 7


class Offer(NamedTuple):
    features: Arrays
    statistics: Profile


def unlike_the_enrolled(speaker: Gallery, offers: Sequence[Offer]) -> Mask:
    snrs_db = np.minimum([each.statistics.quality.snr_db for each in offers], speaker.enrolments[0].snr_db)
    return _llr(speaker, offers) < np.interp(snrs_db, SNRS_DB, CLEARLY_ANOTHER_LLR)


def unlike_the_rest(engine: Engine, calibration: Calibration, offers: Sequence[Offer]) -> Mask:
    """For a first enrolment. The speaker is the voice that most clips share; in a tie, the earliest one's."""
    if len(offers) < 2:
        return np.zeros(len(offers), bool)

    def voice_of(members: Sequence[int]) -> Gallery:
        statistics = [offers[index].statistics for index in members]
        return Gallery.from_statistics(engine, {"": statistics}, calibration=calibration)

    # Leaving one out would not do: two clips of an intruder vouch for each other.
    anchors = np.linspace(0, len(offers) - 1, min(len(offers), MAX_ANCHORS)).astype(int)
    groups = [(_llr(voice_of([anchor]), offers) > 0) | (np.arange(len(offers)) == anchor) for anchor in anchors]
    core = max(groups, key=np.count_nonzero)
    return ~core if core.all() else ~core & unlike_the_enrolled(voice_of(np.flatnonzero(core).tolist()), offers)


def _llr(speaker: Gallery, offers: Sequence[Offer]) -> Floats:
    return speaker.llr([each.features for each in offers], [each.statistics.quality for each in offers])[:, 0]
