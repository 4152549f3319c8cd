"""What the svm engine promises beyond the contract of every engine."""

from itertools import permutations

import numpy as np
import pytest
from toy import demo_audio

from earmark import Recognizer
from earmark.clip import analyse
from earmark.corpus import Recording
from earmark.demo import clips
from earmark.engines.svm import SETTINGS, Settings, SvmEngine
from earmark.errors import InputError
from earmark.stats import svm
from earmark.training import svm as training

NAMES = ("ada", "ben", "cleo")


@pytest.fixture(scope="module")
def engine():
    return SvmEngine()


@pytest.fixture(scope="module")
def voiceprints(engine):
    statistics = ([engine.statistics(analyse(demo_audio(name, n).samples)) for n in (1, 2, 3)] for name in NAMES)
    return [engine.voiceprint(own) for own in statistics]


@pytest.fixture(scope="module")
def features(engine):
    return [engine.features(analyse(demo_audio(name, 4).samples)) for name in NAMES]


@pytest.fixture
def trainings(monkeypatch):
    calls, train = [], svm.train
    monkeypatch.setattr(svm, "train", lambda *classes, **settings: calls.append(1) or train(*classes, **settings))
    return calls


def test_adding_a_speaker_trains_only_the_new_pairs_and_a_reopened_store_none(tmp_path, trainings):
    trained = []
    for name in (*NAMES, None):
        with Recognizer(tmp_path / "voices.db", engine="svm") as voices:
            trainings.clear()
            if name:
                voices.enroll(name, demo_audio(name, 1))
            assert voices.identify(demo_audio("ada", 4)).candidates[0].speaker == "ada"
            trained.append(len(trainings))
    assert trained == [1, 2, 3, 0]  # one of each speaker's machines is against the background class


def test_every_order_of_enrolment_gives_the_same_scores(engine, voiceprints, features):
    expected = engine.scorer(voiceprints)(features)
    for order in permutations(range(3)):
        assert engine.scorer([voiceprints[i] for i in order])(features) == pytest.approx(expected[:, order], abs=1e-6)


def test_the_winners_score_is_that_of_a_gallery_of_one_and_strangers_score_lower(engine, voiceprints, features):
    alone = np.hstack([engine.scorer([each])(features) for each in voiceprints])
    together = engine.scorer(voiceprints)(features)
    assert np.diag(together) == pytest.approx(np.diag(alone), abs=1e-6)
    assert (together <= alone + 1e-6).all()
    assert np.diag(alone).min() > alone[~np.eye(3, dtype=bool)].max()


def test_the_pairwise_winner_ranks_first_whatever_the_background_says(engine, voiceprints, features):
    machine = np.zeros_like(voiceprints[1]["against_background"])
    machine[-1] = 10
    scores = engine.scorer([voiceprints[0], voiceprints[1] | {"against_background": machine}])(features[:1])
    assert scores.argmax() == 0


@pytest.mark.parametrize("settings", [SETTINGS, Settings(first_coefficient=0, loudest_share=1)])
def test_features_are_13_cepstra_of_256_sample_frames_at_any_level(settings):
    samples = np.random.default_rng(0).normal(0, 0.1, 256 + 99 * 128)
    cepstra = settings.cepstra(samples, samples)
    assert cepstra.shape == (round(100 * settings.loudest_share), 13)
    assert settings.cepstra(8 * samples, 8 * samples) == pytest.approx(cepstra, abs=1e-4)


def test_the_background_is_rebuilt_in_the_shipped_form(monkeypatch):
    recordings = [Recording(name, clips(name)[0], name) for name in NAMES]
    with pytest.raises(InputError, match="five minutes"):
        training.fit_background([recordings], [])
    monkeypatch.setattr(training, "POINTS", 24)
    monkeypatch.setattr(training, "MIN_COHORT", 2)
    monkeypatch.setattr(training, "SETTINGS", Settings(points=16))
    fitted = training.fit_background([recordings], [np.random.default_rng(0).standard_normal(16_000)])
    shapes = {"scale": (13,), "points": (24, 13), "cohort_points": (2, 16, 13), "cohort_machines": (2, 16 + 24 + 1)}
    assert {name: values.shape for name, values in fitted.items()} == shapes
    assert fitted["points"].std() == pytest.approx(1, abs=0.4)
