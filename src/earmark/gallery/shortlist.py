"""A gallery too large to score whole: embeddings pick a few speakers, and only those are loaded and scored."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from earmark.arrays import Arrays, Floats
from earmark.calibration import Calibration
from earmark.engines.base import EMBEDDING, Engine, Profile
from earmark.gallery.scoring import Bystanders, Gallery, terms_of
from earmark.quality import Quality

SHORTLIST = 50
SAMPLE = 100  # these stand for everyone off the shortlist
_BLOCK_ROWS = 512  # widened to floats a block at a time, embeddings stay in the processor's cache

# Positions in the gallery -> the voiceprints of those that still exist.
Fetch = Callable[[list[int]], dict[int, Profile]]


class ShortlistGallery(Gallery):
    """Speakers off a clip's shortlist score minus infinity. Thresholds still allow for the whole gallery."""

    def __init__(
        self,
        engine: Engine,
        names: Sequence[str],
        embeddings: NDArray[np.int8],
        fetch: Fetch,
        *,
        calibration: Calibration | None = None,
    ) -> None:
        super().__init__(engine, names, (), calibration=calibration)
        self._embeddings = embeddings
        self._fetch = fetch

    def scores(self, features: Sequence[Arrays]) -> Floats:
        scores = np.full((len(features), len(self.names)), -np.inf, np.float32)
        for row, each in zip(scores, features, strict=True):
            columns, shortlist = self._shortlist(each, SHORTLIST)
            row[columns] = shortlist.scores([each])[0]
        return scores

    def llr(self, features: Sequence[Arrays], qualities: Sequence[Quality], *, claimed: bool = False) -> Floats:
        wanted = len(self.names) if claimed else SHORTLIST
        rows = [self._llr_row(*clip, wanted, claimed=claimed) for clip in zip(features, qualities, strict=True)]
        return np.reshape(rows, (len(features), len(self.names)))

    def _llr_row(self, features: Arrays, quality: Quality, wanted: int, *, claimed: bool = False) -> Floats:
        columns, shortlist = self._shortlist(features, max(wanted, SHORTLIST))
        row = np.full(len(self.names), -np.inf, np.float32)
        row[columns] = shortlist.llr([features], [quality], claimed=claimed)[0]
        return row

    def _terms_of(self, column: int) -> Floats:
        """Any speaker's will do for one who was forgotten since they were scored."""
        return terms_of(list((self._fetch([column]) or self._sample).values())[:1])

    @cached_property
    def _sample(self) -> dict[int, Profile]:
        return self._fetch(np.unique(np.linspace(0, len(self.names) - 1, SAMPLE).astype(int)).tolist())

    def _shortlist(self, features: Arrays, size: int) -> tuple[list[int], Gallery]:
        embedding = features[EMBEDDING].astype(np.float32)
        likeness = np.empty(len(self.names), np.float32)
        for start in range(0, len(likeness), _BLOCK_ROWS):
            block = slice(start, start + _BLOCK_ROWS)
            np.dot(self._embeddings[block].astype(np.float32), embedding, out=likeness[block])
        size = min(size, len(likeness))
        voiceprints = self._fetch(sorted(np.argpartition(likeness, -size)[-size:].tolist()))
        names = [self.names[column] for column in voiceprints]
        rest = [each for column, each in self._sample.items() if column not in voiceprints]
        bystanders = Bystanders(rest, len(self.names) - len(names))
        shortlist = Gallery(
            self.engine, names, list(voiceprints.values()), calibration=self._calibration, bystanders=bystanders
        )
        return list(voiceprints), shortlist
