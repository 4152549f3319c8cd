"""Who spoke when: long recordings and live audio."""

from earmark.timeline.excerpts import excerpts, ranges_of
from earmark.timeline.live import Stream, Update
from earmark.timeline.segmentation import Segment, segments
from earmark.timeline.turns import Turn, turns

__all__ = ["Segment", "Stream", "Turn", "Update", "excerpts", "ranges_of", "segments", "turns"]
