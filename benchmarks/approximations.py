"""What the approximations behind the speed cost in errors, on noisy clips."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.bench import CORPORA, SNR_DB, Bench
from benchmarks.rows import Row, relative
from earmark import Recognizer
from earmark.arrays import Floats, Ints, unit
from earmark.audio import load
from earmark.clip import analyse
from earmark.dsp.filterbank import log_mel
from earmark.engines.base import EMBEDDING
from earmark.gallery.shortlist import SHORTLIST
from earmark.gallery.stored import EXHAUSTIVE_SPEAKERS
from earmark.network.runtime import Network
from earmark.plumbing.parallel import ordered_map
from earmark.stats.metrics import identification_error


def precision(bench: Bench) -> Iterator[Row]:
    """The network alone, with one enrolment file and a cosine, so that nothing else can hide a difference."""
    enrolments = bench.wavs(own[0] for own in bench.split().enrolment.values())
    tests, truth = _known_tests(bench)

    def error_percent(network: Network) -> float:
        def embed(path: Path) -> Floats:
            return unit(network.embed(log_mel(load(path).samples, window=network.window)))

        voiceprints, clips = (np.array(list(ordered_map(embed, paths))) for paths in (enrolments, tests))
        return 100 * identification_error(clips @ voiceprints.T, truth)

    ours, plain = (error_percent(Network(bench.model, exact=exact)) for exact in (False, True))
    yield relative(f"Errors of the network as it runs, {len(tests)} clips at {SNR_DB} dB", ours, "plain", plain, "%")


def shortlist(bench: Bench) -> Iterator[Row]:
    """Real voices are few, so the list is cut to the share that it has in the smallest store that gets one."""
    tests, truth = _known_tests(bench)
    with Recognizer(bench.store(), model=bench.model) as voices:
        gallery = voices.gallery()
    kept = -(-len(gallery.names) * SHORTLIST // EXHAUSTIVE_SPEAKERS)
    embeddings = np.array(gallery.embeddings)

    def scores(path: Path) -> list[Floats]:
        clip = analyse(load(path).samples)
        features = gallery.engine.features(clip)
        llr, likeness = gallery.llr([features], [clip.quality])[0], embeddings @ features[EMBEDDING]
        return [np.where(likeness >= np.sort(likeness)[-kept], llr, -np.inf), llr]

    columns = [gallery.names.index(name) for name in bench.split().speakers]
    both = np.array(list(ordered_map(scores, tests)))[..., columns]
    ours, whole = (100 * identification_error(both[:, side], truth) for side in range(2))
    yield relative(f"Errors with a shortlist of {kept} in {len(columns)}, at {SNR_DB} dB", ours, "all", whole, "%")


def early_stop(bench: Bench) -> Iterator[Row]:
    """Known people who are missed and strangers who are named, on the corpus whose clips are long."""
    split = bench.split(CORPORA[1])
    with Recognizer(bench.store(CORPORA[1]), model=bench.model) as voices:
        gallery = voices.gallery()

    def names(path: Path) -> tuple[str | None, str | None]:
        clip = analyse(load(path).samples)
        llr = gallery.llr([gallery.engine.features(clip)], [clip.quality])[0]
        return gallery.identify(clip).speaker, gallery.decide(llr, clip.quality).speaker

    right = np.array([each.speaker if each.speaker in gallery.names else None for each in split.tests])
    given = np.array(list(ordered_map(names, bench.wavs(split.tests, noisy=True))))
    ours, whole = (100 * (given != right[:, None]).mean(axis=0)).tolist()
    yield relative(f"Wrong decisions with early stopping, {len(right)} clips at {SNR_DB} dB", ours, "whole", whole, "%")


def _known_tests(bench: Bench) -> tuple[list[Path], Ints]:
    split = bench.split()
    known = np.flatnonzero(split.truth >= 0).tolist()
    return bench.wavs([split.tests[index] for index in known], noisy=True), split.truth[known]
