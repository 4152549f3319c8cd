"""Who spoke when: long recordings and live audio."""

from earmark.timeline.excerpts import excerpts, excerpts_of, ranges_of
from earmark.timeline.live import Stream, Update
from earmark.timeline.segmentation import Segment, segments
from earmark.timeline.several import has_several_voices
from earmark.timeline.turns import Turn, turns

__all__ = [
    "Segment",
    "Stream",
    "Turn",
    "Update",
    "excerpts",
    "excerpts_of",
    "has_several_voices",
    "ranges_of",
    "segments",
    "turns",
]
