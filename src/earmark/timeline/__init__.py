"""Who spoke when: long recordings and live audio."""

from earmark.timeline.cutting import cut, stretches_of
from earmark.timeline.excerpts import Stretch, excerpts, excerpts_of, ranges_of
from earmark.timeline.live import Stream, Update
from earmark.timeline.segmentation import Segment, segments
from earmark.timeline.several import has_several_voices
from earmark.timeline.summary import Talk, summarise
from earmark.timeline.turns import Diarization, Turn, turns_of

__all__ = [
    "Diarization",
    "Segment",
    "Stream",
    "Stretch",
    "Talk",
    "Turn",
    "Update",
    "cut",
    "excerpts",
    "excerpts_of",
    "has_several_voices",
    "ranges_of",
    "segments",
    "stretches_of",
    "summarise",
    "turns_of",
]
