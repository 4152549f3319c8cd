import math

import numpy as np
import pytest
import pywt

from earmark.dsp import wavelets

RATES_HZ = [4000, 8000, 11025, 16000, 44100, 96000]


@pytest.mark.parametrize("hz", [0, 100, 1000, 3500, 15000])
def test_equations_13_and_14(hz):
    assert wavelets.bark(hz) == pytest.approx(13 * math.atan(0.00076 * hz) + 3.5 * math.atan((hz / 7500) ** 2))
    assert wavelets.critical_bandwidth_hz(hz) == pytest.approx(25 + 75 * (1 + 1.4 * (hz / 1000) ** 2) ** 0.69)


def test_bark_follows_zwickers_band_edges():
    assert wavelets.bark(np.array([100, 510, 1080, 2000, 3700])) == pytest.approx([1, 5, 9, 13, 17], abs=0.25)


def test_the_tree_at_8_khz_is_the_papers():
    assert [band.width_hz(8000) for band in wavelets.perceptual_bands(8000)] == [125] * 8 + [250] * 6 + [500] * 3


def test_wideband_audio_extends_the_same_tree():
    assert [band.width_hz(16000) for band in wavelets.perceptual_bands(16000)] == (
        [125] * 8 + [250] * 6 + [500] * 3 + [1000, 1000, 2000]
    )


@pytest.mark.parametrize("rate_hz", RATES_HZ)
def test_bands_tile_the_spectrum_in_order(rate_hz):
    bands = wavelets.perceptual_bands(rate_hz)
    widths = np.array([band.width_hz(rate_hz) for band in bands])
    assert [band.centre_hz(rate_hz) for band in bands] == pytest.approx(np.cumsum(widths) - widths / 2)
    assert widths.sum() == pytest.approx(rate_hz / 2)


@pytest.mark.parametrize("rate_hz", RATES_HZ)
@pytest.mark.parametrize("length", [1, 7, 4097])
def test_reconstruction_is_exact_and_energy_is_kept(rate_hz, length):
    samples = np.random.default_rng(length).standard_normal(length)
    parts = wavelets.decompose(samples, wavelets.perceptual_bands(rate_hz), wavelet="db20")
    assert wavelets.reconstruct(parts, wavelet="db20", length=length) == pytest.approx(samples, abs=1e-10)
    assert sum(np.square(part).sum() for part in parts.values()) == pytest.approx(np.square(samples).sum())


def test_a_tone_lands_in_its_own_band():
    bands = wavelets.perceptual_bands(8000)
    for band in bands:
        tone = np.sin(2 * np.pi * band.centre_hz(8000) * np.arange(4096) / 8000)
        parts = wavelets.decompose(tone, bands, wavelet="db20")
        assert max(parts, key=lambda each: np.square(parts[each]).sum()) == band


def test_coefficients_are_those_of_pywavelets_packets_in_frequency_order():
    samples = np.random.default_rng(0).standard_normal(1024)
    packets = pywt.WaveletPacket(samples, "db4", "periodization")
    for band, part in wavelets.decompose(samples, wavelets.perceptual_bands(8000), wavelet="db4").items():
        assert part == pytest.approx(packets.get_level(band.level, "freq")[band.position].data)
