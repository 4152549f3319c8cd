"""Find where one channel only hears another's speaker, as neighbouring headsets do."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import permutations
from typing import NamedTuple

import numpy as np
import soxr

from earmark.arrays import RATE_HZ, Floats, Mask
from earmark.audio import Source, channel_blocks, describe
from earmark.dsp.activity import moving_mean, runs
from earmark.dsp.filterbank import FRAME_SAMPLES, HOP_SAMPLES, mel_power
from earmark.timeline.segmenters import Activity

_STRETCH_FRAMES = 3000  # people move, so each stretch has its own leaks
_SPEECH_BINS = slice(3, 60)
_LEVEL_FRAMES, _SYLLABLE_FRAMES = 21, 31
_ACTIVE_DB = -20  # under a channel's loud frames
_LEAST_FRAMES = 30
_MAJORITY_FRAMES = 51
_SAME_SOUND = 0.15  # correlation; unrelated talkers stay under 0.1
_OWN_DB = 9  # over what leaks in: the channel has a speaker of its own
_TIE_DB = 1  # a sound that is equally loud in two channels goes to the first


class Bleed(NamedTuple):
    """Of each frame of a channel."""

    alone: Mask  # it holds nothing but bleed
    faint: Mask  # it is well under the channel that leaks into it

    def removed_from(self, activity: Activity, first_frame: int) -> Activity:
        """A voice that is mostly bleed stays only where the channel is too loud for that, and has no other voice."""
        frames = first_frame + np.arange(len(activity.voices))
        if not (len(frames) and len(self.alone)):
            return activity
        alone, faint = (moving_mean(each.take(frames, mode="clip"), _MAJORITY_FRAMES) > 0.5 for each in self)
        active = activity.active
        for track in active.T:
            for run in (slice(*each) for each in runs(track, _MAJORITY_FRAMES)):
                if alone[run].mean() > 0.5:
                    track[run] &= ~faint[run] & (activity.voices[run] == 1)
        active[alone] = False
        most = 1 if alone.any() else 2  # on a personal microphone, a second voice is the neighbour's
        return replace(activity, voices=active.sum(axis=1).clip(0, most), shares=activity.shares + active)


def find_bleed(source: Source) -> list[Bleed]:
    """For each channel. This reads the whole recording."""
    masks = np.concatenate(
        [np.zeros((2, describe(source).channels, 0), bool), *map(_masks, _stretches(source))], axis=2
    )
    return [Bleed(*each) for each in masks.swapaxes(0, 1)]


def _stretches(source: Source) -> Iterator[Floats]:
    """(channels, frames, bins) of power."""
    header, step = describe(source), _STRETCH_FRAMES * HOP_SAMPLES
    resampler = soxr.ResampleStream(
        header.rate, RATE_HZ, header.channels, quality="QQ" if header.rate == RATE_HZ else "LQ"
    )
    held: list[Floats] = []
    for block in channel_blocks(source):
        held.append(resampler.resample_chunk(np.ascontiguousarray(block)))
        while sum(map(len, held)) >= 1.5 * step:
            samples = np.concatenate(held)
            yield _power(samples[: step + FRAME_SAMPLES - HOP_SAMPLES])
            held = [samples[step:]]
    if sum(map(len, held)) >= FRAME_SAMPLES:
        yield _power(np.concatenate(held))


def _power(samples: Floats) -> Floats:
    return np.array([mel_power(each)[:, _SPEECH_BINS] for each in samples.T])


def _masks(power: Floats) -> Mask:
    levels_db = np.array([10 * np.log10(moving_mean(each.sum(axis=1), _LEVEL_FRAMES) + 1e-12) for each in power])
    logs = np.log(power + 1e-6 * power.mean(axis=(1, 2), keepdims=True) + 1e-20)
    ripples = logs - np.apply_along_axis(moving_mean, 1, logs, _SYLLABLE_FRAMES)
    alone, faint = masks = np.zeros((2, *levels_db.shape), bool)
    for near, far in permutations(range(len(power)), 2):
        lead_db = levels_db[near] - levels_db[far]
        louder = lead_db > (-_TIE_DB if near < far else _TIE_DB)
        active = levels_db[near] > np.percentile(levels_db[near], 98) + _ACTIVE_DB
        leading = louder & active
        if leading.sum() >= _LEAST_FRAMES and _correlation(ripples[near, leading], ripples[far, leading]) > _SAME_SOUND:
            leak_db = np.median(lead_db[leading])
            alone[far] |= louder & (lead_db > leak_db - _OWN_DB)
            faint[far] |= louder & (lead_db > leak_db / 4)
    return masks


def _correlation(first: Floats, second: Floats) -> float:
    return float((first * second).sum() / (np.linalg.norm(first) * np.linalg.norm(second) + 1e-12))
