"""The gmm engine's model: a mixture of clean speech, the directions of nuisance, and the embedding's projection."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from earmark.arrays import RATE_HZ, Floats
from earmark.clip import analyse
from earmark.corpus import Recording, by_speaker
from earmark.dsp import synthesis
from earmark.dsp.cepstra import cosine_basis
from earmark.engines.gmm.bands import BANDS, log_bands
from earmark.engines.gmm.engine import supervector
from earmark.engines.gmm.evidence import Evidence, gather, total
from earmark.engines.gmm.model import Model
from earmark.errors import InputError
from earmark.plumbing.parallel import ordered_map
from earmark.results import Progress, no_progress
from earmark.stats import full_gmm, gmm
from earmark.training.augmentation import Augmenter, random_channel
from earmark.training.simulation import add_background, load_levelled

COMPONENTS = 128
NUISANCE_DIRECTIONS = 12
EMBEDDING_SIZE = 128
_NUISANCE_SCALE = 3  # its measured size is too small: every shift behind it was shrunk by MAP
_RELEVANCE = 8
_FILES_PER_SPEAKER = 12
_FRAMES_PER_FILE = 200
_TALKERS = 40  # for babble
_CHANNEL_CEPSTRA = 5  # these describe a recording's channel, and are taken out of its frames
_FIRST_CEPSTRA = 28


def fit_model(
    recordings: Iterable[Recording],
    noises: Sequence[Floats] = (),
    *,
    components: int = COMPONENTS,
    progress: Progress = no_progress,
) -> Model:
    """From clean recordings of many speakers. Synthetic noises, babble and rooms always join `noises`."""
    speakers = [own[:_FILES_PER_SPEAKER] for own in by_speaker(recordings).values()]
    frames = []
    for own in ordered_map(_clean_frames, speakers):
        frames.append(own)
        progress("Background speech", len(frames), len(speakers))
    if len(speakers) < 2 or sum(map(len, frames)) < 50 * components:
        raise InputError("too little background speech: give minutes of it, from many speakers")
    model = _fit_mixture(np.concatenate(frames), components)
    talkers = [load_levelled(own[0]) for own in speakers[:: -(-len(speakers) // _TALKERS)]]
    augmenter = Augmenter(noises, [each for each in talkers if each.any()], ())
    evidence = []
    for pair in ordered_map(lambda at: _both_ways(model, speakers[at], augmenter, seed=at), range(len(speakers))):
        evidence.append(pair)
        progress("Rooms and noises", len(evidence), len(speakers))
    model = replace(model, nuisance=_fit_nuisance(model, evidence))
    return _with_projection(model, [total([clean, *degraded]) for clean, degraded in evidence])


def _clean_frames(recordings: Sequence[Recording]) -> Floats:
    smooth = np.linalg.qr(cosine_basis(BANDS, _CHANNEL_CEPSTRA, first=0))[0]
    parts = [np.zeros((0, BANDS), np.float32)]
    for clip in (analyse(load_levelled(each)) for each in recordings):
        if clip.quality.has_speech:
            frames = log_bands(np.exp(clip.log_mel[clip.speech]))
            step = max(round(len(frames) / _FRAMES_PER_FILE), 2)
            parts.append(frames[::step] - frames.mean(axis=0) @ smooth @ smooth.T)
    return np.concatenate(parts)


def _fit_mixture(frames: Floats, components: int) -> Model:
    """Diagonal EM on cepstra is cheap, and brings the full-covariance EM near its end."""
    cepstra = frames @ cosine_basis(BANDS, _FIRST_CEPSTRA, first=0)
    first = gmm.fit(cepstra, components=components, iterations=15).posteriors(cepstra)
    weights, means, covariances = full_gmm.refine(frames, first, iterations=3, shared_frames=100, variance_floor=0.01)
    values, vectors = np.linalg.eigh(covariances)
    roots, nothing = vectors * np.sqrt(values)[:, None] @ vectors.mT, np.zeros(0, np.float32)
    return Model(weights, means, roots, nothing.reshape(components, BANDS, 0), nothing, nothing)


def _both_ways(
    model: Model, recordings: Sequence[Recording], augmenter: Augmenter, *, seed: int
) -> tuple[Evidence, list[Evidence]]:
    """A speaker as recorded, and other recordings of theirs (the same, if there is but one) under random conditions."""
    rng, takes = np.random.default_rng(seed), [load_levelled(each)[: 8 * RATE_HZ] for each in recordings]
    half, degraded = min(len(takes) // 2, 4), []
    for take in takes[half:]:
        room = rng.random() < 0.5
        response = augmenter.room(rng) if room else synthesis.colouring(rng, spread_db=3, tilt_db=rng.uniform(-6, 6))
        noise, snr_db = augmenter.noise(rng, len(take)), rng.uniform(5 if room else -3, 20)
        received = random_channel(rng, add_background(synthesis.convolve(take, response), noise, snr_db))
        degraded.append(gather(model, analyse(received)))
    return total(gather(model, analyse(take)) for take in takes[: max(half, 1)]), degraded


def _principal(rows: Floats, count: int) -> Floats:
    """The main directions of fewer rows than columns, each as long as the rows' spread along it."""
    _, vectors = np.linalg.eigh(rows @ rows.T)
    return rows.T @ vectors[:, ::-1][:, : min(count, len(rows) - 1)] / len(rows) ** 0.5


def _fit_nuisance(model: Model, evidence: Sequence[tuple[Evidence, list[Evidence]]]) -> Floats:
    """The main ways in which a degraded clip departs from its own speaker's voice."""
    scale, departures = np.sqrt(model.weights)[:, None], []
    for clean, degraded in evidence:
        voice = clean.shift(_RELEVANCE)
        departures += [
            each._replace(pull=each.pull - each.weight * voice).shift(_RELEVANCE) * scale for each in degraded
        ]
    directions = _principal(np.reshape(departures, (len(departures), -1)), NUISANCE_DIRECTIONS)
    return _NUISANCE_SCALE * directions.reshape(*model.means.shape, -1) / scale[:, :, None]


def _with_projection(model: Model, voices: Sequence[Evidence]) -> Model:
    """Onto the main ways in which voices differ, half whitened so that the first few do not decide alone."""
    vectors = np.stack([supervector(model, each) for each in voices])
    directions = _principal(vectors - vectors.mean(axis=0), EMBEDDING_SIZE)
    projection = directions / np.linalg.norm(directions, axis=0) ** 1.5
    return replace(model, projection=projection, centre=vectors.mean(axis=0) @ projection)
