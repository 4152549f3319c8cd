import pytest


@pytest.mark.parametrize("engine", ["gmm", "neural"])
def test_the_demo_names_two_voices_in_noise_and_rejects_the_third(cli, workspace, request, engine):
    result = cli("demo", *(["--model", request.getfixturevalue("model")] if engine == "neural" else []))
    assert result.exit_code == 0
    assert f"{engine} engine" in result.stdout
    answers = [line.replace("(not enrolled)", "").split()[:2] for line in result.stdout.splitlines() if "right" in line]
    assert answers == [["ada", "ada"], ["ben", "ben"], ["cleo", "unknown"]]
    assert not (workspace / "default.db").exists()


def test_the_demo_reports_what_the_engine_really_says(cli):
    assert "wrong" in cli("demo", "--snr", "-20").stdout


def test_saving_the_clips_overwrites_nothing(cli, workspace):
    assert cli("demo", "--save", "clips").exit_code == 0
    assert (workspace / "clips/ada-noisy.wav").read_bytes() == (workspace / "ada-noisy.wav").read_bytes()
    assert "exists already" in cli("demo", "--save", "clips").stderr
