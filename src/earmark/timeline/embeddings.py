"""An embedding of any clip, with whatever engine, and how much of it is chance."""

import numpy as np

from earmark.arrays import Arrays, Floats
from earmark.clip import Clip
from earmark.engines import registry
from earmark.engines.base import EMBEDDING
from earmark.quality import Quality


def embedding_of(clip: Clip, features: Arrays) -> Floats:
    """The embedding among a clip's features. An engine that gives none borrows the built-in engine's."""
    return (features if EMBEDDING in features else registry.create("gmm").features(clip))[EMBEDDING]


def chance_of(quality: Quality) -> float:
    """The power of chance in an embedding over the speaker's: two of one voice have a cosine of 1 / (1 + this)."""
    return float(0.24 + (0.55 + 2.1 * np.exp(-0.06 * quality.snr_db)) / max(quality.speech_s, 0.05) ** 1.25)
