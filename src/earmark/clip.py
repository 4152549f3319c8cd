"""A clip as the engines see it: one spectrum, analysed once, for every consumer."""

from dataclasses import dataclass, replace

import numpy as np

from earmark.arrays import FRAMES_PER_S, Floats, Ints, Mask
from earmark.dsp import restorer
from earmark.dsp.activity import audible_frames, speech_frames
from earmark.dsp.filterbank import FRAME_SAMPLES, HOP_SAMPLES, mel_power
from earmark.dsp.measures import bandwidth_hz, bass_db, clipped_share, snr_db
from earmark.quality import MIN_SPEECH_S, Quality

# Part of every engine's key. The number counts changes to the analysis that are not in the restorer's weights.
ANALYSIS_VERSION = f"3-{restorer.version()}"


@dataclass(frozen=True)
class Clip:
    samples: Floats  # mono at RATE_HZ, offset removed, level normalised
    log_mel: Floats  # (frames, 80), as recorded, relative to the clip's mean power
    speech_share: Floats  # (frames, 80), the part of each bin's power that is the foreground voice
    restored: Floats  # (frames, 80), the voice as if recorded clean, up to a constant for each bin
    speech_probability: Floats  # (frames,)
    speech: Mask  # (frames,)
    quality: Quality

    def with_several_voices(self, several: bool) -> Clip:
        return replace(self, quality=replace(self.quality, several_voices=several))

    def window(self, start_frame: int, stop_frame: int) -> Clip:
        """A stretch of this clip with its own quality, without analysing it again."""
        part = slice(start_frame, stop_frame)
        samples = self.samples[start_frame * HOP_SAMPLES : (stop_frame - 1) * HOP_SAMPLES + FRAME_SAMPLES]
        return self._part(samples, part, self.speech[part])

    def selection(self, frames: Ints, speech: Mask) -> Clip:
        """Like `window`, of any frames, of which these are `speech`."""
        hops = self.samples[: len(self.speech) * HOP_SAMPLES].reshape(-1, HOP_SAMPLES)[frames]
        tail = self.samples[(frames[-1] + 1) * HOP_SAMPLES :][: FRAME_SAMPLES - HOP_SAMPLES]
        return self._part(np.append(hops, tail), frames, speech)

    def spread_pieces(self, count: int, speech_frames: int) -> Clip:
        """The middle of each of `count` equal parts of the speech, with so many frames of speech each."""
        parts = np.array_split(np.flatnonzero(self.speech), count)
        middles = (each[max(len(each) - speech_frames, 0) // 2 :][:speech_frames] for each in parts)
        frames = np.concatenate([np.arange(each[0], each[-1] + 1) for each in middles])
        return self.selection(frames, self.speech[frames])

    def _part(self, samples: Floats, frames: slice | Ints, speech: Mask) -> Clip:
        log_mel, share, restored = (each[frames] for each in (self.log_mel, self.speech_share, self.restored))
        return _assemble(samples, log_mel, share, restored, self.speech_probability[frames], speech)


def analyse(samples: Floats, *, expect_speech: bool = False) -> Clip:
    """Analyse mono samples at RATE_HZ, of any level and any length.

    With `expect_speech`, as in a clip that is offered for recognition, the likeliest stretches stand in where none is
    clear: a voice under a crowd is too noisy, not absent.
    """
    samples = np.asarray(samples, np.float32)
    if len(samples):
        samples = samples - samples.mean()
        samples *= 0.5 / max(float(samples.max()), -float(samples.min()), 1e-9)
    power = mel_power(samples)
    # Digital silence says nothing about the noise, so the restorer does not see it.
    audible = audible_frames(power)
    log_mel = np.full_like(power, restorer.LOG_FLOOR)
    share, restored, probability = np.zeros_like(power), np.zeros_like(power), np.zeros(len(power), np.float32)
    if audible.any():
        log_mel[audible] = restorer.relative_log(power[audible])
        restored[audible], share[audible], probability[audible] = restorer.restore(log_mel[audible])
        restored[~audible] = restored[audible][probability[audible].argmin()]
    speech = speech_frames(probability, bass_db(power) if len(power) else 0)
    if expect_speech and speech.sum() < MIN_SPEECH_S * FRAMES_PER_S:
        speech = speech_frames(probability, faint=True)
    return _assemble(samples, log_mel, share, restored, probability, speech)


def _assemble(
    samples: Floats, log_mel: Floats, share: Floats, restored: Floats, probability: Floats, speech: Mask
) -> Clip:
    quality = Quality(0.0, 0.0, 0.0)
    if speech.any():
        power = np.exp(log_mel)
        quality = Quality(
            speech_s=int(speech.sum()) / FRAMES_PER_S,
            snr_db=snr_db(power, share, speech),
            bandwidth_hz=bandwidth_hz(power[speech]),
            clipping=clipped_share(samples),
        )
    return Clip(samples, log_mel, share, restored, probability, speech, quality)
