import numpy as np
import pytest
import soundfile

from earmark.corpus import read_corpus
from earmark.evaluation import Outcome, make_split


class Spectra:
    """Two cheap systems over one set of features. It counts its work, and can be made to stop."""

    systems = ("near", "far")

    def __init__(self, key="spectra", stop_after=None):
        self.key, self.stop_after, self.enrolled, self.heard = key, stop_after, [], []

    def statistics(self, take):
        self.enrolled.append(1)
        return {"spectrum": self.spectrum(take)}

    def features(self, take):
        if self.stop_after is not None and len(self.heard) >= self.stop_after:
            raise KeyboardInterrupt
        self.heard.append(1)
        return self.spectrum(take)

    def scorer(self, enrolment):
        prints = np.array([np.mean([one["spectrum"] for one in own], axis=0) for own in enrolment.values()])
        return lambda clips: {"near": Outcome(np.array(clips) @ prints.T), "far": Outcome(-np.array(clips) @ prints.T)}

    @staticmethod
    def spectrum(take):
        bands = np.abs(np.fft.rfft(take.samples[:3200].reshape(-1, 64))).mean(axis=0)
        return bands / np.linalg.norm(bands)


@pytest.fixture
def spectra():
    return Spectra


@pytest.fixture
def tones(tmp_path):
    """A folder per speaker: five speakers, each a tone, with four files."""
    generator = np.random.default_rng(0)
    for speaker in range(5):
        (tmp_path / "tones" / f"s{speaker}").mkdir(parents=True)
        for file in range(4):
            samples = 0.3 * np.sin(np.arange(4000) * 0.2 * (speaker + 1)) + generator.normal(0, 0.01, 4000)
            soundfile.write(tmp_path / "tones" / f"s{speaker}" / f"{file}.wav", samples, 16_000)
    return tmp_path / "tones"


@pytest.fixture
def split(tones):
    return make_split(read_corpus(tones))


@pytest.fixture
def hiss(tmp_path):
    soundfile.write(tmp_path / "hiss.wav", np.random.default_rng(1).normal(0, 0.1, 16_000), 16_000)
    return tmp_path / "hiss.wav"
