"""The background models of Kim, Ji and Kim's systems."""

from collections.abc import Iterable

import numpy as np

from earmark.arrays import Arrays, Floats
from earmark.engines.subband.engine import entry_name
from earmark.engines.subband.models import Background, observe, training_frames
from earmark.engines.subband.systems import NAMED, Design
from earmark.errors import InputError
from earmark.parallel import ordered_map
from earmark.results import Progress, no_progress

_FRAMES = 100_000  # several hundred for each component
_LEAST_FRAMES_PER_COMPONENT = 5


def fit_backgrounds(
    designs: Iterable[Design], clips: Iterable[Floats], clip_count: int, progress: Progress = no_progress
) -> dict[Design, Background]:
    """A background model for each design, from the same number of frames of each clip's samples at RATE_HZ."""
    frames: dict[Design, list[Floats]] = {design: [] for design in designs}
    quota = -(-_FRAMES // max(clip_count, 1))

    def draw(samples: Floats) -> list[Floats]:
        usable = (training_frames(design, clip) for design, clip in observe(frames, samples).items())
        return [own[np.linspace(0, len(own) - 1, min(quota, len(own)), dtype=int)] for own in usable]

    for done, drawn in enumerate(ordered_map(draw, clips), 1):
        for parts, part in zip(frames.values(), drawn, strict=True):
            parts.append(part)
        progress("Background speech", done, clip_count)

    def train(design: Design) -> Background:
        if sum(map(len, frames[design])) < _LEAST_FRAMES_PER_COMPONENT * design.settings.components:
            raise InputError("too little background speech: give minutes of it, from many speakers")
        return Background.fit(design, np.concatenate(frames[design]))

    backgrounds = {}
    for background in ordered_map(train, frames):
        backgrounds[background.design] = background
        progress("Background models", len(backgrounds), len(frames))
    return backgrounds


def shipped_arrays(clips: Iterable[Floats], clip_count: int, progress: Progress = no_progress) -> Arrays:
    """The contents of the parameter file that the named engines read."""
    backgrounds = fit_backgrounds((system.design for system in NAMED.values()), clips, clip_count, progress)
    return {entry_name(design): each.to_array().astype(np.float16) for design, each in backgrounds.items()}
