"""What counts as audio, and how much of it is taken at once."""

from earmark.arrays import Floats
from earmark.errors import AudioError

MAX_CLIP_S = 30 * 60.0  # held in memory whole
MAX_RECORDING_S = 24 * 3600.0  # read block by block
MAX_PIPED_BYTES = 2 << 30
MIN_RATE_HZ, MAX_RATE_HZ = 4_000, 768_000
MAX_CHANNELS = 64
MAX_AMPLITUDE = 1e12  # far above any integer scale, and its square still fits float32


def check_layout(rate: float, channels: int, name: str) -> None:
    if not MIN_RATE_HZ <= rate <= MAX_RATE_HZ or rate != int(rate):
        raise AudioError(
            f"{name} has a sample rate of {rate} Hz; it must be a whole number from {MIN_RATE_HZ} to {MAX_RATE_HZ}"
        )
    if channels > MAX_CHANNELS:
        raise AudioError(f"{name} has {channels} channels; the limit is {MAX_CHANNELS}")


def check_values(samples: Floats, name: str) -> None:
    if samples.size and not -MAX_AMPLITUDE < samples.min() <= samples.max() < MAX_AMPLITUDE:
        raise AudioError(f"{name} holds samples that are NaN, infinite or absurdly large")
