"""One of the paper's two experiments: wideband speech (its TIMIT) or telephone speech (its NTIMIT)."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import numpy as np

from earmark.arrays import Floats
from earmark.engines.subband.frontend import FOUR_BANDS_20, THREE_BANDS, Layout
from earmark.engines.subband.systems import BASELINE, FINAL, RECOMBINED, System, selective
from earmark.evaluation import Condition, Scores, Split, run
from earmark.evaluation.figures import Gauge
from earmark.evaluation.recipes.subband.family import SubbandFamily
from earmark.results import Progress
from earmark.stats.metrics import error_reduction

Measure = Literal["id_error", "eer"]
_RESAMPLES = 300


class Experiment:
    """Its figures are shares. Along their last axis lie the measured value and then its draws of speakers."""

    def __init__(self, scores: Scores, layout: Layout, label: str) -> None:
        self.scores, self.layout, self.label = scores, layout, label
        noisy = [each for each in scores.conditions if each.degraded]
        self.noises = list(dict.fromkeys(str(each.noise_name) for each in noisy))
        self.snrs_db = list(dict.fromkeys(each.snr_db for each in noisy if each.snr_db is not None))
        self._names = {(each.noise_name, each.snr_db): each.name for each in scores.conditions}
        self._gauge = Gauge(scores, _RESAMPLES)
        self._figures: dict[tuple[System, str], dict[str, Floats]] = {}

    @classmethod
    def run(
        cls,
        split: Split,
        conditions: Sequence[Condition],
        *,
        line: bool,
        folder: Path,
        cluster: str | None,
        progress: Progress,
    ) -> Experiment:
        """With `line`, background, enrolment and test speech alike pass through a telephone before noise is added."""
        layout = FOUR_BANDS_20 if line else THREE_BANDS
        systems = {each.name: each for each in (BASELINE, *RECOMBINED, *selective(layout))}
        family = SubbandFamily.train(systems, split, line=line, progress=progress, inspected=None if line else FINAL)
        scores = run(split, conditions, [family], folder=folder, line=line, cluster=cluster, progress=progress)
        return cls(scores, layout, "telephone" if line else "wideband")

    def matrix(self, name: str, noise: str, snr_db: float) -> Floats:
        return self.scores.matrix(name, self._names[noise, snr_db])

    def error(self, system: System, measure: Measure, noise: str | None = None, snr_db: float | None = None) -> Floats:
        """In one condition; by default on clean speech."""
        key = (system, self._names[noise, snr_db])
        if key not in self._figures:
            self._figures[key] = self._gauge.measure(system.name, key[1])
        return self._figures[key][measure]

    def errors(self, system: System, measure: Measure) -> Floats:
        """(noises, SNRs, draws)."""
        return np.array([[self.error(system, measure, noise, snr) for snr in self.snrs_db] for noise in self.noises])

    def by_snr(self, system: System, measure: Measure) -> Floats:
        return self.errors(system, measure).mean(axis=0)

    def reductions(self, system: System, baseline: System, measure: Measure) -> Floats:
        """The paper's ERR at each SNR, and in a last row its "average ERR": their mean."""
        each = error_reduction(self.by_snr(baseline, measure), self.by_snr(system, measure))
        return np.vstack([each, each.mean(axis=0)])
