"""Synthetic babbling: input that drives a speaker network as speech does, and is the same on every machine."""

import numpy as np

from earmark.arrays import FRAMES_PER_S, RATE_HZ, Floats, unit
from earmark.dsp.filterbank import CENTRES_HZ, FFT_SIZE, FILTERS

_BINS_HZ = np.fft.rfftfreq(FFT_SIZE, 1 / RATE_HZ)
_FORMANT_RANGES_HZ = np.array([[280, 800], [850, 2300], [2300, 3000], [3300, 3800], [4300, 4900], [5400, 6200]])
_FORMANT_WIDTHS_HZ = np.array([70, 100, 150, 220, 300, 400])
_HARMONIC_WIDTH_HZ = 28  # the main lobe of a 25 ms window
_DB = np.log(10) / 10

# How the embedding of the probe begins, in hundredths, for each network that earmark ships parameters for.
_SIGNATURES = {"campplus-zh-en": (-15, -100, -3, -60, -1, -84, -90, -23, -44, 63, -116, 46, -78, 14, -51, 25)}


def probe() -> Floats:
    return babble(seed=1000, frames=200)


def known_name(answer: Floats) -> str:
    """The name of the network that embeds the probe so, or an empty string. Exports differ by rounding alone."""
    for name, signature in _SIGNATURES.items():
        start = answer[: len(signature)]
        if len(start) == len(signature) and unit(start) @ unit(np.array(signature)) > 0.999:
            return name
    return ""


def babble(seed: int, frames: int) -> Floats:
    """Log-mel frames, less their mean, of a made-up voice in a made-up place."""
    random = np.random.RandomState(seed)  # NumPy promises never to change this generator's stream
    voice = _voice(random, frames)
    voice /= voice.mean()
    colour = np.exp(random.uniform(-1.5, 0) * np.log(_BINS_HZ + 100) + _wander(random, len(_BINS_HZ), 30))
    swell = np.exp(random.uniform(0, 1) * _wander(random, frames, 20))[:, None]
    noise = colour / colour.mean() * swell * random.exponential(size=voice.shape)
    power = (voice + noise * np.exp(-random.uniform(0, 75) * _DB)) @ FILTERS
    power *= np.exp(0.4 * random.standard_normal(power.shape))
    if seed % 4 == 3:  # a telephone line
        power = power / (1 + (CENTRES_HZ / 3400) ** 60 + (250 / CENTRES_HZ) ** 6) + 1e-6
    log_mel = np.log(power)
    return (log_mel - log_mel.mean(axis=0)).astype(np.float32)


def _wander(random: np.random.RandomState, length: int, step: float) -> Floats:
    """A curve of unit scale that takes a new direction about every `step` points."""
    knots = np.cumsum(random.uniform(0.5, 1.5, int(2 * length / step) + 3) * step) - 1.5 * step
    return np.interp(np.arange(length), knots, random.standard_normal(len(knots)))


def _voice(random: np.random.RandomState, frames: int) -> Floats:
    """Power spectra of vowels, hisses and pauses, (frames, FFT bins)."""
    syllable = FRAMES_PER_S / random.uniform(6, 14)
    size = random.uniform(0, 1)  # from a man to a child
    pitch_hz = 95 * 3**size * np.exp(0.12 * _wander(random, frames, 25))[:, None]
    from_harmonic_hz = _BINS_HZ - pitch_hz * np.maximum(np.round(_BINS_HZ / pitch_hz), 1)
    breath = random.uniform(0.005, 0.05) + (_BINS_HZ / random.uniform(3000, 7000)) ** 4
    vowel = np.exp(-((from_harmonic_hz / _HARMONIC_WIDTH_HZ) ** 2))
    vowel = (vowel + breath * random.exponential(size=vowel.shape)) / (1 + breath) / (1 + _BINS_HZ / 300)
    for (low_hz, high_hz), width_hz in zip(_FORMANT_RANGES_HZ, _FORMANT_WIDTHS_HZ, strict=True):
        position = 0.5 + 0.5 * np.tanh(_wander(random, frames, syllable))[:, None]
        centre_hz = (low_hz + (high_hz - low_hz) * position) * (0.92 + 0.35 * size)
        vowel *= centre_hz**4 / ((centre_hz**2 - _BINS_HZ**2) ** 2 + (width_hz * _BINS_HZ) ** 2)
        vowel *= 1 + (_BINS_HZ / centre_hz) ** 4 / 4  # the formants above it hold the spectrum up
    vowel **= random.uniform(0.6, 0.9)  # a real tract resonates less sharply
    hiss_hz = 5000 + 1200 * _wander(random, frames, syllable)[:, None]
    hiss = (np.exp(-(((_BINS_HZ - hiss_hz) / 1500) ** 2)) + 0.01) * random.exponential(size=vowel.shape)
    manner = _wander(random, frames, syllable * 0.7)[:, None]
    voiced, hissed = 1 / (1 + np.exp(-14 * (manner + 0.2))), 1 / (1 + np.exp(14 * (manner + 0.9)))
    talking = 1 / (1 + np.exp(-25 * (_wander(random, frames, 50) + 0.9)))
    loudness = (talking * np.exp(_wander(random, frames, syllable)) + 1e-6)[:, None]
    return loudness * (voiced * vowel / vowel.mean(axis=1, keepdims=True) + 0.05 * hissed * hiss / hiss.mean())
