import numpy as np
import pytest
import soxr
from toy import demo_audio

from earmark.arrays import RATE_HZ
from earmark.audio import load
from earmark.clip import analyse
from earmark.corpus import read_corpus
from earmark.dsp import synthesis
from earmark.dsp.mixing import add_noise

MINUTE = 60 * RATE_HZ


@pytest.fixture(scope="module")
def speech():
    return demo_audio("ben", 1).samples


def in_noise(samples, snr_db, noise=None):
    noise = synthesis.rumble(np.random.default_rng(0), len(samples), swell_db=0) if noise is None else noise
    return add_noise(samples, noise, snr_db, rate_hz=RATE_HZ, seed=0)


@pytest.mark.parametrize("length", [0, 7, 399, 400, 561, RATE_HZ // 5])
def test_a_scrap_of_speech_is_not_speech(speech, length):
    clip = analyse(speech[RATE_HZ:][:length])
    assert not clip.quality.has_speech
    assert np.isfinite(clip.restored).all()


@pytest.mark.parametrize(
    "sound",
    [
        lambda rng: np.zeros(MINUTE),
        lambda rng: np.full(MINUTE, 0.3),
        lambda rng: rng.standard_normal(MINUTE),
        lambda rng: synthesis.tone(rng, MINUTE, pitch_hz=50),
        lambda rng: synthesis.tune(rng, MINUTE),
    ],
    ids=["silence", "offset", "hiss", "hum", "tune"],
)
def test_a_minute_of_other_sound_is_not_speech(sound):
    assert not analyse(sound(np.random.default_rng(1))).quality.has_speech


@pytest.mark.parametrize("snr_db", [0, 10, 20])
def test_the_snr_is_estimated(speech, snr_db):
    assert analyse(in_noise(speech, snr_db)).quality.snr_db == pytest.approx(snr_db, abs=3)


def test_level_offset_and_digital_silence_change_nothing(speech):
    plain = analyse(speech).quality
    for changed in (speech / 100, speech + 0.2, np.append(np.zeros(10 * RATE_HZ), speech)):
        quality = analyse(changed).quality
        assert quality.speech_s == pytest.approx(plain.speech_s, abs=0.15)
        assert min(quality.snr_db, plain.snr_db) > 35


def test_bandwidth_and_clipping_are_measured(speech):
    narrow = soxr.resample(soxr.resample(speech, RATE_HZ, 8000), 8000, RATE_HZ)
    assert analyse(narrow).quality.bandwidth_hz == pytest.approx(4000, abs=300)
    assert analyse(speech).quality.bandwidth_hz > 7000
    assert analyse(speech).quality.clipping == 0
    limit = np.quantile(np.abs(speech), 0.95)
    assert analyse(speech.clip(-limit, limit)).quality.clipping == pytest.approx(0.05, abs=0.015)


def test_a_long_clip_is_read_as_its_parts_are(speech):
    part = in_noise(speech, 10)[: len(speech) // 320 * 320]
    assert analyse(np.tile(part, 12)).quality.speech_s == pytest.approx(12 * analyse(part).quality.speech_s, rel=0.1)


def test_a_window_has_its_own_quality(speech):
    clip = analyse(np.append(speech, np.zeros(3 * RATE_HZ)))
    assert clip.window(0, 200).quality.has_speech
    assert not clip.window(len(clip.speech) - 200, len(clip.speech)).quality.has_speech


def test_real_speech_is_found_at_0_db(shared):
    noises = [
        load(shared / "data/noise/test" / f"{name}.opus", end_s=5).samples for name in ("engine", "street", "tram")
    ]
    recordings = [each for each in read_corpus(shared / "data/speechocean/manifest.csv") if each.role == "test"][::50]
    agreement = []
    for at, recording in enumerate(recordings):
        clean = recording.load(RATE_HZ).samples
        agreement.append(np.mean(analyse(in_noise(clean, 0, noises[at % 3])).speech == analyse(clean).speech))
    assert np.mean(agreement) > 0.85
