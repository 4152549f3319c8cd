import numpy as np
import pytest
from toy import demo_audio

from earmark.arrays import RATE_HZ
from earmark.dsp.synthesis import band_powers
from earmark.training.augmentation import Augmenter
from earmark.training.neural import whitening
from earmark.training.restorer_examples import Utterance, batch


@pytest.fixture(scope="module")
def pool():
    return [Utterance.label(demo_audio(name, 1).samples) for name in ("ada", "ben", "cleo")]


@pytest.fixture(scope="module")
def augmenter(pool):
    return Augmenter([np.random.default_rng(0).standard_normal(RATE_HZ)], [each.samples for each in pool], ())


def test_whitening_shrinks_the_direction_that_conditions_move():
    gains = np.linalg.norm(whitening([np.diag([9.0] + [0.01] * 31)]).astype(float), axis=1)
    assert gains[0] < gains[1:].min() / 3 and np.ptp(gains[1:]) == 0


def test_every_noise_has_unit_power_in_the_telephone_band(augmenter):
    rng = np.random.default_rng(0)
    np.testing.assert_allclose([band_powers(augmenter.noise(rng, RATE_HZ)).mean() for _ in range(30)], 1, rtol=1e-3)


def test_examples_put_the_voice_where_the_speech_is(pool, augmenter):
    arrays = batch(np.random.default_rng(0), pool, augmenter, size=30, frames=200)
    assert arrays["heard"].shape == arrays["clean"].shape == arrays["share"].shape == (30, 200, 80)
    assert all(np.isfinite(each).all() for each in arrays.values())
    speech = arrays["speech"] > 0
    assert arrays["share"][speech].mean() > 10 * arrays["share"][~speech].mean()
