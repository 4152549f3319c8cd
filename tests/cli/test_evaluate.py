import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

from earmark import Recognizer, audio, demo

NAMES = ("ada", "ben")
VOXCELEB = "1 ada/0.wav ada/1.wav\n0 ada/0.wav ben/1.wav\n1 ben/0.wav ben/1.wav\n0 ben/0.wav ada/1.wav\n"
KALDI = "ada ada-1 target\nada ben-1 nontarget\nben ben-1 target\nben ada-1 nontarget\n"


@pytest.fixture(scope="module")
def corpora(tmp_path_factory):
    """The same four recordings in every layout."""
    root = tmp_path_factory.mktemp("corpora")
    files = [(name, number) for name in NAMES for number in range(2)]
    for name, number in files:
        for path in (root / f"voices/{name}/{number}.wav", root / f"TIMIT/TEST/DR1/F{name.upper()}0/SX{number}.WAV"):
            path.parent.mkdir(parents=True, exist_ok=True)
            audio.write(path, audio.load(demo.clips(name)[number], end_s=3))
    rows = [f"voices/{name}/{number}.wav,{name},{('enroll', 'test')[number]}\n" for name, number in files]
    (root / "kaldi").mkdir()
    texts = {
        "manifest.csv": "path,speaker,role\n" + "".join(rows),
        "overlap.csv": "path,speaker,role\n" + "".join(rows) + "TIMIT/TEST/DR1/FADA0/SX0.WAV,ada,background\n",
        "kaldi/wav.scp": "".join(f"{name}-{number} {root}/voices/{name}/{number}.wav\n" for name, number in files),
        "kaldi/utt2spk": "".join(f"{name}-{number} {name}\n" for name, number in files),
        "kaldi/trials": KALDI,
        "voices/list.txt": VOXCELEB,
        "list.txt": VOXCELEB,
    }
    for name, text in texts.items():
        (root / name).write_text(text)
    return root


@pytest.fixture
def evaluate(cli, corpora, tmp_path, monkeypatch):
    monkeypatch.chdir(corpora)
    monkeypatch.setattr("earmark.evaluation.report.find_spec", lambda name: None)
    return lambda *words: cli("evaluate", "--systems", "gmm", "--resamples", 10, "--out", tmp_path / "out", *words)


def test_every_form_of_a_corpus_gives_the_same_scores(evaluate, tmp_path):
    forms = ["manifest.csv", "voices", "TIMIT", "kaldi", "voices/list.txt"]
    forms += ["voices --trials list.txt", "kaldi --trials kaldi/trials"]
    scores = []
    for form in forms:
        done = evaluate(*form.split(), "--json")
        assert done.exit_code == 0, done.stderr
        assert json.loads(done.stdout)["eer"]["value"] == 0
        lines = (tmp_path / "out/scores/gmm_clean.scores").read_text().splitlines()
        scores.append([float(line.split()[2]) for line in lines])
    for first, *others in (scores[:4], scores[4:]):  # in a trial list, no speaker is another's cohort
        assert all(sorted(each) == pytest.approx(sorted(first), abs=1e-3) for each in others)


def test_a_stores_own_calibration_is_used_if_it_is_named(evaluate, tmp_path):
    def scores(*words):
        assert evaluate("manifest.csv", *words).exit_code == 0
        return [float(line.split()[2]) for line in (tmp_path / "out/scores/gmm_clean.scores").read_text().splitlines()]

    with Recognizer(tmp_path / "voices.db", engine="gmm") as voices:
        shipped = voices.engine.calibration
        voices.save_calibration(replace(shipped, offset=shipped.offset + np.pad([[1.0]], [(0, 4), (0, 5)])))
    assert scores("--db", voices.store.path) == pytest.approx(np.add(scores(), 1), abs=1e-3)
    assert "there is no store" in evaluate("manifest.csv", "--db", tmp_path / "mistyped.db").stderr


def test_conditions_and_a_baseline(evaluate, tmp_path):
    noise = demo.clips("cleo")[0]
    done = evaluate("voices", "--noise", noise, "--snr", "-5", "--telephone", "--room", "--baseline", "svm")
    assert done.exit_code == 0, done.stderr
    results = json.loads((tmp_path / "out/results.json").read_text())
    assert results["about"]["baseline"] == "svm"
    expected = [(system, name) for system in ("svm", "gmm") for name in ("clean", "-5 dB", "telephone", "room", "mean")]
    assert [(each["system"], each["condition"]) for each in results["results"]] == expected
    assert "telephone" in done.stdout


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("overlap.csv", "both background and enrolled or tested: ada"),
        ("voices --snr 10", "needs noise"),
        ("voices --noise voices --snr loud", "takes numbers"),
        ("voices --noise voices --snr nan", "must lie between"),
        ("voices --noise absent.wav", "absent.wav"),
        ("voices --systems best", "no engine named"),
        ("voices --false-accept 5", "false-accept"),
        ("absent", "absent"),
        ("list.txt", "ada/0.wav"),
        ("voices/list.txt --speakers 1", "fixes the split"),
    ],
)
def test_bad_input_gets_one_line(evaluate, words, cause, tmp_path):
    done = evaluate(*words.split())
    assert (done.exit_code, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert cause in done.stderr
    assert not (tmp_path / "out").exists()


def test_results_replace_neither_an_input_nor_a_file_of_the_user(evaluate, corpora, tmp_path):
    (tmp_path / "out").mkdir()
    theirs = shutil.copy(corpora / "list.txt", tmp_path / "out/results.csv")
    assert "would overwrite" in evaluate("voices").stderr
    (tmp_path / "out/progress.db").touch()
    assert "would overwrite the input" in evaluate("voices", "--trials", theirs).stderr
    assert theirs.read_text() == VOXCELEB
