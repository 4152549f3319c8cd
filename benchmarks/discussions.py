"""Conversations with the turn-taking of real ones: unequal shares, quick replies, interruptions, asides and a room."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from scipy.ndimage import binary_closing, binary_opening

from benchmarks.conversations import Conversation
from earmark.arrays import FRAMES_PER_S, RATE_HZ, Floats, Mask
from earmark.audio import Audio, load
from earmark.corpus import Recording
from earmark.dsp import channels, synthesis
from earmark.dsp.filterbank import HOP_SAMPLES
from earmark.dsp.mixing import active_power, add_noise
from earmark.training.augmentation import band_powers

TURN_MEDIAN_S, TURN_LOG_SPREAD = 3.5, 0.9
GAP_S, GAP_SPREAD_S = 0.25, 0.6  # between turns; a negative gap is an overlap
ASIDES_PER_S, ASIDE_S = 0.06, (0.3, 1.5)  # what listeners say into a turn
LEVEL_SPREAD_DB = 4
_PAUSE_FRAMES = 50  # a shorter one counts as speech
_BREATH_FRAMES = 12


def speech_of(recordings: Sequence[Recording]) -> list[Floats]:
    """Each recording at one level, without the silence at its ends."""
    takes = []
    for recording in recordings:
        samples = recording.load(RATE_HZ).samples
        spoken = np.flatnonzero(_spoken(samples))
        if len(spoken):
            samples = samples[
                max(spoken[0] - _BREATH_FRAMES, 0) * HOP_SAMPLES : (spoken[-1] + _BREATH_FRAMES) * HOP_SAMPLES
            ]
            takes.append(0.03 * samples / np.sqrt(active_power(samples, rate_hz=RATE_HZ)))
    return takes


def _spoken(samples: Floats) -> Mask:
    powers = band_powers(samples)
    quiet, loud = np.percentile(powers, [5, 95])
    active = binary_opening(powers > max(loud / 1000, min(8 * quiet, loud / 30)), np.ones(4))
    return binary_closing(np.pad(active, _PAUSE_FRAMES), np.ones(_PAUSE_FRAMES))[_PAUSE_FRAMES:-_PAUSE_FRAMES]


class _Talker:
    def __init__(self, takes: Sequence[Floats], random: np.random.Generator, response: Floats | None) -> None:
        self._takes = [takes[at] for at in random.permutation(len(takes))]
        self._samples = np.concatenate(self._takes) * 10 ** (random.uniform(-1, 1) * LEVEL_SPREAD_DB / 20)
        self._spoken, self._levels = _spoken(self._samples), np.convolve(band_powers(self._samples), np.ones(9), "same")
        self._response, self._frame = response, 0

    @property
    def left_s(self) -> float:
        return (len(self._spoken) - self._frame) / FRAMES_PER_S

    def say(self, seconds: float) -> tuple[Floats, Mask]:
        """About so much more of their speech, up to a dip in its level, and its frames of speech."""
        start = self._frame + int(self._spoken[self._frame :].argmax())
        earliest, latest = (
            min(start + int(share * seconds * FRAMES_PER_S), len(self._spoken)) for share in (0.75, 1.25)
        )
        self._frame = earliest + int(self._levels[earliest:latest].argmin()) if latest > earliest else latest
        samples = np.pad(self._samples[start * HOP_SAMPLES : self._frame * HOP_SAMPLES], (0, RATE_HZ // 2))
        heard = samples if self._response is None else channels.reverberate(samples, self._response)
        return heard, self._spoken[start : self._frame]


def discussion(
    voices: Mapping[str, Sequence[Floats]],
    random: np.random.Generator,
    *,
    room: bool,
    microphones: Sequence[Path] = (),
    longest_s: float = 120,
) -> Conversation:
    """From each person's `speech_of`. No speech is used twice, and it ends when one person is left with any."""
    reverberation_s = random.uniform(0.25, 0.7)
    talkers = {
        name: _Talker(takes, random, _seat(random, reverberation_s) if room else None) for name, takes in voices.items()
    }
    eagerness = dict(zip(voices, random.dirichlet(np.full(len(voices), 2)), strict=True))
    samples, free_s = np.zeros(round((longest_s + 60) * RATE_HZ), np.float32), dict.fromkeys(voices, 0.0)
    turns: list[tuple[float, float, str]] = []

    def speak(others_than: str | None, start_s: float, seconds: float) -> str | None:
        able = [name for name, each in talkers.items() if name != others_than and each.left_s > 1]
        if not able:
            return None
        weights = np.array([eagerness[name] for name in able])
        name = able[random.choice(len(able), p=weights / weights.sum())]
        start_s = max(start_s, free_s[name])
        heard, spoken = talkers[name].say(seconds)
        samples[round(start_s * RATE_HZ) :][: len(heard)] += heard
        edges_s = start_s + np.flatnonzero(np.diff(np.pad(spoken, 1))) / FRAMES_PER_S
        turns.extend((float(a), float(b), name) for a, b in edges_s.reshape(-1, 2))
        free_s[name] = start_s + len(spoken) / FRAMES_PER_S
        return name

    now_s, last = 1.0, None
    while now_s < longest_s:
        seconds = float(np.clip(random.lognormal(np.log(TURN_MEDIAN_S), TURN_LOG_SPREAD), 0.6, 25))
        if (last := speak(last, now_s, seconds)) is None:
            break
        for _ in range(random.poisson(ASIDES_PER_S * (free_s[last] - now_s))):
            speak(last, random.uniform(now_s, free_s[last]), random.uniform(*ASIDE_S))
        lull_s = random.exponential(2) * (random.random() < 0.12)
        now_s = max(free_s[last] + random.normal(GAP_S, GAP_SPREAD_S) + lull_s, now_s + 0.3)
    samples = samples[: round((max(free_s.values()) + 1) * RATE_HZ)]
    if room and microphones:
        samples = channels.reverberate(
            samples, load(microphones[random.integers(len(microphones))], rate=RATE_HZ).samples
        )
    floor = synthesis.rumble(random, min(len(samples), 30 * RATE_HZ), swell_db=1)
    return Conversation(
        Audio(add_noise(samples, floor, random.uniform(25, 40), rate_hz=RATE_HZ, seed=0), RATE_HZ), sorted(turns)
    )


def _seat(random: np.random.Generator, reverberation_s: float) -> Floats:
    return synthesis.room_response(random, reverberation_s=reverberation_s, direct_db=random.uniform(-3, 8))
