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
from earmark.dsp.filterbank import HOP_SAMPLES
from earmark.engines.base import Engine
from earmark.parallel import ordered_map
from earmark.quality import MIN_SPEECH_S, Quality
from earmark.timeline.pieces import LONG_PAUSE_FRAMES, Span, pieces, split, trimmed, voice_level
from earmark.timeline.voices import Voice, blur_s, likeness, sketch_of, total

_BLOCK_S = (37, 45)  # a block ends between these times
_LAST_BLOCK_S = 16  # the least that is left for the last block: enough to read the noise from
_QUIET_FRAMES = 31
_LEAST_PIECE_S = 0.1
_SAME_VOICE = 0.75  # likeness that joins neighbours
_LONGEST_PAUSE_FRAMES = 150  # inside a segment
_SEGMENT_FRAMES = (300, 1000)  # a longer stretch is divided, into parts no shorter than the first figure
_PROBES = 2
_PROBE_FRAMES = 60  # on each side of the suspected change
_EDGE_FRAMES = 10
_DIP_WEIGHT = 0.1  # how much a dip in level speaks for a change, beside the probes
_LEAST_CONTRAST = 0.3


@dataclass(frozen=True)
class Segment:
    start_s: float
    end_s: float
    features: Arrays  # the engine's, to be scored like those of any clip
    quality: Quality
    voice: Voice  # for comparing it with the recording's other segments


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
    earliest, latest = (seconds * RATE_HZ for seconds in _BLOCK_S)
    held: list[Floats] = []
    count = first_frame = 0
    for chunk in chunks:
        held.append(chunk)
        count += len(chunk)
        while count >= latest + _LAST_BLOCK_S * RATE_HZ:
            samples = np.concatenate(held) if len(held) > 1 else held[0]
            levels = np.diff(samples[earliest:latest].reshape(-1, HOP_SAMPLES)).std(axis=1)
            quietest = np.convolve(levels, np.ones(_QUIET_FRAMES), "valid").argmin() + _QUIET_FRAMES // 2
            block, rest = np.split(samples, [earliest + quietest * HOP_SAMPLES])
            yield first_frame, block
            held, count, first_frame = [rest], len(rest), first_frame + len(block) // HOP_SAMPLES
    if count:
        yield first_frame, np.concatenate(held)


def _block_segments(engine: Engine, block: tuple[int, Floats]) -> list[Segment]:
    first_frame, samples = block
    clip = analyse(samples)
    return _Segmenter(clip, engine).segments(first_frame) if clip.quality.has_speech else []


class _Segmenter:
    """Finds the changes of voice in one analysed block."""

    def __init__(self, clip: Clip, engine: Engine) -> None:
        self._clip, self._engine = clip, engine
        self._level = voice_level(clip)
        self._hearings: dict[Span, _Hearing] = {}
        self._pieces = [span for span in pieces(clip.speech, self._level) if self._speech_s(span) >= _LEAST_PIECE_S]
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
        return Voice.of(self._hear(span).sketch, self._speech_s(span), self._blur_s)

    def _stretches(self) -> list[Span]:
        """Runs of one voice, with each change moved to where it happens."""
        runs = self._runs()
        spans = [Span(run[0].start, run[-1].stop) for run in runs]
        for i, (before, after) in enumerate(pairwise(runs)):
            if after[0].start - before[-1].stop < LONG_PAUSE_FRAMES:
                change = self._change(before, after, spans[i].start)
                spans[i] = trimmed(Span(spans[i].start, change), self._clip.speech)
                spans[i + 1] = trimmed(Span(change, spans[i + 1].stop), self._clip.speech)
        return spans

    def _runs(self) -> list[list[Span]]:
        """Join the most alike neighbours until none are alike."""
        runs, voices = [[piece] for piece in self._pieces], [self._voice(piece) for piece in self._pieces]
        while len(runs) > 1:
            near = [after[0].start - before[-1].stop <= _LONGEST_PAUSE_FRAMES for before, after in pairwise(runs)]
            scores = likeness(voices[:-1], voices[1:]).diagonal() * near
            best = int(scores.argmax())
            if scores[best] < _SAME_VOICE:
                break
            runs[best : best + 2] = [runs[best] + runs[best + 1]]
            voices[best : best + 2] = [voices[best] + voices[best + 1]]
        return runs

    def _change(self, before: list[Span], after: list[Span], earliest: int) -> int:
        """The frame that best explains how much of each voice is in the two pieces there, and in a few more probes."""
        start, stop = max(before[-1].start, earliest), after[0].stop
        frames = np.arange(start + _EDGE_FRAMES, stop - _EDGE_FRAMES)
        if not len(frames):
            return after[0].start
        # The pieces at the change may hold both voices, so they do not define them.
        sides = [total([self._voice(span) for span in run]) for run in (before[:-1] or before, after[1:] or after)]
        contrast = max(1 - likeness(sides[:1], sides[1:]).item(), _LEAST_CONTRAST)
        spoken = np.append(0, np.cumsum(self._clip.speech))

        def misfit(span: Span) -> Floats:
            voice = self._voice(span)
            heard = np.clip(np.diff(likeness([voice], sides)).item() / contrast, -1, 1)  # -1: all of the first voice
            share_after = (spoken[span.stop] - spoken[frames.clip(*span)]) / max(
                spoken[span.stop] - spoken[span.start], 1
            )
            return voice.evidence * (heard - (2 * share_after - 1)) ** 2

        cost = _DIP_WEIGHT * self._level[frames] + misfit(before[-1]) + misfit(after[0])
        for _ in range(_PROBES):
            middle = int(np.average(frames, weights=np.exp(3 * (cost.min() - cost))))
            cost += misfit(Span(max(middle - _PROBE_FRAMES, start), min(middle + _PROBE_FRAMES, stop)))
        return int(frames[cost.argmin()])
