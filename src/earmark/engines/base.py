"""The protocols that engines follow. Engines hold no mutable state, so threads can share them."""

from collections.abc import Callable, MutableMapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol, runtime_checkable

from earmark.arrays import Arrays, Floats
from earmark.calibration import Calibration
from earmark.clip import Clip
from earmark.errors import InputError
from earmark.quality import Quality

# Features of clips -> raw scores, (clips, speakers). Higher is more alike.
Scorer = Callable[[Sequence[Arrays]], Floats]
# What an engine learnt about two speakers, by their positions (i < j) among the scorer's voiceprints.
PairCache = MutableMapping[tuple[int, int], Arrays]

# An entry of features and voiceprints: a unit vector whose dot product with another tells how alike the voices are.
# It shortlists large galleries, groups unknown voices and indexes archives. Stores, indexes and engines written for
# 0.1.0 call it a sketch.
EMBEDDING = SKETCH = "sketch"
# An optional entry of voiceprints: how alike the speaker's `views.decoys` are, who share all but the voice.
DECOY_COSINE = "decoy_cosine"


class Profile(NamedTuple):
    """What an engine made of a clip (features), an enrolment recording (statistics) or a speaker (a voiceprint)."""

    arrays: Arrays
    quality: Quality


@dataclass(frozen=True)
class Capabilities:
    embeds: bool = False  # features and voiceprints hold an EMBEDDING
    compares_pairs: bool = False  # a speaker's score depends on their rivals, and it is a PairwiseEngine
    max_speakers: int | None = None
    features_key: str | None = None  # engines with the same one give the same features


class Engine(Protocol):
    name: str
    key: str  # changes whenever stored statistics, voiceprints or features would
    capabilities: Capabilities
    calibration: Calibration | None  # None for a network that earmark ships no calibration for

    def features(self, clip: Clip) -> Arrays:
        """What scoring needs of a clip to be recognised."""

    def statistics(self, clip: Clip) -> Arrays:
        """What a voiceprint needs of one enrolment recording. It must cope with a forced clip without speech."""

    def voiceprint(self, statistics: Sequence[Arrays]) -> Arrays:
        """One speaker's voiceprint from the statistics of their recordings, in any order."""

    def scorer(self, voiceprints: Sequence[Arrays]) -> Scorer:
        """Prepare a gallery for scoring."""


@runtime_checkable
class EmbeddingEngine(Engine, Protocol):
    """It embeds, and its evidence adds up. So it can name a voice on all its speech, weigh occasions and learn."""

    def pool(self, features: Sequence[Arrays], speech_s: Floats) -> Arrays:
        """The features of several clips of one voice, as those of one."""

    def worth(self, quality: Quality) -> float:
        """How much a recording counts: about 1 for a few clear seconds. Scaling its statistics must weigh it."""

    def features_and_statistics(self, clip: Clip) -> tuple[Arrays, Arrays]:
        """Both, for the price of the statistics."""


class PairwiseEngine(Engine, Protocol):
    def scorer(self, voiceprints: Sequence[Arrays], pairs: PairCache | None = None) -> Scorer:
        """What it trains on pairs of speakers, it keeps in `pairs`."""


def capabilities_of(engine: Engine) -> Capabilities:
    """An engine written for 0.1.0 declares only `max_speakers`. Whether it embeds then shows in its features."""
    if declared := getattr(engine, "capabilities", None):
        return declared
    limit = getattr(engine, "max_speakers", None)
    return Capabilities(embeds=True, compares_pairs=limit is not None, max_speakers=limit)


def require_embeddings(engine: Engine, features: Arrays | None = None) -> None:
    if not capabilities_of(engine).embeds or (features and EMBEDDING not in features):
        raise InputError(f"the {engine.name} engine gives no embeddings: use neural or gmm")
