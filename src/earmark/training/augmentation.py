"""Random noises and channels for training, drawn from recordings and widened with synthetic ones."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.signal import butter, sosfilt

from earmark.arrays import RATE_HZ, Floats
from earmark.dsp import codecs, synthesis
from earmark.dsp.synthesis import band_powers

_LINE_CODECS = (codecs.MU_LAW, codecs.GSM, codecs.G723)
_FILE_CODECS = (codecs.MP3, codecs.AAC, codecs.OPUS)


def _levelled(samples: Floats) -> Floats:
    return samples / np.float32(np.sqrt(band_powers(samples).mean()))


def _stretch(rng: np.random.Generator, sources: Sequence[Floats], length: int) -> Floats:
    source = sources[int(rng.integers(len(sources)))]
    start = rng.integers(len(source))
    piece = source[start : start + length]
    return piece if len(piece) == length else np.concatenate([piece, np.resize(source, length - len(piece))])


@dataclass(frozen=True)
class Augmenter:
    noises: Sequence[Floats]
    talkers: Sequence[Floats]  # mixed into babble; all at one level
    responses: Sequence[Floats] = ()  # rooms and microphones, each starting at its direct path
    music: Sequence[Floats] = ()  # drawn more often than the other noises, being the likest to a voice

    def noise(self, rng: np.random.Generator, length: int) -> Floats:
        """One or two layers of noise, with unit power in the telephone band."""
        noise = _levelled(self._layer(rng, length))
        if rng.random() < 0.35:
            noise = _levelled(noise + _levelled(self._layer(rng, length)) * rng.uniform(0.1, 1))
        return noise

    def _layer(self, rng: np.random.Generator, length: int) -> Floats:
        kind = rng.choice(["recorded", "babble", "rumble", "music", "hum"], p=[0.45, 0.27, 0.09, 0.16, 0.03])
        if kind == "rumble" or (kind == "recorded" and not self.noises):
            return synthesis.rumble(rng, length, swell_db=rng.uniform(0, 6))
        if kind == "recorded":
            layer = _stretch(rng, self.noises, length)
        elif kind == "babble":
            voices = [_stretch(rng, self.talkers, length) * rng.uniform(0.5, 1) for _ in range(rng.integers(6, 18))]
            layer = np.sum(voices, axis=0)
        elif kind == "music":
            layer = self.band(rng, length)
        else:
            layer = synthesis.tone(rng, length, pitch_hz=rng.choice([50, 60, 100, 120, rng.uniform(40, 2000)]))
        if kind != "recorded" and rng.random() < 0.4:
            return synthesis.convolve(layer, self.room(rng))
        if rng.random() < 0.4:
            return synthesis.convolve(layer, synthesis.colouring(rng, spread_db=5, tilt_db=rng.uniform(-15, 10)))
        return layer

    def band(self, rng: np.random.Generator, length: int) -> Floats:
        """Music: recorded or synthetic, often under a lead instrument that bends its notes as a voice would."""
        recorded = self.music and rng.random() < 0.65
        backing = _levelled(_stretch(rng, self.music, length) if recorded else synthesis.tune(rng, length))
        if self.music and rng.random() < 0.3:  # few recordings go further in pairs
            backing = backing + _levelled(_stretch(rng, self.music, length)) * rng.uniform(0.2, 1)
        if rng.random() < 0.6:
            return backing
        return backing * rng.uniform(0.05, 1.5) + _levelled(synthesis.melody(rng, length))

    def television(self, rng: np.random.Generator, length: int) -> Floats:
        """One talker from a loudspeaker across the room, at times over music, with unit power in the telephone band."""
        programme = _levelled(_stretch(rng, self.talkers, length))
        if rng.random() < 0.4:
            programme = programme + _levelled(self.band(rng, length)) * rng.uniform(0.1, 0.7)
        loudspeaker = synthesis.band_pass(programme, rng.uniform(80, 300), rng.uniform(5000, 7900))
        response = synthesis.room_response(rng, reverberation_s=rng.uniform(0.25, 0.7), direct_db=rng.uniform(-8, 3))
        return _levelled(synthesis.convolve(loudspeaker, response))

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


def telephone_line(rng: np.random.Generator, samples: Floats) -> Floats:
    """A gentle band and a telephone's codec."""
    if rng.random() < 0.75:
        edges_hz = [rng.uniform(150, 380), rng.uniform(3200, 3800)]
        samples = sosfilt(butter(rng.integers(3, 7), edges_hz, "bandpass", fs=RATE_HZ, output="sos"), samples)
    return codecs.transcode(samples, _LINE_CODECS[rng.choice(len(_LINE_CODECS), p=[0.7, 0.2, 0.1])])


def sharp_band(rng: np.random.Generator, samples: Floats) -> Floats:
    """Nothing outside a band, as on a two-way radio or at a low sample rate. Hiss may be added after the filter."""
    low_hz = rng.uniform(200, 600) if rng.random() < 0.75 else 0
    high_hz = rng.uniform(2300, 3600) if rng.random() < 0.75 else rng.uniform(3600, 8000)
    samples = synthesis.band_pass(samples, low_hz, high_hz, taps=int(rng.choice([129, 513, 2049, 32769])))
    return samples + samples.std() * 10 ** (-rng.uniform(35, 100) / 20) * rng.standard_normal(len(samples))


def compressed(rng: np.random.Generator, samples: Floats) -> Floats:
    """A wideband codec at a low rate."""
    codec = _FILE_CODECS[rng.choice(len(_FILE_CODECS), p=[0.55, 0.3, 0.15])]
    return codecs.transcode(samples, codec._replace(bits_per_s=int(rng.choice([16_000, 24_000, 32_000]))))


def random_channel(rng: np.random.Generator, samples: Floats) -> Floats:
    """Most often none."""
    channel = (None, telephone_line, sharp_band, compressed)[rng.choice(4, p=[0.62, 0.13, 0.18, 0.07])]
    return channel(rng, samples) if channel else samples
