import pickle

import numpy as np
import pytest
import soxr
from toy import ToyEngine

from earmark.arrays import RATE_HZ
from earmark.errors import EarmarkError
from earmark.gallery import Gallery
from earmark.timeline import Stream


def test_a_new_speaker_is_named_within_two_seconds_and_a_stranger_never(talk, gallery):
    audio, script = talk
    stream = Stream(lambda: gallery, RATE_HZ)
    updates = stream.feed(audio.samples) + stream.feed(np.zeros(2 * RATE_HZ)) + stream.finish()
    for start_s, end_s, name in script:
        if name == "cleo":
            assert {each.result.decision for each in updates if start_s + 2 <= each.end <= end_s} == {"unknown"}
        else:
            assert name in [each.result.speaker for each in updates if start_s < each.end <= start_s + 2]
    assert updates[-1].result.decision == "no_speech"
    assert updates[-1].end == pytest.approx(audio.duration_s + 2)


def test_the_size_of_chunks_changes_nothing(talk, gallery):
    samples = (soxr.resample(talk[0].samples[: int(2.7 * RATE_HZ)], RATE_HZ, 11_025) * 20_000).astype(np.int16)

    def heard(cuts):
        stream = Stream(lambda: gallery, 11_025)
        return [update for chunk in np.split(samples, cuts) for update in stream.feed(chunk)] + stream.finish()

    whole = heard([])
    assert whole[-1].result.speaker == "ada"
    assert heard([0, 1, 2, 5512, 5512, 11_024]) == whole
    assert heard(np.sort(np.random.default_rng(0).integers(len(samples), size=200))) == whole


def test_all_that_a_voice_said_counts_and_only_its_own(talk, gallery):
    audio, script = talk
    updates = Stream(lambda: gallery, RATE_HZ).feed(audio.samples)
    first, later = (next(each for each in reversed(updates) if each.end <= script[at][1]) for at in (2, 4))
    own_s = sum(end_s - start_s for start_s, end_s, name in script if name == "ben")
    assert later.result.speaker == "ben" and first.result.quality.speech_s < later.result.quality.speech_s < own_s + 1.5
    assert later.result.quality.speech_s > 4


def test_memory_stops_growing():
    gallery = Gallery(ToyEngine(), (), ())
    stream, sizes = Stream(lambda: gallery, RATE_HZ), []
    for _ in range(8):
        assert {each.result.decision for each in stream.feed(np.zeros(10 * RATE_HZ))} == {"no_speech"}
        sizes.append(len(pickle.dumps({key: value for key, value in vars(stream).items() if not callable(value)})))
    assert sizes[7] == sizes[5]


@pytest.mark.parametrize(("rate", "samples"), [(0, []), (10**9, []), (16_000, np.zeros((9, 2))), (16_000, [np.nan])])
def test_bad_input_is_refused(rate, samples):
    with pytest.raises(EarmarkError):
        Stream(lambda: None, rate).feed(samples)
