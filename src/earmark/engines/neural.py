"""The neural engine."""

from collections.abc import Sequence

import numpy as np

from earmark.arrays import Arrays, unit
from earmark.calibration import shipped
from earmark.clip import Clip
from earmark.engines.base import SKETCH, PairCache, Scorer
from earmark.network.runtime import Network


class NeuralEngine:
    name = "neural"
    max_speakers: int | None = None

    def __init__(self, network: Network) -> None:
        self.network = network
        self.key = f"neural/{network.identity}"
        self.calibration = shipped(network.identity)

    def features(self, clip: Clip) -> Arrays:
        frames = clip.restored if len(clip.restored) else np.zeros((1, 80))
        return {SKETCH: unit(self.network.embed(np.resize(frames, (max(len(frames), 30), 80))))}

    def statistics(self, clip: Clip) -> Arrays:
        return self.features(clip)

    def voiceprint(self, statistics: Sequence[Arrays]) -> Arrays:
        return {SKETCH: unit(np.mean([each[SKETCH] for each in statistics], axis=0))}

    def scorer(self, voiceprints: Sequence[Arrays], pairs: PairCache | None = None) -> Scorer:
        prints = np.array([each[SKETCH] for each in voiceprints])
        return lambda features: np.array([each[SKETCH] for each in features]) @ prints.T
