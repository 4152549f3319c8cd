"""Any of the paper's systems as an engine."""

from collections.abc import Sequence

import numpy as np

from earmark.arrays import PARAMETERS, Arrays, Floats
from earmark.calibration import Calibration, shipped
from earmark.clip import ANALYSIS_VERSION, Clip
from earmark.engines.base import PairCache, Scorer
from earmark.engines.subband.models import Background, Speakers, observe, training_frames
from earmark.engines.subband.systems import NAMED, Design, System
from earmark.fingerprint import digest

BACKGROUNDS_FILE = PARAMETERS / "subband.npz"
_SPEAKERS_AT_ONCE = 64  # bounds the likelihoods that a long clip holds in memory


def entry_name(design: Design) -> str:
    """A shipped background model's name in its file."""
    return design.layout.name + "-per-band" * design.per_band + "-pauses" * design.settings.train_on_pauses


def shipped_background(design: Design) -> Background:
    with np.load(BACKGROUNDS_FILE) as arrays:
        return Background.from_array(design, arrays[entry_name(design)])


def named(name: str) -> "SubbandEngine":
    """One of `systems.NAMED`, with its shipped background model and calibration."""
    system = NAMED[name]
    return SubbandEngine(system, shipped_background(system.design), name=name, calibration=shipped(name))


class SubbandEngine:
    max_speakers: int | None = None

    def __init__(
        self, system: System, background: Background, *, name: str | None = None, calibration: Calibration | None = None
    ) -> None:
        self._system, self._background = system, background
        self.name, self.calibration = name or system.name, calibration
        self.features_key = digest(background.design)
        self.key = f"{self.name}-{digest(self.features_key, background.to_array(), ANALYSIS_VERSION)}"

    def features(self, clip: Clip) -> Arrays:
        design = self._background.design
        return observe([design], clip.samples)[design]

    def statistics(self, clip: Clip) -> Arrays:
        frames = training_frames(self._background.design, self.features(clip))
        return {"moments": self._background.moments(frames).astype(np.float32)}

    def voiceprint(self, statistics: Sequence[Arrays]) -> Arrays:
        return {"moments": np.sum([each["moments"] for each in statistics], axis=0, dtype=float).astype(np.float32)}

    def scorer(self, voiceprints: Sequence[Arrays], pairs: PairCache | None = None) -> Scorer:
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
            return scores

        return score
