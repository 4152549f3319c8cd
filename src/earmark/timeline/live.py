"""Name the speaker of live audio, twice a second."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from earmark.arrays import FRAMES_PER_S, RATE_HZ, Floats, unit
from earmark.audio import Audio, load
from earmark.audio.limits import check_layout
from earmark.calibration import DEFAULT_FALSE_ACCEPT
from earmark.clip import Clip, analyse
from earmark.engines.base import Engine, Profile
from earmark.errors import InputError
from earmark.gallery import Gallery, pool
from earmark.quality import Quality
from earmark.results import Result
from earmark.timeline.embeddings import chance_of, embedding_of
from earmark.timeline.several import has_several_voices

STEP_S = 0.5
CONTEXT_S = 8  # what the noise is read from
KEPT_S = 60  # for `overall`
LATEST_S = 1.5  # this tells which of the stream's voices is speaking
_SAME_VOICE = 0.65  # likeness
_AGREEING_LLR = 1.0
_MOST_VOICES = 32  # those not heard for longest are let go
_SILENCE_FRAMES = 75


@dataclass(frozen=True, eq=False)
class _Voice:
    """What someone has said so far."""

    profile: Profile
    vector: Floats  # embeddings, each scaled so that its speaker's part has the length of its evidence
    evidence: float

    def likeness(self, other: _Voice) -> float:
        """Near 1 for one voice, however little either has said."""
        cosine = unit(self.vector) @ unit(other.vector)
        return float(cosine * np.sqrt((1 + 1 / self.evidence) * (1 + 1 / other.evidence)))


@dataclass(frozen=True, slots=True)
class Update:
    """Who is speaking from `start` to `end`, in seconds since the stream began."""

    start: float
    end: float
    result: Result

    def to_dict(self) -> dict[str, Any]:
        times = {"start": round(self.start, 2), "end": round(self.end, 2)}
        return times | self.result.to_dict() | times


class Stream:
    """Updates come at fixed places in the samples, so the size of the chunks cannot matter."""

    def __init__(
        self, gallery: Callable[[], Gallery], rate: int, *, false_accept: float = DEFAULT_FALSE_ACCEPT
    ) -> None:
        check_layout(rate, 1, "the stream")
        self.rate = int(rate)
        self._gallery, self._false_accept = gallery, false_accept
        self._kept: deque[Floats] = deque(maxlen=round(KEPT_S / STEP_S))  # the samples up to the last update
        self._step = np.zeros(round(STEP_S * self.rate), np.float32)  # those after it
        self._filled = self._reported = self._remembered = 0  # in samples
        self._voices: list[_Voice] = []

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

    def overall(self) -> Update:
        """One result for the whole utterance, as `identify` would give it. Of a long stream, it is the last minute."""
        gallery, audio = self._gallery(), Audio(np.concatenate([*self._kept, self._step[: self._filled]]), self.rate)
        clip = analyse(load(audio, rate=RATE_HZ).samples, expect_speech=True)
        clip = clip.with_several_voices(has_several_voices(clip, gallery.engine, quick=True))
        end_s = (self._reported + self._filled) / self.rate
        return Update(end_s - audio.duration_s, end_s, gallery.identify(clip, false_accept=self._false_accept))

    def _update(self) -> Update:
        self._kept.append(self._step[: self._filled].copy())
        recent = np.concatenate(list(self._kept)[-round(CONTEXT_S / STEP_S) :])
        start, self._reported, self._filled = self._reported, self._reported + self._filled, 0
        clip = analyse(load(Audio(recent, self.rate), rate=RATE_HZ).samples)
        return Update(start / self.rate, self._reported / self.rate, self._identify(clip))

    def _identify(self, clip: Clip) -> Result:
        gallery, frames = self._gallery(), len(clip.speech)
        window = clip.window(max(frames - int(LATEST_S * FRAMES_PER_S), 0), frames).with_several_voices(False)
        if not (clip.speech[-_SILENCE_FRAMES:].any() and window.quality.has_speech):
            return gallery.decide(np.empty(0), Quality(0.0, 0.0, 0.0, several_voices=False))
        features, evidence = gallery.engine.features(window), 1 / chance_of(window.quality)
        vector = np.sqrt(evidence * (1 + evidence)) * embedding_of(window, features)
        latest = _Voice(Profile(features, window.quality), vector, evidence)
        whole = self._with_earlier_speech(latest, gallery.engine)
        # Each of the two is a chance for a stranger, so they share the false-accept rate.
        now, overall = (
            gallery.identify_pooled([each.profile], false_accept=self._false_accept / 2) for each in (latest, whole)
        )
        agrees = any(each.speaker == overall.speaker and each.llr > _AGREEING_LLR for each in now.candidates)
        return overall if agrees else now

    def _with_earlier_speech(self, latest: _Voice, engine: Engine) -> _Voice:
        """The latest speech and all that its voice said before. Only speech that is new is remembered."""
        earlier = max(self._voices, key=latest.likeness, default=None)
        if earlier and latest.likeness(earlier) > _SAME_VOICE:
            features, quality = pool(engine, [earlier.profile, latest.profile])
            profile = Profile(features, replace(quality, several_voices=False))
            whole = _Voice(profile, earlier.vector + latest.vector, earlier.evidence + latest.evidence)
        else:
            earlier, whole = None, latest
        if self._reported - self._remembered >= round(LATEST_S / STEP_S) * len(self._step):
            self._voices = [*(each for each in self._voices if each is not earlier), whole][-_MOST_VOICES:]
            self._remembered = self._reported
        return whole
