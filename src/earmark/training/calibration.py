"""Fit a calibration to trials: strangers' tail by quantile regression, then the llr by logistic regression."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, ndtri

from earmark.arrays import Floats, Mask
from earmark.calibration import CAUTION, Calibration, cohort_levels
from earmark.corpus import Labelled
from earmark.engines.base import Engine
from earmark.results import Progress, no_progress
from earmark.training.simulation import CLIPS_EACH, Population, simulate
from earmark.training.trials import Trials, trials_of

_RATES = np.array([0.1, 3e-2, 1e-2, 3e-3, 1e-3, 3e-4])
_PAIRS_PER_RATE = 1  # a rate is fitted only if so many pairs of speakers are expected beyond it
_GALLERY_SIZES = (1, 2, 5, 20)
_DRAWS = 20  # of galleries, for each size
_ROWS = 1000  # strangers' trials kept for each size and unit of weight
_SMOOTHING = 0.05  # of the quantile loss, in units of scores
_TARGET_PRIOR = 0.05  # weighs the fit towards the high llrs at which decisions fall
_RIDGE, _PRIOR_RIDGE = 1.0, 10.0  # in speakers' worth of evidence: towards plain values, and towards a calibration
# The entries of a matrix that are fitted: each side's own terms, and each term with its like on the other side.
_FREE = np.eye(5, 6, dtype=bool) | (np.arange(5)[:, None] == 0) | (np.arange(6) == 0)


class _Rows(NamedTuple):
    """Comparisons within random galleries."""

    scores: Floats
    terms: Floats  # (rows, free entries)
    cohort: Floats
    trust: Floats
    target: Mask
    other_day: Mask
    weights: Floats


def fit_calibration(
    engine: Engine,
    *corpora: Iterable[Labelled],
    noises: Sequence[Floats] = (),
    clips_each: int = CLIPS_EACH,
    progress: Progress = no_progress,
) -> Calibration:
    """Calibrate an engine on labelled recordings. Synthetic noises and babble always join `noises`."""
    return refit(engine, [simulate(engine, each, noises, clips_each=clips_each, progress=progress) for each in corpora])


def refit(engine: Engine, corpora: Iterable[Sequence[Population]]) -> Calibration:
    """Where the speakers are too few to tell, the engine's own calibration stands."""
    return fit([trials for corpus in corpora for trials in trials_of(engine, corpus)], engine.calibration)


def fit(trials: Sequence[Trials], prior: Calibration | None = None) -> Calibration:
    start = prior or _plain(trials)
    rng = np.random.default_rng(0)
    parts = [rows for each in trials for rows in _rows(rng, each, start.unit)]
    rows = _Rows(*map(np.concatenate, zip(*parts, strict=True)))
    heaviest = max(each.weight for each in trials)
    sizes = np.array([len(each.speakers) for each in trials if each.weight == heaviest])
    ridge = (_PRIOR_RIDGE if prior else _RIDGE) / sizes.sum()
    rates = _RATES[: max(np.count_nonzero((sizes**2).sum() / 2 * _RATES >= _PAIRS_PER_RATE), 2)]
    fitted, z = _fit_tail(start, rows, rates, ridge)
    return replace(_fit_llr(fitted, rows, z, ridge), fitted_for={}, origin="own")


def _plain(trials: Sequence[Trials]) -> Calibration:
    """One level and one spread, whatever the quality."""
    strangers = np.concatenate([each.scores[each.truth[:, None] != np.arange(len(each.speakers))] for each in trials])
    unit = float(strangers.std()) + 1e-9
    centre = float(strangers.mean()) / unit

    def constant(value: float) -> Floats:
        return np.pad([[value]], [(0, size - 1) for size in _FREE.shape])

    return Calibration(unit, constant(centre), np.array([-0.5, 1]), constant(0.0), 0, constant(1.0), constant(-5.0))


def _rows(rng: np.random.Generator, trials: Trials, unit: float) -> Iterator[_Rows]:
    """Targets, and strangers who are not in the gallery at all. High scores are kept more often, and weigh less."""
    count = len(trials.speakers)
    for size in (size for size in _GALLERY_SIZES if size <= count - 2):
        draws = np.arange(count)[:, None] if size == 1 else [rng.permutation(count)[:size] for _ in range(_DRAWS)]
        galleries = np.array(draws)
        scores = trials.scores[:, galleries].astype(float) / unit  # (clips, galleries, members)
        cohort, trust = cohort_levels(scores.reshape(-1, size), np.ones(size))
        target = trials.truth[:, None, None] == galleries
        stranger = np.broadcast_to(~target.any(axis=2, keepdims=True), target.shape)
        interest = np.exp(1.2 * np.clip(scores - scores.mean(), -3, 8)) * stranger
        chance = np.minimum(_ROWS * trials.weight * (interest / interest.sum() + target / target.sum() / 2), 1)
        kept = rng.random(target.shape) < chance
        clips, drawn, members = np.nonzero(kept)
        terms = trials.clips[clips, :, None] * trials.speakers[galleries[drawn, members], None, :]
        weights = trials.weight / chance[kept] / np.where(target[kept], target.sum(), stranger.sum())
        yield _Rows(
            scores[kept],
            terms[:, _FREE],
            cohort.reshape(scores.shape)[kept],
            trust[members],
            target[kept],
            trials.other_day[clips],
            weights,
        )


def _fit_tail(start: Calibration, rows: _Rows, rates: Floats, ridge: float) -> tuple[Calibration, Floats]:
    """With every row's z. Strangers of the same day and device score highest, so they alone set the tail."""
    trust, doubt = rows.trust[:, None], 1 - rows.trust[:, None]
    designs = np.hstack([doubt * rows.terms, trust, trust * rows.cohort[:, None]]), np.hstack([rows.terms, doubt])
    used = ~rows.target & ~rows.other_day
    scores, weights, normal = rows.scores[used, None], rows.weights[used] / rows.weights[used].sum(), -ndtri(rates)

    def loss(level: Floats, log_spread: Floats) -> tuple[Floats, Floats, Floats]:
        above = np.exp(np.minimum(log_spread, 10))[:, None] * normal
        excess = (scores - level[:, None] - above) / _SMOOTHING
        # Each rate's pinball loss over that rate, so that rare ones count as much as common ones.
        losses = level[:, None] + above + _SMOOTHING * np.logaddexp(0, excess) / rates
        slopes = 1 - expit(excess) / rates
        return losses.mean(axis=1), slopes.mean(axis=1), (slopes * above).mean(axis=1)

    first = np.append(start.level[_FREE], start.cohort), np.append(start.log_spread[_FREE], start.doubt)
    level, log_spread = _regress(loss, [each[used] for each in designs], weights, first, (ridge, 10 * ridge))
    fitted = replace(
        start, level=_matrix(level), cohort=level[-2:], log_spread=_matrix(log_spread), doubt=float(log_spread[-1])
    )
    return fitted, (rows.scores - designs[0] @ level) / np.exp(designs[1] @ log_spread) - CAUTION * doubt[:, 0]


def _fit_llr(start: Calibration, rows: _Rows, z: Floats, ridge: float) -> Calibration:
    """Users come back on other days, so targets of another day count for as much as all the rest."""
    weights = np.zeros(len(z))
    shares = 1 - _TARGET_PRIOR, _TARGET_PRIOR / 2, _TARGET_PRIOR / 2
    groups = ~rows.target, rows.target & rows.other_day, rows.target & ~rows.other_day
    for share, group in zip(shares, groups, strict=True):
        weights[group] = share / _TARGET_PRIOR * rows.weights[group] / rows.weights[group].sum()
    weights[rows.target] /= weights[rows.target].sum()
    signs, log_odds = np.where(rows.target, -1.0, 1.0), np.log(_TARGET_PRIOR / (1 - _TARGET_PRIOR))

    def loss(offset: Floats, log_slope: Floats) -> tuple[Floats, Floats, Floats]:
        scaled = np.exp(np.minimum(log_slope, 10)) * z
        wrongness = signs * (scaled + offset + log_odds)
        pull = signs * expit(wrongness)
        return np.logaddexp(0, wrongness), pull, pull * scaled

    first = start.offset[_FREE], start.log_slope[_FREE]
    offset, log_slope = _regress(loss, [rows.terms] * 2, weights, first, (ridge / 30, 3 * ridge))
    return replace(start, offset=_matrix(offset), log_slope=_matrix(log_slope))


def _regress(
    loss: Callable[[Floats, Floats], tuple[Floats, Floats, Floats]],
    designs: Sequence[Floats],
    weights: Floats,
    start: Sequence[Floats],
    ridges: Sequence[float],
) -> list[Floats]:
    """Two linear predictors under one loss, which gives each row's value and both derivatives."""
    origin, cut = np.concatenate(start), [len(start[0])]
    penalties = np.repeat(ridges, [len(each) for each in start])
    penalties[[0, *cut]] /= 10  # few speakers tell a constant

    def cost(flat: Floats) -> tuple[float, Floats]:
        values, *pulls = loss(*(design @ part for design, part in zip(designs, np.split(flat, cut), strict=True)))
        gradient = np.concatenate([(weights * pull) @ design for pull, design in zip(pulls, designs, strict=True)])
        moved = flat - origin
        return float(weights @ values + penalties @ moved**2 / 2), gradient + penalties * moved

    return np.split(minimize(cost, origin, jac=True, method="BFGS", options={"gtol": 1e-4, "maxiter": 300}).x, cut)


def _matrix(free: Floats) -> Floats:
    matrix = np.zeros(_FREE.shape)
    matrix[_FREE] = free[: _FREE.sum()]
    return matrix
