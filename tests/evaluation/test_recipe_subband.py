import csv

import numpy as np
import pytest

from earmark import Audio, audio, demo, evaluation
from earmark.corpus import read_corpus
from earmark.engines.subband.engine import SubbandEngine, named
from earmark.engines.subband.systems import NAMED
from earmark.evaluation.recipes.subband import search
from earmark.evaluation.recipes.subband.family import SubbandFamily
from earmark.results import no_progress


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("subband")
    rows = [f"{path},cleo,background\n" for path in demo.clips("cleo")]
    rows += [f"{demo.clips(name)[n]},{name},{'test' if n else 'enroll'}\n" for name in ("ada", "ben") for n in range(3)]
    (folder / "voices.csv").write_text("path,speaker,role\n" + "".join(rows))
    audio.write(folder / "hiss.wav", Audio(np.random.default_rng(0).normal(0, 0.1, 32_000), 16_000))
    return folder


def table(folder, number):
    with (folder / "out" / f"table-{number}.csv").open() as file:
        return {row[0]: row[1:] for row in csv.reader(file)}


def test_the_recipe_writes_every_table_and_figure(cli, folder):
    words = ["--noise", folder / "hiss.wav", "--snr", "10,-15", "--out", folder / "out"]
    result = cli("recipe", "subband", folder / "voices.csv", *words)
    assert result.exit_code == 0, result.stderr
    page = (folder / "out" / "report.html").read_text()
    assert all(f"Table {number}." in page and len(table(folder, number)) > 2 for number in range(1, 23))
    assert all(f"Figure {number}." in page for number in range(5, 9))
    assert table(folder, 5)["fullband"][0] == "0.0"
    assert float(table(folder, 6)["hiss"][1]) > 0
    assert float(table(folder, 3)["10 dB"][0]) > float(table(folder, 3)["-15 dB"][0])
    # Table 8's reduction follows from its own error and Table 9's accuracy.
    plain, accuracy = float(table(folder, 8)["subband3-fr: error"][1]), float(table(folder, 9)["subband3-sfr-srfs"][1])
    assert float(table(folder, 8)["subband3-sfr-srfs"][1]) == pytest.approx(
        100 * (1 - (100 - accuracy) / plain), abs=0.1
    )


def test_the_recipe_needs_noise(cli, folder):
    result = cli("recipe", "subband", folder / "voices.csv", "--out", folder / "none")
    assert (result.exit_code, "needs noise" in result.stderr) == (2, True)


def test_shared_scoring_equals_the_engines():
    backgrounds = {system.design: named(name)._background for name, system in NAMED.items()}
    family = SubbandFamily(NAMED, backgrounds)
    enrolled, tested = (evaluation.Take(audio.load(path, end_s=2).samples) for path in demo.clips("ada")[:2])
    outcomes = family.scorer({"ada": [family.statistics(enrolled)]})([family.features(tested)])
    for name, system in NAMED.items():
        engine = SubbandEngine(system, backgrounds[system.design])
        score = engine.scorer([engine.voiceprint([engine.statistics(enrolled.clip)])])([engine.features(tested.clip)])
        np.testing.assert_allclose(outcomes[name].scores, score, atol=0.05, err_msg=name)


def test_the_search_varies_each_system(folder, monkeypatch):
    monkeypatch.setattr(search, "CHANGES", [{}, {"relevance": 1e30}])  # which leaves every speaker the background model
    split = evaluation.make_split(read_corpus(folder / "voices.csv"))
    conditions = evaluation.conditions(noises=[folder / "hiss.wav"], snrs_db=[30])
    rows = search.search_settings(split, conditions, folder=folder / "search", cluster=None, progress=no_progress).rows
    for speech, (shipped, changed) in zip(("clean", "in noise"), (rows[:2], rows[2:]), strict=True):
        assert shipped[:3] == [speech, "as shipped", "0.0"]
        assert changed == [speech, "relevance=1e+30", *["100.0"] * len(search.SEARCHED)]
