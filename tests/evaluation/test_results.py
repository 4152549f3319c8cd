import base64
import csv
import json
import re

import numpy as np
import pytest

from earmark.corpus import read_corpus
from earmark.evaluation import conditions, make_split, report, run, summarise, write_results
from earmark.stats import metrics

HOSTILE = "=<img src=x> $a_{b$"


@pytest.fixture
def scores(tones, hiss, spectra, tmp_path):
    (tones / "s0").rename(tones / "two words")
    heard = conditions(noises=[hiss.rename(hiss.with_stem(HOSTILE))], snrs_db=[-22, -30], each_noise=True)
    return run(make_split(read_corpus(tones), strangers=0), heard, [spectra()], folder=tmp_path / "out")


def test_figures_are_the_metrics_of_the_scores(scores):
    rows = {(row.system, row.condition): row.figures for row in summarise(scores, baseline="far", resamples=50)}
    errors, truth = {}, scores.split.truth
    for system in scores.systems:
        for condition in scores.conditions:
            matrix, figures = scores.matrix(system, condition.name), rows[system, condition.name]
            assert figures["id_error"].value == pytest.approx(metrics.identification_error(matrix, truth))
            assert figures["eer"].value == pytest.approx(metrics.equal_error_rate(*metrics.split_trials(matrix, truth)))
            assert "cllr" not in figures  # these scores are not likelihood ratios
            errors.setdefault(system, []).append(figures["eer"].value)
    near, far, mean = np.array(errors["near"][1:]), np.array(errors["far"][1:]), rows["near", "mean"]
    assert mean["eer"].value == pytest.approx(near.mean())
    assert mean["eer_reduction"].value == pytest.approx(np.mean(1 - near / far))
    assert mean["eer"].low < mean["eer"].value < mean["eer"].high
    assert rows["near", "clean"]["id_error"] == (0, None, None)


def test_every_output_tells_the_same_and_names_stay_text(scores, tmp_path):
    out = tmp_path / "out"
    (out / "scores").mkdir()
    (out / "scores" / "earlier.scores").touch()
    write_results(out, scores, summarise(scores, resamples=20), {"corpus": HOSTILE})
    record = json.loads((out / "results.json").read_text())["results"][1]
    line = list(csv.DictReader((out / "results.csv").read_text().splitlines()))[1]
    assert line["condition"] == "'" + record["condition"]
    assert float(line["eer"]) == pytest.approx(record["eer"]["value"], abs=1e-6)

    assert len(list((out / "scores").glob("*.scores"))) == 6
    (path,) = (out / "scores").glob("near_*-22_dB.scores")
    key, given = (np.loadtxt(each, str) for each in (out / "scores" / "trials", path))
    assert np.array_equal(key[:, :2], given[:, :2])
    assert "two%20words" in key[:, 0]
    values, target = given[:, 2].astype(float), key[:, 2] == "target"
    assert metrics.equal_error_rate(values[target], values[~target]) == pytest.approx(record["eer"]["value"])

    page = (out / "report.html").read_text()
    assert "<img src=x>" not in page
    pictures = re.findall(r'(?:src|href)="([^"]*)"', page)
    assert len(pictures) == 3 + 3
    assert all(b"<svg" in base64.b64decode(each.removeprefix("data:image/svg+xml;base64,")) for each in pictures)


def test_without_the_plots_extra_the_tables_still_come(scores, tmp_path, monkeypatch):
    monkeypatch.setattr(report, "find_spec", lambda name: None)
    write_results(tmp_path / "out", scores, summarise(scores, resamples=0), {})
    page = (tmp_path / "out" / "report.html").read_text()
    assert "earmark[plots]" in page
    assert "<table>" in page
    assert "<figure>" not in page
