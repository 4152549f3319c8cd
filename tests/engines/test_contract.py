"""What every engine in the registry promises."""

from functools import cache

import numpy as np
import pytest
from toy import demo_audio

from earmark import Audio, Recognizer
from earmark.clip import analyse
from earmark.engines import registry
from earmark.engines.base import EMBEDDING, EmbeddingEngine
from earmark.gallery import Gallery, combine, measure
from earmark.gallery.scoring import features_and_statistics

NAMES = ("ada", "ben")
SECONDS = 3


@cache
def analysed(name, number):
    return analyse(demo_audio(name, number, SECONDS).samples)


def assert_close(actual, expected):
    np.testing.assert_allclose(actual, expected, atol=1e-3 * np.abs(expected).max())


@pytest.fixture(scope="module", params=[name for name in registry.NAMES if name != "auto"])
def engine(request):
    return registry.create(request.param, request.getfixturevalue("model") if request.param == "neural" else None)


@pytest.fixture(scope="module")
def statistics(engine):
    return {name: [measure(engine, analysed(name, number)) for number in (1, 2)] for name in NAMES}


@pytest.fixture(scope="module")
def gallery(engine, statistics):
    return Gallery.from_statistics(engine, statistics)


@pytest.fixture(scope="module")
def features(engine):
    short = analysed("cleo", 3).window(30, 150)
    return [engine.features(clip) for clip in (analysed("ada", 3), analysed("ben", 3), short)]


def test_each_voice_scores_highest_against_itself(gallery, features):
    scores = gallery.scores(features)
    assert scores.shape == (3, 2)
    assert np.isfinite(scores).all()
    assert scores[:2].argmax(axis=1).tolist() == [0, 1]


def test_a_batch_equals_single_clips(gallery, features):
    assert_close(np.vstack([gallery.scores([each]) for each in features]), gallery.scores(features))


def test_enrolment_order_does_not_matter(engine, statistics, gallery, features):
    backwards = Gallery.from_statistics(engine, {name: statistics[name][::-1] for name in NAMES[::-1]})
    assert_close(backwards.scores(features)[:, ::-1], gallery.scores(features))


def test_an_engine_that_compares_no_pairs_scores_each_speaker_on_their_own(engine, statistics, gallery, features):
    alone = Gallery.from_statistics(engine, {"ben": statistics["ben"]}).scores(features)
    assert np.isfinite(alone).all()
    if not engine.capabilities.compares_pairs:
        assert_close(alone[:, 0], gallery.scores(features)[:, 1])


def test_the_store_keeps_the_scores_and_names_the_engine(engine, gallery, features, tmp_path):
    with Recognizer(tmp_path / "voices.db", engine=engine) as voices:
        for name in NAMES:
            voices.enroll(name, *(demo_audio(name, number, SECONDS) for number in (1, 2)))
        assert_close(voices.gallery().scores(features), gallery.scores(features))
        before = voices.identify(demo_audio("ada", 3, SECONDS))
    with Recognizer(tmp_path / "voices.db", engine=engine) as voices:
        assert voices.identify(demo_audio("ada", 3, SECONDS)) == before
    assert before.engine == engine.name


@pytest.mark.parametrize("gain_db", [-40, 12])
def test_gain_does_not_change_a_decision(gallery, gain_db):
    audio = demo_audio("ben", 3, SECONDS)
    plain = gallery.identify(analysed("ben", 3))
    scaled = gallery.identify(analyse(Audio(audio.samples * 10 ** (gain_db / 20), audio.rate).samples))
    assert (scaled.decision, scaled.speaker) == (plain.decision, plain.speaker)
    assert scaled.llr == pytest.approx(plain.llr, abs=0.2)


@pytest.mark.parametrize("samples", [7, 400, 8000])
def test_forced_silence_gives_a_voiceprint_that_names_nobody(engine, samples):
    silence = analyse(np.zeros(samples))
    gallery = Gallery.from_statistics(engine, {"nobody": [measure(engine, silence)]})
    assert gallery.identify(analysed("ada", 3)).decision == "unknown"
    assert gallery.verify("nobody", analysed("ada", 3)).llr is None
    assert gallery.identify(silence).decision == "no_speech"


def test_an_engine_embeds_exactly_if_it_says_so(engine, statistics, features):
    sides = combine(engine, statistics["ada"]).arrays, features[0]
    norms = [np.linalg.norm(each[EMBEDDING]) for each in sides if EMBEDDING in each]
    assert norms == pytest.approx([1, 1] * engine.capabilities.embeds, abs=1e-3)
    assert isinstance(engine, EmbeddingEngine) == engine.capabilities.embeds


def test_enrolment_gets_the_features_that_identification_would(engine, statistics):
    features, own = features_and_statistics(engine, analysed("ada", 1))
    np.testing.assert_equal(features, engine.features(analysed("ada", 1)))
    np.testing.assert_equal(own, statistics["ada"][0].arrays)
