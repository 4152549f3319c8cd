"""Random noises, rooms and microphones made from nothing but a seed, at RATE_HZ."""

import numpy as np
import soxr

from earmark.arrays import RATE_HZ, Floats
from earmark.dsp.filterbank import HOP_SAMPLES, hz_to_mel

TELEPHONE_BAND_HZ = (300, 3400)


def _fast_size(length: int) -> int:
    return -(-length // 4096) * 4096


def _wander(rng: np.random.Generator, positions: Floats, knots: int) -> Floats:
    """A random broken line of unit spread over positions in [0, 1]."""
    return np.interp(positions, np.linspace(0, 1, knots), rng.standard_normal(knots))


def convolve(samples: Floats, response: Floats) -> Floats:
    """Filter, keeping the length."""
    size = _fast_size(len(samples) + len(response))
    # With its default norm, NumPy would work in double precision.
    first, second = (np.fft.rfft(each.astype(np.float32), size, norm="forward") for each in (samples, response))
    return np.fft.irfft(first * second, size)[: len(samples)] * np.float32(size) ** 2


def at_speed(samples: Floats, speed: float) -> Floats:
    """Play faster or slower. Pitch and formants move too, so a voice becomes another one."""
    return soxr.resample(samples, RATE_HZ * speed, RATE_HZ, "LQ") if speed != 1 else samples


def band_pass(samples: Floats, low_hz: float, high_hz: float, *, taps: int = 97) -> Floats:
    """Keep one band, without delay. More taps, an odd number, give sharper edges."""
    lags = np.arange(taps) - taps // 2
    below_high, below_low = (2 * hz / RATE_HZ * np.sinc(2 * hz / RATE_HZ * lags) for hz in (high_hz, low_hz))
    return convolve(np.pad(samples, (0, taps // 2)), (below_high - below_low) * np.blackman(taps))[taps // 2 :]


def band_powers(samples: Floats) -> Floats:
    """Power in the telephone band for every 10 ms."""
    banded = band_pass(samples, *TELEPHONE_BAND_HZ)
    return (banded[: len(banded) // HOP_SAMPLES * HOP_SAMPLES].reshape(-1, HOP_SAMPLES) ** 2).mean(axis=1) + 1e-20


def colouring(rng: np.random.Generator, *, spread_db: float, tilt_db: float = 0) -> Floats:
    """A short filter with a random smooth response that rises by `tilt_db` from the lowest to the highest pitch."""
    taps = 128
    positions = hz_to_mel(np.fft.rfftfreq(taps, 1 / RATE_HZ)) / hz_to_mel(RATE_HZ / 2)
    gains_db = spread_db * _wander(rng, positions, int(rng.integers(3, 12))) + tilt_db * positions
    return np.fft.fftshift(np.fft.irfft(10 ** (gains_db / 20))) * np.hanning(taps)


def rumble(rng: np.random.Generator, length: int, *, swell_db: float) -> Floats:
    """Coloured noise whose level wanders by about `swell_db`."""
    noise = convolve(rng.standard_normal(length), colouring(rng, spread_db=5, tilt_db=rng.uniform(-45, -5)))
    knots = 2 + int(length / RATE_HZ * rng.uniform(0.5, 10))
    return noise * 10 ** (swell_db * _wander(rng, np.linspace(0, 1, length), knots) / 20).astype(np.float32)


def tone(rng: np.random.Generator, length: int, *, pitch_hz: float | Floats) -> Floats:
    """A harmonic sound of random timbre, at one pitch or at one for each sample."""
    period = 1024
    orders = np.arange(1, min(int(RATE_HZ / 2 / np.max(pitch_hz)), int(rng.choice([2, 6, 20, 100]))) + 1)
    amplitudes = rng.random(len(orders)) / orders ** rng.uniform(0.3, 2) * np.exp(2j * np.pi * rng.random(len(orders)))
    cycle = np.fft.irfft(np.append(0, amplitudes), period)
    phases = np.cumsum(np.broadcast_to(pitch_hz / RATE_HZ * period, length)) % period
    return np.interp(phases, np.arange(period), cycle / cycle.std())


def melody(rng: np.random.Generator, length: int) -> Floats:
    """One instrument with a resonant body, which slides between notes, trembles on them and rests at times."""
    beat_s = rng.uniform(0.1, 0.4)
    notes = int(length / RATE_HZ / beat_s) + 2
    ends_s = np.cumsum(rng.integers(1, 5, notes)) * beat_s
    knots_s = np.column_stack([np.append(0, ends_s[:-1]), ends_s - rng.uniform(0.005, 0.08)]).ravel()
    times_s = np.arange(length) / RATE_HZ
    semitones = np.interp(times_s, knots_s, np.repeat(np.cumsum(rng.integers(-4, 5, notes)).clip(-12, 12), 2))
    semitones += rng.uniform(0, 0.5) * np.sin(2 * np.pi * rng.uniform(4, 7) * times_s)
    onsets = rng.uniform(0.3, 1, notes) * np.where(rng.random(notes) < 0.8, 1, 0.01)
    levels = np.interp(times_s, knots_s, np.outer(onsets, [1, rng.uniform(0, 1)]).ravel())
    line = levels * tone(rng, length, pitch_hz=100 * 2 ** (rng.uniform(0, 3) + semitones / 12))
    return convolve(line, colouring(rng, spread_db=8))


def tune(rng: np.random.Generator, length: int) -> Floats:
    """Overlapping notes and drum beats on a random tempo."""
    beat = int(rng.uniform(0.12, 0.5) * RATE_HZ)
    music = np.zeros(length + 8 * beat)
    for start in range(0, length, beat):
        for _ in range(rng.integers(1, 4)):
            size = beat * int(rng.integers(1, 5))
            drum = rng.random() < 0.15
            note = rng.standard_normal(size) if drum else tone(rng, size, pitch_hz=55 * 2 ** (rng.integers(54) / 12))
            decay_per_s = rng.uniform(15, 50) if drum else rng.uniform(0, 8)
            music[start : start + size] += rng.random() * note * np.exp(-decay_per_s / RATE_HZ * np.arange(size))
    return music[:length]


def room_response(rng: np.random.Generator, *, reverberation_s: float, direct_db: float) -> Floats:
    """A direct path, `direct_db` above a tail whose treble dies first."""
    times_s = np.arange(int(reverberation_s * 0.8 * RATE_HZ)) / RATE_HZ
    hiss = rng.standard_normal(len(times_s))
    bass = np.convolve(hiss, np.hanning(9) / 4, "same")
    echoes = bass + (hiss - bass) * 10 ** (-rng.uniform(0, 3) * times_s / reverberation_s)
    echoes[: rng.integers(16, 160)] = 0
    return decaying(echoes, rate_hz=RATE_HZ, reverberation_s=reverberation_s, direct_db=direct_db)


def decaying(echoes: Floats, *, rate_hz: int, reverberation_s: float, direct_db: float) -> Floats:
    """A direct path in place of the silent first echo. The rest fall by 60 dB in `reverberation_s`."""
    tail = echoes * 10 ** (-3 * (np.arange(len(echoes)) / rate_hz) / reverberation_s)
    tail *= 10 ** (-direct_db / 20) / np.linalg.norm(tail)
    tail[0] = 1
    return tail
