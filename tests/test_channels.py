"""Real speech through real channels."""

import numpy as np
import pytest

from earmark import Audio, Recognizer
from earmark.arrays import RATE_HZ
from earmark.clip import analyse
from earmark.corpus import by_speaker, read_corpus
from earmark.dsp import codecs, synthesis


@pytest.fixture(scope="module")
def people(shared):
    """Six speakers of a corpus that the restorer never heard, with three recordings each."""
    speakers = list(by_speaker(read_corpus(shared / "data/malayalam/manifest.csv")).values())
    return [[each.load(RATE_HZ).samples for each in own[:3]] for own in speakers if len(own) >= 3][:6]


@pytest.mark.parametrize("band_hz", [(500, 2500), (500, 3000), (300, 3000), (0, 2500), (500, 8000)])
def test_speech_is_found_on_any_band_that_holds_500_to_2500_hz(people, band_hz):
    found = spoken = 0
    for samples, *_ in people:
        speech = analyse(samples).speech
        found += analyse(synthesis.band_pass(samples, *band_hz, taps=2049)).speech[speech].sum()
        spoken += speech.sum()
    assert found > 0.9 * spoken


def test_a_default_mp3_keeps_most_of_the_evidence(people, model, tmp_path):
    with Recognizer(tmp_path / "voices.db", model=model) as voices:
        voices.enroll_many({str(at): [Audio(each, RATE_HZ) for each in own[:2]] for at, own in enumerate(people)})
        clean, compressed = (
            np.mean([voices.verify(str(at), Audio(heard(own[2]), RATE_HZ)).llr for at, own in enumerate(people)])
            for heard in (np.asarray, lambda samples: codecs.transcode(samples, codecs.MP3))
        )
    assert compressed > 0.7 * clean > 2
