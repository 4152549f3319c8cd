"""Enrolled speakers, ready to be scored against clips."""

from earmark.gallery.scoring import DEFAULT_TOP, Gallery, checked_rate, combine, compare_clips, measure, pool
from earmark.store import Profile

__all__ = ["DEFAULT_TOP", "Gallery", "Profile", "checked_rate", "combine", "compare_clips", "measure", "pool"]
