"""Turn a recording of any length into stretches that each hold one voice."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from earmark.arrays import FRAMES_PER_S, RATE_HZ, Arrays, Floats
from earmark.audio import Source, blocks
from earmark.clip import Clip, analyse
from earmark.dsp.activity import moving_sum
from earmark.dsp.filterbank import HOP_SAMPLES
from earmark.engines.base import Engine
from earmark.parallel import ordered_map
from earmark.quality import MIN_SPEECH_S, Quality
from earmark.timeline.pieces import Span, pieces, split, trimmed, voice_level
from earmark.timeline.voices import Voice, blur_s, likeness, sketch_of, total

BLOCK_S = 45  # about as much is analysed at once
_BLOCK_SLACK_S = 8
SAME_VOICE = 0.8
_LONGEST_PAUSE_FRAMES = 150  # inside a segment
_SEGMENT_FRAMES = (300, 1000)  # a longer stretch is divided, into parts no shorter than the first figure
_PROBE_FRAMES = 60
_PROBES = 2
_CLEAR_PAUSE_FRAMES = 40
PULL = 0.3
TRUST = 3.0
SHARP = 1.5
CONTRAST = 0.3
_MARGIN = 10


@dataclass(frozen=True)
class Segment:
    start_s: float
    end_s: float
    features: Arrays  # the engine's, to be scored like those of any clip
    quality: Quality
    voice: Voice


class _Hearing(NamedTuple):
    features: Arrays
    sketch: Floats
    quality: Quality


def segments(source: Source, engine: Engine, *, channel: int | None = None, parallel: bool = True) -> Iterator[Segment]:
    """Stretches of one voice, of up to ten seconds, in order and in bounded memory."""
    work = partial(_block_segments, engine)
    for found in (ordered_map if parallel else map)(work, _blocks(blocks(source, rate=RATE_HZ, channel=channel))):
        yield from found


def _blocks(chunks: Iterable[Floats]) -> Iterator[tuple[int, Floats]]:
    """Blocks that can be worked on apart, each with its first frame. They end where the recording is quietest."""
    held: list[Floats] = []
    count = first_frame = 0
    for chunk in chunks:
        held.append(chunk)
        count += len(chunk)
        while count >= (BLOCK_S + 2 * _BLOCK_SLACK_S) * RATE_HZ:
            samples = np.concatenate(held)
            earliest = (BLOCK_S - _BLOCK_SLACK_S) * FRAMES_PER_S
            ending = samples[earliest * HOP_SAMPLES : BLOCK_S * RATE_HZ].reshape(-1, HOP_SAMPLES)
            frames = earliest + 15 + int(moving_sum(np.diff(ending).std(axis=1), 31)[15:-15].argmin())
            yield first_frame, samples[: frames * HOP_SAMPLES]
            held = [samples[frames * HOP_SAMPLES :]]
            count, first_frame = len(held[0]), first_frame + frames
    if count:
        yield first_frame, np.concatenate(held)


def _block_segments(engine: Engine, block: tuple[int, Floats]) -> list[Segment]:
    first_frame, samples = block
    return Segmenter(analyse(samples), engine).segments(first_frame)


class Segmenter:
    """Finds the changes of voice in one analysed block."""

    def __init__(self, clip: Clip, engine: Engine) -> None:
        self._clip, self._engine = clip, engine
        self._level = voice_level(clip) if clip.quality.has_speech else np.zeros(len(clip.speech))
        self._hearings: dict[Span, _Hearing] = {}
        self._pieces = [span for span in pieces(clip.speech, self._level) if self._speech_s(span) >= 0.1]
        sketches = [self._hear(span).sketch for span in self._pieces]
        speech_s = np.array([self._speech_s(span) for span in self._pieces])
        self._blur_s = blur_s(np.array(sketches), speech_s) if sketches else 1.0

    def segments(self, first_frame: int) -> list[Segment]:
        found = []
        for stretch in self._stretches():
            for span in split(stretch, self._clip.speech, self._level, *_SEGMENT_FRAMES):
                if self._speech_s(span) >= MIN_SPEECH_S:
                    start_s, end_s = ((first_frame + frame) / FRAMES_PER_S for frame in span)
                    features, _, quality = self._hear(span)
                    found.append(Segment(start_s, end_s, features, quality, self._voice(span)))
        return found

    def _hear(self, span: Span) -> _Hearing:
        if span not in self._hearings:
            window = self._clip.window(*span)
            features = self._engine.features(window)
            self._hearings[span] = _Hearing(features, sketch_of(window, features), window.quality)
        return self._hearings[span]

    def _speech_s(self, span: Span) -> float:
        return np.count_nonzero(self._clip.speech[span.start : span.stop]) / FRAMES_PER_S

    def _voice(self, span: Span) -> Voice:
        return Voice.of(self._hear(span).sketch, self._speech_s(span), self._clip.quality.snr_db, self._blur_s)

    def _stretches(self) -> list[Span]:
        """Join the most alike neighbours until none are alike, then move each change to where it happens."""
        runs = [[piece] for piece in self._pieces]
        voices = [self._voice(piece) for piece in self._pieces]
        while len(runs) > 1:
            near = [after[0].start - before[-1].stop <= _LONGEST_PAUSE_FRAMES for before, after in pairwise(runs)]
            scores = likeness(voices[:-1], voices[1:]).diagonal() * near
            best = int(scores.argmax())
            if scores[best] < SAME_VOICE:
                break
            runs[best : best + 2] = [runs[best] + runs[best + 1]]
            voices[best : best + 2] = [voices[best] + voices[best + 1]]
        spans = [Span(run[0].start, run[-1].stop) for run in runs]
        for i, (before, after) in enumerate(pairwise(runs)):
            if spans[i + 1].start - spans[i].stop < _CLEAR_PAUSE_FRAMES:
                change = self._change(before, after, spans[i].start)
                spans[i] = trimmed(Span(spans[i].start, change), self._clip.speech)
                spans[i + 1] = trimmed(Span(change, spans[i + 1].stop), self._clip.speech)
        return spans

    def _change(self, before: list[Span], after: list[Span], earliest: int) -> int:
        """The frame that best explains how much of each voice is in the pieces there, and in a few more probes."""
        first, second = (
            total([self._voice(span) for span in run]) for run in (before[:-1] or before, after[1:] or after)
        )
        contrast = max(1 - likeness([first], [second]).item(), CONTRAST)
        start, stop = max(before[-1].start, earliest), after[0].stop
        frames = np.arange(start + _MARGIN, stop - _MARGIN)
        if not len(frames):
            return after[0].start
        elapsed = np.append(0, np.cumsum(self._clip.speech))
        cost = PULL * self._level[frames]
        for turn in range(2 + _PROBES):
            if turn < 2:
                span = (before[-1], after[0])[turn]
            else:
                weights = np.exp(cost.min() - cost)
                middle = int(frames @ weights / weights.sum())
                span = Span(max(middle - _PROBE_FRAMES, start), min(middle + _PROBE_FRAMES, stop))
            voice = self._voice(span)
            share = (elapsed[span.stop] - elapsed[frames.clip(*span)]) / max(
                elapsed[span.stop] - elapsed[span.start], 1
            )
            expected = np.tanh(SHARP * (2 * share - 1)) / np.tanh(SHARP)
            cost += (
                TRUST
                * voice.evidence
                * (np.clip(np.diff(likeness([voice], [first, second])).item() / contrast, -1, 1) - expected) ** 2
            )
        return int(frames[cost.argmin()])
