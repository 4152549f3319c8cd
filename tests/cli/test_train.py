import shutil
from pathlib import Path

import pytest


@pytest.mark.parametrize("what", ["gmm", "neural", "svm"])
def test_no_noise_recording_is_overwritten(cli, workspace, model, monkeypatch, what):
    monkeypatch.setenv("EARMARK_MODEL", str(model))
    result = cli("train", what, "voices", "--noise", "noise.wav", "--out", "noise.wav")
    assert "one of the inputs" in result.stderr


def test_the_network_is_not_overwritten(cli, workspace, model):
    shutil.copy(model, "own.onnx")
    assert "one of the inputs" in cli("train", "neural", "voices", "--model", "own.onnx", "--out", "own.onnx").stderr


@pytest.mark.parametrize("what", ["gmm", "subband", "svm"])
def test_enrolment_and_test_rows_are_never_trained_on(cli, workspace, what):
    Path("roles.csv").write_text("path,speaker,role\nada1.wav,ada,enroll\nada2.wav,ada,test\n")
    assert "no row has the role 'background'" in cli("train", what, "roles.csv", "--out", "own.npz").stderr
