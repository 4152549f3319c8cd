"""Three synthetic voices to try earmark on. clips/README.md says how they were made."""

from pathlib import Path

import numpy as np

from earmark.audio import Audio, load

CLIPS = Path(__file__).parent / "clips"
ENROLLED = ("ada", "ben")
STRANGER = "cleo"


def clips(voice: str) -> list[Path]:
    """Five sentences of about 5 s each."""
    return sorted((CLIPS / voice).glob("*.opus"))


def in_noise(clip: Path, snr_db: float) -> Audio:
    """The clip in pink noise, the same at every call."""
    from earmark.dsp.mixing import add_noise

    speech = load(clip)
    spectrum = np.fft.rfft(np.random.default_rng(0).standard_normal(len(speech.samples)))
    frequencies_hz = np.fft.rfftfreq(len(speech.samples), 1 / speech.rate)
    noise = np.fft.irfft(spectrum / np.sqrt(np.maximum(frequencies_hz, 50)), len(speech.samples))
    mixed = add_noise(speech.samples, noise, snr_db, rate_hz=speech.rate, seed=0)
    return Audio(mixed * (0.7 / np.abs(mixed).max()), speech.rate)
