"""Fit a calibration to trials: the llr by logistic regression, the thresholds from strangers' tail."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from earmark.arrays import Floats
from earmark.calibration import THRESHOLD_SNRS_DB, Calibration, Scale, clip_terms, enrolment_terms, neighbour_level
from earmark.corpus import Labelled
from earmark.engines.base import Engine
from earmark.results import Progress, no_progress
from earmark.training.trials import Trials, simulate, speakers_of

CLIPS_EACH = 24
_TARGET_PRIOR = 0.1  # weighs the fit towards the high llrs at which decisions fall
_RIDGE = 3.0  # on the quality terms, against the evidence of one target trial
_RATES = np.array([0.3, 0.1, 3e-2, 1e-2, 3e-3, 1e-3, 3e-4, 1e-4, 3e-5])
_PAIRS_PER_RATE = 0.3  # a rate is measured only if it is at least this over the number of pairs of speakers
# A voice scores lower on another day than within a session: in the fit, targets lose up to this share of their lead.
_SESSION_MARGIN = 0.25


def fit_calibration(
    engine: Engine,
    *corpora: Iterable[Labelled],
    noises: Sequence[Floats] = (),
    clips_each: int = CLIPS_EACH,
    progress: Progress = no_progress,
) -> Calibration:
    """Calibrate an engine on labelled recordings. Synthetic noises and babble always join `noises`."""
    return fit(
        [
            trials
            for corpus in corpora
            for trials in simulate(engine, speakers_of(corpus), noises, clips_each=clips_each, progress=progress)
        ]
    )


def fit(trials: Sequence[Trials]) -> Calibration:
    return Calibration(_fit_scale(trials), _fit_scale([_against_cohort(each) for each in trials]))


def _against_cohort(trials: Trials) -> Trials:
    """Non-target trials are levelled as a stranger's would be: without the clip's own speaker in the gallery."""
    others = trials.scores[~trials.same].reshape(len(trials.scores), -1)
    levels = np.where(trials.same, neighbour_level(trials.scores), neighbour_level(others))
    return replace(trials, scores=trials.scores - levels)


def _fit_scale(trials: Sequence[Trials]) -> Scale:
    scale = _fit_llr(trials)
    tails = [_tails(scale, each) for each in trials]
    rates = _RATES[: max(each.shape[1] for each in tails)]
    # A rate must hold in every corpus, however people enrolled; and a match is never less likely than a stranger.
    thresholds = np.zeros((len(THRESHOLD_SNRS_DB), len(rates)))
    for each in tails:
        thresholds[:, : each.shape[1]] = np.maximum(thresholds[:, : each.shape[1]], each)
    return replace(scale, rates=rates, thresholds=np.maximum.accumulate(thresholds, axis=1))


def _tails(scale: Scale, trials: Trials) -> Floats:
    """(THRESHOLD_SNRS_DB, the rates that so many speakers can show): the llr that strangers exceed."""
    llr = scale.llr(trials.scores, clip_terms(trials.clips), enrolment_terms(trials.enrolments))
    speaker_pairs = len(trials.enrolments) ** 2 / 2
    rates = _RATES[: max(np.count_nonzero(speaker_pairs * _RATES >= _PAIRS_PER_RATE), 1)]
    nearest = np.abs(np.subtract.outer([clip.snr_db for clip in trials.clips], THRESHOLD_SNRS_DB)).argmin(axis=1)
    groups = [llr[~trials.same & (nearest == i)[:, None]] for i in range(len(THRESHOLD_SNRS_DB))]
    return np.array([np.quantile(group if len(group) else llr[~trials.same], 1 - rates) for group in groups])


def _fit_llr(trials: Sequence[Trials]) -> Scale:
    rng = np.random.default_rng(0)
    strangers = np.concatenate([each.scores[~each.same] for each in trials])
    centre, spread = float(strangers.mean()), float(strangers.std()) + 1e-9
    target_count = sum(int(each.same.sum()) for each in trials)
    blocks = []
    for each in trials:
        scores = (each.scores.astype(float) - centre) / spread
        lead = np.maximum(scores[each.same] - scores[~each.same].mean(), 0)
        scores[each.same] -= lead * rng.uniform(0, _SESSION_MARGIN, len(lead))
        weights = np.where(each.same, _TARGET_PRIOR / target_count, (1 - _TARGET_PRIOR) / len(strangers))
        signs = np.where(each.same, -1.0, 1.0)
        blocks.append((scores, signs, weights, clip_terms(each.clips), enrolment_terms(each.enrolments)))
    shape = (2, blocks[0][3].shape[1], blocks[0][4].shape[1])
    ridge = np.full(shape, _RIDGE * _TARGET_PRIOR / target_count) * np.array([10, 0.5])[:, None, None]
    ridge[:, 0, 0] *= 1e-3  # free, yet finite where the trials hold no error at all

    def cost(flat: Floats) -> tuple[float, Floats]:
        parameters = flat.reshape(shape)
        total, gradient = float((ridge * parameters**2).sum() / 2), ridge * parameters
        for scores, signs, weights, left, right in blocks:
            log_slope, offset = left @ parameters @ right.T
            scaled = np.exp(np.minimum(log_slope, 10)) * scores
            wrongness = signs * (scaled + offset + np.log(_TARGET_PRIOR / (1 - _TARGET_PRIOR)))
            total += (weights * np.logaddexp(0, wrongness)).sum()
            pull = weights * signs * expit(wrongness)
            gradient += left.T @ np.stack([pull * scaled, pull]) @ right
        return total, gradient.ravel()

    fitted = minimize(cost, np.zeros(shape).ravel(), jac=True, method="BFGS", options={"gtol": 2e-5, "maxiter": 300})
    log_slope, offset = fitted.x.reshape(shape)
    log_slope[0, 0] -= np.log(spread)
    return Scale(np.array(centre), log_slope, offset, _RATES[:1], np.zeros((len(THRESHOLD_SNRS_DB), 1)))
