"""Write stretches of recordings, one after another, to one file."""

import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path

import numpy as np

from earmark.arrays import Floats
from earmark.audio import Source, blocks, describe, write_blocks
from earmark.audio.overwriting import check_output
from earmark.audio.writing import Target
from earmark.corpus.text import composed
from earmark.errors import NotFoundError
from earmark.timeline.excerpts import Stretch, solo_stretches
from earmark.timeline.turns import Turn

_FADE_S = 0.01  # a bare cut clicks
_GAP_S = 0.1
_COMMON_RATES_HZ = (8000, 16_000, 24_000, 48_000)  # the ones that Opus and MP3 both take


def stretches_of(turns: Sequence[Turn], speaker: str, channel: int | None = None) -> list[Stretch]:
    """What one label says alone. `channel` is the one that the timeline was made from."""
    own = solo_stretches(turns, composed(speaker))
    return [each._replace(channel=channel) if each.channel is None else each for each in own]


def cut(
    stretches: Iterable[tuple[Source, Sequence[Stretch]]],
    target: Target,
    *,
    suffix: str = ".wav",
    replace: bool = False,
) -> float:
    """Each source's stretches in order of time, in mono at the highest of the sources' rates. Returns the seconds.

    A path's ending names the format; for a file object, `suffix` does. Other audio is overwritten only with `replace`.
    """
    sources = [(source, own) for source, own in stretches if own]
    if not sources:
        raise NotFoundError("there is no speech to cut")
    if isinstance(target, str | os.PathLike):
        check_output(target, [source for source, _ in sources], over_audio=replace)
        suffix = Path(target).suffix
    rate = max(describe(source).rate for source, _ in sources)
    if suffix.lower() in (".opus", ".mp3"):
        rate = next((each for each in _COMMON_RATES_HZ if each >= rate), _COMMON_RATES_HZ[-1])
    written = 0

    def samples() -> Iterator[Floats]:
        nonlocal written
        for source, own in sources:
            ordered = sorted(own, key=lambda each: (each.channel or 0, each.start_s))
            for channel, group in groupby(ordered, key=lambda each: each.channel):
                for block in _picked(source, channel, _disjoint(group, rate), rate):
                    written += len(block)
                    yield block

    write_blocks(target, samples(), rate=rate, channels=1, suffix=suffix)
    return written / rate


def _disjoint(stretches: Iterable[Stretch], rate: int) -> list[list[int]]:
    """In samples. No sound is written twice."""
    spans: list[list[int]] = []
    for start, stop in ((round(each.start_s * rate), round(each.end_s * rate)) for each in stretches):
        if spans and start <= spans[-1][1]:
            spans[-1][1] = max(spans[-1][1], stop)
        else:
            spans.append([start, stop])
    return spans


def _picked(source: Source, channel: int | None, spans: list[list[int]], rate: int) -> Iterator[Floats]:
    """In one pass, as seeking is slow in some formats."""
    position, at = spans[0][0], 0
    for block in blocks(
        source, rate=rate, channel=channel, start_s=position / rate, end_s=spans[-1][1] / rate + _GAP_S
    ):
        end = position + len(block)
        while at < len(spans) and spans[at][0] < end:
            start, stop = spans[at]
            places = np.arange(max(start, position), min(stop, end))
            yield block[places - position] * (np.minimum(places - start, stop - 1 - places) / (_FADE_S * rate)).clip(
                0, 1
            )
            if stop > end:
                break
            at += 1
            yield np.zeros(round(_GAP_S * rate), np.float32)
        position = end
