"""Random noises and channels for training, drawn from recordings and widened with synthetic ones."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import soxr
from scipy.signal import butter, sosfilt

from earmark.arrays import RATE_HZ, Floats
from earmark.dsp import synthesis
from earmark.dsp.channels import TELEPHONE_BAND_HZ

_SPEECH_BAND = butter(2, TELEPHONE_BAND_HZ, "bandpass", fs=RATE_HZ, output="sos")


def at_speed(samples: Floats, speed: float) -> Floats:
    """Play faster or slower. Pitch and formants move too, so a voice becomes another one."""
    return soxr.resample(samples, RATE_HZ * speed, RATE_HZ, "LQ") if speed != 1 else samples


def band_powers(samples: Floats) -> Floats:
    """Power in the telephone band for every 10 ms."""
    return (sosfilt(_SPEECH_BAND, samples)[: len(samples) // 160 * 160].reshape(-1, 160) ** 2).mean(axis=1) + 1e-20


def _levelled(samples: Floats) -> Floats:
    return samples / np.float32(np.sqrt(band_powers(samples).mean()))


def _stretch(rng: np.random.Generator, sources: Sequence[Floats], length: int) -> Floats:
    source = sources[int(rng.integers(len(sources)))]
    start = rng.integers(len(source))
    piece = source[start : start + length]
    return piece if len(piece) == length else np.concatenate([piece, np.resize(source, length - len(piece))])


@dataclass(frozen=True)
class Scenery:
    noises: Sequence[Floats]
    talkers: Sequence[Floats]  # mixed into babble; all at one level
    responses: Sequence[Floats]  # rooms and microphones, each starting at its direct path

    def noise(self, rng: np.random.Generator, length: int) -> Floats:
        """One or two layers of noise, with unit power in the telephone band."""
        noise = _levelled(self._layer(rng, length))
        if rng.random() < 0.35:
            noise = _levelled(noise + _levelled(self._layer(rng, length)) * rng.uniform(0.1, 1))
        return noise

    def _layer(self, rng: np.random.Generator, length: int) -> Floats:
        kind = rng.choice(["recorded", "babble", "rumble", "tune", "hum"], p=[0.52, 0.28, 0.1, 0.07, 0.03])
        if kind == "rumble" or (kind == "recorded" and not self.noises):
            return synthesis.rumble(rng, length, swell_db=rng.uniform(0, 6))
        if kind == "recorded":
            layer = _stretch(rng, self.noises, length)
        elif kind == "babble":
            voices = [_stretch(rng, self.talkers, length) * rng.uniform(0.5, 1) for _ in range(rng.integers(6, 18))]
            layer = np.sum(voices, axis=0)
        elif kind == "tune":
            layer = synthesis.tune(rng, length)
        else:
            layer = synthesis.tone(rng, length, pitch_hz=rng.choice([50, 60, 100, 120, rng.uniform(40, 2000)]))
        if kind != "recorded" and rng.random() < 0.4:
            return synthesis.convolve(layer, self.room(rng))
        if rng.random() < 0.4:
            return synthesis.convolve(layer, synthesis.colouring(rng, spread_db=5, tilt_db=rng.uniform(-15, 10)))
        return layer

    def room(self, rng: np.random.Generator) -> Floats:
        """The response of a room heard through a microphone."""
        response = synthesis.room_response(
            rng, reverberation_s=np.exp(rng.uniform(np.log(0.15), np.log(1.2))), direct_db=rng.uniform(-6, 15)
        )
        if self.responses and rng.random() < 0.5:
            recorded = self.responses[int(rng.integers(len(self.responses)))]
            response = recorded if len(recorded) > len(response) else synthesis.convolve(response, recorded)
        colour = synthesis.colouring(rng, spread_db=4, tilt_db=rng.uniform(-15, 8))
        return synthesis.convolve(response, colour)[len(colour) // 2 :]


def narrowband(rng: np.random.Generator, tracks: Floats) -> Floats:
    """Pass (tracks, samples) through one random band-limited line; the first track also gets its quantisation noise."""
    rate_hz = rng.choice([8000, 8000, 8000, 8000, 11025])
    if rate_hz == 8000 and rng.random() < 0.75:
        edges_hz = [rng.uniform(150, 380), rng.uniform(3200, 3800)]
        tracks = sosfilt(butter(rng.integers(3, 7), edges_hz, "bandpass", fs=RATE_HZ, output="sos"), tracks)
    narrow = soxr.resample(tracks.T.astype(np.float32), RATE_HZ, rate_hz)
    if rng.random() < 0.7:
        narrow[:, 0] *= 1 + 0.014 * rng.standard_normal(len(narrow))  # as µ-law's error grows with the signal
    return soxr.resample(np.pad(narrow, [(0, 4), (0, 0)]), rate_hz, RATE_HZ).T[:, : tracks.shape[1]]
