"""A coordinate search of the settings that the paper leaves unstated, alike for its method and its baselines."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from earmark.dsp.piecewise import Enhancer
from earmark.engines.svm import Settings
from earmark.evaluation.degradation import Condition, load_samples
from earmark.evaluation.recipes.subspace.mixtures import COMPARED, load_noise, mix
from earmark.evaluation.recipes.subspace.systems import ENHANCED, FOR_CLEAN, PLAIN, System
from earmark.evaluation.report import Table
from earmark.evaluation.split import Split
from earmark.plumbing.parallel import ordered_map
from earmark.results import Progress
from earmark.stats.metrics import identification_error

# Each step tries every combination of its settings' values, and keeps the best.
Steps = Sequence[Mapping[str, Sequence[object]]]

_FULL_BAND_STEPS: Steps = [{"order_s": (0.002, 0.004, 0.008, 0.016)}, {"hop_s": (0.016, 0.032), "span": (3, 5, 7)}]
ENHANCER_STEPS: dict[str, Steps] = {
    "Proposed": [
        {"snr_unit": ("db", "bel", "ratio"), "kappa": (4.0, 8.0, 16.0, 32.0)},
        {"wavelet": ("db4", "sym10", "db20", "db38")},
        {"order": (2, 4, 6, 8, 12)},
        {"hop_s": (0.016, 0.032), "span": (3, 5, 7)},
        {"snr_over": ("frame", "clip"), "whiten": (False, True)},
    ],
    "Conventional subspace": [{"beta": (2.0, 4.0, 8.0, 16.0)}, *_FULL_BAND_STEPS],
    "Conventional subspace, no whitening": [
        {"beta": (4.0, 16.0, 64.0, 256.0)},
        *_FULL_BAND_STEPS,
    ],
    "Spectral subtraction": [
        {"exponent": (1.0, 2.0), "over_subtraction": (1.0, 1.5, 2.0, 3.0, 4.0, 6.0), "smoothing": (0.0, 0.15, 0.3)},
        {"frame_s": (0.016, 0.032, 0.048, 0.064, 0.096)},
        {"floor": (0.01, 0.05, 0.1, 0.2)},
    ],
}
SVM_STEPS: Steps = [
    {"loudest_share": (0.25, 0.4, 0.6, 1.0)},
    {"mean_removed": (0.0, 0.3, 1.0)},
    {"first_coefficient": (0, 1)},
    {"kernel": ("linear", "cubic", "rbf")},
    {"gamma": (0.05, 0.15, 0.3), "penalty": (0.5, 2.0, 8.0)},
    {"points": (128, 256, 512)},
]
_SNRS_DB = (0, 10)
_MIXTURES = 48
# Smaller gains are within the noise of these samples, and change nothing.
_LEAST_GAIN_DB = 0.02
_LEAST_GAIN_PERCENT = 1.0


def search_settings(split: Split, noises: Sequence[Path], *, seed: int, progress: Progress) -> list[Table]:
    """Start from the settings in use. Give it background speakers and noises that no reported result uses."""
    output_snr_db, tables = _enhancement_measure(split, noises, seed), []
    for method, enhancer in COMPARED.items():
        rows = _climb(enhancer, ENHANCER_STEPS[method], output_snr_db, _LEAST_GAIN_DB)
        tables.append(_table(f"Settings: {method}", "Output SNR (dB)", rows, progress))
    conditions = [Condition("", snr_db, tuple(noises), level="whole", seed=seed) for snr_db in (None, *_SNRS_DB)]
    for system, own in ((PLAIN, conditions), (ENHANCED, conditions), (FOR_CLEAN, conditions[:1])):
        rows = _climb(system.settings, SVM_STEPS, _accuracy_measure(system, split, own), _LEAST_GAIN_PERCENT)
        tables.append(_table(f"Settings: {system.name}", "Correct (%)", rows, progress))
    return tables


def _climb(best: Any, steps: Steps, measure: Callable[[Any], float], least_gain: float) -> Iterator[list[str]]:
    measure = cache(measure)
    for step in steps:
        changes = [dict(zip(step, values, strict=True)) for values in product(*step.values())]
        tried = [replace(best, **change) for change in changes]
        best = max([best, *tried], key=lambda each: measure(each) + least_gain * (each == best))
        for change, each in zip(changes, tried, strict=True):
            label = ", ".join(f"{name} = {value}" for name, value in change.items())
            yield [label, f"{measure(each):.2f}", "kept" if each == best else ""]


def _table(title: str, measure: str, rows: Iterator[list[str]], progress: Progress) -> Table:
    progress(title, 0, 1)
    table = Table(title, ["Tried", measure, ""], list(rows))
    progress(title, 1, 1)
    return table


def _enhancement_measure(split: Split, noises: Sequence[Path], seed: int) -> Callable[[Enhancer], float]:
    """The mean output SNR, with the noises, the input SNRs and both ways to learn the noise shared out evenly."""
    cases = list(product(map(load_noise, noises), _SNRS_DB, (False, True)))
    count = max(_MIXTURES, len(cases))
    trials = []
    for index in range(count):
        noise, snr_db, from_pauses = cases[index % len(cases)]
        recording = split.tests[index * len(split.tests) // count]
        trials.append((mix(recording, noise, snr_db, seed=seed + index), from_pauses))
    return lambda enhancer: float(
        np.mean(list(ordered_map(lambda trial: trial[0].snr_db(enhancer, from_pauses=trial[1]), trials)))
    )


def _accuracy_measure(system: System, split: Split, conditions: Sequence[Condition]) -> Callable[[Settings], float]:
    """The share of clips named correctly, over all the conditions."""
    enrolment = [[system.front_end(load_samples(each)) for each in own] for own in split.enrolment.values()]
    tests = [
        system.front_end(condition.apply(load_samples(each), each)) for condition in conditions for each in split.tests
    ]

    def correct_percent(settings: Settings) -> float:
        speakers = [np.concatenate([settings.cepstra(*each) for each in own]) for own in enrolment]
        votes = replace(system, settings=settings).train(speakers)
        scores = np.array([votes(settings.cepstra(*each)) for each in tests])
        return 100 * (1 - identification_error(scores, np.tile(split.truth, len(conditions))))

    return correct_percent
