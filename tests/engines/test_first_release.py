"""An engine that follows the protocol of 0.1.0 keeps working."""

import pytest
from toy import ToyCalibration, ToyEngine, demo_audio

from earmark import Archive, Recognizer
from earmark.engines.base import SKETCH
from earmark.errors import InputError, LimitError


class FirstEngine:
    name, key = "first", "first/1"

    def __init__(self, entry=SKETCH, max_speakers=None):
        self._toy, self._entry, self.max_speakers = ToyEngine(), entry, max_speakers
        self.calibration, self.scored = ToyCalibration(offset=-6), []

    def features(self, clip):
        return {self._entry: self._toy.features(clip)["sketch"]}

    def statistics(self, clip):
        return self.features(clip)

    def voiceprint(self, statistics):
        return statistics[0]

    def scorer(self, voiceprints, pairs=None):
        self.scored.append((len(voiceprints), pairs is not None))
        return lambda clips: self._toy.scorer(self._plain(voiceprints))(self._plain(clips))

    def _plain(self, arrays):
        return [{"sketch": each[self._entry]} for each in arrays]


def enrolled(engine):
    voices = Recognizer(engine=engine)
    for name in ("ada", "ben"):
        voices.enroll(name, demo_audio(name, 1))
    return voices


def test_it_identifies_and_with_sketches_indexes(workspace):
    with enrolled(FirstEngine()) as voices, Archive(voices) as archive:
        assert voices.identify("ben2.wav").speaker == "ben"
        assert archive.index("ben2.wav").new == 1
        assert {hit.file for hit in archive.search("ben")} == {str(workspace / "ben2.wav")}


def test_without_sketches_it_identifies_but_cannot_index_or_embed(workspace):
    with enrolled(FirstEngine("spectrum")) as voices, Archive(voices) as archive:
        assert voices.identify("ben2.wav").speaker == "ben"
        for verb in (archive.index, voices.embed):
            with pytest.raises(InputError, match="gives no embeddings"):
                verb("ben2.wav")


def test_its_limit_holds_and_means_that_it_gets_rivals_and_their_pairs(workspace):
    with enrolled(engine := FirstEngine(max_speakers=2)) as voices:
        assert voices.verify("ben", "ben2.wav").accepted
        assert engine.scored[-1] == (2, True)
        voices.enroll("cleo", demo_audio("cleo", 1))
        with pytest.raises(LimitError, match="at most 2"):
            voices.identify("ben2.wav")
