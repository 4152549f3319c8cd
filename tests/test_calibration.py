import math

import numpy as np
import pytest

from earmark.calibration import SHIPPED, Calibration, cohort_weight, neighbour_level, shipped
from earmark.engines import registry
from earmark.quality import Quality

CLEAR, POOR = Quality(4, 30, 7700), Quality(1, -3, 3800)
NAMES = sorted(path.stem for path in SHIPPED.iterdir())


def test_every_built_in_engine_and_the_default_network_are_calibrated():
    assert set(NAMES) == set(registry.NAMES) - {"auto", "neural"} | {"campplus-zh-en"}
    assert shipped("another-network") is None


@pytest.mark.parametrize("name", NAMES)
def test_thresholds_rise_with_the_gallery_and_with_caution(name):
    calibration = shipped(name)
    for clip in (CLEAR, POOR):
        for cohort in (0, 0.4, 1):
            cases = [(0.1, 1), (0.01, 1), (0.01, 100), (1e-4, 100), (1e-4, 1e5)]
            thresholds = [calibration.threshold(clip, false_accept=rate, trials=n, cohort=cohort) for rate, n in cases]
            assert thresholds[0] >= 0
            assert thresholds == sorted(thresholds)
            assert thresholds[-1] - thresholds[-2] == pytest.approx(math.log(1000))


def test_the_llr_equals_its_equation():
    scale = shipped("gmm").alone
    speech, snr = math.log(1 / 3), -3 / 10 - 1
    clip, enrolment = [1, speech, snr, 1, speech**2 / 2, snr**2 / 2], [1, math.log(4 / 3), 25 / 10 - 1, 0]

    def bilinear(matrix):
        return sum(clip[i] * matrix[i][j] * enrolment[j] for i in range(6) for j in range(4))

    expected = math.exp(bilinear(scale.log_slope)) * (0.3 - scale.centre) + bilinear(scale.offset)
    assert shipped("gmm").llr(np.array([[0.3]]), [POOR], [CLEAR]).item() == pytest.approx(expected)


def test_a_poor_clip_gives_weaker_evidence_either_way():
    clear, poor = shipped("campplus-zh-en").llr(np.array([[0, 0.8]] * 2), [CLEAR, POOR], [CLEAR] * 2)
    assert clear[0] < poor[0] < 0 < poor[1] < clear[1]


def test_a_cohort_takes_out_most_of_what_raises_every_score():
    scores, calibration = np.random.default_rng(0).normal(0.05, 0.09, (1, 40)), shipped("campplus-zh-en")

    def rise(cohort):
        before, after = (calibration.llr(scores + shift, [CLEAR], [CLEAR] * 40, cohort=cohort) for shift in (0, 0.2))
        return (after - before).mean()

    assert 0 < rise(1) < rise(0) / 5
    assert [cohort_weight(size) for size in (1, 5, 20, 100)] == [0, 0, 1, 1]


def test_the_best_score_and_silent_voiceprints_leave_the_level_alone():
    scores = np.array([[0.1, 0.2, 0.3, 0.5, -np.inf, 0.0], [0.1, 0.2, 0.3, 0.9, 0.0, 0.0]])
    np.testing.assert_allclose(neighbour_level(scores), 0.9 * 0.25)


def test_json_keeps_a_calibration():
    text = shipped("gmm").to_json()
    assert Calibration.from_json(text).to_json() == text
