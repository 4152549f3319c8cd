"""The files that an evaluation leaves."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from importlib.metadata import version
from pathlib import Path
from urllib.parse import quote

from earmark.errors import InputError
from earmark.evaluation import ledger
from earmark.evaluation.figures import CONFIDENCE, MEAN, MEASURES, Estimate, Measure, Row
from earmark.evaluation.plots import draw_against_snr, draw_det
from earmark.evaluation.report import Plot, Table, write_report
from earmark.evaluation.scoring import Scores
from earmark.evaluation.split import Split
from earmark.plumbing.atomic import replacing, write_text

REPORT, CSV, JSON, SCORES = "report.html", "results.csv", "results.json", "scores"
_KEY = "trials"
_SCORES_SUFFIX = ".scores"
_DET_PLOTS = 12


def check_folder(folder: Path, inputs: Iterable[Path]) -> None:
    """Refuse a folder in which the results would replace an input, or anything that an evaluation did not write."""
    outputs = [folder / name for name in (REPORT, CSV, JSON, SCORES)]
    for path in inputs:
        if any(path.resolve().is_relative_to(output.resolve()) for output in outputs):
            raise InputError(f"the results would overwrite the input {path}: choose another folder for them")
    if not (folder / ledger.FILE_NAME).exists() and (taken := [each for each in outputs if each.exists()]):
        raise InputError(f"the results would overwrite {taken[0]}: remove it, or choose another folder for them")


def write_results(folder: Path, scores: Scores, rows: Sequence[Row], settings: Mapping[str, object]) -> None:
    """CSV, JSON, Kaldi scores and the HTML report. `settings` says how the run was made, in plain values."""
    about = {"earmark": version("earmark"), **_counts(scores.split), **settings}
    records = [row.to_dict() for row in rows]
    write_text(folder / JSON, json.dumps({"about": about, "results": records}, indent=1, allow_nan=False) + "\n")
    _flat_table(rows).write_csv(folder / CSV)
    _write_scores(folder / SCORES, scores)
    described = Table("This run", ["Setting", "Value"], [[key.replace("_", " "), v] for key, v in about.items()])
    write_report(folder / REPORT, f"Evaluation of {', '.join(scores.systems)}", [*_sections(scores, rows), described])


def measures_in(rows: Sequence[Row]) -> dict[str, Measure]:
    return {key: measure for key, measure in MEASURES.items() if any(key in row.figures for row in rows)}


def _counts(split: Split) -> dict[str, int]:
    target = split.trials()[2]
    counts = {"enrolled_speakers": len(split.enrolment), "test_clips": len(split.tests)}
    if split.claims is None:
        counts["strangers"] = len({each.speaker for each in split.tests} - set(split.enrolment))
    return counts | {"target_trials": int(target.sum()), "nontarget_trials": int((~target).sum())}


def _flat_table(rows: Sequence[Row]) -> Table:
    keys = measures_in(rows)
    header = ["system", "condition", *(key + part for key in keys for part in ("", "_low", "_high"))]
    numbers = ([each for key in keys for each in row.figures.get(key, [None] * 3)] for row in rows)
    cells = ([None if each is None else round(each, 6) for each in line] for line in numbers)
    return Table("", header, [[row.system, row.condition, *line] for row, line in zip(rows, cells, strict=True)])


def _write_scores(folder: Path, scores: Scores) -> None:
    folder.mkdir(exist_ok=True)
    earlier = set(folder.glob(f"*{_SCORES_SUFFIX}"))
    names, ids = list(map(_field, scores.split.speakers)), [_field(each.id) for each in scores.split.tests]
    tests, columns, target = scores.split.trials()

    def write(name: str, values: Iterable[str]) -> None:
        with replacing(folder / name) as out:
            lines = zip(columns.data, tests.data, values, strict=True)
            out.writelines(
                f"{names[column]} {ids[test]} {value}\n".encode(errors="surrogateescape")
                for column, test, value in lines
            )
        earlier.discard(folder / name)

    write(_KEY, ("target" if each else "nontarget" for each in target))
    for system in scores.systems:
        for condition in scores.conditions:
            name = quote(f"{system} {condition.name}", safe=" +", errors="surrogateescape").replace(" ", "_")
            values = scores.read(system, condition.name)[0]
            write(name + _SCORES_SUFFIX, (f"{each:.7g}" for each in values.data))
    for path in earlier:
        path.unlink()


def _field(name: str) -> str:
    """Kaldi's fields hold no white space."""
    return re.sub(r"[\s%]", lambda match: quote(match[0]), name)


def _sections(scores: Scores, rows: Sequence[Row]) -> Iterator[Table | Plot]:
    measures = measures_in(rows)
    yield _overview(rows, measures)
    for noise in dict.fromkeys(each.noise_name for each in scores.conditions):
        sweep = [each for each in scores.conditions if each.noise_name == noise and not (each.room or each.telephone)]
        if sum(each.snr_db is not None for each in sweep) > 1:
            for key in (key for key in measures if key in ("id_error", "eer", "min_dcf")):
                title = f"{measures[key].label} against SNR" + (f": {noise}" if noise else "")
                yield Plot(title, partial(draw_against_snr, rows=rows, conditions=sweep, measure=key))
    shown = scores.conditions
    if len(shown) > _DET_PLOTS:  # one SNR then stands for each noise
        snrs_db = sorted(each.snr_db for each in shown if each.snr_db is not None)
        shown = [
            each for each in shown if each.room or each.telephone or each.snr_db in (None, snrs_db[len(snrs_db) // 2])
        ]
    for condition in shown:
        yield Plot(f"DET curve: {condition.name}", partial(draw_det, scores=scores, condition=condition.name))
    for key, measure in measures.items():
        yield _by_condition(rows, key, measure)


def _overview(rows: Sequence[Row], measures: Mapping[str, Measure]) -> Table:
    condition = rows[-1].condition
    chosen = [row for row in rows if row.condition == condition]
    measures = {key: measure for key, measure in measures.items() if any(key in row.figures for row in chosen)}
    return Table(
        "Mean over the degraded conditions" if condition == MEAN else f"Condition: {condition}",
        ["System", *(each.heading for each in measures.values())],
        [[row.system, *(_cell(row.figures.get(key), each) for key, each in measures.items())] for row in chosen],
        f"Small figures are {CONFIDENCE:.0%} intervals, from drawing the speakers again. "
        "A figure that is the same in nearly all draws has none.",
    )


def _by_condition(rows: Sequence[Row], key: str, measure: Measure) -> Table:
    cells = {(row.system, row.condition): row.figures[key] for row in rows if key in row.figures}
    systems = list(dict.fromkeys(system for system, _ in cells))
    conditions = dict.fromkeys(row.condition for row in rows)
    lines = [[name, *(_cell(cells.get((system, name)), measure) for system in systems)] for name in conditions]
    return Table(measure.heading, ["Condition", *systems], lines, measure.meaning)


def _cell(estimate: Estimate | None, measure: Measure) -> str:
    if estimate is None:
        return "–"
    value, low, high = estimate
    return measure.text(value) + (
        "" if low is None or high is None else f"\n{measure.text(low)} to {measure.text(high)}"
    )
