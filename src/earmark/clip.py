"""A clip as the engines see it: one spectrum, analysed once, for every consumer."""

from dataclasses import dataclass

import numpy as np

from earmark.arrays import FRAMES_PER_S, Floats, Mask
from earmark.dsp.filterbank import CENTRES_HZ, FRAME_SAMPLES, HOP_SAMPLES, log_mel
from earmark.quality import Quality


@dataclass(frozen=True)
class Clip:
    samples: Floats  # mono at RATE_HZ, offset removed, level normalised
    log_mel: Floats  # (frames, 80), as heard
    speech_share: Floats  # (frames, 80), the part of each bin's power that is the foreground voice
    restored: Floats  # (frames, 80), the log-mel that suits a speaker network best
    speech: Mask  # (frames,)
    quality: Quality

    def window(self, start_frame: int, stop_frame: int) -> "Clip":
        """A stretch of this clip with its own quality, without analysing it again."""
        part = slice(start_frame, stop_frame)
        samples = self.samples[start_frame * HOP_SAMPLES : (stop_frame - 1) * HOP_SAMPLES + FRAME_SAMPLES]
        return _assemble(samples, self.log_mel[part], self.speech_share[part], self.restored[part], self.speech[part])


def analyse(samples: Floats) -> Clip:
    """Analyse mono samples at RATE_HZ, of any level and any length."""
    samples = np.asarray(samples, np.float32)
    if len(samples):
        samples = samples - samples.mean()
        samples = samples * (0.5 / max(float(np.abs(samples).max()), 1e-9))
    heard = log_mel(samples)
    if not len(heard):
        return _assemble(samples, heard, heard, heard, np.zeros(0, bool))
    share = np.clip(1 - 2 * np.exp(np.percentile(heard, 20, axis=0) - heard), 1e-3, 1 - 1e-3).astype(np.float32)
    level = np.convolve(np.log(np.exp(heard).sum(axis=1)), np.ones(9) / 9)[4:-4]
    return _assemble(samples, heard, share, heard, level > np.percentile(level, 10) + 0.7)


def _assemble(samples: Floats, heard: Floats, share: Floats, restored: Floats, speech: Mask) -> Clip:
    quality = Quality(0.0, 0.0, 0.0)
    if speech.any():
        power = np.exp(heard[speech])
        snr_db = 10 * np.log10((power * share[speech]).sum() / (power * (1 - share[speech])).sum())
        spectrum = power.mean(axis=0)
        quality = Quality(
            float(speech.sum()) / FRAMES_PER_S, float(snr_db), float(CENTRES_HZ[spectrum > spectrum.max() * 1e-4][-1])
        )
    return Clip(samples, heard, share, restored, speech, quality)
