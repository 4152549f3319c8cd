import numpy as np
import pytest
from toy import demo_audio

from earmark import demo
from earmark.clip import analyse
from earmark.corpus import read_corpus
from earmark.engines.gmm import GmmEngine
from earmark.engines.gmm.model import Model
from earmark.engines.subband.engine import BACKGROUNDS_FILE, SubbandEngine, entry_name
from earmark.engines.subband.models import Background
from earmark.engines.subband.systems import FINAL
from earmark.gallery import combine, measure
from earmark.training import gmm_commons
from earmark.training.gmm import fit_model
from earmark.training.simulation import Person, Population

NAMES = ("ada", "ben", "cleo")


def manifest(folder, files):
    rows = [f"{path},{name}\n" for name in NAMES for path in demo.clips(name)[:files]]
    (folder / "voices.csv").write_text("path,speaker\n" + "".join(rows))
    return folder / "voices.csv"


def named_by(engine):
    voiceprints = [engine.voiceprint([engine.statistics(analyse(demo_audio(name, 4).samples))]) for name in NAMES]
    features = [engine.features(analyse(demo_audio(name, 5).samples)) for name in NAMES]
    return engine.scorer(voiceprints)(features).argmax(axis=1).tolist()


def test_a_trained_gmm_model_works_after_storage(tmp_path):
    model = fit_model(read_corpus(manifest(tmp_path, 3)), components=8)
    stored = Model.from_arrays(model.to_arrays())
    np.testing.assert_allclose(stored.covariances, model.covariances, atol=0.02)
    engine = GmmEngine(stored)
    assert named_by(engine) == [0, 1, 2]
    assert engine.calibration is None
    assert engine.key != GmmEngine().key


def test_what_whole_corpora_share_no_longer_raises_their_strangers_scores(monkeypatch):
    monkeypatch.setattr(gmm_commons, "fit", lambda trials: None)
    monkeypatch.setattr(gmm_commons, "trials_of", lambda engine, corpus: [])
    plain = GmmEngine(GmmEngine().model)
    people = [Person(at, [measure(plain, analyse(demo_audio(name, 1).samples))], []) for at, name in enumerate(NAMES)]
    features = [plain.features(analyse(demo_audio(name, 2).samples)) for name in NAMES]
    before, after = (
        each.scorer([combine(each, person.enrolment).arrays for person in people])(features)
        for each in (plain, gmm_commons.fit_commons(plain.model, [[Population("as recorded", people)]])[1])
    )
    strangers = ~np.eye(3, dtype=bool)
    assert after[strangers].max() < 0 < before[strangers].mean() and after.diagonal().min() > 0


def test_train_subband_writes_every_shipped_background(cli, tmp_path):
    assert cli("train", "subband", manifest(tmp_path, 3), "--out", tmp_path / "own.npz").exit_code == 0
    with np.load(tmp_path / "own.npz") as own, np.load(BACKGROUNDS_FILE) as shipped:
        assert {name: own[name].shape for name in own} == {name: shipped[name].shape for name in shipped}
        background = Background.from_array(FINAL.design, own[entry_name(FINAL.design)])
    assert named_by(SubbandEngine(FINAL, background)) == [0, 1, 2]


@pytest.mark.parametrize("what", ["gmm", "subband"])
def test_too_little_speech_is_refused_and_no_input_is_overwritten(cli, tmp_path, what):
    corpus = tmp_path / "one.csv"
    corpus.write_text(f"path,speaker\n{demo.clips('ada')[0]},ada\n")
    assert "too little background speech" in cli("train", what, corpus, "--out", tmp_path / "own.npz").stderr
    assert "one of the inputs" in cli("train", what, corpus, "--out", corpus).stderr
    assert not (tmp_path / "own.npz").exists()
