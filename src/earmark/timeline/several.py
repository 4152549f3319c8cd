"""Tell whether a clip clearly holds more than one voice: its pieces then fall into two groups that are far apart."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from earmark.arrays import Floats, Ints
from earmark.clip import Clip
from earmark.dsp.cepstra import cosine_basis
from earmark.dsp.filterbank import BINS
from earmark.dsp.restorer import STRETCH_FRAMES
from earmark.engines.base import Engine
from earmark.timeline.embeddings import embedding_of

_VOICE_FRAMES = 200  # of speech: the least that counts as a voice
_PIECE_FRAMES = (100, 150)  # of speech; pieces are spread over the clip
_PIECES = (16, 40)  # at most: of a clip, and of one so long that they would miss most of it
_CROSS_SHARE = 0.48  # of the cosine within each group: below it, the groups are two voices
_USUAL_COSINE = 0.5  # within a voice, for a channel that holds just one piece

_CELL_FRAMES, _MOST_CELLS = 25, 100
_CEPSTRA = cosine_basis(BINS, 21)[:, 1:]
_SNRS_DB, _SUSPICIOUS_CONTRASTS = (0, 5, 15), (23, 16, 14)  # changing noise makes contrast too
_PLAINLY_ALIKE = 0.33  # the cosine of two pieces


def has_several_voices(clip: Clip, engine: Engine, *, quick: bool = False) -> bool:
    """This embeds up to a minute of the clip again. With `quick`, it does so only where there is a sign of a change."""
    speech = np.flatnonzero(clip.speech)
    if len(speech) < 2 * _VOICE_FRAMES or (quick and not _may_change(clip, engine, speech)):
        return False
    embeddings = _pieces(clip, engine, speech)
    centred = embeddings - embeddings.mean(axis=0)
    ordered = embeddings[np.argsort(np.linalg.eigh(centred @ centred.T)[1][:, -1])]
    return any(_are_apart(ordered[:cut], ordered[cut:]) for cut in range(2, len(ordered) - 1))


def are_different_voices(clips: Sequence[Clip], engine: Engine) -> bool:
    """Whether any two of these clips, such as the channels of a call, are clearly two people."""
    spoken = [(clip, np.flatnonzero(clip.speech)) for clip in clips if clip.speech.sum() >= _PIECE_FRAMES[0]]
    groups = [_pieces(clip, engine, speech) for clip, speech in spoken] if len(spoken) > 1 else []
    return any(_are_apart(*pair) for pair in combinations(groups, 2))


def _pieces(clip: Clip, engine: Engine, speech: Ints) -> Floats:
    count = np.clip(len(speech) // (4 * _PIECE_FRAMES[1]), *_PIECES)
    parts = np.array_split(speech, min(len(speech) // _PIECE_FRAMES[0], count))
    return np.array([_embedding(clip, engine, part) for part in parts])


def _embedding(clip: Clip, engine: Engine, frames: Ints) -> Floats:
    """Of one piece from the middle of these frames."""
    piece = frames[max(len(frames) - _PIECE_FRAMES[1], 0) // 2 :][: _PIECE_FRAMES[1]]
    window = clip.window(piece[0], piece[-1] + 1)
    return embedding_of(window, engine.features(window))


def _are_apart(first: Floats, second: Floats) -> bool:
    cosines = ((each @ each.T)[np.triu_indices(len(each), 1)] for each in (first, second))
    within = [max(each.mean(), 0) if len(each) else _USUAL_COSINE for each in cosines]
    return bool((first @ second.T).mean() < _CROSS_SHARE * np.sqrt(np.prod(within)))


def _may_change(clip: Clip, engine: Engine, speech: Ints) -> bool:
    """The average spectrum points to the two most different parts, and the engine embeds a piece of each."""
    contrast, inside = _oddest_part(clip.restored[speech] @ _CEPSTRA)
    parts = []
    if contrast > np.interp(clip.quality.snr_db, _SNRS_DB, _SUSPICIOUS_CONTRASTS):
        parts += [speech[inside], max(speech[: inside.start], speech[inside.stop :], key=len)]
    # The restorer evens out each stretch of a long clip on its own, which hides a change between two of them.
    if (stretches := -(-len(clip.speech) // STRETCH_FRAMES)) > 1:
        parts += np.array_split(speech, min(stretches, len(speech) // _VOICE_FRAMES, _PIECES[0] // 2))
    if not parts:
        return False
    embeddings = np.array([_embedding(clip, engine, part) for part in parts])
    return bool((embeddings @ embeddings.T).min() < _PLAINLY_ALIKE)


def _oddest_part(cepstra: Floats) -> tuple[float, slice]:
    """The run of frames whose mean is furthest from the rest's, and Hotelling's statistic for it, counted in cells."""
    centred = cepstra - cepstra.mean(axis=0)
    variances, axes = np.linalg.eigh(centred.T @ centred / len(centred))
    size = max(len(centred) // _MOST_CELLS, _CELL_FRAMES)
    count, least = len(centred) // size, -(-_VOICE_FRAMES // size)
    cells = centred[: count * size].reshape(count, size, -1).mean(axis=1)
    sums = np.pad((cells @ axes / np.sqrt(np.abs(variances) + 1e-6)).cumsum(axis=0), [(1, 0), (0, 0)])
    starts, stops = np.triu_indices(count + 1, least)
    leaves_enough = np.maximum(starts, count - stops) >= least
    starts, stops = starts[leaves_enough], stops[leaves_enough]
    sizes = stops - starts
    contrasts = ((sums[stops] - sums[starts]) ** 2).sum(axis=1) * count / (sizes * (count - sizes))
    best = contrasts.argmax()
    return float(contrasts[best]) * size / _CELL_FRAMES, slice(starts[best] * size, stops[best] * size)
