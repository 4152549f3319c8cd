import numpy as np
import pytest

from earmark.dsp.cepstra import cosine_basis, log_energies, magnitude_spectra, mfcc

SHAPE = {"rate_hz": 8000, "frame_samples": 160, "hop_samples": 80, "channels": 33, "coefficients": 6, "bands": 3}


@pytest.mark.parametrize(("bands", "channels", "count"), [(1, 33, 18), (2, 32, 9), (3, 33, 6), (4, 32, 4), (4, 32, 5)])
def test_the_basis_is_equation_1(bands, channels, count):
    energies, width = np.random.default_rng(0).normal(size=channels), channels // bands
    expected = [
        np.sqrt(2 / width)
        * sum(energies[i * width + n - 1] * np.cos((n - 0.5) * j * np.pi / width) for n in range(1, width + 1))
        for i in range(bands)
        for j in range(1, count + 1)
    ]
    np.testing.assert_allclose(energies @ cosine_basis(channels, count, bands), expected, atol=1e-5)


@pytest.mark.parametrize("shape", [(33, 6, 2), (32, 9, 4)])
def test_bands_must_fit_the_channels(shape):
    with pytest.raises(ValueError, match="equal bands"):
        cosine_basis(*shape)


def test_spectra_are_of_emphasised_hamming_frames():
    samples = np.random.default_rng(1).normal(size=500)
    expected = np.abs(np.fft.rfft((samples[240:400] - 0.97 * samples[239:399]) * np.hamming(160), 256))
    spectra = magnitude_spectra(samples, frame_samples=160, hop_samples=80)
    assert spectra.shape == (5, 129)
    np.testing.assert_allclose(spectra[3], expected, atol=1e-4)


def test_a_tone_falls_in_its_mel_channel():
    spectra = magnitude_spectra(np.sin(2 * np.pi * 1000 / 8000 * np.arange(800)), frame_samples=160, hop_samples=80)
    centres_mel = np.linspace(0, 2595 * np.log10(1 + 4000 / 700), 35)[1:-1]
    assert set(log_energies(spectra, channels=33, rate_hz=8000).argmax(axis=1)) == {np.abs(centres_mel - 1000).argmin()}


def test_gain_changes_nothing_and_a_tone_only_its_own_band():
    noise = np.random.default_rng(2).normal(size=4000)
    plain = mfcc(noise, **SHAPE)
    np.testing.assert_allclose(mfcc(noise * 30, **SHAPE), plain, atol=1e-3)
    change = np.abs(mfcc(noise + 3 * np.sin(2 * np.pi * 3000 / 8000 * np.arange(4000)), **SHAPE) - plain).mean(axis=0)
    assert change[12:].max() > 5 * change[:12].max()


def test_less_than_a_frame_gives_no_frames():
    assert mfcc(np.ones(7), **SHAPE).shape == (0, 18)
