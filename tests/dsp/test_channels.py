import numpy as np
import pytest

from earmark.dsp.channels import mu_law, reverberate, synthetic_room, telephone

RATE = 16_000


@pytest.mark.parametrize(("hz", "gain"), [(60, 0), (1000, 1), (6000, 0)])
def test_a_telephone_passes_only_its_band(hz, gain):
    tone = np.sin(2 * np.pi * hz * np.arange(RATE + 1) / RATE) * np.hanning(RATE + 1)
    heard = telephone(tone, rate_hz=RATE)
    assert heard.shape == tone.shape
    assert heard.std() / tone.std() == pytest.approx(gain, abs=0.01)


@pytest.mark.parametrize("peak", [0.03, 0.9])
def test_mu_law_has_eight_bits_and_an_snr_near_38_db_at_any_level(peak):
    tone = peak * np.sin(np.arange(10_000) * 0.37)
    assert len(np.unique(mu_law(tone))) <= 255
    assert 35 < 20 * np.log10(tone.std() / (mu_law(tone) - tone).std()) < 41


def test_reverberation_is_a_convolution_without_delay_or_gain():
    samples = np.random.default_rng(0).standard_normal(500)
    expected = np.convolve(samples, [0.1, 0, 2, 0.5])[2:502]
    expected *= np.linalg.norm(samples) / np.linalg.norm(expected)
    np.testing.assert_allclose(reverberate(samples, np.array([0.1, 0, 2, 0.5])), expected, atol=1e-5)


def test_a_synthetic_room_decays_as_asked():
    response = synthetic_room(rate_hz=RATE, reverberation_s=0.6, direct_db=3, seed=0)
    remaining_db = 10 * np.log10(np.cumsum(response[:0:-1] ** 2)[::-1])
    assert remaining_db[0] == pytest.approx(-3, abs=0.01)
    assert remaining_db[0] - remaining_db[int(0.3 * RATE)] == pytest.approx(30, abs=1)
