"""What each part of the neural engine adds, and what two parts that it leaves out would."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from benchmarks.accuracy.errors import Row, error_rates
from benchmarks.accuracy.lab import CLEAN, Corpus, Earmark, llr
from earmark.arrays import Floats, unit
from earmark.calibration import cohort_weight
from earmark.clip import Clip, analyse
from earmark.engines import registry
from earmark.engines.neural import NeuralEngine, embed

_GMM_WEIGHT = 0.3  # in units of each engine's spread


class _Cosine:
    """Mean enrolment and a cosine, on embeddings made in some way."""

    def __init__(self, name: str, embedding) -> None:
        self.name, self._embedding = name, embedding

    def features(self, samples: Floats) -> Floats:
        return unit(self._embedding(analyse(samples)))

    def voiceprint(self, takes: Sequence[Floats]) -> Floats:
        return unit(np.sum([self.features(take) for take in takes], axis=0))

    def scores(self, voiceprints: Sequence[Floats], clips: Sequence[Floats]) -> Floats:
        return np.array(clips) @ np.array(voiceprints).T


def _steps(corpus: Corpus, condition: str, engine: NeuralEngine) -> Iterator[tuple[str, Floats]]:
    rows, network = corpus.tests(), engine.network

    def restored(clip: Clip) -> Floats:
        return embed(network, replace(clip, log_mel=clip.restored, speech_share=np.ones_like(clip.restored)))

    for system in (
        _Cosine("The network and a cosine", lambda clip: network.embed(clip.log_mel)),
        _Cosine("Not kept: the restored spectrum", restored),
        _Cosine("+ speech only, with noisy bins lowered", partial(embed, network)),
        _Cosine("+ whitening", engine.sketch),
    ):
        yield system.name, system.scores(corpus.voiceprints(system), corpus.features(system, condition, rows))
    neural, gmm = Earmark(engine), Earmark(registry.create("gmm"))
    gallery, clips = neural.gallery(corpus.voiceprints(neural)), corpus.features(neural, condition, rows)
    heard = np.flatnonzero([each.quality.has_speech for each in clips])

    def spread_out(scores: Floats) -> Floats:
        whole = np.full((len(clips), len(gallery.names)), -np.inf)
        whole[heard] = scores
        return whole

    raw = gallery.scores([clips[row].arrays for row in heard])
    yield "+ voiceprints matched to the condition", spread_out(raw)
    yield "+ calibration by quality", llr(neural.gallery(corpus.voiceprints(neural), as_cohort=False), clips)
    yield "+ the gallery as cohort (this is `neural`)", llr(gallery, clips)
    other = gmm.gallery(corpus.voiceprints(gmm)).scores(
        [each.arrays for each in corpus.features(gmm, condition, heard)]
    )
    fused = raw + _GMM_WEIGHT * (other - other.mean()) * raw.std() / other.std()
    qualities, cohort = [clips[row].quality for row in heard], cohort_weight(len(gallery.names))
    yield (
        "Not kept: fused with `gmm`",
        spread_out(gallery.calibration.llr(fused, qualities, gallery.enrolments, cohort=cohort)),
    )


def ablation(corpora: Sequence[Corpus], system: Earmark) -> Iterator[Row]:
    rates: dict[str, dict[str, list[Floats]]] = {}
    for corpus in corpora:
        for name, condition in corpus.conditions.items():
            kinds = [CLEAN] if name == CLEAN else ["degraded"] + ["channel"] * (condition.room or condition.telephone)
            for step, scores in _steps(corpus, name, system.engine):
                for kind in kinds:
                    rates.setdefault(step, {}).setdefault(kind, []).append(error_rates(scores, corpus.split.truth))
    yield ["System", "Clean", "Degraded", "Telephone and room alone"]
    for step, kinds in rates.items():
        yield [step, *("{:.1f} / {:.1f}".format(*np.mean(each, axis=0)) for each in kinds.values())]
