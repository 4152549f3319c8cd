"""How often strangers get a name, pooled over the corpora, with intervals over the strangers."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from benchmarks.accuracy.errors import Row
from benchmarks.accuracy.lab import CLEAN, NOISY, Corpus, Earmark, llr
from earmark.arrays import RATE_HZ, Floats
from earmark.audio import load
from earmark.calibration import DEFAULT_FALSE_ACCEPT
from earmark.dsp import synthesis
from earmark.stats.bootstrap import draw_speakers

WHOLE = None  # as a gallery size: everyone who enrols in the corpus


def _counts(
    corpus: Corpus,
    system: Earmark,
    condition: str,
    size: int | None,
    *,
    rate: float = DEFAULT_FALSE_ACCEPT,
    seconds: float | None = None,
    way: str = "as recorded",
) -> Floats:
    """(test speakers, 4): a speaker's chances as a stranger, times named, chances when known, times missed.

    The enrolled are dealt into galleries of `size`. To each, all the corpus's other speakers are strangers.
    """
    rows = corpus.tests(None if seconds is None else 1 if seconds > 15 else 4)
    clips, truth = corpus.features(system, condition, rows, seconds), corpus.split.truth[rows]
    gallery = system.gallery(corpus.voiceprints(system, way), as_cohort=size is WHOLE)
    size = size or len(gallery.names)
    groups = llr(gallery, clips)[:, : len(gallery.names) // size * size].reshape(len(clips), -1, size)
    thresholds = np.array([[gallery.threshold(each.quality, false_accept=rate, trials=size)] for each in clips])
    named = groups.max(axis=2) > thresholds
    known = (truth[:, None] >= 0) & (truth[:, None] // size == np.arange(groups.shape[1]))
    missed = known & ~(named & (groups.argmax(axis=2) == truth[:, None] % size))
    per_clip = np.stack([~known, ~known & named, known, missed], axis=2).sum(axis=1)
    speakers = np.unique([corpus.split.tests[row].speaker for row in rows], return_inverse=True)[1]
    return np.eye(speakers.max() + 1)[speakers].T @ per_clip


def _pooled(corpora: Sequence[Corpus], *arguments, **options) -> Floats:
    return np.vstack([_counts(corpus, *arguments, **options) for corpus in corpora])


def _named(counts: Floats) -> str:
    """The share of strangers named, with its 95% interval."""
    counts = counts[counts[:, 0] > 0]
    drawn = draw_speakers(len(counts), draws=1000, seed=0) @ counts
    low, high = 100 * np.quantile(drawn[:, 1] / drawn[:, 0], [0.025, 0.975])
    return f"{100 * counts[:, 1].sum() / counts[:, 0].sum():.2g} ({low:.2g} to {high:.2g})"


def _missed(counts: Floats) -> str:
    return f"{100 * counts[:, 3].sum() / counts[:, 2].sum():.1f}"


def by_gallery(corpora: Sequence[Corpus], system: Earmark) -> Iterator[Row]:
    yield ["Gallery", "Named, clean", "Named, degraded", "Named, worst condition", "Missed, clean", "Missed, degraded"]
    for size in (1, 5, WHOLE):
        counts = {name: _pooled(corpora, system, name, size) for name in corpora[0].conditions}
        worst = max(counts, key=lambda name: counts[name][:, 1].sum())
        clean, degraded = counts[CLEAN], sum(counts.values()) - counts[CLEAN]
        cells = _named(clean), _named(degraded), f"{_named(counts[worst])}, {worst}", _missed(clean), _missed(degraded)
        yield [str(size or "whole"), *cells]


def by_length(corpora: Sequence[Corpus], system: Earmark) -> Iterator[Row]:
    yield ["Clip", "Gallery of 1", "Gallery of 5", "Whole gallery"]
    for seconds in (1, 3, 30):
        both = [
            [_pooled(corpora, system, kind, size, seconds=seconds) for kind in (CLEAN, NOISY)] for size in (1, 5, WHOLE)
        ]
        yield [f"{seconds} s", *(_named(sum(counts)) for counts in both)]


def by_rate(corpora: Sequence[Corpus], system: Earmark) -> Iterator[Row]:
    yield ["Requested", "`identify`", "`verify`", "`compare`"]
    for rate in (0.1, 0.01, 0.001, 0.0001):
        verbs = (WHOLE, "as recorded"), (1, "as recorded"), (1, "3 s")
        counts = (
            sum(_pooled(corpora, system, name, size, rate=rate, way=way) for name in corpora[0].conditions)
            for size, way in verbs
        )
        yield [f"{100 * rate:g}", *map(_named, counts)]


def without_speech(corpora: Sequence[Corpus], system: Earmark) -> Iterator[Row]:
    """A minute of each sound, whole and in pieces of 4 s, against each corpus's gallery and each speaker alone."""
    rng, length = np.random.default_rng(0), 60 * RATE_HZ
    sounds = {"silence": np.zeros(length), "hum": synthesis.tone(rng, length, pitch_hz=50)}
    files: Sequence[Path] = corpora[0].conditions[NOISY].noises
    sounds |= {path.stem: np.resize(load(path, rate=RATE_HZ).samples, length) for path in files}
    yield ["Sound", "Speech found, s", "Minute: named", "Pieces: no speech", "Pieces: named", "Pieces: verified"]
    for name, samples in sounds.items():
        clips = [system.features(each) for each in (samples, *np.split(samples, 15))]
        named: dict[bool, list[Floats]] = {True: [], False: []}
        for corpus in corpora:
            for whole in named:
                gallery = system.gallery(corpus.voiceprints(system), as_cohort=whole)
                thresholds = [[gallery.threshold(each.quality, trials=None if whole else 1)] for each in clips]
                passed = llr(gallery, clips) > thresholds
                named[whole].append(passed.any(axis=1, keepdims=True) if whole else passed)
        identified, verified = np.hstack(named[True]), np.hstack(named[False])
        silent = np.mean([not each.quality.has_speech for each in clips[1:]])
        shares = (f"{100 * share:.3g}%" for share in (silent, identified[1:].mean(), verified[1:].mean()))
        yield [name, f"{clips[0].quality.speech_s:.1f}", str(identified[0].sum() + verified[0].sum()), *shares]
