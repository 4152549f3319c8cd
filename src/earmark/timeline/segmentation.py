"""Turn a recording of any length into stretches that each hold one voice."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np

from earmark.arrays import FRAMES_PER_S, RATE_HZ, Arrays, Floats
from earmark.audio import Source, blocks
from earmark.clip import Clip, analyse
from earmark.dsp.activity import moving_sum
from earmark.dsp.filterbank import HOP_SAMPLES
from earmark.engines import registry
from earmark.engines.base import SKETCH, Engine
from earmark.parallel import ordered_map
from earmark.quality import MIN_SPEECH_S, Quality
from earmark.timeline.pieces import Span, pieces, split, trimmed, voice_level
from earmark.timeline.voices import Voice, blur_s, total

BLOCK_S = 45  # about as much is analysed at once
_BLOCK_SLACK_S = 8
SAME_VOICE = 0.62
_LONGEST_PAUSE_FRAMES = 150  # inside a segment
_SEGMENT_FRAMES = (300, 1000)  # a longer stretch is divided, into parts no shorter than the first figure
_PROBE_FRAMES = 60
_PROBES = 2
_CLEAR_PAUSE_FRAMES = 40
PULL = 2.0


@dataclass(frozen=True)
class Segment:
    start_s: float
    end_s: float
    features: Arrays  # the engine's, to be scored like those of any clip
    quality: Quality
    voice: Voice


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
        self._features: dict[Span, Arrays] = {}
        self._pieces = [span for span in pieces(clip.speech, self._level) if self._speech_s(span) >= 0.1]
        sketches = [self.sketch(span) for span in self._pieces]
        speech_s = np.array([self._speech_s(span) for span in self._pieces])
        self._blur_s = blur_s(np.array(sketches), speech_s) if sketches else 1.0
        self._voices = [Voice.of(*each, self._blur_s) for each in zip(sketches, speech_s, strict=True)]

    def segments(self, first_frame: int) -> list[Segment]:
        found = []
        for stretch in self._stretches():
            for span in split(stretch, self._clip.speech, self._level, *_SEGMENT_FRAMES):
                if self._speech_s(span) >= MIN_SPEECH_S:
                    start_s, end_s = ((first_frame + frame) / FRAMES_PER_S for frame in span)
                    quality = self._clip.window(*span).quality
                    found.append(Segment(start_s, end_s, self.features(span), quality, self._voice(span)))
        return found

    def features(self, span: Span) -> Arrays:
        if span not in self._features:
            self._features[span] = self._engine.features(self._clip.window(*span))
        return self._features[span]

    def sketch(self, span: Span) -> Floats:
        """An engine that gives no sketches borrows the built-in engine's."""
        if not self._features or SKETCH in next(iter(self._features.values())):
            if (sketch := self.features(span).get(SKETCH)) is not None:
                return sketch
        return registry.create("gmm").features(self._clip.window(*span))[SKETCH]

    def _speech_s(self, span: Span) -> float:
        return np.count_nonzero(self._clip.speech[span.start : span.stop]) / FRAMES_PER_S

    def _voice(self, span: Span) -> Voice:
        return Voice.of(self.sketch(span), self._speech_s(span), self._blur_s)

    def _stretches(self) -> list[Span]:
        """Join the most alike neighbours until none are alike, then move each change to where it happens."""
        spans, voices = list(self._pieces), list(self._voices)
        while len(spans) > 1:
            likeness = [
                voices[i].likeness(voices[i + 1]) if spans[i + 1].start - spans[i].stop <= _LONGEST_PAUSE_FRAMES else 0
                for i in range(len(spans) - 1)
            ]
            best = int(np.argmax(likeness))
            if likeness[best] < SAME_VOICE:
                break
            spans[best : best + 2] = [Span(spans[best].start, spans[best + 1].stop)]
            voices[best : best + 2] = [total(voices[best : best + 2])]
        for i, (before, after) in enumerate(pairwise(voices)):
            if spans[i + 1].start - spans[i].stop < _CLEAR_PAUSE_FRAMES:
                change = self._change(spans[i], spans[i + 1], before, after)
                spans[i] = trimmed(Span(spans[i].start, change), self._clip.speech)
                spans[i + 1] = trimmed(Span(change, spans[i + 1].stop), self._clip.speech)
        return spans

    def _change(self, first: Span, second: Span, before: Voice, after: Voice) -> int:
        return (first.stop + second.start) // 2
