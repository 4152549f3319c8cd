"""The neural engine: a speaker network's embeddings, compared in the clip's own condition."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from earmark.arrays import PARAMETERS, Arrays, Floats, Ints, unit
from earmark.calibration import Calibration, shipped
from earmark.clip import ANALYSIS_VERSION, Clip, analyse
from earmark.dsp.activity import moving_sum
from earmark.dsp.filterbank import mel_power
from earmark.dsp.restorer import relative_log
from earmark.engines.base import DECOY_COSINE, EMBEDDING, Capabilities, Scorer
from earmark.engines.views import DECOY_SPEEDS, View, decoys, degraded_views
from earmark.network.runtime import Network
from earmark.plumbing.fingerprint import digest
from earmark.quality import Quality

_VERSION = 7  # counts changes to the code that alter stored statistics, voiceprints or features
# Frames kept on either side of speech, by the clip's SNR: in heavy noise the detector misses the edges of words.
_CONTEXT_SNRS_DB, _CONTEXT_FRAMES = (1, 4), (30, 12)
_NOISE_GAIN = 0.4  # networks learn on noisy speech: cleaning it harder takes it further from what they know
# Each view and each decoy is a pass of the network. All but the room gain from more than 1.5 s.
_VIEWS = (
    View(0, frames=300),
    View(12, room=True, frames=150),
    View(band_hz=(0, 5800), frames=300),  # what MP3 keeps at low rates
    View(20, band_hz=(300, 3500), frames=300),  # a telephone. More noise would suit neither clear nor noisy calls
    View(20, band_hz=(450, 2700), frames=300),  # two-way radio
)
_DECOY_SHARE, _DECOY_FRAMES = 0.1, (90, 200)  # of the speech, and the limits on that
# A voiceprint holds five prototypes, each a mix of its recordings as they are and under the views.
_PROTOTYPES = np.array([
    [5.0, 1.0, 1.0, 1.5, 0.5, 0.5],  # for clear clips
    [1.5, 1.0, 1.0, 1.0, 0.5, 0.5],  # for noisy ones
    [1.5, 0.6, 0.6, 3.5, 0.7, 0.7],  # for compressed ones
    [2.5, 0.6, 0.6, 2.5, 3.0, 1.5],  # for the telephone
    [1.3, 0.4, 0.4, 0.7, 1.3, 3.5],  # for radio
], np.float32)  # fmt: skip
_BANDWIDTHS_HZ = (2700, 3900, 5800, 7000)  # that clips measure: by radio, by telephone, compressed and wide
_NOISY_TO_CLEAR_DB = (8, 25)


def whitening_file(network: Network) -> Path:
    return PARAMETERS / f"{network.identity}.npy"


def embed(network: Network, clip: Clip) -> Floats:
    """The unit embedding of a clip's speech, with the bins that noise dominates lowered a little."""
    frames = clip.log_mel if network.window == "povey" else _log_mel(network, clip.samples)
    kept = _around_speech(clip)
    return unit(network.embed(frames[kept] + np.log(_NOISE_GAIN + (1 - _NOISE_GAIN) * clip.speech_share[kept])))


def _log_mel(network: Network, samples: Floats) -> Floats:
    power = mel_power(samples, window=network.window)
    return relative_log(power) if len(power) else power


def _around_speech(clip: Clip, context_frames: int | None = None) -> Ints:
    """By default with the context that the clip's SNR calls for. All frames, where none is speech."""
    if not clip.speech.any():
        return np.arange(len(clip.speech))
    context = context_frames or int(np.interp(clip.quality.snr_db, _CONTEXT_SNRS_DB, _CONTEXT_FRAMES))
    return np.flatnonzero(moving_sum(clip.speech, 2 * context + 1))


def _blend(quality: Quality) -> Floats:
    """How much each prototype counts for a clip."""
    clear = np.interp(quality.snr_db, _NOISY_TO_CLEAR_DB, (0, 1))
    radio, telephone, compressed, wide = (np.interp(quality.bandwidth_hz, _BANDWIDTHS_HZ, each) for each in np.eye(4))
    return np.array([clear * wide, (1 - clear) * wide, compressed, telephone, radio], np.float32)


class NeuralEngine:
    name = "neural"
    capabilities = Capabilities(embeds=True)

    def __init__(
        self, network: Network, whitening: Floats | None = None, calibration: Calibration | None = None
    ) -> None:
        self.network, self.calibration = network, calibration
        self._whitening = None if whitening is None else whitening.astype(np.float32)
        self.key = f"neural/{network.identity}/{digest(_VERSION, ANALYSIS_VERSION, self._whitening)}"

    @staticmethod
    def shipped(network: Network) -> NeuralEngine:
        """With whatever ships for this network."""
        path = whitening_file(network)
        return NeuralEngine(network, np.load(path) if path.exists() else None, shipped(network.identity))

    def whiten(self, embeddings: Floats) -> Floats:
        return unit(embeddings if self._whitening is None else embeddings @ self._whitening)

    def features(self, clip: Clip) -> Arrays:
        return self._features(embed(self.network, clip), clip.quality)

    def _features(self, embedding: Floats, quality: Quality) -> Arrays:
        return {EMBEDDING: self.whiten(embedding), "blend": _blend(quality)}

    def pool(self, features: Sequence[Arrays], speech_s: Floats) -> Arrays:
        embedding, blend = (np.average([each[name] for each in features], 0, speech_s) for name in (EMBEDDING, "blend"))
        return {EMBEDDING: unit(embedding), "blend": blend}

    def worth(self, quality: Quality) -> float:
        """One long recording never outweighs several shorter ones."""
        return (quality.speech_s + 0.1) / (quality.speech_s + 2) * float(np.interp(quality.snr_db, (-10, 15), (0.1, 1)))

    def statistics(self, clip: Clip) -> Arrays:
        return self.features_and_statistics(clip)[1]

    def features_and_statistics(self, clip: Clip) -> tuple[Arrays, Arrays]:
        embeddings = np.tile(embed(self.network, clip), (1 + len(_VIEWS) + len(DECOY_SPEEDS), 1))
        if clip.quality.has_speech:
            embeddings[1:] = [*self._under_views(clip), *self._of_decoys(clip)]
        views, others = np.split(self.worth(clip.quality) * embeddings, [1 + len(_VIEWS)])
        return self._features(embeddings[0], clip.quality), {"prototypes": _PROTOTYPES @ views, "decoys": others}

    def _under_views(self, clip: Clip) -> list[Floats]:
        """Each is restored as a clip in that condition would be, which needs some of its pauses."""
        kept = _around_speech(clip, max(_CONTEXT_FRAMES))
        views = degraded_views(clip.selection(kept, clip.speech[kept]), _VIEWS)
        return [embed(self.network, analyse(each)) for each in views]

    def _of_decoys(self, clip: Clip) -> list[Floats]:
        kept = _around_speech(clip)
        copies = decoys(clip.selection(kept, clip.speech[kept]), int(np.clip(_DECOY_SHARE * len(kept), *_DECOY_FRAMES)))
        return [unit(self.network.embed(_log_mel(self.network, each))) for each in copies]

    def voiceprint(self, statistics: Sequence[Arrays]) -> Arrays:
        sums: Arrays = {name: np.array([each[name] for each in statistics]).sum(axis=0) for name in statistics[0]}
        prototypes, (lower, higher) = self.whiten(sums["prototypes"]), unit(sums["decoys"])
        return {
            EMBEDDING: unit(prototypes.sum(axis=0)),
            "prototypes": prototypes,
            DECOY_COSINE: np.array(lower @ higher),
        }

    def scorer(self, voiceprints: Sequence[Arrays]) -> Scorer:
        gallery = np.array([each["prototypes"].ravel() for each in voiceprints])
        return lambda clips: np.array([np.outer(each["blend"], each[EMBEDDING]).ravel() for each in clips]) @ gallery.T
