"""The plots of an evaluation, each drawn on given axes."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import ndtri

from earmark.evaluation.degradation import Condition
from earmark.evaluation.figures import MEASURES, Row
from earmark.evaluation.scoring import Scores
from earmark.stats.metrics import error_curve

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_DET_TICKS_PERCENT = np.array([0.1, 0.5, 2, 5, 10, 20, 40, 60])
_DET_LIMITS = (0.0005, 0.7)
_DET_POINTS = 400


def draw_det(axes: Axes, *, scores: Scores, condition: str) -> None:
    """Misses against false accepts on normal-deviate scales, a line per system."""
    target, limits = scores.split.trials()[2], ndtri(_DET_LIMITS)
    for system in scores.systems:
        values = scores.read(system, condition)[0]
        misses, accepts = ndtri(np.clip(error_curve(values[target], values[~target]), 1e-6, 1 - 1e-6))
        # Points are spread evenly along the line, which keeps the page small at any number of trials.
        along = misses - accepts
        kept = np.unique(np.searchsorted(along, np.linspace(along[0], along[-1], _DET_POINTS)))
        axes.plot(accepts[kept], misses[kept], label=system)
    axes.plot(limits, limits, ":", color="grey", linewidth=0.8)
    ticks, labels = ndtri(_DET_TICKS_PERCENT / 100), [f"{each:g}" for each in _DET_TICKS_PERCENT]
    axes.set_xticks(ticks, labels)
    axes.set_yticks(ticks, labels)
    axes.set(xlim=limits, ylim=limits, xlabel="False accepts (%)", ylabel="Misses (%)")
    axes.legend()


def draw_against_snr(axes: Axes, *, rows: Sequence[Row], conditions: Sequence[Condition], measure: str) -> None:
    """A measure at each of the conditions' SNRs, a line per system, with its interval as a band."""
    snr_of = {each.name: each.snr_db for each in conditions if each.snr_db is not None}
    for system in dict.fromkeys(row.system for row in rows):
        own = (row for row in rows if row.system == system and row.condition in snr_of)
        points = sorted((snr_of[row.condition], row.figures[measure]) for row in own)
        snrs_db = [snr_db for snr_db, _ in points]
        value, low, high = (100 if MEASURES[measure].percent else 1) * np.array(
            [estimate for _, estimate in points], float
        ).T
        (line,) = axes.plot(snrs_db, value, marker="o", label=system)
        axes.fill_between(snrs_db, low, high, color=line.get_color(), alpha=0.13, linewidth=0)
    axes.set(xticks=sorted(snr_of.values()), xlabel="SNR (dB)", ylabel=MEASURES[measure].heading)
    axes.set_ylim(bottom=0)
    axes.legend()
