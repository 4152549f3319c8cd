"""What each part of the neural engine adds."""

from collections.abc import Iterator, Sequence

import numpy as np

from benchmarks.accuracy.corpora import CLEAN, DEGRADED, EVERYDAY, Corpus, Setting
from benchmarks.accuracy.decisions import best_candidates
from benchmarks.accuracy.errors import Row, error_rates
from benchmarks.accuracy.systems import Cosine, Earmark, where_spoken
from earmark.arrays import Floats
from earmark.calibration import clip_terms
from earmark.clip import analyse
from earmark.engines.neural import embed

_WORST_RATE = 0.02


def ablation(corpora: Sequence[Corpus], system: Earmark) -> Iterator[Row]:
    """The last column has one threshold for all corpora and everyday settings, as a user would."""
    yield [
        "System",
        "Identification error, clean",
        "EER, clean",
        "Identification error, degraded",
        "EER, degraded",
        "Missed at one threshold",
    ]
    settings = dict.fromkeys((*EVERYDAY, *DEGRADED))
    steps = {(corpus, each): dict(_steps(corpus, each, system)) for corpus in corpora for each in settings}
    for name in steps[corpora[0], CLEAN]:
        rates = (
            np.mean([error_rates(steps[corpus, each][name], corpus.truth) for corpus in corpora for each in kind], 0)
            for kind in ((CLEAN,), DEGRADED)
        )
        trials = [
            best_candidates(np.vstack([steps[corpus, each][name] for each in EVERYDAY]), np.tile(corpus.truth, 3), 1)
            for corpus in corpora
        ]
        threshold = max(np.quantile(best[~known], 1 - _WORST_RATE, method="higher") for best, known, _ in trials)
        missed = np.mean([(best[known] <= threshold).mean() for best, known, _ in trials])
        yield [name, *(f"{rate:.1f}" for each in rates for rate in each), f"{100 * missed:.1f}"]


def _steps(corpus: Corpus, setting: Setting, system: Earmark) -> Iterator[tuple[str, Floats]]:
    engine, gallery, clips = system.engine_for(corpus), system.gallery(corpus), system.clips(corpus, setting)
    network, key, people = engine.network, system.plain.key, len(corpus.people)
    bare = Cosine(
        "The network and a cosine", key, lambda samples: network.embed(analyse(samples).log_mel), system.cache
    )
    masked = Cosine(
        "+ speech only, noisy bins lowered", key, lambda samples: embed(network, analyse(samples)), system.cache
    )

    def z(features: list, qualities: list, cohort: int) -> Floats:
        return gallery.calibration.z(
            gallery.scores(features), clip_terms(qualities), gallery.terms, np.full(people, cohort)
        )

    yield bare.name, bare.scores(corpus, setting)
    yield masked.name, masked.scores(corpus, setting)
    yield "+ whitening", engine.whiten(masked.clips(corpus, setting)) @ engine.whiten(masked.voiceprints(corpus)).T
    yield "+ voiceprints matched to the clip", where_spoken(lambda features, _: gallery.scores(features), clips, people)
    yield "+ strangers' level, from quality and decoys", where_spoken(lambda *clips: z(*clips, 0), clips, people)
    yield "+ from the others who are enrolled", where_spoken(lambda *clips: z(*clips, 1), clips, people)
