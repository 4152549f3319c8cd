"""The background class of the svm engine: everybody else, as heard in quiet, in noise and on the telephone."""

from collections.abc import Sequence

import numpy as np

from earmark.arrays import RATE_HZ, Arrays, Floats
from earmark.clip import analyse
from earmark.corpus import Recording
from earmark.dsp.channels import telephone
from earmark.dsp.mixing import add_noise
from earmark.engines.svm import clip_cepstra
from earmark.errors import InputError
from earmark.parallel import ordered_map
from earmark.results import Progress, no_progress
from earmark.stats.svm import codebook

POINTS = 768
_FILES_PER_SPEAKER = 4
_USED_S = 6  # of each file
_NOISY_SHARE = 0.4
_TELEPHONE_SHARE = 0.15
_SNRS_DB = (0, 20)


def fit_background(
    recordings: Sequence[Recording], noises: Sequence[Floats], progress: Progress = no_progress
) -> Arrays:
    """The cepstra's scale and the class's points. Against clean speech alone, noisy voices would all seem alike."""
    by_speaker: dict[str, list[Recording]] = {}
    for each in recordings:
        by_speaker.setdefault(each.speaker, []).append(each)
    chosen = [each for own in by_speaker.values() for each in own[:_FILES_PER_SPEAKER]]

    def cepstra(seed: int) -> Floats:
        rng = np.random.default_rng(seed)
        samples = chosen[seed].load(rate=RATE_HZ).samples[: _USED_S * RATE_HZ]
        if noises and rng.random() < _NOISY_SHARE:
            noise = noises[rng.integers(len(noises))]
            samples = add_noise(samples, noise, rng.uniform(*_SNRS_DB), rate_hz=RATE_HZ, seed=seed)
        if rng.random() < _TELEPHONE_SHARE:
            samples = telephone(samples, rate_hz=RATE_HZ)
        return clip_cepstra(analyse(samples))

    parts = []
    for part in ordered_map(cepstra, range(len(chosen))):
        parts.append(part)
        progress("Background speech", len(parts), len(chosen))
    if sum(map(len, parts)) < 10 * POINTS:
        raise InputError("the background class needs about five minutes of speech, from many speakers")
    frames = np.concatenate(parts)
    scale = frames.std(axis=0)
    return {"scale": scale, "points": codebook(frames / scale, POINTS)}
