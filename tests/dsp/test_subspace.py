"""The estimator of Wang et al. against its equations, and what holds for every enhancer."""

import math

import numpy as np
import pytest
import subspace_reference as reference
from numpy.lib.stride_tricks import sliding_window_view
from scipy.signal import lfilter

from earmark.dsp import klt
from earmark.dsp.subspace import ConventionalSubspace, PerceptualSubspace
from earmark.dsp.subtraction import SpectralSubtraction, pause_noise

RATE_HZ = 8000
ENHANCERS = [PerceptualSubspace(), ConventionalSubspace(), SpectralSubtraction()]


def rumble(length, seed):
    return 0.05 * lfilter([1], [1, -0.9], np.random.default_rng(seed).standard_normal(length))


def syllables(length):
    time_s = np.arange(length) / RATE_HZ
    voiced = sum(np.sin(2 * np.pi * 190 * k * time_s) / k for k in range(2, 15))
    return 0.4 * voiced * np.maximum(np.sin(2 * np.pi * 1.5 * time_s), 0)


def snr_db(clean, estimate):
    return 10 * np.log10(np.square(clean).sum() / np.square(clean - estimate).sum())


@pytest.mark.parametrize(
    "settings",
    [
        PerceptualSubspace(),
        PerceptualSubspace(order=2, span=1, snr_unit="db", whiten=False),
        PerceptualSubspace(order=8, wavelet="sym6", snr_unit="ratio", hop_s=0.032),
        PerceptualSubspace(order=12, span=3),
    ],
)
def test_equations_15_to_18_match_the_frame_by_frame_reference(settings):
    noisy, noise = syllables(3001) + rumble(3001, 0), rumble(4000, 1)
    expected = reference.perceptual(noisy, noise, RATE_HZ, settings)
    assert settings(noisy.astype(np.float32), noise.astype(np.float32), RATE_HZ) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("whiten", [False, True])
def test_equations_10_to_12_match_the_frame_by_frame_reference(whiten):
    noisy, noise = syllables(9001) + rumble(9001, 0), rumble(4000, 1)  # longer than one block of vectors
    settings = ConventionalSubspace(order_s=0.004, hop_s=0.016, span=3, beta=2, whiten=whiten)
    expected = reference.filter_frames(noisy, noise, lambda snr: 2, order=32, hop=128, span=3, whiten=whiten)
    assert settings(noisy, noise, RATE_HZ) == pytest.approx(expected, abs=1e-8)


def test_the_filter_is_equation_10_and_solves_equation_9():
    order, beta, length = 6, 3.0, 3995  # with its padding, the signal is exactly one frame
    rng = np.random.default_rng(0)
    noise, noisy = rng.standard_normal(length), lfilter([3], [1, -0.5], rng.standard_normal(length))
    y = sliding_window_view(np.pad(noisy, order - 1), order)
    variance = np.trace(reference.covariance(sliding_window_view(noise, order))) / order
    r_x = reference.covariance(y) - variance * np.eye(order)  # (3)
    h = r_x @ np.linalg.inv(r_x + beta * variance * np.eye(order))  # (10)
    x = y @ h.T  # (4)
    expected = np.mean([x[order - 1 - i :][:length, i] for i in range(order)], axis=0)
    filtered = klt.klt_filter(
        noisy[None], noise[None], lambda snr: np.full_like(snr, beta), order=order, hop=4000, span=1, whiten=False
    )
    assert filtered[0] == pytest.approx(expected, abs=1e-6)

    def distortion(h):  # (6)
        return np.trace((h - np.eye(order)) @ r_x @ (h - np.eye(order)).T)

    for _ in range(50):
        other = h + 0.02 * rng.standard_normal(h.shape)
        other *= np.linalg.norm(h) / np.linalg.norm(other)  # the same residual noise, by (7)
        assert distortion(other) > distortion(h)


@pytest.mark.parametrize(("unit", "snr"), [("ratio", 4), ("bel", math.log10(4)), ("db", 10 * math.log10(4))])
def test_equation_18(unit, snr):
    attenuation = PerceptualSubspace(kappa=7, snr_unit=unit).attenuation(np.array([[4.0, 0.0, 1e30]]))[0]
    assert attenuation[0] == pytest.approx(7 * math.exp(-snr) / (1 + math.exp(-snr)))
    assert 7 >= attenuation[1] > attenuation[0] > attenuation[2] >= 0


def test_a_prior_snr_over_the_clip_gives_every_frame_the_same_attenuation():
    over_clip = PerceptualSubspace(snr_over="clip").attenuation(np.array([[1.0, 7.0]]))
    assert over_clip == pytest.approx(PerceptualSubspace(snr_over="frame").attenuation(np.array([[4.0, 4.0]])))


@pytest.mark.parametrize("exponent", [1, 2])
def test_subtraction_takes_the_noises_share_off_a_steady_tone(exponent):
    tone = np.sin(2 * np.pi * 1000 * np.arange(8000) / RATE_HZ)
    enhancer = SpectralSubtraction(exponent=exponent, over_subtraction=2, floor=0.01)
    gain = (1 - 2 * 0.3**exponent) ** (1 / exponent)
    assert enhancer(tone, 0.3 * tone, RATE_HZ)[2000:6000] == pytest.approx(gain * tone[2000:6000], abs=1e-3)
    assert enhancer(tone, tone, RATE_HZ)[2000:6000] == pytest.approx(0.01 * tone[2000:6000], abs=1e-3)


@pytest.mark.parametrize("enhancer", ENHANCERS)
class TestEveryEnhancer:
    clean = syllables(12000).astype(np.float32)
    noisy = clean + rumble(12000, 0).astype(np.float32)

    def test_raises_the_snr(self, enhancer):
        enhanced = enhancer(self.noisy, pause_noise(self.noisy, RATE_HZ), RATE_HZ)
        assert snr_db(self.clean, enhanced) > snr_db(self.clean, self.noisy) + 5

    def test_changes_nothing_without_noise(self, enhancer):
        assert enhancer(self.noisy, np.zeros(800, np.float32), RATE_HZ) == pytest.approx(self.noisy, abs=1e-3)

    @pytest.mark.parametrize("gain", [2.0**-20, 2.0**30])
    def test_follows_the_recording_level(self, enhancer, gain):
        noise = self.noisy[3000:5000]
        expected = enhancer(self.noisy, noise, RATE_HZ)
        assert enhancer(self.noisy * gain, noise * gain, RATE_HZ) / gain == pytest.approx(expected, abs=1e-4)


def test_pauses_give_the_noises_level_and_digital_silence_is_not_one():
    noise = rumble(32000, 0)
    found = pause_noise(np.pad(syllables(32000) + noise, (80000, 0)), RATE_HZ)
    assert 10 * np.log10(found.var() / noise.var()) == pytest.approx(0, abs=1.5)
