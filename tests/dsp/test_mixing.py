import numpy as np
import pytest

from earmark.dsp.channels import telephone_band
from earmark.dsp.mixing import active_power, add_noise, noise_excerpt, power

RATE = 8000


def decibels(ratio):
    return 10 * np.log10(ratio)


def bursts(seed, seconds=4):
    generator = np.random.default_rng(seed)
    gate = np.repeat(generator.uniform(0.3, 1, 2 * seconds) * (np.arange(2 * seconds) % 3 == 0), RATE // 2)
    return (gate * generator.standard_normal(len(gate)) * 0.1).astype(np.float32)


def p56_method_b_db(samples):
    """The recommendation's loop, with its thresholds 6 dB apart."""
    g, hangover = np.exp(-1 / (0.03 * RATE)), round(0.2 * RATE)
    thresholds = 2.0 ** np.arange(-15, 0)
    active, waited, p, q = np.zeros(15), np.full(15, hangover), 0.0, 0.0
    for x in samples:
        p = g * p + (1 - g) * abs(x)
        q = g * q + (1 - g) * p
        above = q >= thresholds
        active += above | (waited < hangover)
        waited = np.where(above, 0, waited + 1)
    levels = decibels(np.sum(samples.astype(float) ** 2) / active[active > 0])
    excess = levels - 20 * np.log10(thresholds[active > 0])
    return np.interp(-15.9, -excess, levels)


@pytest.mark.parametrize("seed", range(2))
def test_active_level_is_that_of_p56(seed):
    speech = bursts(seed)
    assert decibels(active_power(speech, rate_hz=RATE)) == pytest.approx(p56_method_b_db(speech), abs=0.05)


def test_active_level_ignores_silence_and_follows_gain():
    speech = bursts(0)
    level = active_power(speech, rate_hz=RATE)
    assert active_power(np.pad(speech, 10 * RATE), rate_hz=RATE) == pytest.approx(level, rel=0.01)
    assert active_power(speech / 1000, rate_hz=RATE) == pytest.approx(level / 1e6, rel=1e-3)


@pytest.mark.parametrize("snr_db", [-5, 0, 20])
def test_the_snr_is_the_one_asked_for(snr_db):
    speech, rumble = bursts(1), np.cumsum(np.random.default_rng(2).standard_normal(3 * RATE))
    added = add_noise(speech, rumble, snr_db, rate_hz=RATE, seed=3) - speech
    in_band = active_power(telephone_band(speech, rate_hz=RATE), rate_hz=RATE)
    assert decibels(in_band / power(telephone_band(added, rate_hz=RATE))) == pytest.approx(snr_db, abs=0.01)
    added = add_noise(speech, rumble, snr_db, rate_hz=RATE, seed=3, level="whole") - speech
    assert decibels(power(speech) / power(added)) == pytest.approx(snr_db, abs=0.01)


def test_the_seed_picks_the_excerpt_and_long_noise_is_not_looped():
    noise = np.arange(1000.0)
    excerpts = [noise_excerpt(noise, 900, seed=seed) for seed in (0, 0, 1)]
    assert np.array_equal(excerpts[0], excerpts[1])
    assert excerpts[0][0] != excerpts[2][0]
    assert (np.diff(excerpts) == 1).all()


def test_a_gap_in_the_noise_does_not_leave_speech_clean():
    speech, noise = bursts(0, 1), np.pad(np.random.default_rng(0).standard_normal(800), (0, 100 * RATE))
    added = add_noise(speech, noise, 0, rate_hz=RATE, seed=0, level="whole") - speech
    assert power(added) == pytest.approx(power(speech), rel=1e-3)


@pytest.mark.parametrize("length", [0, 7, 4000])
def test_silence_stays_silent(length):
    mixed = add_noise(np.zeros(length), bursts(0), 0, rate_hz=RATE, seed=0)
    assert mixed.shape == (length,)
    assert not mixed.any()
