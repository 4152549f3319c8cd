"""Vary what the paper leaves unstated, one setting at a time, for the baselines and the proposed systems alike."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from earmark.engines.subband.frontend import FULL_BAND, THREE_BANDS
from earmark.engines.subband.systems import BASELINE, System, selective
from earmark.evaluation import Condition, Split, run
from earmark.evaluation.recipes.subband.family import SubbandFamily
from earmark.evaluation.report import Table
from earmark.results import Progress
from earmark.stats.metrics import identification_error

SEARCHED = [
    BASELINE,
    System(THREE_BANDS, "fr"),
    System(THREE_BANDS, "sfr"),
    System(FULL_BAND, "fr", "substitution"),
    *selective(THREE_BANDS),
]
CHANGES: list[dict[str, Any]] = [
    {},
    {"pre_emphasis": 0.0},
    {"low_hz": 0, "high_hz": 4000},
    {"low_hz": 200, "high_hz": 3800},
    {"low_hz": 300, "high_hz": 3400},
    {"train_on_pauses": True},
    {"train_on_pauses": False},
    {"adapted": "m", "relevance": 16},
    {"adapted": "wm"},
    {"relevance": 2},
    {"relevance": 16},
    {"margin_db": 2},
    {"margin_db": 8},
    {"noise_relevance": 4},
    {"noise_adapted": "m"},
    {"noise_adapted": "m", "noise_relevance": 16},
    {"noise_prior_frames": 1000},
    {"speech_odds_nats": 2},
    {"least_kept_share": 0.1},
    {"least_kept_share": 0.25},
]


def search_settings(
    split: Split, conditions: Sequence[Condition], *, folder: Path, cluster: str | None, progress: Progress
) -> Table:
    """Identification error of each system after each change to its own settings."""
    varied = [
        [replace(each, settings=replace(each.design.settings, **change)) for each in SEARCHED] for change in CHANGES
    ]
    family = SubbandFamily.train(
        {repr(each): each for row in varied for each in row}, split, line=False, progress=progress
    )
    scores = run(split, conditions, [family], folder=folder, cluster=cluster, progress=progress)

    def cell(system: System, degraded: bool) -> str:
        matrices = (scores.matrix(repr(system), each.name) for each in conditions if each.degraded == degraded)
        return f"{100 * np.mean([identification_error(each, split.truth) for each in matrices]):.1f}"

    labels = [", ".join(f"{key}={value}" for key, value in change.items()) or "as shipped" for change in CHANGES]
    return Table(
        "Unstated settings",
        ["Speech", "Change", *(system.name for system in SEARCHED)],
        [
            [speech, label, *(cell(each, degraded) for each in row)]
            for speech, degraded in (("clean", False), ("in noise", True))
            for label, row in zip(labels, varied, strict=True)
        ],
        "Identification error (%) on background speakers.",
    )
