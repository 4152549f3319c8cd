"""The built-in engine: a GMM-UBM with MAP enrolment, scored on supervectors."""

from collections.abc import Sequence

import numpy as np

from earmark.arrays import PARAMETERS, Arrays, Floats, unit
from earmark.calibration import Calibration, shipped
from earmark.clip import Clip
from earmark.dsp.cepstra import cosine_basis
from earmark.engines.base import SKETCH, PairCache, Scorer
from earmark.stats.gmm import Mixture, adapt, moments


def cepstra(clip: Clip) -> Floats:
    frames = clip.log_mel[clip.speech] @ cosine_basis(80, 30)
    return frames - frames.mean(axis=0) * (np.arange(30) < 3) if len(frames) else frames


class GmmEngine:
    name = "gmm"
    key = "gmm-0"
    max_speakers: int | None = None

    def __init__(self) -> None:
        arrays = dict(np.load(PARAMETERS / "gmm.npz"))
        self._background, self._projection = Mixture.from_arrays(arrays), arrays["projection"].astype(np.float32)
        self.calibration: Calibration | None = shipped(self.name)

    def _sketch(self, sums: Floats) -> Arrays:
        prior = self._background
        change = (adapt(prior, sums, relevance=4).means - prior.means) / np.sqrt(prior.variances)
        return {SKETCH: unit(change.ravel().astype(np.float32) @ self._projection)}

    def features(self, clip: Clip) -> Arrays:
        return self._sketch(moments(self._background, cepstra(clip)))

    def statistics(self, clip: Clip) -> Arrays:
        return self.features(clip)

    def voiceprint(self, statistics: Sequence[Arrays]) -> Arrays:
        return {SKETCH: unit(np.sum([each[SKETCH] for each in statistics], axis=0))}

    def scorer(self, voiceprints: Sequence[Arrays], pairs: PairCache | None = None) -> Scorer:
        gallery = np.stack([each[SKETCH] for each in voiceprints])
        return lambda clips: np.stack([each[SKETCH] for each in clips]) @ gallery.T
