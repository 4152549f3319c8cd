import csv
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from toy import demo_audio

from earmark.audio import write
from earmark.corpus import Recording, read_corpus
from earmark.evaluation import Split
from earmark.evaluation.recipes.subspace import choose_speakers, search
from earmark.evaluation.recipes.subspace.mixtures import load_noise, mix


@pytest.fixture
def voices(tmp_path):
    """A manifest in which a woman and a man each enrol with two clips and are tested on one."""
    rows = ["path,speaker,role,gender"]
    for name, gender in (("ada", "f"), ("ben", "m")):
        for number, role in enumerate(["enroll", "enroll", "test"], 1):
            write(tmp_path / f"{name}{number}.wav", demo_audio(name, number, 2))
            rows.append(f"{name}{number}.wav,{name},{role},{gender}")
    (tmp_path / "manifest.csv").write_text("\n".join(rows))
    return tmp_path / "manifest.csv"


def table(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.reader(file))[1:]


def test_the_recipe_writes_both_tables_and_both_figures(cli, voices, hiss, tmp_path):
    result = cli("recipe", "subspace", voices, "--noise", hiss, "--snr", "0", "--out", tmp_path / "out")
    assert result.exit_code == 0, result.stderr
    snrs_db = {row[0]: float(row[2]) for row in table(tmp_path / "out" / "table-i.csv")}
    assert snrs_db.pop("No enhancement") == 0
    assert len(snrs_db) == 4 and min(snrs_db.values()) > 4
    assert table(tmp_path / "out" / "table-ii.csv")[0][:4] == ["clean", "SVMs", "100.0", "100.0"]
    assert (tmp_path / "out" / "report.html").read_text().count("data:image/svg") == 2


def test_the_search_uses_background_speakers_alone(cli, voices, hiss, tmp_path, monkeypatch):
    monkeypatch.setattr(search, "_MIXTURES", 1)
    monkeypatch.setattr(search, "COMPARED", {"Proposed": search.COMPARED["Proposed"]})
    monkeypatch.setattr(search, "ENHANCER_STEPS", {"Proposed": [{"kappa": (16.0, 1e6)}]})
    monkeypatch.setattr(search, "SVM_STEPS", [{"points": (16,)}])
    words = "recipe", "subspace", voices, "--noise", hiss, "--search", "--out", tmp_path / "out"
    assert "needs background speakers" in cli(*words).stderr
    voices.write_text(voices.read_text().replace("enroll", "background").replace("test", "background"))
    assert cli(*words).exit_code == 0
    assert [row[2] for row in table(tmp_path / "out" / "settings-proposed.csv")] == ["kept", ""]


def test_the_search_keeps_a_change_only_for_a_clear_gain():
    @dataclass(frozen=True)
    class Point:
        x: int = 0
        y: int = 0

    rows = search._climb(Point(), [{"x": (0, 1, 2)}, {"y": (0, 1)}], lambda p: p.y / 10 - (p.x - 1) ** 2, 0.5)
    assert [row[0] for row in rows if row[2]] == ["x = 1", "y = 0"]


def test_a_mixture_has_its_snr_and_a_noise_sample_at_the_same_level(voices, hiss):
    mixture = mix(read_corpus(voices)[0], load_noise(hiss), 7, seed=0)
    assert mixture.snr_db(None, from_pauses=False) == pytest.approx(7, abs=1e-3)
    assert mixture.noise_sample.std() == pytest.approx(np.std(mixture.noisy - mixture.clean), rel=0.05)


@pytest.mark.parametrize(("genders", "chosen"), [("mmmmff", "0145"), ("mmmmmf", "0125"), ([None] * 6, "0123")])
def test_speakers_are_half_men_and_half_women_where_the_corpus_allows(genders, chosen):
    def recording(speaker, role):
        return Recording(role, Path(f"{speaker}-{role}.wav"), str(speaker), gender=genders[speaker])

    split = Split([], {str(i): [recording(i, "enroll")] for i in range(6)}, [recording(i, "test") for i in range(6)])
    assert sorted(choose_speakers(split, 4).speakers) == list(chosen)
