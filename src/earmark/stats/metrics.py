"""Measures of recognition errors, as shares from 0 to 1. A trial that got no score is minus infinity."""

from typing import NamedTuple

import numpy as np

from earmark.arrays import Floats, Ints

TARGET_PRIOR = 0.01


class ErrorCurve(NamedTuple):
    """Both error rates at every threshold, from accepting everything to accepting nothing."""

    misses: Floats
    false_accepts: Floats

    @classmethod
    def from_counts(cls, targets: Floats, nontargets: Floats) -> ErrorCurve:
        """From the numbers of trials at each distinct score, lowest score first."""
        if not (targets.sum() and nontargets.sum()):
            raise ValueError("error rates need both target and non-target trials")
        below = [np.append(0, np.cumsum(counts)) / counts.sum() for counts in (targets, nontargets)]
        return cls(below[0], 1 - below[1])

    def equal_error_rate(self) -> float:
        """Where the rates cross, interpolated between the two nearest thresholds."""
        return float(np.interp(0, self.misses - self.false_accepts, self.misses))

    def min_dcf(self, *, prior: float = TARGET_PRIOR, miss_cost: float = 1, false_accept_cost: float = 1) -> float:
        """The lowest detection cost, over that of always giving the better fixed answer."""
        miss_weight, accept_weight = miss_cost * prior, false_accept_cost * (1 - prior)
        costs = miss_weight * self.misses + accept_weight * self.false_accepts
        return float(costs.min() / min(miss_weight, accept_weight))


def error_curve(targets: Floats, nontargets: Floats) -> ErrorCurve:
    """The DET curve's points. Tied scores pass a threshold together."""
    scores, ranks = np.unique(np.concatenate([targets, nontargets]), return_inverse=True)
    counts = (np.bincount(part, minlength=len(scores)).astype(float) for part in np.split(ranks, [len(targets)]))
    return ErrorCurve.from_counts(*counts)


def equal_error_rate(targets: Floats, nontargets: Floats) -> float:
    return error_curve(targets, nontargets).equal_error_rate()


def min_dcf(targets: Floats, nontargets: Floats, *, prior: float = TARGET_PRIOR) -> float:
    return error_curve(targets, nontargets).min_dcf(prior=prior)


def llr_cost_bits(llrs: Floats, *, target: bool) -> Floats:
    """What each natural-log likelihood ratio costs. A trial without a score says nothing, which costs one bit."""
    llrs = np.where(np.isneginf(llrs), 0, llrs)
    return np.logaddexp(0, -llrs if target else llrs) / np.log(2)


def cllr(targets: Floats, nontargets: Floats) -> float:
    """The cost of log-likelihood ratios: 0 is perfect, 1 is no better than saying nothing."""
    if not (len(targets) and len(nontargets)):
        raise ValueError("Cllr needs both target and non-target trials")
    return float(llr_cost_bits(targets, target=True).mean() + llr_cost_bits(nontargets, target=False).mean()) / 2


def misidentified(scores: Floats, truth: Ints) -> Floats:
    """1 for each row of (clips, speakers) whose true column does not score strictly highest, else 0."""
    own = scores[np.arange(len(scores)), truth]
    return (((scores >= own[:, None]).sum(axis=1) != 1) | np.isneginf(own)).astype(float)


def identification_error(scores: Floats, truth: Ints) -> float:
    """Closed-set error over the rows whose `truth` is a column; strangers are marked -1."""
    known = truth >= 0
    if not known.any():
        raise ValueError("identification error needs clips of enrolled speakers")
    return float(misidentified(scores[known], truth[known]).mean())


def split_trials(scores: Floats, truth: Ints) -> tuple[Floats, Floats]:
    """The target and the non-target scores of a (clips, speakers) matrix."""
    same = truth[:, None] == np.arange(scores.shape[1])
    return scores[same], scores[~same]


def error_reduction(baseline: Floats | float, error: Floats | float) -> Floats:
    """The share of the baseline's errors that are gone; NaN where the baseline made none."""
    base = np.asarray(baseline, float)
    return (base - error) / np.where(base > 0, base, np.nan)
