"""Conversations with known turns, built from single speakers' recordings."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from earmark.arrays import RATE_HZ, Floats
from earmark.audio import Audio, find_audio, load
from earmark.corpus import Recording, by_speaker
from earmark.dsp.mixing import active_power, add_noise
from earmark.evaluation import Split

TURN_S = (1.0, 15.0)
PAUSE_S = (0.2, 1.5)
LEVEL_SPREAD_DB = 3  # each way
KNOWN_VOICES, STRANGERS = 3, 1
_FRAME = RATE_HZ // 100
_SILENCE_DB = -30  # under the loudest frames
_BREATH_FRAMES = 20  # between one speaker's recordings


@dataclass(frozen=True)
class Conversation:
    audio: Audio
    turns: list[tuple[float, float, str]]  # start, end, speaker; pauses inside a turn count as speech

    def in_noise(self, noise: Path, snr_db: float) -> Conversation:
        samples = load(noise, rate=RATE_HZ).samples
        mixed = add_noise(self.audio.samples, samples, snr_db, rate_hz=RATE_HZ, seed=0)
        return Conversation(Audio(mixed, RATE_HZ), self.turns)


def conversations(
    split: Split, count: int, *, noises: Path | None = None, snr_db: float | None = None, seed: int = 0
) -> Iterator[Conversation]:
    """Three enrolled voices and a stranger each, from the split's test recordings. Every other one has no pauses."""
    recordings = by_speaker(split.tests)
    known = [name for name in recordings if name in split.enrolment]
    strangers = [name for name in recordings if name not in split.enrolment]
    noise_files = sorted(find_audio([noises])) if noises else []
    for number in range(count):
        random = np.random.default_rng([seed, number])
        names = [
            *random.choice(known, KNOWN_VOICES, replace=False),
            *random.choice(strangers, STRANGERS, replace=False),
        ]
        built = conversation({str(name): recordings[name] for name in names}, random, pauses=number % 2 == 0)
        if snr_db is None:
            yield built
        else:  # the step spreads the noises over both kinds of conversation
            yield built.in_noise(noise_files[(number + number // len(noise_files) + seed) % len(noise_files)], snr_db)


def conversation(
    voices: Mapping[str, Sequence[Recording]], random: np.random.Generator, *, pauses: bool, longest_s: float = 120
) -> Conversation:
    """Turns are cut anywhere, also inside words, and no speech is used twice."""
    unused = {name: _speech(recordings, random) for name, recordings in voices.items()}
    parts: list[Floats] = [np.zeros(RATE_HZ // 2)]
    turns, now_s, last = [], 0.5, None
    while now_s < longest_s and (
        able := [name for name, frames in unused.items() if name != last and len(frames) * _FRAME >= 2 * RATE_HZ]
    ):
        last = able[random.integers(len(able))]
        taken, unused[last] = np.split(unused[last], [round(random.uniform(*TURN_S) * RATE_HZ / _FRAME)])
        samples = _trimmed(taken).ravel()
        pause = np.zeros(round(random.uniform(*PAUSE_S) * RATE_HZ) if pauses else 0)
        turns.append((now_s, now_s + len(samples) / RATE_HZ, last))
        parts += [samples, pause]
        now_s += (len(samples) + len(pause)) / RATE_HZ
    return Conversation(Audio(np.concatenate(parts), RATE_HZ), turns)


def _speech(recordings: Sequence[Recording], random: np.random.Generator) -> Floats:
    """One speaker's recordings end to end, as (frames, samples)."""
    gain, parts = 0.03 * 10 ** (random.uniform(-LEVEL_SPREAD_DB, LEVEL_SPREAD_DB) / 20), []
    for position in random.permutation(len(recordings)):
        samples = recordings[position].load(RATE_HZ).samples
        samples = samples * gain / np.sqrt(active_power(samples, rate_hz=RATE_HZ))
        parts.append(_trimmed(samples[: len(samples) // _FRAME * _FRAME].reshape(-1, _FRAME), _BREATH_FRAMES // 2))
    return np.concatenate(parts)


def _trimmed(frames: Floats, margin: int = 0) -> Floats:
    """Less the silence at both ends. The median over 90 ms keeps a click from counting as speech."""
    power = np.median(np.lib.stride_tricks.sliding_window_view(np.pad(frames.var(axis=1), 4), 9), axis=1)
    over_noise = min(4 * np.quantile(power, 0.05), power.max() / 30)
    loud = np.flatnonzero(power >= max(np.quantile(power, 0.95) * 10 ** (_SILENCE_DB / 10), over_noise))
    return frames[max(loud[0] - margin, 0) : loud[-1] + 1 + margin]
