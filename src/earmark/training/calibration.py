"""Fit a calibration to trials: the llr by logistic regression, the thresholds from strangers' tail."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from earmark.arrays import Floats
from earmark.calibration import Calibration, clip_terms, enrolment_terms
from earmark.engines.base import Engine
from earmark.results import Progress, no_progress
from earmark.training.trials import Labelled, Trials, simulate, speakers_of

CLIPS_EACH = 24
_TARGET_PRIOR = 0.1  # weighs the fit towards the high llrs at which decisions fall
_RIDGE = 3.0  # on the quality terms, against the evidence of one target trial
_RATES = np.array([0.3, 0.1, 3e-2, 1e-2, 3e-3, 1e-3, 3e-4, 1e-4, 3e-5])
_PAIRS_PER_RATE = 0.3  # a rate is measured only if it is at least this over the number of pairs of speakers
# Users' strangers may be more alike than those fitted on, so each threshold is that of this share of its rate.
_RATE_MARGIN = 0.6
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
    calibration = _fit_llr(trials)
    speaker_pairs = max(len(each.enrolments) for each in trials) ** 2 / 2
    rates = _RATES[: max(np.count_nonzero(speaker_pairs * _RATES >= _PAIRS_PER_RATE), 1)]
    # The rate must hold whichever way people enrolled, and on clean clips as on noisy ones.
    groups: dict[tuple[int, bool], list[Floats]] = {}
    for each in trials:
        llr = calibration.llr(each.scores, each.clips, each.enrolments)
        noisy = np.array([clip.snr_db < 8 for clip in each.clips])
        for side in np.unique(noisy):
            groups.setdefault((each.way, side), []).append(llr[noisy == side][~each.same[noisy == side]])
    tails = [np.quantile(np.concatenate(parts), 1 - _RATE_MARGIN * rates) for parts in groups.values()]
    return replace(calibration, rates=rates, thresholds=np.maximum(np.max(tails, axis=0), 0))


def _fit_llr(trials: Sequence[Trials]) -> Calibration:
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
    return Calibration(centre, log_slope, offset, _RATES[:1], np.zeros(1))
