import numpy as np
import pytest
from toy import demo_audio

from earmark import Audio, Recognizer
from earmark.arrays import RATE_HZ
from earmark.audio import load
from earmark.clip import analyse
from earmark.corpus import read_corpus
from earmark.dsp import codecs, synthesis
from earmark.dsp.channels import telephone
from earmark.dsp.mixing import add_noise
from earmark.engines import registry
from earmark.engines.base import EMBEDDING, Profile
from earmark.engines.neural import _VIEWS
from earmark.engines.views import degraded_views
from earmark.gallery import pool


@pytest.fixture(scope="module")
def corpus(shared):
    return read_corpus(shared / "data/an4/manifest.csv")


@pytest.fixture(scope="module")
def voices(corpus, model, tmp_path_factory):
    speakers = {}
    for each in corpus:
        if each.role == "enroll":
            speakers.setdefault(each.speaker, []).append(each)
    with Recognizer(tmp_path_factory.mktemp("neural") / "voices.db", engine="neural", model=model) as recognizer:
        list(recognizer.enroll_many({name: own[:3] for name, own in list(speakers.items())[:8]}, force=True))
        yield recognizer


def test_views_have_the_conditions_that_they_name():
    views = degraded_views(analyse(demo_audio("ben", 1).samples), _VIEWS)
    for view, clip in zip(_VIEWS, map(analyse, views), strict=True):
        assert clip.quality.bandwidth_hz == pytest.approx(view.band_hz[1] if view.band_hz else 7800, abs=500)
        if view.snr_db is not None:
            assert clip.quality.snr_db == pytest.approx(view.snr_db, abs=4)


def test_a_noisy_call_is_nearer_to_the_matched_voiceprint_than_to_the_recording(model):
    engine, speech = registry.create("neural", model), demo_audio("ada", 2).samples
    enrolled = analyse(demo_audio("ada", 1).samples)
    noise = synthesis.rumble(np.random.default_rng(0), len(speech), swell_db=1)
    call = engine.features(analyse(telephone(add_noise(speech, noise, 5, rate_hz=RATE_HZ, seed=0), rate_hz=RATE_HZ)))
    matched = engine.scorer([engine.voiceprint([engine.statistics(enrolled)])])([call]).item()
    assert matched > call[EMBEDDING] @ engine.features(enrolled)[EMBEDDING] + 0.03


def test_each_channel_has_a_prototype_to_itself(model):
    engine, speech = registry.create("neural", model), demo_audio("ada", 2).samples
    heard = [
        speech,
        codecs.transcode(speech, codecs.MP3),
        telephone(speech, rate_hz=RATE_HZ),
        synthesis.band_pass(speech, 500, 2500, taps=1025),
    ]
    blends = np.array([engine.features(analyse(each))["blend"] for each in heard])
    assert len(set(blends.argmax(axis=1))) == len(heard)
    assert blends.max(axis=1).min() > 0.8


def test_real_voices_in_real_noise_are_named_and_strangers_are_not(voices, corpus, shared):
    noise, names = load(shared / "data/noise/test/street.opus").samples, set(voices.gallery().names)
    tests = [each for each in corpus if each.role == "test"][:240:2]
    noisy = (add_noise(each.load().samples, noise, 10, rate_hz=RATE_HZ, seed=at) for at, each in enumerate(tests))
    results = list(zip(tests, voices.identify_many(Audio(each, RATE_HZ) for each in noisy), strict=True))
    assert np.mean([result.speaker == each.speaker for each, result in results if each.speaker in names]) > 0.7
    assert np.mean([result.speaker is not None for each, result in results if each.speaker not in names]) <= 0.03


def test_much_speech_is_more_evidence_than_a_little(voices, corpus, shared):
    gallery, noise, gains = voices.gallery(), load(shared / "data/noise/test/crowd.opus").samples, []
    for column, name in enumerate(gallery.names):
        own = [each.load().samples for each in corpus if each.speaker == name and each.role == "test"]
        clips = [analyse(add_noise(each, noise, 5, rate_hz=RATE_HZ, seed=at)) for at, each in enumerate(own)]
        parts = [Profile(voices.engine.features(each), each.quality) for each in clips]
        llr = gallery.llr(*zip(pool(voices.engine, parts), *parts, strict=True))[:, column]
        gains.append(llr[0] - llr[1:].mean())
    assert min(gains) > 0 and np.mean(gains) > 2


def test_a_minute_of_any_noise_names_nobody(voices, shared):
    for path in sorted((shared / "data/noise/test").iterdir()):
        minute = Audio(np.resize(load(path, end_s=60).samples, 60 * RATE_HZ), RATE_HZ)
        assert voices.identify(minute).speaker is None, path.name
