"""earmark, fitted without the corpus that it is judged on, and sherpa-onnx."""

import copy
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from benchmarks.accuracy.cache import Cache
from benchmarks.accuracy.corpora import AS_RECORDED, NAMES, Corpus, Enrolment, Setting
from benchmarks.sherpa_peer import extractor
from earmark.arrays import RATE_HZ, Floats, unit
from earmark.cli.fitting import backgrounds, load_noises
from earmark.clip import analyse
from earmark.engines.base import Engine, Profile
from earmark.engines.gmm import GmmEngine
from earmark.engines.neural import NeuralEngine
from earmark.gallery import Gallery, combine, measure
from earmark.plumbing.parallel import ordered_map
from earmark.training.calibration import fit
from earmark.training.gmm_commons import fit_commons
from earmark.training.neural import fit_neural, whitened
from earmark.training.simulation import Population, simulate
from earmark.training.trials import trials_of

_BATCH_CLIPS = 64


class Earmark:
    """With `left_out` false, the engine is judged as it ships."""

    def __init__(self, engine: Engine, data: Path, cache: Cache, *, left_out: bool) -> None:
        self.name, self.cache, self._shipped, self._data, self._left_out = engine.name, cache, engine, data, left_out
        self.plain = _plain(engine)
        self._fitted: dict[str, Engine] = {}

    def engine_for(self, corpus: Corpus) -> Engine:
        if self._left_out and corpus.name not in self._fitted:
            self._fitted[corpus.name] = self._fit([self._simulated[name] for name in NAMES if name != corpus.name])
        return self._fitted.get(corpus.name, self._shipped)

    def _fit(self, corpora: Sequence[Sequence[Population]]) -> Engine:
        if isinstance(self.plain, NeuralEngine):
            return fit_neural(self.plain.network, corpora)[1]
        if isinstance(self.plain, GmmEngine):
            return fit_commons(self.plain.model, corpora)[1]
        engine = copy.copy(self.plain)
        engine.calibration = fit([trials for each in corpora for trials in trials_of(engine, each)])
        return engine

    @cached_property
    def _simulated(self) -> dict[str, list[Population]]:
        """As `earmark train` simulates them."""

        def simulated(name: str) -> list[Population]:
            [recordings] = backgrounds([self._data / name / "manifest.csv"])
            return simulate(self.plain, recordings, load_noises(str(self._data / "noise" / "train")))

        return {name: self.cache.once((self.plain.key, name), lambda name=name: simulated(name)) for name in NAMES}

    def voiceprints(self, corpus: Corpus, enrolment: Enrolment = AS_RECORDED) -> list[Profile]:
        def enrol(own: list) -> list[Profile]:
            return [measure(self.plain, analyse(take)) for take in corpus.takes(own, enrolment)]

        people = self.cache.once((self.plain.key, corpus, enrolment), lambda: list(ordered_map(enrol, corpus.people)))
        return [combine(self.engine_for(corpus), statistics) for statistics in people]

    def clips(self, corpus: Corpus, setting: Setting) -> list[Profile]:
        return self.fitted_features(corpus, self.plain_clips(corpus, setting))

    def plain_clips(self, corpus: Corpus, setting: Setting) -> list[Profile]:
        return _each_clip(self.cache, self.plain.key, corpus, setting, self.plain_features)

    def plain_features(self, samples: Floats) -> Profile:
        clip = analyse(samples, expect_speech=True)
        return Profile(self.plain.features(clip) if clip.quality.has_speech else {}, clip.quality)

    def fitted_features(self, corpus: Corpus, clips: Sequence[Profile]) -> list[Profile]:
        engine = self.engine_for(corpus)
        return [whitened(engine, each) if each.arrays and isinstance(engine, NeuralEngine) else each for each in clips]

    def gallery(self, corpus: Corpus) -> Gallery:
        voiceprints = self.voiceprints(corpus)
        return Gallery(self.engine_for(corpus), list(map(str, range(len(voiceprints)))), voiceprints)

    def scores(self, corpus: Corpus, setting: Setting) -> Floats:
        """(tests, people), with all of them enrolled."""
        return where_spoken(self.gallery(corpus).llr, self.clips(corpus, setting), len(corpus.people))


def _plain(engine: Engine) -> Engine:
    """Without what is fitted on all the corpora. That comes last, so each corpus need be embedded only once."""
    if isinstance(engine, NeuralEngine):
        return NeuralEngine(engine.network)
    return GmmEngine(engine.model) if isinstance(engine, GmmEngine) else engine


def where_spoken(score: Callable[[list, list], Floats], clips: Sequence[Profile], speakers: int) -> Floats:
    """`score` takes features and qualities. Clips without speech get minus infinity."""
    scores = np.full((len(clips), speakers), -np.inf)
    spoken = np.flatnonzero([each.quality.has_speech for each in clips])
    for rows in np.array_split(spoken, len(spoken) // _BATCH_CLIPS + 1):
        scores[rows] = score([clips[row].arrays for row in rows], [clips[row].quality for row in rows])
    return scores


class Cosine:
    """The mean of a speaker's embeddings, and a cosine."""

    def __init__(self, name: str, key: str, embed: Callable[[Floats], Floats], cache: Cache) -> None:
        self.name, self._key, self._embed, self._cache = name, (name, key), embed, cache

    def voiceprints(self, corpus: Corpus, enrolment: Enrolment = AS_RECORDED) -> Floats:
        def enrol(own: list) -> Floats:
            return np.sum([unit(self._embed(take)) for take in corpus.takes(own, enrolment)], axis=0)

        key = self._key, corpus, enrolment
        return unit(np.array(self._cache.once(key, lambda: list(ordered_map(enrol, corpus.people)))))

    def clips(self, corpus: Corpus, setting: Setting) -> Floats:
        return unit(np.array(_each_clip(self._cache, self._key, corpus, setting, self._embed)))

    def scores(self, corpus: Corpus, setting: Setting, enrolment: Enrolment = AS_RECORDED) -> Floats:
        return self.clips(corpus, setting) @ self.voiceprints(corpus, enrolment).T


def sherpa(model: Path, cache: Cache) -> Cosine:
    def embed(samples: Floats) -> Floats:
        network = extractor(str(model), 1)
        stream = network.create_stream()
        stream.accept_waveform(RATE_HZ, samples)
        stream.input_finished()
        return np.array(network.compute(stream))

    return Cosine("sherpa-onnx", str(model), embed, cache)


def _each_clip(
    cache: Cache, key: object, corpus: Corpus, setting: Setting, measure_clip: Callable[[Floats], object]
) -> list:
    return cache.once(
        (key, corpus, setting),
        lambda: list(ordered_map(lambda test: measure_clip(corpus.clip(test, setting)), corpus.tests)),
    )


System = Earmark | Cosine
