"""Noisy speech with its clean truth, rendered on demand to train the restorer."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import binary_closing, binary_dilation, binary_opening

from earmark.arrays import Arrays, Floats, Mask
from earmark.dsp import synthesis
from earmark.dsp.filterbank import BINS, FRAME_SAMPLES, HOP_SAMPLES, mel_power
from earmark.dsp.restorer import relative_log
from earmark.dsp.synthesis import band_powers
from earmark.training.augmentation import Augmenter, random_channel


@dataclass(frozen=True)
class Utterance:
    samples: Floats  # unit power in the telephone band over its speech
    power: Floats  # (frames, 80)
    speech: Mask  # (frames,), labelled by energy
    floor: Floats  # (80,), the power of the recording's own background

    @classmethod
    def label(cls, samples: Floats) -> Utterance:
        powers = band_powers(samples)[1:]
        quiet, loud = np.percentile(powers, [8, 95])
        active = binary_opening(powers > max(loud / 600, min(quiet * 12, loud / 20)), np.ones(4))
        samples = samples / np.float32(np.sqrt(powers[active].mean()))
        power = mel_power(samples)
        speech = binary_dilation(binary_closing(np.pad(active, 20), np.ones(16)), np.ones(5))[20 : 20 + len(power)]
        return cls(samples, power, speech, power[powers[: len(power)] <= quiet].mean(axis=0))


def _crop(rng: np.random.Generator, utterance: Utterance, frames: int) -> tuple[Floats, Arrays]:
    """Samples and truth of `frames` frames; the crop may overhang the ends."""
    first, last = np.flatnonzero(utterance.speech)[[0, -1]]
    low, high = first - frames // 2, last - frames // 2
    start = int(rng.integers(low, high + 1))
    positions = np.arange(start, start + frames)
    inside = (positions >= 0) & (positions < len(utterance.power))
    power = utterance.power.take(positions, axis=0, mode="clip")
    speech = utterance.speech.take(positions, mode="clip") & inside
    samples = np.zeros((frames - 1) * HOP_SAMPLES + FRAME_SAMPLES, np.float32)
    lead = max(-start, 0) * HOP_SAMPLES
    piece = utterance.samples[max(start, 0) * HOP_SAMPLES :][: len(samples) - lead]
    samples[lead : lead + len(piece)] = piece
    voiced = np.clip(1 - utterance.floor / (power + 1e-20), 0, 1) * binary_dilation(speech, np.ones(9))[:, None]
    return samples, {"clean": power, "recorded": inside, "speech": speech, "share": voiced}


def _speech(rng: np.random.Generator, pool: Sequence[Utterance], frames: int) -> tuple[Floats, Arrays]:
    """One talker, or now and then one after another."""
    if rng.random() < 0.75:
        return _crop(rng, pool[int(rng.integers(len(pool)))], frames)
    cut = int(rng.integers(frames // 4, 3 * frames // 4))
    (head, before), (tail, after) = (_crop(rng, pool[int(rng.integers(len(pool)))], n) for n in (cut, frames - cut))
    gain = 10 ** rng.uniform(-0.5, 0.5)
    after["clean"] = after["clean"] * gain**2
    samples = np.concatenate([head[: cut * HOP_SAMPLES], tail * gain])
    return samples, {name: np.concatenate([before[name], after[name]]) for name in before}


def example(rng: np.random.Generator, pool: Sequence[Utterance], augmenter: Augmenter, frames: int) -> Arrays:
    """What is `heard`, with its truth: the `clean` log-mel where `recorded`, the voice's `share`, and `speech`."""
    voice, truth = _speech(rng, pool, frames)
    voice_power: Floats | None = truth["clean"] * truth["recorded"][:, None]
    background = augmenter.noise
    if rng.random() < 0.22:
        background = augmenter.band if rng.random() < 0.35 else background
        voice, voice_power = voice * 0, np.zeros((frames, BINS))
        truth |= {name: np.zeros_like(truth[name]) for name in ("recorded", "speech")}
        snr_db = 0.0
    else:
        snr_db = rng.uniform(20, 60) if rng.random() < 0.22 else rng.triangular(-9, -1, 22)
        if rng.random() < 0.08:
            # Only its level tells a television from the person who is meant.
            background, snr_db = augmenter.television, rng.uniform(4, 18)
        if rng.random() < 0.25:
            wet = synthesis.convolve(voice, augmenter.room(rng))
            voice, voice_power = wet * np.sqrt(band_powers(voice).mean() / band_powers(wet).mean()), None
            snr_db += 5
    mixed = voice + background(rng, len(voice)) * 10 ** (-snr_db / 20)
    mixed_power = mel_power(mixed)
    share = np.minimum((mel_power(voice) if voice_power is None else voice_power) / (mixed_power + 1e-20), 1)
    received = mixed
    if rng.random() < 0.05:
        limit = np.abs(received).max() * rng.uniform(0.1, 0.7)
        received = np.clip(received, -limit, limit)
    received = random_channel(rng, received)
    return truth | {
        "heard": relative_log(mixed_power if received is mixed else mel_power(received)),
        "clean": relative_log(truth["clean"]),
        "share": share * truth["share"],
    }


def batch(
    rng: np.random.Generator, pool: Sequence[Utterance], augmenter: Augmenter, *, size: int, frames: int
) -> Arrays:
    examples = [example(rng, pool, augmenter, frames) for _ in range(size)]
    return {name: np.stack([each[name] for each in examples]).astype(np.float32) for name in examples[0]}
