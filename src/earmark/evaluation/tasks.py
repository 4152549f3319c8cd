"""The two tasks of an evaluation. Each takes one recording, here or on a cluster's worker."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from threading import Lock
from typing import Any

import numpy as np

from earmark.arrays import Arrays
from earmark.corpus import Recording
from earmark.evaluation.degradation import Condition, load_samples
from earmark.evaluation.ledger import SCORE_TYPE, ScoreRow, StatisticsRow
from earmark.evaluation.systems import Family, FamilyScorer, Take
from earmark.store.encoding import encode_arrays

# For each family, by its position: the statistics of each speaker's recordings.
Enrolments = Mapping[int, Mapping[str, Sequence[Arrays]]]


@dataclass
class EnrolJob:
    recording: Recording
    keys: dict[int, str]  # where each family's statistics are to be kept


@dataclass
class TestJob:
    recording: Recording
    key: str
    cells: dict[tuple[int, int], str]  # the positions of a family and a condition -> where those scores are to be kept
    claimed: Enrolments | None = None  # from a trial list


@dataclass(frozen=True)
class Enrol:
    families: Sequence[Family]
    line: bool

    def __call__(self, job: EnrolJob) -> list[StatisticsRow]:
        take = Take(load_samples(job.recording, line=self.line))
        return [(key, encode_arrays(self.families[family].statistics(take))) for family, key in job.keys.items()]


@dataclass(frozen=True)
class Test:
    """Decodes a recording once, degrades and analyses it once per condition, and scores it with every family."""

    families: Sequence[Family]
    conditions: Sequence[Condition]
    line: bool
    enrolments: Enrolments
    _scorers: dict[int, FamilyScorer] = field(default_factory=dict, init=False)
    _lock: Lock = field(default_factory=Lock, init=False)

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return Test, (self.families, self.conditions, self.line, self.enrolments)

    def __call__(self, job: TestJob) -> list[ScoreRow]:
        samples = load_samples(job.recording, line=self.line)
        features: dict[int, dict[str, Any]] = {}
        for position, condition in enumerate(self.conditions):
            if wanted := {family: cell for (family, at), cell in job.cells.items() if at == position}:
                take = Take(condition.apply(samples, job.recording))
                for family, cell in wanted.items():
                    features.setdefault(family, {})[cell] = self.families[family].features(take)
        rows: list[ScoreRow] = []
        for family, by_cell in features.items():
            outcomes = [score(list(by_cell.values())) for score in self._scorers_for(family, job)]
            for system in self.families[family].systems:
                scores = np.hstack([each[system].scores for each in outcomes]).astype(SCORE_TYPE)
                scores[np.isnan(scores)] = -np.inf
                named = outcomes[0][system].named
                rows += [
                    (cell, job.key, system, scores[row].tobytes(), None if named is None else int(named[row]))
                    for row, cell in enumerate(by_cell)
                ]
        return rows

    def _scorers_for(self, family: int, job: TestJob) -> list[FamilyScorer]:
        if job.claimed is not None:  # each trial stands alone, as the field's protocols require
            return [self.families[family].scorer({name: own}) for name, own in job.claimed[family].items()]
        with self._lock:
            if family not in self._scorers:
                self._scorers[family] = self.families[family].scorer(self.enrolments[family])
        return [self._scorers[family]]
