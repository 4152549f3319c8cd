"""The neural engine: a speaker network's embeddings, compared in the clip's own condition."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from earmark.arrays import PARAMETERS, Arrays, Floats, unit
from earmark.calibration import Calibration, shipped
from earmark.clip import ANALYSIS_VERSION, Clip
from earmark.dsp.activity import moving_sum
from earmark.dsp.filterbank import mel_power
from earmark.dsp.restorer import relative_log
from earmark.engines.base import DECOY_COSINE, SKETCH, PairCache, Scorer
from earmark.engines.views import COMPRESSED_HZ, DECOY_SPEEDS, RADIO_HZ, TELEPHONE_HZ, View, decoys, degraded_views
from earmark.fingerprint import digest
from earmark.network.runtime import Network
from earmark.quality import Quality

_VERSION = 3  # counts changes to the code that alter stored statistics, voiceprints or features
_CONTEXT_FRAMES = 30  # kept on either side of speech
_NOISE_GAIN = 0.4  # networks learn on noisy speech: cleaning it harder takes it further from what they know
VIEWS = (
    View(-3),
    View(5, "babble"),
    View(12, room=True),
    View(band_hz=COMPRESSED_HZ),
    View(8, band_hz=TELEPHONE_HZ),
    View(20, band_hz=RADIO_HZ),
)
# A voiceprint holds five prototypes, each a mix of its recordings as they are and under the VIEWS.
_PROTOTYPES = np.array([
    [6.0, 1, 1, 1, 1.0, 1.0, 0.5],  # for clear clips
    [1.3, 1, 1, 1, 0.5, 0.6, 0.5],  # for noisy ones
    [2.5, 1, 1, 1, 5.0, 1.5, 0.7],  # for compressed ones
    [1.3, 1, 1, 1, 2.0, 4.0, 2.0],  # for the telephone
    [1.3, 1, 1, 1, 0.5, 2.0, 4.0],  # for radio
], np.float32)  # fmt: skip
_BANDWIDTHS_HZ = (RADIO_HZ[1], TELEPHONE_HZ[1], COMPRESSED_HZ[1], 7000)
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
    clear = np.interp(quality.snr_db, _NOISY_TO_CLEAR_DB, (0, 1))
    radio, telephone, compressed, wide = (np.interp(quality.bandwidth_hz, _BANDWIDTHS_HZ, each) for each in np.eye(4))
    return np.array([clear * wide, (1 - clear) * wide, compressed, telephone, radio], np.float32)


def _worth(quality: Quality) -> float:
    """How much a recording counts in a voiceprint. One long recording never outweighs several shorter ones."""
    return (quality.speech_s + 0.1) / (quality.speech_s + 2) * float(np.interp(quality.snr_db, (-10, 15), (0.1, 1)))


class NeuralEngine:
    name = "neural"
    max_speakers: int | None = None

    def __init__(
        self, network: Network, whitening: Floats | None = None, calibration: Calibration | None = None
    ) -> None:
        self.network, self.calibration = network, calibration
        self._whitening = None if whitening is None else whitening.astype(np.float32)
        self.key = f"neural/{network.identity}/{digest(_VERSION, ANALYSIS_VERSION, self._whitening)}"

    @staticmethod
    def shipped(network: Network) -> "NeuralEngine":
        """With whatever ships for this network."""
        path = whitening_file(network)
        return NeuralEngine(network, np.load(path) if path.exists() else None, shipped(network.identity))

    def whiten(self, embeddings: Floats) -> Floats:
        return unit(embeddings if self._whitening is None else embeddings @ self._whitening)

    def features(self, clip: Clip) -> Arrays:
        return {SKETCH: self.whiten(embed(self.network, clip)), "blend": _blend(clip.quality)}

    def pool(self, features: Sequence[Arrays], speech_s: Floats) -> Arrays:
        sketch, blend = (np.average([each[name] for each in features], 0, speech_s) for name in (SKETCH, "blend"))
        return {SKETCH: unit(sketch), "blend": blend}

    def worth(self, quality: Quality) -> float:
        return _worth(quality)

    def statistics(self, clip: Clip) -> Arrays:
        count = 1 + len(VIEWS) + len(DECOY_SPEEDS)
        copies = [clip, *degraded_views(clip, VIEWS), *decoys(clip)] if clip.quality.has_speech else [clip]
        embeddings = _worth(clip.quality) * np.array([embed(self.network, each) for each in copies])
        views, others = np.split(np.broadcast_to(embeddings, (count, embeddings.shape[1])), [1 + len(VIEWS)])
        return {"prototypes": _PROTOTYPES @ views, "decoys": others}

    def voiceprint(self, statistics: Sequence[Arrays]) -> Arrays:
        sums: Arrays = {name: np.array([each[name] for each in statistics]).sum(axis=0) for name in statistics[0]}
        prototypes, (lower, higher) = self.whiten(sums["prototypes"]), unit(sums["decoys"])
        return {SKETCH: unit(prototypes.sum(axis=0)), "prototypes": prototypes, DECOY_COSINE: np.array(lower @ higher)}

    def scorer(self, voiceprints: Sequence[Arrays], pairs: PairCache | None = None) -> Scorer:
        gallery = np.array([each["prototypes"].ravel() for each in voiceprints])
        return lambda clips: np.array([np.outer(each["blend"], each[SKETCH]).ravel() for each in clips]) @ gallery.T
