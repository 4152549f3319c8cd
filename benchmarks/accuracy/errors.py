"""Identification error and EER beside sherpa-onnx: by clip length, by group and by way of enrolling."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from benchmarks.accuracy.lab import CLEAN, ENROLMENTS, NOISY, TELEPHONE, Corpus, System
from earmark.arrays import Floats, Ints
from earmark.corpus import Recording
from earmark.stats.metrics import equal_error_rate, identification_error, split_trials

Row = Sequence[str]
TESTS_EACH = 4
GROUPS: dict[str, Callable[[Recording], bool]] = {
    "women and girls": lambda each: each.gender == "f",
    "men and boys": lambda each: each.gender == "m",
    "under 18": lambda each: each.age is not None and each.age < 18,
    "adults": lambda each: each.age is not None and each.age >= 18,
}


def error_rates(scores: Floats, truth: Ints) -> Floats:
    return 100 * np.array([identification_error(scores, truth), equal_error_rate(*split_trials(scores, truth))])


def _cell(
    corpora: Sequence[Corpus],
    system: System,
    conditions: Sequence[str],
    *,
    way: str = "as recorded",
    seconds: float | None = None,
    chosen: Callable[[Recording], bool] = lambda each: True,
) -> str:
    """The mean over the conditions and over the corpora that have such recordings."""
    rates = []
    for corpus in corpora:
        known = [row for row in corpus.tests(TESTS_EACH) if corpus.split.truth[row] >= 0]
        rows = np.array([row for row in known if chosen(corpus.split.tests[row])])
        for condition in conditions if len(rows) else ():
            scores = system.scores(corpus.voiceprints(system, way), corpus.features(system, condition, rows, seconds))
            rates.append(error_rates(scores, corpus.split.truth[rows]))
    return "{:.1f} / {:.1f}".format(*np.mean(rates, axis=0))


def _header(first: str, systems: Sequence[System]) -> Row:
    return [first, *(f"{system.name}, {kind}" for kind in ("clean", "degraded") for system in systems)]


def by_length(corpora: Sequence[Corpus], systems: Sequence[System]) -> Iterator[Row]:
    yield _header("Clip", systems)
    for seconds in (1, 2, 3, 5):
        cells = (_cell(corpora, system, [kind], seconds=seconds) for kind in (CLEAN, NOISY) for system in systems)
        yield [f"{seconds} s", *cells]


def by_group(corpora: Sequence[Corpus], systems: Sequence[System]) -> Iterator[Row]:
    yield _header("Speakers", systems)
    for name, chosen in GROUPS.items():
        kinds = [CLEAN], [NOISY, TELEPHONE]
        yield [name, *(_cell(corpora, system, kind, chosen=chosen) for kind in kinds for system in systems)]


def by_enrolment(corpora: Sequence[Corpus], systems: Sequence[System]) -> Iterator[Row]:
    yield _header("Enrolment", systems)
    for way in ENROLMENTS:
        kinds = [CLEAN], [NOISY, TELEPHONE]
        yield [way, *(_cell(corpora, system, kind, way=way) for kind in kinds for system in systems)]
