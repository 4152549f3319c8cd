"""Identification error and equal error rate, with all of a corpus enrolled."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from benchmarks.accuracy.corpora import CLEAN, DEGRADED, Corpus, Setting
from benchmarks.accuracy.systems import System
from earmark.arrays import Floats, Ints
from earmark.corpus import Recording
from earmark.stats.metrics import equal_error_rate, identification_error, split_trials

Row = Sequence[str]
GROUPS: dict[str, Callable[[Recording], bool]] = {
    "female": lambda each: each.gender == "f",
    "male": lambda each: each.gender == "m",
    "under 18": lambda each: each.age is not None and each.age < 18,
}
_KINDS = {"clean": (CLEAN,), "10 dB": DEGRADED[:1], "degraded": DEGRADED}


def error_rates(scores: Floats, truth: Ints) -> Floats:
    return 100 * np.array([identification_error(scores, truth), equal_error_rate(*split_trials(scores, truth))])


def mean_rates(corpora: Sequence[Corpus], system: System, settings: Sequence[Setting]) -> Floats:
    rates = [error_rates(system.scores(corpus, each), corpus.truth) for corpus in corpora for each in settings]
    return np.mean(rates, axis=0)


def by_corpus(corpora: Sequence[Corpus], peer: System, system: System, measure: int) -> Iterator[Row]:
    """`measure` is a position in `error_rates`."""
    yield ["Corpus", "Enrolled", *(f"{each.name}, {kind}" for kind in _KINDS for each in (peer, system)), "Ratio"]
    rates = np.array(
        [
            [mean_rates([corpus], each, kind)[measure] for kind in _KINDS.values() for each in (peer, system)]
            for corpus in corpora
        ]
    )
    labels = [*([each.name, str(len(each.people))] for each in corpora), ["Mean", ""]]
    for label, row in zip(labels, [*rates, rates.mean(axis=0)], strict=True):
        yield [*label, *(f"{each:.1f}" for each in row), f"{row[-1] / row[-2]:.2f}"]
