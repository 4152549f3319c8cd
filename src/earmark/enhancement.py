"""Take noise out of a recording, by the method of Wang et al. or one of its two baselines."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

import numpy as np

from earmark.arrays import Floats
from earmark.audio import (
    MAX_CLIP_S,
    MAX_RECORDING_S,
    Audio,
    Description,
    Source,
    channel_blocks,
    describe,
    load,
    name_of,
    write_blocks,
)
from earmark.audio.overwriting import check_output
from earmark.audio.sources import rereadable
from earmark.dsp.piecewise import Enhancer, enhance_blocks
from earmark.dsp.subspace import ConventionalSubspace, PerceptualSubspace
from earmark.dsp.subtraction import SpectralSubtraction
from earmark.errors import InputError
from earmark.results import Progress, no_progress

Method = Literal["perceptual", "subspace", "subtraction"]
METHODS: dict[Method, Enhancer] = {
    "perceptual": PerceptualSubspace(),
    "subspace": ConventionalSubspace(),
    "subtraction": SpectralSubtraction(),
}
MIN_NOISE_S = 0.1
USED_NOISE_S = 10.0


def enhance(
    source: Source, *, method: Method = "perceptual", noise: Source | None = None, max_s: float = MAX_CLIP_S
) -> Audio:
    """The recording with less noise, at the same length and rate and with the same channels.

    `noise` is a sample of the noise alone, at the level it has in the recording; its first ten seconds are used.
    Without one, the noise is taken from the recording's pauses. `enhance_file` has no need of the limit `max_s`.
    """
    with _enhancing(source, method, noise, max_s) as (layout, blocks):
        return Audio(np.concatenate([np.zeros((0, layout.channels), np.float32), *blocks]), layout.rate)


def enhance_file(
    source: Source,
    target: str | os.PathLike[str],
    *,
    method: Method = "perceptual",
    noise: Source | None = None,
    overwrite: bool = False,
    progress: Progress = no_progress,
) -> None:
    """Like `enhance`, but in bounded memory, into a file in the format that its suffix names.

    A target that holds audio is replaced only with `overwrite`.
    """
    check_output(target, [source, noise], over_audio=overwrite)
    with rereadable(source) as opened:
        # Float files may go past full scale, where the 16-bit result would clip.
        peak = max((float(np.abs(block).max()) for block in channel_blocks(opened)), default=0)
        with _enhancing(opened, method, noise, MAX_RECORDING_S) as (layout, blocks):
            turned_down = (block / max(peak, 1) for block in blocks)
            write_blocks(target, _reported(turned_down, layout, progress), rate=layout.rate, channels=layout.channels)


def _reported(blocks: Iterator[Floats], layout: Description, progress: Progress) -> Iterator[Floats]:
    done_s = 0.0
    for block in blocks:
        yield block
        done_s += len(block) / layout.rate
        progress("Enhancing", round(done_s), round(max(layout.duration_s or 0, done_s)))


@contextmanager
def _enhancing(
    source: Source, method: Method, noise: Source | None, max_s: float
) -> Iterator[tuple[Description, Iterator[Floats]]]:
    if method not in METHODS:
        raise InputError(f"there is no enhancement method named {method!r}: choose from {', '.join(METHODS)}")
    with rereadable(source) as opened:
        layout = describe(opened)
        sample = None if noise is None else _noise_sample(noise, layout)
        blocks = channel_blocks(opened, max_s=max_s)
        yield layout, enhance_blocks(blocks, METHODS[method], rate_hz=layout.rate, noise=sample)


def _noise_sample(noise: Source, layout: Description) -> Floats:
    """(samples, channels): channel for channel where the counts agree, else the noise's mix for each."""
    with rereadable(noise) as opened:
        channels = range(layout.channels) if describe(opened).channels == layout.channels else [None] * layout.channels
        tracks = [load(opened, channel=each, end_s=USED_NOISE_S, rate=layout.rate).samples for each in channels]
    if len(tracks[0]) < MIN_NOISE_S * layout.rate:
        raise InputError(f"{name_of(noise)} is too short for a noise sample: it needs {MIN_NOISE_S:g} s")
    if not np.any(tracks):
        raise InputError(f"{name_of(noise)} is silent in its first {USED_NOISE_S:g} s, so it is no noise sample")
    return np.stack(tracks, axis=1)
