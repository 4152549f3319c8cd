"""The background class of the svm engine: everybody else, as heard in quiet, in noise and on the telephone."""

from collections.abc import Sequence

import numpy as np

from earmark.arrays import RATE_HZ, Arrays, Floats
from earmark.clip import analyse
from earmark.corpus import Recording, by_speaker
from earmark.dsp.channels import telephone
from earmark.dsp.mixing import add_noise
from earmark.engines.svm import SETTINGS, clip_cepstra
from earmark.errors import InputError
from earmark.plumbing.parallel import ordered_map
from earmark.results import Progress, no_progress
from earmark.stats.svm import codebook

POINTS = 768
MIN_COHORT = 10
_COHORT_PER_CORPUS = 32
_FILES_PER_SPEAKER = 4
_USED_S = 6  # of each file
_NOISY_SHARE = 0.4
_TELEPHONE_SHARE = 0.15
_SNRS_DB = (0, 20)


def fit_background(
    corpora: Sequence[Sequence[Recording]], noises: Sequence[Floats], progress: Progress = no_progress
) -> Arrays:
    """The cepstra's scale, the background class, and a cohort of speakers with their machines against it."""
    by_corpus = [by_speaker(corpus).values() for corpus in corpora]
    speakers = [own for corpus in by_corpus for own in corpus]
    cepstra: list[Floats] = []
    for frames in ordered_map(lambda seed: _cepstra(speakers[seed], noises, seed), range(len(speakers))):
        cepstra.append(frames)
        progress("Background speakers", len(cepstra), len(speakers))

    # From each corpus alike, and at most every second speaker, so that calibration also meets voices outside it.
    cohort, first = [], 0
    for corpus in by_corpus:
        own, first = cepstra[first : first + len(corpus)], first + len(corpus)
        cohort += [frames for frames in own[::2] if len(frames) > SETTINGS.points][:_COHORT_PER_CORPUS]
    if sum(map(len, cepstra)) < 10 * POINTS or len(cohort) < MIN_COHORT:
        raise InputError(f"the background needs five minutes of speech, from {2 * MIN_COHORT} speakers or more")
    scale = np.concatenate(cepstra).std(axis=0)
    points = codebook(np.concatenate(cepstra) / scale, POINTS)
    members = [codebook(frames / scale, SETTINGS.points) for frames in cohort]
    machines = [SETTINGS.train(member, points) for member in members]
    arrays = {"scale": scale, "points": points, "cohort_points": members, "cohort_machines": machines}
    return {name: np.array(values, np.float16) for name, values in arrays.items()}


def _cepstra(recordings: Sequence[Recording], noises: Sequence[Floats], seed: int) -> Floats:
    """Some files are degraded: against clean speech alone, noisy voices would all seem alike."""
    rng, parts = np.random.default_rng(seed), []
    for recording in recordings[:_FILES_PER_SPEAKER]:
        samples = recording.load(rate=RATE_HZ).samples[: _USED_S * RATE_HZ]
        if noises and rng.random() < _NOISY_SHARE:
            noise = noises[int(rng.integers(len(noises)))]
            samples = add_noise(samples, noise, rng.uniform(*_SNRS_DB), rate_hz=RATE_HZ, seed=seed)
        if rng.random() < _TELEPHONE_SHARE:
            samples = telephone(samples, rate_hz=RATE_HZ)
        parts.append(clip_cepstra(analyse(samples)))
    return np.concatenate(parts)
