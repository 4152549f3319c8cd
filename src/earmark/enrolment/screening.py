"""Which clips offered for one speaker would spoil their voiceprint, or give one voice two names."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from earmark.arrays import FRAMES_PER_S, Arrays, Floats, Mask
from earmark.calibration import Calibration, narrowness
from earmark.clip import Clip
from earmark.engines.base import Engine, Profile
from earmark.gallery.reasons import TIE_LLR
from earmark.gallery.scoring import Gallery

# The llr below which a clip is clearly another person, by the SNR of the noisier side. A poor clip of the right
# person must not be turned away, and a narrow band counts as poor.
SNRS_DB, CLEARLY_ANOTHER_LLR = (5.0, 20.0), (-3.0, -1.0)
MAX_ANCHORS = 7
# What the detector takes for speech in music or a crowd is faint, or a small share of a long clip.
_FAINT_DB = -2.0
_SPARSE_SHARE, _SPARSE_DB, _LONG_FRAMES = 0.3, 8.0, 10 * FRAMES_PER_S


class Offer(NamedTuple):
    features: Arrays
    statistics: Profile


def unfit(clip: Clip, *, has_channels: bool) -> str | None:
    """What is wrong with a clip whoever speaks in it, and the way out."""
    quality = clip.quality
    if not quality.has_speech:
        return "holds no speech: leave it out"
    is_sparse = len(clip.speech) > _LONG_FRAMES and clip.speech.mean() < _SPARSE_SHARE
    if quality.snr_db < (_SPARSE_DB if is_sparse else _FAINT_DB):
        return "holds music or noise, and no clear voice: choose a range in which the person speaks"
    if quality.several_voices:
        return f"holds several voices: choose {'a channel, ' * has_channels}a range or a voice of its timeline"
    return None


def rivals(everyone: Gallery, name: str, offers: Sequence[Offer]) -> list[str | None]:
    """For each clip, any other enrolled person whose voice it seems to be."""
    if not set(everyone.names) - {name}:
        return [None] * len(offers)
    clips = [Profile(each.features, each.statistics.quality) for each in offers]
    if name not in everyone.names:
        # The clips are one chance together, so that few newcomers are taken for someone else.
        result = everyone.identify_pooled(clips)
        is_known = result.llr is not None and result.threshold is not None and result.llr > result.threshold
        return [result.candidates[0].speaker if is_known else None] * len(offers)
    llrs, own = everyone.llr(*zip(*clips, strict=True)), everyone.names.index(name)
    return [everyone.names[row.argmax()] if row.max() > max(row[own] + TIE_LLR, 0) else None for row in llrs]


def unlike_the_enrolled(speaker: Gallery, offers: Sequence[Offer]) -> Mask:
    *offered_db, enrolled_db = (
        min(each.snr_db, np.interp(narrowness(each.bandwidth_hz), (0, 1), SNRS_DB[::-1]))
        for each in (*(offer.statistics.quality for offer in offers), speaker.enrolments[0])
    )
    return _llr(speaker, offers) < np.interp(np.minimum(offered_db, enrolled_db), SNRS_DB, CLEARLY_ANOTHER_LLR)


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
