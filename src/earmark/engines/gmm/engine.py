"""MAP enrolment under several conditions, and a whole gallery scored by matrix products."""

from collections.abc import Sequence

import numpy as np

from earmark.arrays import Arrays, Floats, unit
from earmark.calibration import Calibration, shipped
from earmark.clip import ANALYSIS_VERSION, Clip
from earmark.engines.base import SKETCH, PairCache, Scorer
from earmark.engines.gmm.evidence import Evidence, gather, total
from earmark.engines.gmm.model import MODEL_FILE, Model
from earmark.engines.views import View, degraded_views
from earmark.fingerprint import digest

_VERSION = 1  # counts changes to the code that alter stored statistics, voiceprints or features
_RELEVANCE = 36  # of a voiceprint, whose frames are each heard three ways
_SKETCH_RELEVANCE = 16
_USAGE_WEIGHT = 0.2  # how often a voice uses each component, beside how it shifts them
_VIEWS = (View(3), View(15, room=True))


def usage(model: Model, counts: Floats) -> Floats:
    """The direction in which the counts depart from the background's weights."""
    return unit(np.sqrt(counts) - np.sqrt(model.weights * counts.sum()))


def supervector(model: Model, evidence: Evidence) -> Floats:
    """All of a voice in one vector, for the sketch to shorten."""
    shift = unit((evidence.shift(_SKETCH_RELEVANCE) * np.sqrt(model.weights)[:, None]).ravel())
    return np.append(shift, usage(model, evidence.counts) * _USAGE_WEIGHT**0.5)


class GmmEngine:
    name = "gmm"
    max_speakers: int | None = None

    def __init__(self, model: Model | None = None) -> None:
        """With the shipped model and its calibration, or with another model and none."""
        self.calibration: Calibration | None = None
        if model is None:
            with np.load(MODEL_FILE) as arrays:
                model, self.calibration = Model.from_arrays(arrays), shipped(self.name)
        self._model = model
        self.key = f"gmm-{digest(_VERSION, ANALYSIS_VERSION, model.means, model.nuisance, model.centre)}"

    def _sketch(self, evidence: Evidence) -> Floats:
        return unit(supervector(self._model, evidence) @ self._model.projection - self._model.centre)

    def features(self, clip: Clip) -> Arrays:
        evidence = gather(self._model, clip)
        return evidence.to_arrays() | {SKETCH: self._sketch(evidence)}

    def statistics(self, clip: Clip) -> Arrays:
        """Degraded copies add how this voice comes through, which the compensation predicts only roughly."""
        copies = degraded_views(clip, _VIEWS) if clip.speech.any() else []
        # The added noise is wideband, whatever the recording was.
        return total(gather(self._model, each, clip.quality.bandwidth_hz) for each in (clip, *copies)).to_arrays()

    def voiceprint(self, statistics: Sequence[Arrays]) -> Arrays:
        evidence = total(map(Evidence.from_arrays, statistics))
        shift = evidence.shift(_RELEVANCE).ravel().astype(np.float16)
        return {"shift": shift, "usage": usage(self._model, evidence.counts), SKETCH: self._sketch(evidence)}

    def scorer(self, voiceprints: Sequence[Arrays], pairs: PairCache | None = None) -> Scorer:
        shifts, usages = (
            np.stack([each[name] for each in voiceprints], dtype=np.float32) for name in ("shift", "usage")
        )
        squares = shifts**2

        def score(clips: Sequence[Arrays]) -> Floats:
            """The cosine of the clip's shift and each speaker's, with every band weighed by how well it was heard."""
            pulls, weights, counts = map(np.stack, zip(*map(Evidence.from_arrays, clips), strict=True))
            pulls, weights = pulls.reshape(len(clips), -1), weights.reshape(len(clips), -1)
            lengths = (pulls**2 / (weights + 0.05)).sum(axis=1, keepdims=True) * (weights @ squares.T)
            used = np.stack([usage(self._model, each) for each in counts])
            return pulls @ shifts.T / np.sqrt(lengths + 1e-12) + _USAGE_WEIGHT * used @ usages.T

        return score
