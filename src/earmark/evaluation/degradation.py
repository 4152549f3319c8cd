"""The conditions under which test speech is heard."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np

from earmark.arrays import RATE_HZ, Floats
from earmark.audio import load
from earmark.corpus import Recording
from earmark.dsp import channels
from earmark.dsp.mixing import Level, add_noise
from earmark.errors import InputError
from earmark.plumbing.fingerprint import digest, stamp

CLEAN = "clean"
NOISE_LIMIT_S = 180  # of each noise recording; the rest is not read
SNR_LIMIT_DB = 100
_SYNTHETIC_REVERBERATION_S = (0.3, 0.8)
_SYNTHETIC_DIRECT_DB = (-3, 6)
_PEAK = 0.5


@dataclass(frozen=True)
class Condition:
    """A room, then noise, then a telephone line; each is optional. A clip draws one file from each list."""

    name: str
    snr_db: float | None = None
    noises: tuple[Path, ...] = ()
    noise_name: str | None = None  # where the condition is about one noise
    level: Level = "p56"
    room: bool = False
    rooms: tuple[Path, ...] = ()  # impulse responses; synthetic ones where there are none
    microphones: tuple[Path, ...] = ()
    telephone: bool = False
    seed: int = 0

    @property
    def degraded(self) -> bool:
        return self.room or self.telephone or self.snr_db is not None

    @cached_property
    def key(self) -> str:
        return digest(self, *map(stamp, self.noises + self.rooms + self.microphones))

    def apply(self, samples: Floats, recording: Recording) -> Floats:
        """Degrade a recording's 16 kHz samples. It meets the same stretch of noise at every SNR, on any machine."""
        if not self.degraded or not samples.any():
            return samples
        identity = digest(self.seed, recording.path.absolute().parts[-2:], recording.start_s, recording.channel)
        noise, room, microphone, seed = map(int, np.random.default_rng(int(identity, 16)).integers(2**31, size=4))
        if self.room:
            samples = channels.reverberate(samples, _draw(self.rooms, room) if self.rooms else _synthetic_room(room))
            if self.microphones:
                samples = channels.reverberate(samples, _draw(self.microphones, microphone))
        if self.snr_db is not None:
            sound = _draw(self.noises, noise)
            samples = add_noise(samples, sound, self.snr_db, rate_hz=RATE_HZ, seed=seed, level=self.level)
        if self.telephone:
            samples = channels.telephone(samples, rate_hz=RATE_HZ)
        return samples * np.float32(_PEAK / np.abs(samples).max(initial=1e-9))


def conditions(
    *,
    noises: Sequence[Path] = (),
    snrs_db: Sequence[float] = (),
    each_noise: bool = False,
    level: Level = "p56",
    clean: bool = True,
    telephone: bool = False,
    room: bool = False,
    rooms: Sequence[Path] = (),
    microphones: Sequence[Path] = (),
    channel_snr_db: float | None = None,
    seed: int = 0,
) -> list[Condition]:
    """Clean speech, each SNR (for each noise, or with the noises shared out among the clips), then the channels."""
    levels_db = [*snrs_db, *([] if channel_snr_db is None else [channel_snr_db])]
    if levels_db and not noises:
        raise InputError("an SNR needs noise recordings to mix in")
    if not all(math.isfinite(snr_db) and abs(snr_db) <= SNR_LIMIT_DB for snr_db in levels_db):
        raise InputError(f"an SNR must lie between -{SNR_LIMIT_DB} and {SNR_LIMIT_DB} dB")
    noisy = Condition("", noises=_absolute(noises), level=level, seed=seed)
    kinds = [replace(noisy, noises=(path,), noise_name=path.stem) for path in noisy.noises] if each_noise else [noisy]
    made = [Condition(CLEAN)] if clean else []
    made += [_at(kind, kind.noise_name, snr_db) for kind in kinds for snr_db in dict.fromkeys(snrs_db)]
    if telephone:
        made.append(_at(replace(noisy, telephone=True), "telephone", channel_snr_db))
    if room or rooms or microphones:
        reverberant = replace(noisy, room=True, rooms=_absolute(rooms), microphones=_absolute(microphones))
        made.append(_at(reverberant, "room", channel_snr_db))
    return made


def load_samples(recording: Recording, *, line: bool = False) -> Floats:
    """A recording's samples at 16 kHz; with `line`, as they come out of a telephone."""
    samples = recording.load(rate=RATE_HZ).samples
    return channels.telephone(samples, rate_hz=RATE_HZ) if line else samples


def _at(condition: Condition, label: str | None, snr_db: float | None) -> Condition:
    if snr_db is None:
        return replace(condition, name=str(label), noises=())
    return replace(condition, name=f"{label or ''} {snr_db:g} dB".strip(), snr_db=float(snr_db))


def _absolute(paths: Sequence[Path]) -> tuple[Path, ...]:
    return tuple(sorted(Path(path).absolute() for path in paths))


def _synthetic_room(seed: int) -> Floats:
    generator = np.random.default_rng(seed)
    reverberation_s, direct_db = (
        generator.uniform(*span) for span in (_SYNTHETIC_REVERBERATION_S, _SYNTHETIC_DIRECT_DB)
    )
    return channels.synthetic_room(rate_hz=RATE_HZ, reverberation_s=reverberation_s, direct_db=direct_db, seed=seed)


def _draw(paths: Sequence[Path], number: int) -> Floats:
    path = paths[number % len(paths)]
    return _sound(path, stamp(path))


@lru_cache(maxsize=48)
def _sound(path: Path, _state: str) -> Floats:
    samples = load(path, end_s=NOISE_LIMIT_S, rate=RATE_HZ).samples
    if not samples.any():
        raise InputError(f"{path} is silent, so it cannot serve as a noise or an impulse response")
    return samples
