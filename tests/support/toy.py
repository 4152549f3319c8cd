"""A cheap, deterministic engine and small inputs, for tests of everything around the real engines."""

import io
from collections import Counter
from functools import cache

import numpy as np

from earmark import demo
from earmark.arrays import RATE_HZ, unit
from earmark.audio import Audio, load, write
from earmark.clip import analyse
from earmark.engines.base import EMBEDDING, Capabilities, Profile
from earmark.quality import Quality

GOOD = Quality(3.0, 25.0, 8000.0)


def demo_clip(name, number):
    """One of five synthetic clips each of ada, ben and cleo."""
    return demo.clips(name)[number - 1]


@cache
def demo_audio(name, number, seconds=None):
    return load(demo_clip(name, number), rate=RATE_HZ, end_s=seconds)


def hiss(seed, seconds=0.1):
    """16-bit noise that differs with the seed: something to enrol by force."""
    return Audio(np.random.default_rng(seed).integers(-9000, 9000, int(seconds * RATE_HZ), np.int16), RATE_HZ)


def profile(vector, quality=GOOD):
    return Profile({EMBEDDING: unit(np.asarray(vector, np.float32))}, quality)


class ToyCalibration:
    origin = "shipped"

    def __init__(self, slope=30, offset=-12):
        self._slope, self._offset = slope, offset

    def llr(self, scores, clips, speakers, people):
        return self._slope * scores + self._offset

    def threshold(self, clips, speakers, *, false_accept, trials):
        return np.full((len(clips), len(speakers)), np.log(trials / false_accept) - 3)


@cache
def _average_spectrum():
    return np.mean([_spectrum(analyse(demo_audio(name, 1).samples)) for name in ("ada", "ben", "cleo")], axis=0)


def _spectrum(clip):
    frames = clip.log_mel[clip.log_mel.max(axis=1) >= np.median(clip.log_mel.max(axis=1))]
    return np.pad(frames[:, :20].mean(axis=0) - frames[:, :20].mean(), (0, 60))


class ToyEngine:
    """Compares long-term spectra below 700 Hz, which tells the clean demo voices apart. `calls` counts its work."""

    name = "toy"

    def __init__(self, key="toy/1", *, max_speakers=None, calibrated=True):
        self.key = key
        self.capabilities = Capabilities(embeds=True, compares_pairs=bool(max_speakers), max_speakers=max_speakers)
        self.calibration = ToyCalibration() if calibrated else None
        self.calls = Counter()
        self._average = _average_spectrum()

    def features(self, clip):
        return {EMBEDDING: unit(_spectrum(clip) - self._average).astype(np.float32)}

    def pool(self, features, speech_s):
        return {EMBEDDING: unit(np.average([each[EMBEDDING] for each in features], 0, speech_s)).astype(np.float32)}

    def statistics(self, clip):
        self.calls["statistics"] += 1
        return self.features(clip)

    def features_and_statistics(self, clip):
        return self.features(clip), self.statistics(clip)

    def worth(self, quality):
        return 1.0

    def voiceprint(self, statistics):
        self.calls["voiceprint"] += 1
        return {EMBEDDING: unit(np.mean([each[EMBEDDING] for each in statistics], axis=0))}

    def scorer(self, voiceprints, pairs=None):
        self.calls["scored speakers"] += len(voiceprints)
        prints = np.array([each[EMBEDDING] for each in voiceprints])
        if pairs is not None:
            for i, j in zip(*np.triu_indices(len(prints), 1), strict=True):
                if (i, j) not in pairs:
                    self.calls["pair"] += 1
                    pairs[int(i), int(j)] = {"gap": prints[i] - prints[j]}
                np.testing.assert_array_equal(pairs[i, j]["gap"], prints[i] - prints[j])
        return lambda features: np.array([each[EMBEDDING] for each in features]) @ prints.T


def wav(audio):
    file = io.BytesIO()
    write(file, audio)
    return file.getvalue()


def conversation(*parts):
    """Demo clips, given as (name, number), with half a second between them."""
    pause = np.zeros(RATE_HZ // 2)
    return Audio(np.concatenate([each for part in parts for each in (demo_audio(*part).samples, pause)]), RATE_HZ)
