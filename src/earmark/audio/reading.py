"""Read a source as mono: whole, or block by block."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import soxr

from earmark.arrays import RATE_HZ, Floats
from earmark.audio.decoding import open_stream
from earmark.audio.downmix import Downmix
from earmark.audio.limits import MAX_CLIP_S, MAX_RECORDING_S, check_layout, check_values
from earmark.audio.sources import Source, name_of, rereadable
from earmark.audio.stream import Stream
from earmark.audio.waveform import Audio
from earmark.errors import AudioError, InputError, LimitError
from earmark.plumbing.parallel import checkpoint

_MOST_PARTIES = 8  # more channels than this are an array of microphones


@dataclass(frozen=True, slots=True)
class Description:
    rate: int
    channels: int
    duration_s: float | None  # None where the header does not tell; an estimate for some MP3 files


def describe(source: Source) -> Description:
    """What the header says, without decoding the rest."""
    with open_stream(source) as stream:
        return Description(stream.rate, stream.channels, None if stream.frames is None else stream.frames / stream.rate)


def channel_count(source: Source) -> int:
    return describe(source).channels


def load(
    source: Source,
    *,
    channel: int | None = None,
    start_s: float | None = None,
    end_s: float | None = None,
    rate: int | None = None,
    max_s: float = MAX_CLIP_S,
) -> Audio:
    """Mono audio, at its own rate unless `rate` is given. Channels count from 0; None mixes them all.

    More than `max_s` seconds raise LimitError, before decoding wherever the header states a length.
    """
    return _load(source, Downmix(), channel, start_s, end_s, rate, max_s)


def load_with_channels(
    source: Source,
    *,
    channel: int | None = None,
    start_s: float | None = None,
    end_s: float | None = None,
    rate: int | None = None,
    max_s: float = MAX_CLIP_S,
) -> tuple[Audio, list[Audio]]:
    """What `load` gives and, if it mixed channels that differ, as a call's do, each of them at RATE_HZ."""
    with rereadable(source) as opened:
        downmix = Downmix()
        mix = _load(opened, downmix, channel, start_s, end_s, rate, max_s)
        count = channel_count(opened) if downmix.had_distinct_channels else 0
        numbers = range(count if count <= _MOST_PARTIES else 0)
        return mix, [_load(opened, downmix, each, start_s, end_s, RATE_HZ, max_s) for each in numbers]


def _load(
    source: Source,
    downmix: Downmix,
    channel: int | None,
    start_s: float | None,
    end_s: float | None,
    rate: int | None,
    max_s: float,
) -> Audio:
    samples = bytearray()  # grows in place, where a list of blocks and their join would take twice the memory
    with open_stream(source) as stream:
        rate = rate or stream.rate
        for block in _mono(stream, name_of(source), downmix, rate, channel, start_s, end_s, max_s):
            samples += block.data
    return Audio.adopting(np.frombuffer(samples, np.float32), rate)


def blocks(
    source: Source,
    *,
    rate: int,
    channel: int | None = None,
    start_s: float | None = None,
    end_s: float | None = None,
    max_s: float = MAX_RECORDING_S,
) -> Iterator[Floats]:
    """The samples that `load` gives, in mono float32 blocks of varying size and in bounded memory."""
    with open_stream(source) as stream:
        yield from _mono(stream, name_of(source), Downmix(), rate, channel, start_s, end_s, max_s)


def channel_blocks(source: Source, *, max_s: float = MAX_RECORDING_S) -> Iterator[Floats]:
    """Every channel at the source's own rate, in (frames, channels) blocks."""
    name = name_of(source)
    with open_stream(source) as stream:
        check_layout(stream.rate, stream.channels, name)
        yield from _time_range(stream, name, 0.0, math.inf, max_s)


def _mono(
    stream: Stream,
    name: str,
    downmix: Downmix,
    rate: int,
    channel: int | None,
    start_s: float | None,
    end_s: float | None,
    max_s: float,
) -> Iterator[Floats]:
    check_layout(stream.rate, stream.channels, name)
    if channel is not None and not 0 <= channel < stream.channels:
        raise InputError(f"{name} has no channel {channel}: it has {stream.channels}, counted from 0")
    selected = _time_range(stream, name, start_s or 0.0, math.inf if end_s is None else end_s, max_s)
    if channel is None and stream.channels > 1:
        mono = downmix.of(selected)
    else:
        mono = (np.ascontiguousarray(block[:, channel or 0]) for block in selected)
    return mono if rate == stream.rate else _resample(mono, stream.rate, rate)


def _time_range(stream: Stream, name: str, start_s: float, end_s: float, max_s: float) -> Iterator[Floats]:
    if not 0 <= start_s < min(end_s, MAX_RECORDING_S):
        raise InputError(f"{start_s:g} s to {end_s:g} s is not a time range in {name}")
    first = round(start_s * stream.rate)
    wanted = (end_s - start_s) * stream.rate
    if stream.frames is not None and min(wanted, stream.frames - first) > max_s * stream.rate:
        frames = stream.count_frames() if stream.count_frames else stream.frames
        _check_length(min(wanted, frames - first) / stream.rate, max_s, name)
    count = 0
    for block in stream.read_from(first):
        checkpoint()
        complete = count + len(block) >= wanted
        if complete:
            block = block[: round(wanted) - count]
        count += len(block)
        _check_length(count / stream.rate, max_s, name)
        check_values(block, name)
        if len(block):
            yield block
        if complete:
            return
    if first and not count:
        raise InputError(f"{name} ends before {start_s:g} s")
    if stream.cut_off():
        held_s = math.floor(10 * (first + count) / stream.rate) / 10
        raise AudioError(f"{name} is cut off after {held_s:g} s: its header promises more")


def _check_length(duration_s: float, max_s: float, name: str) -> None:
    if duration_s > max_s:
        limit = f"{max_s / 3600:g} hours" if max_s > 3600 else f"{max_s / 60:g} minutes"
        advice = "choose a time range, or use `timeline` for long recordings" if max_s <= MAX_CLIP_S else "split it"
        raise LimitError(f"{name} is longer than the limit of {limit if max_s > 60 else f'{max_s:g} s'}; {advice}")


def _resample(mono: Iterator[Floats], from_hz: int, to_hz: int) -> Iterator[Floats]:
    resampler = soxr.ResampleStream(from_hz, to_hz, 1)
    for block in mono:
        if len(resampled := resampler.resample_chunk(block)):
            yield resampled
    if len(tail := resampler.resample_chunk(np.zeros(0, np.float32), last=True)):
        yield tail
