"""Name the speaker of live audio, twice a second."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from earmark.arrays import FRAMES_PER_S, RATE_HZ
from earmark.audio import Audio, load
from earmark.audio.limits import check_layout
from earmark.calibration import DEFAULT_FALSE_ACCEPT
from earmark.clip import Clip, analyse
from earmark.errors import InputError
from earmark.gallery import Gallery
from earmark.quality import Quality
from earmark.results import Result
from earmark.timeline.several import has_several_voices

STEP_S = 0.5
CONTEXT_S = 8  # what the noise is read from
# The latest speech decides. If it is too little to name anyone, more is tried, as long as the latest agrees.
WINDOWS_S = (1.5, 2.0, 4.0)
AGREEING_LLR = 0.0
_SILENCE_FRAMES = 75


@dataclass(frozen=True, slots=True)
class Update:
    """Who is speaking from `start` to `end`, in seconds since the stream began."""

    start: float
    end: float
    result: Result

    def to_dict(self) -> dict[str, Any]:
        return {"start": round(self.start, 2), "end": round(self.end, 2)} | self.result.to_dict()


class Stream:
    """Each update depends on the last few seconds of samples alone, so the size of the chunks cannot matter."""

    def __init__(
        self, gallery: Callable[[], Gallery], rate: int, *, false_accept: float = DEFAULT_FALSE_ACCEPT
    ) -> None:
        check_layout(rate, 1, "the stream")
        self.rate = int(rate)
        self._gallery, self._false_accept = gallery, false_accept
        self._recent = np.zeros(0, np.float32)  # the samples up to the last update
        self._step = np.zeros(round(STEP_S * self.rate), np.float32)  # those after it
        self._filled = self._reported = 0

    def feed(self, samples: ArrayLike) -> list[Update]:
        """Take mono samples, as integers or floats, and give the updates that they complete."""
        if np.ndim(samples) != 1 and np.shape(samples)[1:] != (1,):
            raise InputError(f"a stream takes mono samples, shaped (N,), not {np.shape(samples)}")
        rest, updates = Audio(samples, self.rate).samples, []
        while len(rest):
            part, rest = np.split(rest, [len(self._step) - self._filled])
            self._step[self._filled : self._filled + len(part)] = part
            self._filled += len(part)
            if self._filled == len(self._step):
                updates.append(self._update())
        return updates

    def finish(self) -> list[Update]:
        """The update for whatever came after the last one."""
        return [self._update()] if self._filled else []

    def _update(self) -> Update:
        self._recent = np.append(self._recent, self._step[: self._filled])[-CONTEXT_S * self.rate :]
        start, self._reported, self._filled = self._reported, self._reported + self._filled, 0
        clip = analyse(load(Audio(self._recent, self.rate), rate=RATE_HZ).samples)
        return Update(start / self.rate, self._reported / self.rate, self._identify(clip))

    def _identify(self, clip: Clip) -> Result:
        gallery, frames = self._gallery(), len(clip.speech)
        if not clip.speech[-_SILENCE_FRAMES:].any():
            return gallery.decide(np.empty(0), Quality(0.0, 0.0, 0.0, several_voices=False))
        results: list[Result] = []
        for window_s in WINDOWS_S:
            window = clip.window(max(frames - int(window_s * FRAMES_PER_S), 0), frames)
            window = window.with_several_voices(has_several_voices(window, gallery.engine, quick=True))
            # Each window is a chance for a stranger, so they share the false-accept rate.
            results.append(gallery.identify(window, false_accept=self._false_accept / len(WINDOWS_S)))
            agreeing = [each.speaker for each in results[0].candidates if each.llr > AGREEING_LLR]
            if not agreeing or results[-1].speaker in agreeing:
                return results[-1]
        return results[0]
