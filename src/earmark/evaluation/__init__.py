"""Measure systems on a corpus: split it, degrade its test speech, score, summarise."""

from earmark.evaluation.degradation import Condition, conditions, load_samples
from earmark.evaluation.figures import Estimate, Row, summarise
from earmark.evaluation.results import write_results
from earmark.evaluation.scoring import Scores, run
from earmark.evaluation.split import Split, make_split
from earmark.evaluation.systems import EngineFamily, Family, Outcome, Take
from earmark.evaluation.trials import trial_split
from earmark.plumbing.fingerprint import digest

__all__ = [
    "Condition",
    "EngineFamily",
    "Estimate",
    "Family",
    "Outcome",
    "Row",
    "Scores",
    "Split",
    "Take",
    "conditions",
    "digest",
    "load_samples",
    "make_split",
    "run",
    "summarise",
    "trial_split",
    "write_results",
]
