"""The neural engine: a speaker network's embeddings, compared in the clip's own condition."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from earmark.arrays import PARAMETERS, Arrays, Floats, unit
from earmark.calibration import narrowness, shipped
from earmark.clip import ANALYSIS_VERSION, Clip
from earmark.dsp.activity import moving_sum
from earmark.dsp.filterbank import mel_power
from earmark.dsp.restorer import relative_log
from earmark.engines.base import SKETCH, PairCache, Scorer
from earmark.engines.views import DEGRADED, degraded_views
from earmark.fingerprint import digest
from earmark.network.runtime import Network
from earmark.quality import Quality

_VERSION = 2  # counts changes to the code that alter stored statistics, voiceprints or features
_CONTEXT_FRAMES = 10  # kept on either side of speech
_NOISE_GAIN = 0.45  # networks learn on noisy speech: cleaning it harder takes it further from what they know
# A voiceprint holds three prototypes, each a mix of its recordings' views: as recorded, then views.DEGRADED.
_PROTOTYPES = np.array([
    [6, 2, 1, 0, 1, 1, 0],  # for clear clips
    [2, 2, 2, 2, 2, 1, 1],  # for noisy ones
    [1, 1, 1, 1, 1, 2, 4],  # for the telephone
], np.float32)  # fmt: skip
_NOISY_TO_CLEAR_DB = (8, 25)


def whitening_file(network: Network) -> Path:
    return PARAMETERS / f"{network.identity}.npy"


def embed(network: Network, clip: Clip) -> Floats:
    """The unit embedding of a clip's speech, with the bins that noise dominates lowered a little."""
    frames = clip.log_mel
    if network.window != "povey" and len(frames):
        frames = relative_log(mel_power(clip.samples, window=network.window))
    frames = frames + np.log(_NOISE_GAIN + (1 - _NOISE_GAIN) * clip.speech_share)
    if clip.speech.any():
        frames = frames[moving_sum(clip.speech, 2 * _CONTEXT_FRAMES + 1) > 0]
    return unit(network.embed(frames))


def _blend(quality: Quality) -> Floats:
    """How much each prototype counts for a clip."""
    clear, narrow = np.interp(quality.snr_db, _NOISY_TO_CLEAR_DB, (0, 1)), narrowness(quality.bandwidth_hz)
    return np.array([clear * (1 - narrow), (1 - clear) * (1 - narrow), narrow], np.float32)


def _worth(quality: Quality) -> float:
    """How much a recording counts in a voiceprint. One long recording never outweighs several shorter ones."""
    return (quality.speech_s + 0.1) / (quality.speech_s + 2) * float(np.interp(quality.snr_db, (-10, 15), (0.1, 1)))


class NeuralEngine:
    name = "neural"
    max_speakers: int | None = None

    def __init__(self, network: Network) -> None:
        self.network = network
        self.calibration = shipped(network.identity)
        path = whitening_file(network)
        self._whitening = np.load(path).astype(np.float32) if path.exists() else None
        self.key = f"neural/{network.identity}/{digest(_VERSION, ANALYSIS_VERSION, path.exists() and self._whitening)}"

    def sketch(self, clip: Clip) -> Floats:
        embedding = embed(self.network, clip)
        return embedding if self._whitening is None else unit(embedding @ self._whitening)

    def features(self, clip: Clip) -> Arrays:
        return {SKETCH: self.sketch(clip), "blend": _blend(clip.quality)}

    def statistics(self, clip: Clip) -> Arrays:
        views = [clip, *(degraded_views(clip) if clip.quality.has_speech else [clip] * len(DEGRADED))]
        return {"prototypes": _worth(clip.quality) * _PROTOTYPES @ np.array([self.sketch(view) for view in views])}

    def voiceprint(self, statistics: Sequence[Arrays]) -> Arrays:
        prototypes = unit(np.sum([each["prototypes"] for each in statistics], axis=0, dtype=np.float32))
        return {SKETCH: unit(prototypes.sum(axis=0)), "prototypes": prototypes}

    def scorer(self, voiceprints: Sequence[Arrays], pairs: PairCache | None = None) -> Scorer:
        gallery = np.array([each["prototypes"].ravel() for each in voiceprints])
        return lambda clips: np.array([np.outer(each["blend"], each[SKETCH]).ravel() for each in clips]) @ gallery.T
