"""Enrolled speakers, ready to be scored against clips."""

from earmark.gallery.scoring import DEFAULT_TOP, Gallery, checked_rate, combine, compare_clips, measure, pool

__all__ = ["DEFAULT_TOP", "Gallery", "checked_rate", "combine", "compare_clips", "measure", "pool"]
