"""Find one voice in an index: embeddings rank every segment, and the engine scores them from the top."""

import logging
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from earmark.archive.index import Index
from earmark.audio import Source
from earmark.gallery import Gallery
from earmark.quality import Quality
from earmark.store.encoding import decode_profile
from earmark.timeline import Stretch

DEFAULT_FALSE_SHARE = 0.1
# Only so many hits per hour of speech lower the threshold. By default, that caps false hits at one an hour.
_HITS_PER_HOUR = 10
JOIN_GAP_S = 1.0
_BATCH = 1024

logger = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Hit:
    file: str
    start: float  # seconds
    end: float
    llr: float | None  # None for a discovered voice, which has no voiceprint
    channel: int | None = None  # where the file was indexed channel by channel
    away: bool = False  # the file is not there now

    def to_dict(self) -> dict[str, Any]:
        """The JSON shape."""
        llr = None if self.llr is None else round(self.llr, 4)
        shape = {"file": self.file, "start": round(self.start, 2), "end": round(self.end, 2), "llr": llr}
        return (
            shape | ({} if self.channel is None else {"channel": self.channel}) | ({"away": True} if self.away else {})
        )


def stretches_of(hits: Iterable[Hit]) -> list[tuple[Source, list[Stretch]]]:
    """File by file, for `cut`. Files that are away are left out, with a notice."""
    files: dict[str, list[Stretch]] = {}
    for hit in sorted(hits, key=lambda each: each.file):
        files.setdefault(hit.file, []).append(Stretch(hit.start, hit.end, hit.channel))
    for file in [each for each in files if not os.path.exists(each)]:  # noqa: PTH110
        logger.warning("%s is not there, so its %d hits are left out", file, len(files.pop(file)))
    return list(files.items())


class _Candidate(NamedTuple):
    hit: Hit
    llr: float
    quality: Quality


def find(index: Index, gallery: Gallery, name: str, *, false_accept: float = DEFAULT_FALSE_SHARE) -> list[Hit]:
    """The stretches in which one of the gallery's speakers talks, surest first.

    Each segment is one more chance of a false hit, so the threshold rises with their number. It falls again with the
    number of hits (Benjamini and Hochberg's rule): `false_accept` then bounds both the expected share of hits that are
    false, and the chance of any hit at all for someone who is not in the archive.
    """
    column = gallery.names.index(name)
    with index.reading():
        totals = index.totals(gallery.engine)
        most_hits = _HITS_PER_HOUR * max(totals.speech_s, 1) / 3600

        def passing(candidates: list[_Candidate], hits: int) -> list[_Candidate]:
            trials = max(totals.segments / min(max(hits, 1), most_hits), 1)
            qualities = [each.quality for each in candidates]
            needed = gallery.thresholds(column, qualities, false_accept=false_accept, trials=trials)
            return [each for each, threshold in zip(candidates, needed, strict=True) if each.llr > threshold]

        kept: list[_Candidate] = []
        for batch in _candidates(index, gallery, column):
            if not (hopeful := passing(batch, len(kept) + _BATCH)):
                break
            kept += hopeful
    while len(fewer := passing(kept, len(kept))) < len(kept):
        kept = fewer
    return sorted(joined(each.hit for each in kept), key=lambda hit: -(hit.llr or 0))


def _candidates(index: Index, gallery: Gallery, column: int) -> Iterator[list[_Candidate]]:
    """Batches of fully scored segments, from the nearest embeddings down, less those that suit someone else better."""
    ids, likeness = index.likeness(np.asarray(gallery.embeddings[column]), gallery.engine)
    order = np.argsort(-likeness)
    for start in range(0, len(order), _BATCH):
        rows = index.stretches(ids[order[start : start + _BATCH]].tolist(), gallery.engine)
        present = [
            (row, profile) for row in rows if (profile := decode_profile(row[2].profile)).arrays
        ]  # not overlapped
        rows, profiles = [row for row, _ in present], [profile for _, profile in present]
        llrs = gallery.llr([each.arrays for each in profiles], [each.quality for each in profiles])
        own = np.where(llrs[:, column] == llrs.max(axis=1), llrs[:, column], -np.inf).tolist()
        yield [
            _Candidate(Hit(path, stretch.start_s, stretch.end_s, llr, stretch.channel), llr, profile.quality)
            for (_, path, stretch), profile, llr in zip(rows, profiles, own, strict=True)
            if llr > 0 and profile.quality.has_speech
        ]


def joined(parts: Iterable[Hit]) -> list[Hit]:
    """File by file. Neighbouring segments make one hit, as sure as the surest. Files that are away are marked."""
    hits: list[Hit] = []
    for file, own in groupby(
        sorted(parts, key=lambda each: (each.file, each.channel or 0, each.start)), lambda each: each.file
    ):
        away, last = not os.path.exists(file), None  # noqa: PTH110
        for hit in own:
            if last and last.channel == hit.channel and hit.start - last.end <= JOIN_GAP_S:
                hits[-1] = last = replace(last, end=max(last.end, hit.end), llr=hit.llr and max(last.llr or 0, hit.llr))
            else:
                hits.append(last := replace(hit, away=away))
    return hits
