"""Tables 1 to 22 and Figures 5 to 8, in the paper's order, and its claims beside what was measured."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

from earmark.arrays import Floats
from earmark.engines.subband.frontend import MULTIBAND
from earmark.engines.subband.systems import BASELINE, FINAL, RECOMBINED, System, selective
from earmark.evaluation.figures import CONFIDENCE
from earmark.evaluation.recipes.subband.experiment import Experiment, Measure
from earmark.evaluation.recipes.subband.family import RELIABLE_SHARE
from earmark.evaluation.report import Plot, Table
from earmark.stats.metrics import error_reduction, split_trials

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MEASURES: dict[Measure, str] = {"id_error": "identification error", "eer": "EER"}
_FIGURE_LOWEST_SNR_DB = 10
_ANALYSED_NOISE = "airport"  # Tables 1 to 3; where there is none, the first noise


def sections(wideband: Experiment, telephone: Experiment) -> list[Table | Plot]:
    return [
        _claims([wideband, telephone]),
        *_analysis(wideband),
        _layouts(),
        _clean(5, wideband, "id_error"),
        *_in_noise(6, 5, wideband, "id_error"),
        *_in_noise(10, 6, telephone, "id_error"),
        _clean(14, wideband, "eer"),
        *_in_noise(15, 7, wideband, "eer"),
        *_in_noise(19, 8, telephone, "eer"),
    ]


def _percent(shares: Iterable[Floats]) -> list[str]:
    """The measured values; a reduction of no errors has none."""
    return [f"{100 * each[0]:.1f}" if np.isfinite(each[0]) else "-" for each in shares]


def _levels(experiment: Experiment) -> list[str]:
    return [f"{snr_db:g} dB" for snr_db in experiment.snrs_db]


def _moments(values: Floats) -> list[str]:
    return [f"{values.mean():.3f}", f"{values.var():.4f}"]


def _analysis(experiment: Experiment) -> list[Table]:
    noise = next((name for name in experiment.noises if _ANALYSED_NOISE in name.lower()), experiment.noises[0])
    truth, kinds = experiment.scores.split.truth, ("exclusion", "substitution")
    names = [System(FINAL.layout, "sfr", "exclusion").name, FINAL.name]
    gaps, ratios, shares = [], [], []
    for level, snr_db in zip(_levels(experiment), experiment.snrs_db, strict=True):
        matrices = [experiment.matrix(name, noise, snr_db) for name in names]
        leads = [np.diff(np.sort(each[truth >= 0])[:, -2:]) for each in matrices]
        gaps.append([level, *(cell for each in leads for cell in _moments(each))])
        ratios.append(
            [level, *(cell for each in matrices for side in split_trials(each, truth) for cell in _moments(side))]
        )
        own, others = (
            100 * side.mean() for side in split_trials(experiment.matrix(RELIABLE_SHARE, noise, snr_db), truth)
        )
        shares.append([level, f"{own:.1f}", f"{(own + others) / 2:.1f}"])
    figures, note = ("mean", "variance"), f"{FINAL.name}, {noise} noise."
    trials = [f"{kind}, {side}" for kind in kinds for side in ("claimed", "impostor")]
    return [
        Table(
            "Table 1. The best speaker's lead over the second",
            ["SNR", *(f"{a}: {b}" for a in kinds for b in figures)],
            gaps,
            note,
        ),
        Table("Table 2. Log-likelihood ratios", ["SNR", *(f"{a}: {b}" for a in trials for b in figures)], ratios, note),
        Table(
            "Table 3. Reliable features (%)",
            ["SNR", "Identification", "Verification"],
            shares,
            f"{note} Under the true speaker's model; and over true and false claims in equal parts.",
        ),
    ]


def _layouts() -> Table:
    rows = [[each.name, each.channels, each.coefficients, each.bands * each.coefficients] for each in MULTIBAND]
    return Table("Table 4. Layouts", ["Layout", "Channels", "Cepstra in a band", "Dimensions"], rows)


def _clean(number: int, experiment: Experiment, measure: Measure) -> Table:
    baseline = experiment.error(BASELINE, measure)
    errors = {system.name: experiment.error(system, measure) for system in (BASELINE, *RECOMBINED)}
    rows = [[name, *_percent([error, error_reduction(baseline, error)])] for name, error in errors.items()]
    return Table(f"Table {number}. Clean speech: {_MEASURES[measure]} (%)", ["System", "Error", "Reduction"], rows)


def _in_noise(first: int, figure: int, experiment: Experiment, measure: Measure) -> list[Table | Plot]:
    """The four tables and the figure that the paper gives for each task and kind of speech."""
    subject, levels = f"{_MEASURES[measure]}, {experiment.label} speech (%)", _levels(experiment)
    plain = System(experiment.layout)
    *improved, excluding = selective(experiment.layout)
    by_noise = [
        [name, *_percent(row)]
        for name, row in zip(experiment.noises, experiment.errors(BASELINE, measure), strict=True)
    ]
    by_noise.append(["Average", *_percent(experiment.by_snr(BASELINE, measure))])
    recombined = [[each.name, *_percent(experiment.reductions(each, BASELINE, measure))] for each in RECOMBINED]
    selected = [[f"{plain.name}: error", *_percent(experiment.by_snr(plain, measure)), ""]]
    selected += [[each.name, *_percent(experiment.reductions(each, plain, measure))] for each in improved]
    shown = "identification accuracy" if measure == "id_error" else "EER"

    def as_shown(errors: Floats) -> Floats:
        return 1 - errors if measure == "id_error" else errors

    def draw(axes: Axes) -> None:
        mild = np.array(experiment.snrs_db) >= min(_FIGURE_LOWEST_SNR_DB, max(experiment.snrs_db))
        places = np.arange(len(experiment.noises))
        for offset, system in enumerate([plain, improved[1], improved[3]], -1):
            heights = as_shown(experiment.errors(system, measure)[:, mild, 0].mean(axis=1))
            axes.bar(places + 0.27 * offset, 100 * heights, 0.27, label=system.name)
        axes.set_xticks(places, experiment.noises, rotation=40, ha="right")
        axes.set_ylabel(f"{shown} (%)")
        axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, fontsize="x-small")

    compared = [[each.name, *_percent(as_shown(experiment.by_snr(each, measure)))] for each in (excluding, improved[3])]
    return [
        Table(f"Table {first}. Full band: {subject}", ["Noise", *levels], by_noise),
        Table(f"Table {first + 1}. Reduction over full band: {subject}", ["System", *levels, "Average"], recombined),
        Table(f"Table {first + 2}. Reduction over FR: {subject}", ["System", *levels, "Average"], selected),
        Table(
            f"Table {first + 3}. Exclusion and substitution: {shown}, {experiment.label} speech (%)",
            ["System", *levels],
            compared,
        ),
        Plot(f"Figure {figure}. By noise: {shown}, {experiment.label} speech", draw, "The mean over 10 dB and above."),
    ]


def _claims(experiments: Iterable[Experiment]) -> Table:
    rows = []
    for experiment in experiments:
        fr, sfr = System(experiment.layout), System(experiment.layout, "sfr")
        fr_dropping, frfs, sfr_dropping, srfs, excluding = selective(experiment.layout)
        claims = {
            "SFR + SRFS beats FR": (srfs, fr),
            "SFR beats FR": (sfr, fr),
            "SFR + SRFS beats FR + FRFS": (srfs, frfs),
            "Substitution beats exclusion": (srfs, excluding),
            "Selection beats frame dropping, with FR": (frfs, fr_dropping),
            "Selection beats frame dropping, with SFR": (srfs, sfr_dropping),
        }
        for claim, (system, baseline) in claims.items():
            verdicts = (_verdict(experiment.reductions(system, baseline, measure)[-1]) for measure in _MEASURES)
            rows.append([claim, experiment.label, *verdicts])
    note = "The average reduction (%), and its 95% interval over speakers. A claim holds if the interval is above zero."
    return Table("Claims", ["Claim", "Speech", "Identification error", "EER"], rows, note)


def _verdict(reduction: Floats) -> str:
    if not np.isfinite(reduction[0]):
        return "too few errors to tell"
    low, high = np.nanquantile(100 * reduction, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2])
    verdict = "holds" if low > 0 else "reversed" if high < 0 else "not shown"
    return f"{100 * reduction[0]:.1f} ({low:.1f} to {high:.1f}): {verdict}"
