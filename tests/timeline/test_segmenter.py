"""The real segmenter, as the hub gives it, on real conversations."""

import numpy as np
import onnxruntime
import pytest
from pyannote.database.util import load_rttm
from pyannote.metrics.diarization import DiarizationErrorRate

from earmark import Recognizer
from earmark.arrays import RATE_HZ
from earmark.audio import Audio, load
from earmark.dsp.synthesis import band_pass
from earmark.network.segmenter import HOP_SAMPLES, SegmenterNetwork, span_samples
from earmark.timeline import formats
from earmark.timeline.segmenters import count_voices


@pytest.fixture
def voices(segmenter, model, tmp_path):
    recognizer = Recognizer(tmp_path / "voices.db", model=model)
    recognizer.segmenter = segmenter
    return recognizer


@pytest.mark.parametrize("frames", [589, 200])
def test_the_split_network_gives_what_the_plain_one_does(segmenter_file, shared, frames):
    samples = 0.01 + load(next((shared / "data/meeting").glob("*.flac")), end_s=30).samples
    starts, plain = [0, 7, 295, 600], onnxruntime.InferenceSession(segmenter_file)
    windows = np.array([samples[start * HOP_SAMPLES :][: span_samples(frames)] for start in starts])
    expected = np.exp(plain.run(None, {"input_values": windows[:, None]})[0])
    found = np.exp(SegmenterNetwork(segmenter_file).log_probabilities(samples, starts, frames))
    assert np.abs(found - expected).sum(axis=2).mean() < 0.03


@pytest.mark.filterwarnings("ignore:'uem'")
def test_a_real_meeting_has_its_voices_and_their_overlap(voices, shared, tmp_path):
    file = next((shared / "data/meeting").glob("*.flac"))
    turns = voices.timeline(file)
    (tmp_path / "found.rttm").write_text(formats.render(turns, "rttm"))
    (truth,), (found,) = (load_rttm(each).values() for each in (file.with_suffix(".rttm"), tmp_path / "found.rttm"))
    assert len(found.labels()) in (4, 5) and found.get_overlap().duration() > 8
    assert DiarizationErrorRate(collar=0.5)(truth, found) < 0.13


@pytest.mark.parametrize("noise", ["music-chopin", "music-scott", "esc-dog-bark"])
def test_an_intro_is_nobody(voices, shared, noise):
    intro = load(shared / f"data/noise/train/{noise}.opus", end_s=12, rate=RATE_HZ).samples
    speech = load(shared / "data/librispeech/audio/ls1088/1088-134315-0041.opus", end_s=8, rate=RATE_HZ).samples
    turns = voices.timeline(Audio(np.concatenate([each / np.abs(each).max() for each in (intro, speech)]), RATE_HZ))
    assert {turn.speaker for turn in turns} == {"unknown-1"} and turns[0].start > len(intro) / RATE_HZ - 0.5


def test_two_way_radio_is_speech(voices, shared):
    speech = load(shared / "data/librispeech/audio/ls118/118-47824-0069.opus", end_s=8, rate=RATE_HZ).samples
    turns = voices.timeline(Audio(band_pass(speech, 500, 3000, taps=1025), RATE_HZ))
    assert sum(turn.end - turn.start for turn in turns) > 6


def test_real_headsets_give_a_voice_each(voices, shared):
    for file in sorted((shared / "data/headsets").glob("*.flac"))[:4]:
        labels = {(turn.channel, turn.speaker) for turn in voices.timeline(file, by_channel=True)}
        assert sorted(channel for channel, _ in labels) == [0, 1]


def test_the_restorer_overrules_the_network_only_in_babble():
    speech, restorer = np.full(500, 0.8), np.full(500, 0.02)
    assert count_voices(speech, np.zeros(500), restorer)[0].all()
    assert not count_voices(speech, np.full(500, 0.2), restorer)[0].any()
    assert (count_voices(speech + 0.19, np.full(500, 0.2), 1 - restorer)[0] == 1).all()
