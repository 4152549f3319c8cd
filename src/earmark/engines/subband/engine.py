"""Any of the paper's systems as an engine."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from earmark.arrays import PARAMETERS, Arrays, Floats
from earmark.calibration import Calibration, shipped
from earmark.clip import ANALYSIS_VERSION, Clip
from earmark.engines.base import Capabilities, Scorer
from earmark.engines.subband.models import Background, Speakers, observe, training_frames
from earmark.engines.subband.systems import NAMED, Design, System
from earmark.plumbing.fingerprint import digest

BACKGROUNDS_FILE = PARAMETERS / "subband.npz"
SCALES = "scales"  # its entry with a row for each of `NAMED`
_SPEAKERS_AT_ONCE = 64  # bounds the likelihoods that a long clip holds in memory
_LEAST_OWN_NATS = 0.25  # added to a clip's own score, which is near 0 where noise leaves nothing reliable


class Scale(NamedTuple):
    """Of strangers' scores under one system."""

    centre: float
    spread: float


AS_THEY_ARE = Scale(0, 1)


def entry_name(design: Design) -> str:
    """A shipped background model's name in its file."""
    return design.layout.name + "-per-band" * design.per_band + "-pauses" * design.settings.train_on_pauses


def named(name: str) -> SubbandEngine:
    """One of `systems.NAMED`, as it ships. With their scores on one scale, all share the final system's calibration."""
    system = NAMED[name]
    with np.load(BACKGROUNDS_FILE) as arrays:
        background = Background.from_array(system.design, arrays[entry_name(system.design)])
        scale = Scale(*arrays[SCALES][list(NAMED).index(name)].tolist())
    calibration = shipped(name) or shipped("subband")
    return SubbandEngine(system, background, name=name, relative=True, scale=scale, calibration=calibration)


class SubbandEngine:
    """A `relative` score is the paper's, over what a model of the clip itself would score.

    That keeps the paper's ranking. But how far speakers' models can beat the background differs so much between clips
    that no threshold suits the plain scores.
    """

    def __init__(
        self,
        system: System,
        background: Background,
        *,
        name: str | None = None,
        relative: bool = False,
        scale: Scale = AS_THEY_ARE,
        calibration: Calibration | None = None,
    ) -> None:
        self._system, self._background, self._relative, self._scale = system, background, relative, scale
        self.name, self.calibration = name or system.name, calibration
        self.capabilities = Capabilities(features_key=digest(background.design))
        self.key = f"{self.name}-{digest(background.design, background.to_array(), relative, scale, ANALYSIS_VERSION)}"

    def features(self, clip: Clip) -> Arrays:
        design = self._background.design
        return observe([design], clip.samples)[design]

    def statistics(self, clip: Clip) -> Arrays:
        frames = training_frames(self._background.design, self.features(clip))
        return {"moments": self._background.moments(frames).astype(np.float32)}

    def voiceprint(self, statistics: Sequence[Arrays]) -> Arrays:
        return {"moments": np.sum([each["moments"] for each in statistics], axis=0, dtype=float).astype(np.float32)}

    def scorer(self, voiceprints: Sequence[Arrays]) -> Scorer:
        models = [self._background.speaker(each["moments"]) for each in voiceprints]
        groups = {
            start: Speakers(self._background, self._system.recombination, models[start : start + _SPEAKERS_AT_ONCE])
            for start in range(0, len(models), _SPEAKERS_AT_ONCE)
        }

        def score(clips: Sequence[Arrays]) -> Floats:
            scores = np.empty((len(clips), len(voiceprints)), np.float32)
            for row, clip in zip(scores, clips, strict=True):
                for start, speakers in groups.items():
                    row[start : start + _SPEAKERS_AT_ONCE] = speakers.evidence(clip).scores(self._system.selection)
                if self._relative:
                    row /= max(self._own_score(clip), 0) + _LEAST_OWN_NATS
            return (scores - self._scale.centre) / self._scale.spread

        return score

    def _own_score(self, clip: Arrays) -> float:
        background, system = self._background, self._system
        model = background.speaker(background.moments(training_frames(background.design, clip)))
        return Speakers(background, system.recombination, [model]).evidence(clip).scores(system.selection).item()
