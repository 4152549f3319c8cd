"""Error measures with their spread over speakers.

A speaker's trials stand or fall together, so speakers are drawn again, not trials. A trial counts as often as its two
speakers were drawn. Every array of figures starts with the plain figure; one per draw follows.
"""

import numpy as np
from scipy import sparse

from earmark.arrays import Floats, Ints, Mask
from earmark.stats.metrics import ErrorCurve, error_curve, llr_cost_bits

_THRESHOLDS = 512  # per draw; the plain figures use every score
_WEIGHTS_AT_ONCE = 4_000_000


def draw_speakers(speakers: int, *, draws: int, seed: int) -> Floats:
    """How often each speaker counts, (1 + draws, speakers). The first row counts everyone once."""
    counts = np.random.default_rng(seed).multinomial(speakers, np.full(speakers, 1 / speakers), draws)
    return np.vstack([np.ones(speakers), counts]).astype(np.float32)


def mean_over_draws(values: Floats, speakers: Ints, weights: Floats) -> Floats:
    """The mean of one value per clip. NaN for a draw that holds none of the clips' speakers."""
    sums, counts = (weights @ np.bincount(speakers, each, weights.shape[1]) for each in (values, None))
    return sums / np.where(counts > 0, counts, np.nan)


class Trials:
    """Who is compared with whom: for each trial, whether it is a target, and the speakers on its two sides."""

    def __init__(self, target: Mask, tested: Ints, enrolled: Ints, weights: Floats) -> None:
        self.target, self._weights = target, weights
        speakers = weights.shape[1]
        pairs, self._pair = np.unique(tested.astype(np.int64) * speakers + enrolled, return_inverse=True)
        self._tested, self._enrolled = np.divmod(pairs, speakers)

    def detection(self, scores: Floats) -> dict[str, Floats]:
        """`eer` and `min_dcf`."""
        curves: list[ErrorCurve | None] = [error_curve(scores[self.target], scores[~self.target])]
        if len(self._weights) > 1:
            # Only a target's score can be a best threshold. Errors change most among the lowest ones.
            edges = np.unique(np.quantile(scores[self.target], np.linspace(0, 1, _THRESHOLDS) ** 2, method="lower"))
            # Scores on an edge get a column of their own, so that ties are treated as in the plain figure.
            columns = np.searchsorted(edges, scores, "left") + np.searchsorted(edges, scores, "right")
            ones = np.ones(len(scores), np.float32)
            hits, others = (self._totals(side, columns, ones)[1:] for side in (self.target, ~self.target))
            curves += [
                ErrorCurve.from_counts(*counts) if counts[0].any() and counts[1].any() else None
                for counts in zip(hits, others, strict=True)
            ]
        return {
            "eer": np.array([curve.equal_error_rate() if curve else np.nan for curve in curves]),
            "min_dcf": np.array([curve.min_dcf() if curve else np.nan for curve in curves]),
        }

    def cllr(self, llrs: Floats) -> Floats:
        column, halves = np.zeros(len(llrs), int), []
        for target in (True, False):
            side = self.target == target
            cost, count = (self._totals(side, column, v) for v in (llr_cost_bits(llrs, target=target), column + 1.0))
            halves.append((cost / np.where(count > 0, count, np.nan))[:, 0])
        return np.mean(halves, axis=0)

    def _totals(self, chosen: Mask, columns: Ints, values: Floats) -> Floats:
        """Weighted sums of the chosen trials' values, (1 + draws, columns)."""
        pairs, rows = np.unique(self._pair[chosen], return_inverse=True)
        table = sparse.csr_array((values[chosen], (columns[chosen], rows)), (columns.max() + 1, len(pairs)))
        tested, enrolled = self._tested[pairs], self._enrolled[pairs]
        step, totals = max(_WEIGHTS_AT_ONCE // len(pairs), 1), []
        for start in range(0, len(self._weights), step):
            weights = np.ascontiguousarray(self._weights[start : start + step].T)
            counts = weights[tested] * weights[enrolled]
            counts[tested == enrolled] = weights[tested[tested == enrolled]]
            totals.append((table @ counts).T)
        return np.vstack(totals).astype(float)
