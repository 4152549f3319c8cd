"""The experiments of Wang et al.: Tables I and II, Figures 2 and 3, and a search of what the paper leaves unstated."""

from earmark.evaluation.recipes.subspace.experiments import choose_speakers, rerun
from earmark.evaluation.recipes.subspace.search import search_settings

__all__ = ["choose_speakers", "rerun", "search_settings"]
