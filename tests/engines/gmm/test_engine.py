from dataclasses import replace

import numpy as np
import pytest
from toy import demo_audio

from earmark import demo
from earmark.arrays import RATE_HZ
from earmark.clip import analyse
from earmark.dsp.channels import telephone
from earmark.engines.base import EMBEDDING
from earmark.engines.gmm import GmmEngine
from earmark.engines.gmm.bands import BAND_CENTRES_HZ
from earmark.engines.gmm.evidence import Evidence

NAMES = ("ada", "ben", "cleo")


@pytest.fixture(scope="module")
def engine():
    return GmmEngine()


@pytest.fixture(scope="module")
def voiceprints(engine):
    return [
        engine.voiceprint([engine.statistics(analyse(demo_audio(name, n).samples)) for n in (1, 2)]) for name in NAMES
    ]


def test_voices_are_told_apart_in_noise_and_by_telephone(engine, voiceprints):
    noisy = [demo.in_noise(clip, 3).samples for name in NAMES for clip in demo.clips(name)[2:]]
    features = [engine.features(analyse(x)) for x in (*noisy, *(telephone(x, rate_hz=RATE_HZ) for x in noisy))]
    assert np.sum(engine.scorer(voiceprints)(features).argmax(axis=1) != np.tile(np.repeat([0, 1, 2], 3), 2)) <= 2


def test_embeddings_tell_clean_voices_apart(engine, voiceprints):
    features = [engine.features(analyse(demo_audio(name, 4).samples)) for name in NAMES]
    embeddings = [np.stack([each[EMBEDDING] for each in side]) for side in (features, voiceprints)]
    assert (embeddings[0] @ embeddings[1].T).argmax(axis=1).tolist() == [0, 1, 2]


def test_a_microphones_tilt_hardly_moves_the_score(engine, voiceprints):
    clip = analyse(demo_audio("ada", 3).samples)
    tilted = replace(clip, log_mel=clip.log_mel + np.linspace(1, -1, 80, dtype=np.float32))  # 9 dB
    plain, changed = engine.scorer(voiceprints)([engine.features(clip), engine.features(tilted)])
    assert np.abs(changed - plain).max() < 0.1 * (plain[0] - plain[1:].max())


def test_a_telephone_clip_says_nothing_about_the_bands_it_lacks(engine):
    clip = analyse(telephone(demo_audio("ben", 3).samples, rate_hz=RATE_HZ))
    for arrays in (engine.features(clip), engine.statistics(clip)):
        weight = Evidence.from_arrays(arrays).weight.reshape(-1, len(BAND_CENTRES_HZ)).sum(axis=0)
        assert weight[BAND_CENTRES_HZ > 4500].max() < 0.1 * np.median(weight)


def test_evidence_grows_over_the_stretches_of_a_long_clip(engine):
    samples = demo_audio("ada", 3).samples
    short, long = (engine.features(analyse(np.tile(samples, times)))["counts"].sum() for times in (1, 5))
    assert long == pytest.approx(5 * short, rel=0.15)


def test_hours_of_evidence_survive_storage():
    evidence = Evidence(np.array([[3e5, -0.02]]), np.array([[2e5, 0.1]]), np.array([1e6]))
    for actual, expected in zip(Evidence.from_arrays(evidence.to_arrays()), evidence, strict=True):
        np.testing.assert_allclose(actual, expected, rtol=0.01)
