"""The one protocol that every engine follows. Engines hold no mutable state, so threads can share them."""

from collections.abc import Callable, MutableMapping, Sequence
from typing import Protocol, runtime_checkable

from earmark.arrays import Arrays, Floats
from earmark.calibration import Calibration
from earmark.clip import Clip
from earmark.quality import Quality

# Features of clips -> raw scores, (clips, speakers). Higher is more alike.
Scorer = Callable[[Sequence[Arrays]], Floats]
# What an engine learnt about two speakers, by their positions (i < j) among the scorer's voiceprints.
PairCache = MutableMapping[tuple[int, int], Arrays]

# An optional entry of features and voiceprints: a short unit vector whose dot product with another roughly tells
# how alike the voices are. It shortlists large galleries, groups unknown voices and indexes archives.
SKETCH = "sketch"
# An optional entry of voiceprints: how alike the speaker's `views.decoys` are, who share all but the voice.
DECOY_COSINE = "decoy_cosine"


class Engine(Protocol):
    name: str
    key: str  # changes whenever stored statistics, voiceprints or features would
    max_speakers: int | None
    calibration: Calibration | None  # None for a network that earmark ships no calibration for

    def features(self, clip: Clip) -> Arrays:
        """What scoring needs of a clip to be recognised."""

    def statistics(self, clip: Clip) -> Arrays:
        """What a voiceprint needs of one enrolment recording. It must cope with a forced clip without speech."""

    def voiceprint(self, statistics: Sequence[Arrays]) -> Arrays:
        """One speaker's voiceprint from the statistics of their recordings, in any order."""

    def scorer(self, voiceprints: Sequence[Arrays], pairs: PairCache | None = None) -> Scorer:
        """Prepare a gallery for scoring. An engine that trains on pairs of speakers keeps them in `pairs`."""


@runtime_checkable
class WeighingEngine(Protocol):
    """An engine whose statistics add up, so that multiplying all of a recording's arrays weighs it."""

    def worth(self, quality: Quality) -> float:
        """How much a recording counts as it is. A clear one of a few seconds is worth about 1."""


@runtime_checkable
class PoolingEngine(Protocol):
    """An engine that can hear several clips of one voice as one."""

    def pool(self, features: Sequence[Arrays], speech_s: Floats) -> Arrays:
        """The features of all these clips together."""
