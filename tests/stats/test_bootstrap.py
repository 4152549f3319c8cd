import numpy as np
import pytest

from earmark.stats import metrics
from earmark.stats.bootstrap import Trials, draw_speakers, mean_over_draws


def test_each_draw_equals_the_figures_of_its_trials_written_out():
    generator = np.random.default_rng(0)
    tested, enrolled = np.indices((40, 8)).reshape(2, -1) // [[4], [1]]
    target = tested == enrolled
    scores = (generator.normal(-1, 1, len(target)) + 2 * target).round(1)
    scores[:8] = -np.inf
    weights = draw_speakers(10, draws=20, seed=1)
    trials = Trials(target, tested, enrolled, weights)
    figures = trials.detection(scores) | {"cllr": trials.cllr(scores)}
    for draw, counts in enumerate(weights.astype(int)):
        targets = np.repeat(scores[target], counts[tested[target]])
        others = np.repeat(scores[~target], (counts[tested] * counts[enrolled])[~target])
        assert figures["eer"][draw] == pytest.approx(metrics.equal_error_rate(targets, others))
        assert figures["min_dcf"][draw] == pytest.approx(metrics.min_dcf(targets, others))
        assert figures["cllr"][draw] == pytest.approx(metrics.cllr(targets, others))


def test_intervals_cover_the_truth_when_errors_cluster_by_speaker():
    generator, speakers, covered = np.random.default_rng(0), np.repeat(np.arange(60), 20), []
    weights = draw_speakers(60, draws=300, seed=0)
    for _ in range(200):
        errors = generator.random(len(speakers)) < generator.beta(1, 3, 60)[speakers]
        low, high = np.quantile(mean_over_draws(errors, speakers, weights)[1:], [0.025, 0.975])
        covered.append(low < 0.25 < high)
    assert 0.89 < np.mean(covered) < 0.99
