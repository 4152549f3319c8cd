"""Cut speech into short pieces, at the places where a turn is most likely to end. No voice is compared here."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from earmark.arrays import Floats, Mask
from earmark.clip import Clip
from earmark.dsp.activity import moving_sum

LONG_PAUSE_FRAMES = 70  # no piece reaches across one
_PIECE_FRAMES = (60, 200)
_DIP_FRAMES = 11


class Span(NamedTuple):
    """Frames of a clip."""

    start: int
    stop: int

    @property
    def frames(self) -> int:
        return self.stop - self.start


def voice_level(clip: Clip) -> Floats:
    """The voice's smoothed log power in each frame: low between words, and lowest in pauses."""
    power = (np.exp(clip.log_mel) * clip.speech_share).sum(axis=1) * np.where(clip.speech, 1, 0.01)
    return moving_sum(np.log(power + 1e-3), _DIP_FRAMES) / _DIP_FRAMES


def trimmed(span: Span, speech: Mask) -> Span:
    """From the first frame of speech in a span to the last; empty if there is none."""
    frames = np.flatnonzero(speech[span.start : span.stop]) + span.start
    return Span(int(frames[0]), int(frames[-1]) + 1) if len(frames) else Span(span.start, span.start)


def pieces(speech: Mask, level: Floats) -> Iterator[Span]:
    frames = np.flatnonzero(speech)
    for run in np.split(frames, np.flatnonzero(np.diff(frames) > LONG_PAUSE_FRAMES) + 1):
        if len(run):
            yield from split(Span(int(run[0]), int(run[-1]) + 1), speech, level, *_PIECE_FRAMES)


def split(span: Span, speech: Mask, level: Floats, shortest: int, longest: int) -> Iterator[Span]:
    """Parts of `shortest` to `longest` frames, less any pause at their ends. Deep dips near the middle go first."""
    if span.frames <= longest:
        yield span
        return
    cuts = np.arange(span.start + shortest, span.stop - shortest)
    cut = int(cuts[np.argmin(level[cuts] + np.linspace(-1, 1, len(cuts)) ** 2)])
    for half in (Span(span.start, cut), Span(cut, span.stop)):
        yield from split(trimmed(half, speech), speech, level, shortest, longest)
