import numpy as np
import pytest

from earmark.dsp import synthesis


def test_convolve_equals_the_direct_sum():
    rng = np.random.default_rng(0)
    samples, response = rng.standard_normal(5000), rng.standard_normal(300)
    np.testing.assert_allclose(synthesis.convolve(samples, response), np.convolve(samples, response)[:5000], atol=1e-3)


@pytest.mark.parametrize("seed", range(3))
def test_a_tone_holds_only_harmonics(seed):
    power = np.abs(np.fft.rfft(synthesis.tone(np.random.default_rng(seed), 16_000, pitch_hz=200))) ** 2
    assert power[200::200].sum() > 0.999 * power.sum()


def test_a_band_passes_what_lies_inside_it_without_delay_and_stops_the_rest():
    inside, *outside = (np.sin(2 * np.pi * hz * np.arange(16_000) / 16_000) for hz in (1000, 300, 2800))
    passed = synthesis.band_pass(inside + sum(outside), 500, 2500, taps=1025)
    np.testing.assert_allclose(passed[1000:-1000], inside[1000:-1000], atol=0.01)


def test_a_room_has_the_direct_ratio_asked_for():
    response = synthesis.room_response(np.random.default_rng(0), reverberation_s=0.5, direct_db=6)
    assert 10 * np.log10(response[0] ** 2 / (response[1:] ** 2).sum()) == pytest.approx(6)
