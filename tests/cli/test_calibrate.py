import csv
import json

import pytest

from earmark import Recognizer
from earmark.corpus import read_corpus


@pytest.fixture
def labelled(shared, tmp_path):
    """A manifest of ten speakers with two recordings each."""
    speakers = {}
    for each in read_corpus(shared / "data/an4/manifest.csv"):
        if each.role == "background":
            speakers.setdefault(each.speaker, []).append((each.path, each.speaker))
    with (tmp_path / "labelled.csv").open("w", newline="") as file:
        csv.writer(file).writerows(
            [("path", "speaker"), *(row for own in list(speakers.values())[:10] for row in own[:2])]
        )
    return tmp_path / "labelled.csv"


def test_a_store_keeps_its_own_calibration_until_reset(cli, workspace, labelled, model):
    def calibration():
        with Recognizer(model=model) as voices:
            return voices.gallery().calibration.to_json()

    assert cli("enroll", "ben", "ben1.wav", "--model", model).exit_code == 0
    shipped = calibration()
    report = cli("calibrate", labelled, "--clips", 6, "--model", model).stdout
    assert "Strangers named, before" in report and report.count("%") == 4
    listed = cli("models", "--json", "--model", model).stdout.splitlines()
    assert [json.loads(line)["calibration"] for line in listed[:2]] == ["own", "shipped"]
    assert calibration() != shipped
    results = cli("identify", "ben2.wav", "cleo1.wav", "--json", "--model", model).stdout.splitlines()
    assert [json.loads(line)["speaker"] for line in results] == ["ben", None]
    assert cli("calibrate", "--reset", "--model", model).exit_code == 0
    assert calibration() == shipped


def test_too_few_speakers_get_one_line(cli, workspace):
    result = cli("calibrate", "voices", "--engine", "gmm")
    assert result.exit_code == 2
    assert "needs 10 speakers" in result.stderr
