import numpy as np
import pytest
from toy import demo_audio

from earmark.dsp import codecs

ALL = [codecs.MP3, codecs.AAC, codecs.OPUS, codecs.GSM, codecs.MU_LAW, codecs.G723]


@pytest.mark.parametrize("codec", ALL, ids=lambda codec: codec.name)
def test_a_codec_changes_speech_but_keeps_its_length_timing_and_level(codec):
    speech = 0.01 * demo_audio("ben", 1, 2).samples
    heard = codecs.transcode(speech, codec)
    assert len(heard) == len(speech)
    assert 0.6 < np.corrcoef(speech, heard)[0, 1] < 0.99999
    assert heard.std() == pytest.approx(speech.std(), rel=0.3)
