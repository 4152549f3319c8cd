"""The background models of Kim, Ji and Kim's systems."""

from collections.abc import Iterable, Sequence

import numpy as np

from earmark.arrays import RATE_HZ, Arrays, Floats
from earmark.clip import Clip, analyse
from earmark.corpus import Recording, by_speaker
from earmark.engines.subband.engine import SCALES, Scale, SubbandEngine, entry_name
from earmark.engines.subband.models import Background, observe, training_frames
from earmark.engines.subband.systems import NAMED, Design, System
from earmark.errors import InputError
from earmark.plumbing.parallel import ordered_map
from earmark.results import Progress, no_progress
from earmark.training.augmentation import Augmenter
from earmark.training.simulation import add_background, load_levelled

_FRAMES = 100_000  # several hundred for each component
_LEAST_FRAMES_PER_COMPONENT = 5
_SCALE_SPEAKERS, _SCALE_RECORDINGS, _SCALE_SNR_DB = 60, 2, 10
_SCALE_QUANTILES = (0.75, 0.99)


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


def shipped_arrays(recordings: Sequence[Recording], progress: Progress = no_progress) -> Arrays:
    """The contents of the parameter file that the named engines read."""
    clips = (each.load(RATE_HZ).samples for each in recordings)
    backgrounds = fit_backgrounds((system.design for system in NAMED.values()), clips, len(recordings), progress)
    arrays = {entry_name(design): each.to_array().astype(np.float16) for design, each in backgrounds.items()}
    speakers = [own for own in by_speaker(recordings).values() if len(own) > 1] or [[each] for each in recordings]
    speakers = speakers[:: -(-len(speakers) // _SCALE_SPEAKERS)]
    enrolment = [[analyse(load_levelled(each)) for each in own[:_SCALE_RECORDINGS]] for own in speakers]
    rng, tests = np.random.default_rng(0), [load_levelled(own[-1]) for own in speakers]
    noises = Augmenter((), tests)
    noisy = [add_background(each, noises.noise(rng, len(each)), _SCALE_SNR_DB) for each in tests]
    probes = [analyse(each) for each in (*tests, *noisy)]

    def scale(system: System) -> Scale:
        return _scale(SubbandEngine(system, backgrounds[system.design], relative=True), enrolment, probes)

    return arrays | {SCALES: np.array(list(ordered_map(scale, NAMED.values())), np.float32)}


def _scale(engine: SubbandEngine, enrolment: Sequence[Sequence[Clip]], probes: Sequence[Clip]) -> Scale:
    """`probes` go round the speakers. The spread is that of the upper tail, where decisions fall."""
    scorer = engine.scorer([engine.voiceprint([engine.statistics(clip) for clip in own]) for own in enrolment])
    is_stranger = np.arange(len(probes))[:, None] % len(enrolment) != np.arange(len(enrolment))
    high, highest = np.quantile(scorer([engine.features(each) for each in probes])[is_stranger], _SCALE_QUANTILES)
    return Scale(high, highest - high)
