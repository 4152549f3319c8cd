"""Default decisions in random galleries: how many strangers get a name, and how many known clips get none."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from earmark.arrays import Floats, Ints
from earmark.calibration import DEFAULT_FALSE_ACCEPT, Calibration
from earmark.engines.base import Engine, Profile
from earmark.gallery import Gallery, combine
from earmark.training.calibration import refit
from earmark.training.simulation import Population

_FOLDS = 3
_SIZES = (1, 5)
_DRAWS = 10
_BATCH_CLIPS = 64


class Comparison(NamedTuple):
    """Shares of strangers' clips named and of known clips missed, in galleries of one size."""

    size: int
    before: Floats | None  # None where there was no calibration
    after: Floats


def draw_galleries(speakers: int, size: int, draws: int) -> Ints:
    """(galleries, size). Galleries of one are everyone in turn."""
    rng = np.random.default_rng(size)
    return np.array(
        [[each] for each in range(speakers)] if size == 1 else [rng.permutation(speakers)[:size] for _ in range(draws)]
    )


def named_in(
    gallery: Gallery, clips: Sequence[Profile], false_accept: float = DEFAULT_FALSE_ACCEPT
) -> Iterator[str | None]:
    """Whom `identify` would name for the features of each clip, all of which hold speech."""
    for start in range(0, len(clips), _BATCH_CLIPS):
        features, qualities = zip(*clips[start : start + _BATCH_CLIPS], strict=True)
        for llr, quality in zip(gallery.llr(features, qualities), qualities, strict=True):
            yield gallery.decide(llr, quality, top=1, false_accept=false_accept).speaker


def count_decisions(galleries: Ints, truth: Ints, name: Callable[[Ints], Ints]) -> Floats:
    """[[strangers' clips named, known clips missed], [strangers' clips, known clips]].

    `name` gives the speaker whom a gallery of these members names for each clip, or -1.
    """
    counts = np.zeros((2, 2))
    for members in galleries:
        named, known = name(members), np.isin(truth, members)
        counts += np.sum([[~known & (named >= 0), known & (named != truth)], [~known, known]], axis=2)
    return counts


def cross_validate(engine: Engine, corpus: Sequence[Population], before: Calibration | None) -> list[Comparison]:
    """Each third of the speakers in turn is decided on by a calibration that was fitted on the others."""
    recorded = corpus[0].people
    sizes = [size for size in _SIZES if size < len(recorded) // _FOLDS]
    counts = np.zeros((len(sizes), 2, 2, 2))
    for fold in range(_FOLDS):
        left_out = recorded[fold::_FOLDS]
        numbers = {person.number for person in left_out}
        rest = [replace(each, people=[p for p in each.people if p.number not in numbers]) for each in corpus]
        after = refit(engine, [[each for each in rest if len(each.people) > 2]])
        voiceprints = [combine(engine, person.enrolment) for person in left_out]
        clips = [probe.profile for person in left_out for probe in person.probes]
        truth = np.repeat(np.arange(len(left_out)), [len(person.probes) for person in left_out])
        for row, size in zip(counts, sizes, strict=True):
            for cell, calibration in zip(row, (before or after, after), strict=True):
                galleries = draw_galleries(len(left_out), size, _DRAWS)
                cell += count_decisions(galleries, truth, namer(engine, calibration, voiceprints, clips))
    shares = counts[:, :, 0] / counts[:, :, 1]
    return [Comparison(size, old if before else None, new) for size, (old, new) in zip(sizes, shares, strict=True)]


def namer(
    engine: Engine,
    calibration: Calibration | None,
    voiceprints: Sequence[Profile],
    clips: Sequence[Profile],
    false_accept: float = DEFAULT_FALSE_ACCEPT,
) -> Callable[[Ints], Ints]:
    """For `count_decisions`."""

    def name(members: Ints) -> Ints:
        chosen = [voiceprints[each] for each in members]
        gallery = Gallery(engine, list(map(str, members)), chosen, calibration=calibration)
        return np.array([int(each or -1) for each in named_in(gallery, clips, false_accept)])

    return name
