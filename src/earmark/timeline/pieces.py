"""Cut a block into short pieces of one voice, embed each, and note which the segmenter took for the same voice."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from earmark.arrays import FRAMES_PER_S, Floats, Ints, Mask
from earmark.clip import Clip
from earmark.dsp.activity import moving_mean, runs
from earmark.engines.base import Engine, Profile
from earmark.quality import MIN_SPEECH_S
from earmark.timeline.clustering import Links
from earmark.timeline.embeddings import embedding_of
from earmark.timeline.segmenters import Activity, Window

_PAUSE_FRAMES = 40  # a longer one ends a piece
_LEAST_FRAMES = 12
_LONGEST_FRAMES = 400
_LONGEST_BLIND_FRAMES = 160  # where the segmenter does not tell voices apart, short pieces must
_HANDOVER_FRAMES = 31  # of speech: how long a window must stay with another voice to cut a piece
_DIP_FRAMES = 11
_TRUSTED_FRAMES = 30  # a piece of this length in a window gets half a link
_BLIND_LINK, _BLIND_GAP_FRAMES = 0.5, 50  # without windows, neighbours are linked
_NEIGHBOUR_GAIN, _NEIGHBOUR_GAP_FRAMES = 3, 30  # the network is surest of speech that runs on
_DENIAL_GAIN = 0.6  # it splits one voice more often than it joins two


class Span(NamedTuple):
    """Frames of a block, in one column of its activity."""

    start: int
    stop: int
    track: int


@dataclass(frozen=True, slots=True)
class Piece:
    start_s: float
    end_s: float
    solo_s: float  # in which nobody else speaks
    margin: float  # the segmenter's, in the mean
    profile: Profile | None  # of the solo time; None where it is too short
    embedding: Floats | None
    channel: int | None = None


def pieces_of(clip: Clip, activity: Activity, engine: Engine, first_frame: int) -> tuple[list[Piece], Links]:
    active, solo = activity.active, activity.voices == 1
    spans = sorted(_spans(clip, activity, active)) if active.any() else []
    pieces = []
    for span in spans:
        others = np.delete(active[span.start : span.stop], span.track, axis=1).any(axis=1)
        frames = np.flatnonzero(~others) + span.start
        start_s, end_s = ((first_frame + frame) / FRAMES_PER_S for frame in span[:2])
        solo_s = np.count_nonzero(solo[frames]) / FRAMES_PER_S
        profile, embedding = _embedded(clip, frames, engine) if solo_s >= MIN_SPEECH_S else (None, None)
        margin = float(activity.margin[span.start : span.stop].mean())
        pieces.append(Piece(start_s, end_s, solo_s, margin, profile, embedding))
    return pieces, _links(spans, activity.windows, active)


def _embedded(clip: Clip, frames: Ints, engine: Engine) -> tuple[Profile, Floats]:
    """The segmenter counts short pauses as speech, which a clip's quality must not."""
    probability = moving_mean(clip.speech_probability[frames], 9)
    own = clip.selection(frames, probability >= 0.4 * probability.max())
    features = engine.features(own)
    return Profile(features, own.quality), embedding_of(own, features)


def _spans(clip: Clip, activity: Activity, active: Mask) -> Iterator[Span]:
    power = (np.exp(clip.log_mel) * clip.speech_share).sum(axis=1) * np.where(activity.voices, 1, 0.01)
    level = moving_mean(np.log(power + 1e-3), _DIP_FRAMES)
    handovers = _handovers(activity)
    longest = _LONGEST_FRAMES if activity.windows else _LONGEST_BLIND_FRAMES
    for track, own in enumerate(active.T):
        for start, stop in runs(own, _PAUSE_FRAMES).tolist():
            cuts = [start]
            for frame in handovers:
                if cuts[-1] + _HANDOVER_FRAMES <= frame <= stop - _HANDOVER_FRAMES:
                    cuts.append(frame)
            if stop - start >= _LEAST_FRAMES:
                for part in pairwise([*cuts, stop]):
                    yield from _divided(Span(*part, track), level, longest)


def _handovers(activity: Activity) -> list[int]:
    """The frames at which any one window goes over to another voice, even if the windows' mean does not."""
    found = []
    for window in activity.windows:
        solo = np.flatnonzero(activity.voices[window.start : window.stop] == 1)
        if len(solo):
            leader = np.argmax([moving_mean(each, _HANDOVER_FRAMES) for each in window.activity[solo].T], axis=0)
            found += (window.start + solo[1:][np.diff(leader) != 0]).tolist()
    return sorted(found)


def _divided(span: Span, level: Floats, longest: int) -> Iterator[Span]:
    """Deep dips near the middle are cut first."""
    if span.stop - span.start <= longest:
        yield span
        return
    cuts = np.arange(span.start + longest // 3, span.stop - longest // 3)
    cut = int(cuts[np.argmin(level[cuts] + np.linspace(-1, 1, len(cuts)) ** 2)])
    for half in (span._replace(stop=cut), span._replace(start=cut)):
        yield from _divided(half, level, longest)


def _links(spans: list[Span], windows: list[Window], active: Mask) -> Links:
    starts, stops, _ = np.array(spans, int).reshape(-1, 3).T
    shared = np.minimum.outer(stops, stops) - np.maximum.outer(starts, starts)  # negative: the gap
    same = np.zeros(shared.shape, np.float32)
    for window in windows:
        inside = np.flatnonzero((starts < window.stop) & (stops > window.start))
        sums = np.array([_frames_by_voice(spans[each], window, active) for each in inside]).reshape(
            len(inside), active.shape[1]
        )
        frames = sums.sum(axis=1)
        voices, trust = sums / (frames[:, None] + 1e-6), frames / (frames + _TRUSTED_FRAMES)
        same[np.ix_(inside, inside)] += (2 * voices @ voices.T - 1) * np.outer(trust, trust)
    if not windows:
        same += _BLIND_LINK * (shared > -_BLIND_GAP_FRAMES)
    same *= np.select([same < 0, (shared <= 0) & (shared > -_NEIGHBOUR_GAP_FRAMES)], [_DENIAL_GAIN, _NEIGHBOUR_GAIN], 1)
    pairs = np.nonzero(((same != 0) | (shared > 0)) & ~np.eye(len(spans), dtype=bool))
    return Links(pairs[0], pairs[1], same[pairs], (shared[pairs].clip(0) / FRAMES_PER_S).astype(np.float32))


def _frames_by_voice(span: Span, window: Window, active: Mask) -> Floats:
    """For how many frames the window takes the span for each of its voices, apart from those who speak beside it."""
    start, stop = max(span.start, window.start), min(span.stop, window.stop)
    possible = ~active[start:stop]
    possible[:, span.track] = True
    return (window.activity[start - window.start : stop - window.start] * possible).sum(axis=0)
