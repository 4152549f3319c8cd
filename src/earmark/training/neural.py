"""The neural engine's whitening: it shrinks the directions in which noise, channel and wording move an embedding."""

from collections.abc import Iterable, Sequence

import numpy as np

from earmark.arrays import RATE_HZ, Floats
from earmark.clip import analyse
from earmark.corpus import Labelled, by_speaker
from earmark.engines.neural import embed
from earmark.errors import InputError
from earmark.network.runtime import Network
from earmark.parallel import ordered_map
from earmark.results import Progress, no_progress
from earmark.training.scenes import Scenery
from earmark.training.trials import hear_degraded, load_levelled

_PIECE_SAMPLES = 3 * RATE_HZ
_PIECES_PER_SPEAKER = 10
_TALKERS = 100
# (SNR range in dB, room, narrowband)
_CONDITIONS = (((3, 14), False, False), ((-6, 3), False, False), ((3, 20), False, True), ((5, 20), True, False))
_SHIFT_WEIGHT = 5  # of what a condition does to every voice alike
_POPULATION_WEIGHT = 0.4  # of what the background speakers share: more helps people like them, and no one else
_SHRINKAGE = 0.5


def fit_whitening(
    network: Network, recordings: Iterable[Labelled], noises: Sequence[Floats] = (), progress: Progress = no_progress
) -> Floats:
    speakers = [own[:_PIECES_PER_SPEAKER] for own in by_speaker(recordings).values()]
    scenery = Scenery(noises, [load_levelled(own[0]) for own in speakers[:: len(speakers) // _TALKERS + 1]], ())

    def hear(index: int) -> Floats:
        """(pieces, conditions with the clean one first, dimensions)"""
        rng, takes = np.random.default_rng(index), map(load_levelled, speakers[index])
        pieces = [piece for take in takes for piece in np.array_split(take, max(len(take) // _PIECE_SAMPLES, 1))]
        rows = []
        for piece in pieces[:_PIECES_PER_SPEAKER]:
            if (clean := analyse(piece)).quality.has_speech:
                degraded = [
                    hear_degraded(rng, piece, scenery, snr_db=rng.uniform(*snrs_db), room=room, narrow=narrow)
                    for snrs_db, room, narrow in _CONDITIONS
                ]
                rows.append([embed(network, clip) for clip in (clean, *degraded)])
        return np.array(rows)

    embeddings = []
    for done, own in enumerate(ordered_map(hear, range(len(speakers))), 1):
        embeddings += [own] if len(own) else []
        progress("Rooms and noises", done, len(speakers))
    if not embeddings:
        raise InputError("these recordings hold no speech")
    return whitening(embeddings)


def whitening(speakers: Sequence[Floats]) -> Floats:
    """From each speaker's (pieces, conditions, dimensions). Nothing is centred: a mean would not suit other people."""
    everyone = np.concatenate(speakers)
    shifts = everyone[:, 1:] - everyone[:, :1]
    nuisance = (
        _second_moment(np.concatenate([own - own.mean(axis=(0, 1)) for own in speakers]))
        + _second_moment(shifts)
        + _SHIFT_WEIGHT * _second_moment(shifts.mean(axis=0))
        + _POPULATION_WEIGHT * _second_moment(everyone)
    )
    spreads, axes = np.linalg.eigh(nuisance)
    return axes / np.sqrt(spreads / spreads.mean() + _SHRINKAGE) @ axes.T


def _second_moment(vectors: Floats) -> Floats:
    rows = vectors.reshape(-1, vectors.shape[-1])
    return rows.T @ rows / len(rows)
