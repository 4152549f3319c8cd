"""Tables I and II and Figures 2 and 3."""

from collections.abc import Callable, Sequence
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from earmark.arrays import Floats, Ints
from earmark.corpus import Recording
from earmark.dsp import wavelets
from earmark.dsp.piecewise import Enhancer
from earmark.engines.svm import PAPER_RATE_HZ
from earmark.evaluation.degradation import CLEAN, conditions
from earmark.evaluation.figures import CONFIDENCE
from earmark.evaluation.recipes.subspace.mixtures import COMPARED, load_noise, mix
from earmark.evaluation.recipes.subspace.systems import SYSTEMS
from earmark.evaluation.report import Plot, Table
from earmark.evaluation.scoring import Scores, run
from earmark.evaluation.split import Split
from earmark.plumbing.parallel import ordered_map
from earmark.results import Progress
from earmark.stats.bootstrap import draw_speakers, mean_over_draws
from earmark.stats.metrics import misidentified

if TYPE_CHECKING:
    from matplotlib.axes import Axes

TABLE_I_SNR_DB = 0
TABLE_I_FILES = 2  # per speaker
ENHANCERS: dict[str, Enhancer | None] = {"No enhancement": None, **COMPARED}
_INTERVALS = "In brackets: the 95% interval over speakers."


def choose_speakers(split: Split, count: int) -> Split:
    """The first `count` speakers that have test files, half of them men and half women as far as the corpus allows."""
    genders = {each.speaker: each.gender for each in split.tests if each.speaker in split.enrolment}
    halves = [name for gender in "mf" for name in [name for name in genders if genders[name] == gender][: count // 2]]
    names = list(dict.fromkeys([*halves, *genders]))[:count]
    return Split([], {name: split.enrolment[name] for name in names}, [t for t in split.tests if t.speaker in names])


def rerun(
    split: Split, noises: Sequence[Path], snrs_db: Sequence[float], *, folder: Path, seed: int, progress: Progress
) -> list[Table | Plot]:
    """Every table and figure of the paper, for a split without strangers. Table II resumes from `folder`."""
    noisy = conditions(noises=noises, snrs_db=snrs_db, each_noise=True, level="whole", seed=seed)
    scores = run(split, noisy, SYSTEMS, folder=folder, progress=progress)
    return [*_tables_i(split, noises, seed, progress), _table_ii(scores), *_figures()]


def _tables_i(split: Split, paths: Sequence[Path], seed: int, progress: Progress) -> list[Table]:
    noises = [load_noise(path) for path in paths]
    kept = np.concatenate([np.flatnonzero(split.truth == own)[:TABLE_I_FILES] for own in range(len(split.speakers))])

    def measure(index: int) -> list[list[float]]:
        mixtures = [mix(split.tests[index], noise, TABLE_I_SNR_DB, seed=seed + index) for noise in noises]
        cases = product((False, True), ENHANCERS.values())
        return [[each.snr_db(enhancer, from_pauses=pauses) for each in mixtures] for pauses, enhancer in cases]

    measured = []
    for each in ordered_map(measure, kept.tolist()):
        measured.append(each)
        progress("Enhancing", len(measured), len(kept))
    snrs_db = np.moveaxis(np.reshape(measured, (len(kept), 2, len(ENHANCERS), len(noises))), 0, -1)

    def table(title: str, by_method: Floats) -> Table:
        proposed = by_method[list(ENHANCERS).index("Proposed")]
        rows = [
            [
                name,
                *(f"{value:z.2f}" for value in [*own.mean(axis=1), own.mean()]),
                "" if name == "Proposed" else _with_interval((proposed - own).mean(axis=0), split.truth[kept], 2),
            ]
            for name, own in zip(ENHANCERS, by_method, strict=True)
        ]
        header = ["Enhancement method", *(path.stem for path in paths), "Average", "Lead of the proposed"]
        return Table(title, header, rows, f"SNR in dB over the whole file and band, at 8 kHz. {_INTERVALS}")

    return [table("Table I", snrs_db[0]), table("Table I, with the noise taken from pauses", snrs_db[1])]


def _table_ii(scores: Scores) -> Table:
    split, rows = scores.split, []
    speech: dict[str, list[str]] = {}
    for condition in scores.conditions:
        speech.setdefault(f"{condition.snr_db:g} dB" if condition.degraded else CLEAN, []).append(condition.name)
    for (label, names), system in product(speech.items(), scores.systems):
        correct = 100 - 100 * np.mean(
            [misidentified(scores.matrix(system, name), split.truth) for name in names], axis=0
        )
        by_gender = [_mean_of_gender(correct, split.tests, gender) for gender in "mf"]
        rows.append([label, system, *by_gender, _with_interval(correct, split.truth, 1)])
    note = f"Percent of {len(split.tests)} clips named correctly, averaged over the noises. {_INTERVALS}"
    return Table("Table II", ["Test speech", "System", "Male", "Female", "Average"], rows, note)


def _mean_of_gender(values: Floats, tests: Sequence[Recording], gender: str) -> str:
    own = values[[each.gender == gender for each in tests]]
    return f"{own.mean():.1f}" if len(own) else "-"


def _with_interval(values: Floats, speakers: Ints, decimals: int) -> str:
    means = mean_over_draws(values, speakers, draw_speakers(int(speakers.max()) + 1, draws=1000, seed=0))
    low, high = np.nanquantile(means[1:], [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2])
    return f"{means[0]:.{decimals}f} [{low:.{decimals}f}, {high:.{decimals}f}]"


def _figures() -> list[Plot]:
    bands = wavelets.perceptual_bands(PAPER_RATE_HZ)
    hz = np.linspace(0, PAPER_RATE_HZ / 2, 200)

    def against_tree(label: str, curve: str, values: Floats, tree: Sequence[float]) -> Callable[[Axes], None]:
        def draw(axes: Axes) -> None:
            axes.plot(hz, values, label=curve)
            axes.plot([band.centre_hz(PAPER_RATE_HZ) for band in bands], tree, "o", label="Wavelet packet tree")
            axes.set(xlabel="Centre frequency (Hz)", ylabel=label)
            axes.legend()

        return draw

    numbers = [index + 0.5 for index in range(len(bands))]
    widths_hz = [band.width_hz(PAPER_RATE_HZ) for band in bands]
    return [
        Plot("Figure 2", against_tree("Bark", "Equation 13", wavelets.bark(hz), numbers)),
        Plot("Figure 3", against_tree("Bandwidth (Hz)", "Equation 14", wavelets.critical_bandwidth_hz(hz), widths_hz)),
    ]
