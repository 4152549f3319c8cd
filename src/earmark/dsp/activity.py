"""Which frames hold speech."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from earmark.arrays import Floats, Ints, Mask

_INAUDIBLE_DB = -75  # under the loudest frame
_SMOOTHING_FRAMES = 9
# A stretch must peak above this probability. A longer clip gives noise more chances, so it asks for more.
_CLIP_FRAMES, _LEAST_PEAK = (500, 1500, 6000), (0.4, 0.6, 0.75)
_LEAST_FAINT_PEAK = (0.1, 0.2, 0.75)
_SHARE_OF_BEST_PEAK = 0.7  # beside clear speech, doubtful stretches add nothing
_SHARE_OF_PEAK_AT_EDGES = 0.6
# Without its bass, as on two-way radio, a single word is much like a bark, and the detector is less sure of it.
_BASS_DB, _EXPONENTS = (-22, -12), (0.4, 1)


def audible_frames(power: Floats) -> Mask:
    """Frames of (frames, bins) power that are not digital silence."""
    levels = power.sum(axis=1)
    return levels > max(levels.max(initial=0) * 10 ** (_INAUDIBLE_DB / 10), 1e-9)


def moving_sum(values: Floats | Mask, frames: int) -> Floats:
    """The sum over an odd number of frames centred on each one."""
    return np.convolve(values, np.ones(frames, np.float32))[frames // 2 :][: len(values)]


def moving_mean(values: Floats | Mask, frames: int) -> Floats:
    """Over those of an odd number of frames, centred on each one, that exist."""
    return moving_sum(values, frames) / moving_sum(np.ones(len(values), np.float32), frames)


def moving_max(values: Floats, frames: int) -> Floats:
    return sliding_window_view(np.pad(values, frames // 2, "edge"), frames).max(axis=1)


def runs(mask: Mask, bridged_frames: int = 0) -> Ints:
    """(runs, 2): where each run of true frames starts and stops. A gap of up to `bridged_frames` ends none."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    gaps = np.flatnonzero(edges[2::2] - edges[1:-1:2] <= bridged_frames)
    return np.delete(edges, [2 * gaps + 1, 2 * gaps + 2]).reshape(-1, 2)


def speech_frames(probability: Floats, bass_db: float = 0, *, faint: bool = False) -> Mask:
    """Turn each frame's probability of speech into stretches of it. `faint` takes far less for speech."""
    if not len(probability):
        return np.zeros(0, bool)
    probability = probability ** np.interp(bass_db, _BASS_DB, _EXPONENTS)
    smooth = moving_sum(probability, _SMOOTHING_FRAMES) / _SMOOTHING_FRAMES
    peak = max(
        np.interp(len(smooth), _CLIP_FRAMES, _LEAST_FAINT_PEAK if faint else _LEAST_PEAK),
        _SHARE_OF_BEST_PEAK * smooth.max(),
    )
    likely = smooth > _SHARE_OF_PEAK_AT_EDGES * peak
    stretch = np.cumsum(~likely)
    return likely & (np.bincount(stretch, smooth > peak) > 0)[stretch]
