"""Tell whether a clip clearly holds more than one voice, at next to no cost where it does not."""

import numpy as np

from earmark.arrays import FRAMES_PER_S, Floats, Ints
from earmark.clip import Clip
from earmark.dsp.cepstra import cosine_basis
from earmark.dsp.filterbank import BINS
from earmark.engines.base import Engine
from earmark.timeline.voices import sketch_of

_CELL_FRAMES = 25
_LEAST_CELLS = 8  # of speech, for each voice
_STRETCH_FRAMES = 20 * FRAMES_PER_S
_CEPSTRA = cosine_basis(BINS, 21)[:, 1:]
_SNRS_DB, _SUSPICIOUS_CONTRASTS = (0, 5, 15), (26, 18, 15.5)  # changing noise makes contrast too
_PROBE_FRAMES = 120
_PLAINLY_ALIKE = 0.25  # the cosine of two probes' sketches
_CROSS_SHARE = 0.45  # of the likeness within each side: below it, the sides are two voices


def has_several_voices(clip: Clip, engine: Engine) -> bool:
    """The average spectrum points to the two most different parts of each stretch; the engine hears only those."""
    speech = np.flatnonzero(clip.speech)
    if len(speech) < 2 * _LEAST_CELLS * _CELL_FRAMES:
        return False
    suspicious = np.interp(clip.quality.snr_db, _SNRS_DB, _SUSPICIOUS_CONTRASTS)
    for frames in np.array_split(speech, -(-len(speech) // _STRETCH_FRAMES)):
        contrast, inside = _oddest_part(clip.restored[frames] @ _CEPSTRA)
        outside = max(frames[: inside.start], frames[inside.stop :], key=len)
        if contrast > suspicious and _differ(clip, engine, frames[inside], outside):
            return True
    return False


def _oddest_part(cepstra: Floats) -> tuple[float, slice]:
    """The run of frames whose mean is furthest from the rest's, and Hotelling's statistic for it, counted in cells."""
    centred = cepstra - cepstra.mean(axis=0)
    variances, axes = np.linalg.eigh(centred.T @ centred / len(centred))
    count = len(centred) // _CELL_FRAMES
    cells = centred[: count * _CELL_FRAMES].reshape(count, _CELL_FRAMES, -1).mean(axis=1)
    sums = np.pad((cells @ axes / np.sqrt(np.abs(variances) + 1e-6)).cumsum(axis=0), [(1, 0), (0, 0)])
    starts, stops = np.triu_indices(count + 1, _LEAST_CELLS)
    leaves_enough = np.maximum(starts, count - stops) >= _LEAST_CELLS
    starts, stops = starts[leaves_enough], stops[leaves_enough]
    sizes = stops - starts
    contrasts = ((sums[stops] - sums[starts]) ** 2).sum(axis=1) * count / (sizes * (count - sizes))
    best = contrasts.argmax()
    return float(contrasts[best]), slice(starts[best] * _CELL_FRAMES, stops[best] * _CELL_FRAMES)


def _differ(clip: Clip, engine: Engine, first: Ints, second: Ints) -> bool:
    def probe(frames: Ints, side: int) -> Floats:
        """The speech just before (0) or after (1) the middle of these frames."""
        middle = len(frames) // 2
        part = frames[middle:][:_PROBE_FRAMES] if side else frames[:middle][-_PROBE_FRAMES:]
        window = clip.window(part[0], part[-1] + 1)
        return sketch_of(window, engine.features(window))

    one, other = probe(first, 0), probe(second, 1)
    if one @ other > _PLAINLY_ALIKE:
        return False
    one_more, other_more = probe(first, 1), probe(second, 0)
    within = (one @ one_more + other @ other_more) / 2
    return bool((one + one_more) @ (other + other_more) / 4 < _CROSS_SHARE * within)
