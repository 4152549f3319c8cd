"""From scores to a table of figures with confidence intervals."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from earmark.arrays import Floats
from earmark.errors import InputError
from earmark.evaluation.scoring import Scores
from earmark.stats.bootstrap import Trials, draw_speakers, mean_over_draws
from earmark.stats.metrics import error_reduction, misidentified

MEAN = "mean"
CONFIDENCE = 0.95
_REDUCED = ("id_error", "eer")


class Measure(NamedTuple):
    label: str
    percent: bool
    meaning: str

    @property
    def heading(self) -> str:
        return self.label + (" (%)" if self.percent else "")

    def text(self, value: float) -> str:
        return f"{100 * value:.1f}" if self.percent else f"{value:.3f}"


MEASURES = {
    "id_error": Measure("Identification error", True, "Enrolled speakers' clips on which another scores as high."),
    "eer": Measure("EER", True, "The error rate at the threshold where misses and false accepts are equally common."),
    "min_dcf": Measure("minDCF", False, "The lowest normalised detection cost, for a target prior of 0.01."),
    "cllr": Measure("Cllr", False, "The cost of the likelihood ratios as given: 0 is perfect, 1 says nothing."),
    "known_not_named": Measure("Known not named", True, "Enrolled speakers' clips that did not get their name."),
    "strangers_named": Measure("Strangers named", True, "Strangers' clips that got a name."),
    "id_error_reduction": Measure("Identification errors removed", True, "The share of the baseline's that are gone."),
    "eer_reduction": Measure("EER reduction", True, "The share of the baseline's EER that is gone."),
}


class Estimate(NamedTuple):
    """A figure and its 95% interval over speakers, if one was asked for and the draws differ."""

    value: float
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Row:
    system: str
    condition: str
    figures: dict[str, Estimate]  # by the keys of MEASURES; a measure that does not apply is absent

    def to_dict(self) -> dict[str, object]:
        """The JSON shape."""
        figures = {key: each._asdict() for key, each in self.figures.items()}
        return {"system": self.system, "condition": self.condition, **figures}


def summarise(
    scores: Scores, *, baseline: str | None = None, systems: Sequence[str] | None = None, resamples: int = 500
) -> list[Row]:
    """A row per system and condition, and one for the mean over the degraded conditions, where there are several.

    All rows share the same draws of speakers, so a reduction's interval is that of a paired comparison. The mean row's
    reduction is the mean of the reductions, over the conditions in which the baseline makes errors.
    """
    systems = list(scores.systems if systems is None else systems)
    if baseline is not None and baseline not in scores.systems:
        raise InputError(f"the baseline {baseline!r} is not among the systems: {', '.join(scores.systems)}")
    gauge, rows = Gauge(scores, resamples), []
    names = [condition.name for condition in scores.conditions]
    degraded = [condition.name for condition in scores.conditions if condition.degraded]
    reference = {} if baseline is None else {name: gauge.measure(baseline, name) for name in names}
    for system in systems:
        cells = {name: reference[name] if system == baseline else gauge.measure(system, name) for name in names}
        if reference and system != baseline:
            for name, cell in cells.items():
                shared = [key for key in _REDUCED if key in cell]
                cell |= {f"{key}_reduction": error_reduction(reference[name][key], cell[key]) for key in shared}
        if len(degraded) > 1:
            cells[MEAN] = {key: _mean([cells[name][key] for name in degraded]) for key in cells[degraded[0]]}
        for name, cell in cells.items():
            rows.append(Row(system, name, {key: _estimate(v) for key, v in cell.items() if np.isfinite(v[0])}))
    return rows


class Gauge:
    """Measures one system in one condition, on all speakers and on each draw of them."""

    def __init__(self, scores: Scores, resamples: int) -> None:
        self._scores, split = scores, scores.split
        voices: dict[str, int] = {}
        self._tested = np.array([voices.setdefault(each.speaker, len(voices)) for each in split.tests])
        enrolled = np.array([voices.setdefault(each[0].speaker, len(voices)) for each in split.enrolment.values()])
        self._weights = draw_speakers(len(voices), draws=resamples, seed=0)
        clips, columns, target = split.trials()
        self._trials = Trials(target, self._tested[clips], enrolled[columns], self._weights)

    def measure(self, system: str, condition: str) -> dict[str, Floats]:
        split, figures = self._scores.split, {}
        values, named = self._scores.read(system, condition)
        truth, known = split.truth, split.truth >= 0
        if split.claims is None and len(split.speakers) > 1:
            wrong = misidentified(values.reshape(len(truth), -1)[known], truth[known])
            figures["id_error"] = mean_over_draws(wrong, self._tested[known], self._weights)
        figures |= self._trials.detection(values)
        if named is not None:
            figures["cllr"] = self._trials.cllr(values)
            if split.claims is None:
                for key, clips in (("known_not_named", known), ("strangers_named", ~known)):
                    wrong = (named != truth)[clips].astype(float)
                    figures[key] = mean_over_draws(wrong, self._tested[clips], self._weights)
        return figures


def _mean(figures: Sequence[Floats]) -> Floats:
    counts = np.isfinite(np.array(figures)).sum(axis=0)
    return np.nansum(figures, axis=0) / np.where(counts > 0, counts, np.nan)


def _estimate(figures: Floats) -> Estimate:
    draws = figures[1:][np.isfinite(figures[1:])]
    if not len(draws):
        return Estimate(float(figures[0]))
    low, high = np.quantile(draws, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2])
    if low == high:  # no errors seen does not mean that none will be
        return Estimate(float(figures[0]))
    return Estimate(float(figures[0]), float(low), float(high))
