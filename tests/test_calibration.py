import math
from statistics import NormalDist

import numpy as np
import pytest

from earmark.calibration import CAUTION, PRIOR_PEOPLE, SHIPPED, Calibration, chances, clip_terms, shipped, speaker_terms
from earmark.demo.signature import signature
from earmark.engines import registry
from earmark.quality import Quality

CLEAR, POOR = Quality(4, 30, 7700), Quality(1, -3, 3800)
NETWORK = "campplus-zh-en"
NAMES = sorted(path.stem for path in SHIPPED.iterdir())


def terms(clip, speakers):
    return clip_terms([clip]), speaker_terms([CLEAR] * speakers, [0.2] * speakers)


def margin(scores, clip=CLEAR):
    """How far the first score's llr lies above its threshold."""
    calibration, count = shipped(NETWORK), len(scores)
    llr = calibration.llr(np.array([scores]), *terms(clip, count), np.ones(count))
    return (llr - calibration.threshold(*terms(clip, count), false_accept=0.01, trials=chances(count)))[0, 0]


def test_every_built_in_engine_and_the_default_network_are_calibrated():
    assert set(NAMES) == {NETWORK, "gmm", "subband", "svm"}
    assert all(registry.create(name).calibration for name in registry.NAMES if name not in ("auto", "neural"))
    assert shipped("another-network") is None


@pytest.mark.parametrize("name", NAMES)
def test_a_shipped_calibration_was_fitted_for_todays_features(name, request):
    """If this fails, refit with the commands in parameters/README.md."""
    engine = registry.create("neural", request.getfixturevalue("model")) if name == NETWORK else registry.create(name)
    recorded, today = engine.calibration.fitted_for, signature(engine)
    assert today["key"] == recorded["key"]
    # Processors round differently, and on a noisy clip that can send gmm's search for the noise another way.
    moved = np.abs(np.subtract(today["demo_scores"], recorded["demo_scores"])) > 0.15 * engine.calibration.unit
    assert moved.sum() <= 2


def test_the_llr_and_the_threshold_equal_their_equations():
    model, scores = shipped("gmm"), [0.3, 0.1, -0.05]
    clip = [1, 6 / (2 + 1) - 1.5, -3 / 10 - 1, 1, 0]
    speaker = [1, 6 / (2 + 4) - 1.5, 25 / 10 - 1, 0, 0, 5 * 0.2]

    def bilinear(matrix):
        return sum(clip[i] * matrix[i][j] * speaker[j] for i in range(5) for j in range(6))

    own, *others = (each / model.unit for each in scores)
    heard = model.cohort[0] + model.cohort[1] * math.log(sum(map(math.exp, others)) / 2)
    level = (PRIOR_PEOPLE * bilinear(model.level) + 2 * heard) / (PRIOR_PEOPLE + 2)
    prior = PRIOR_PEOPLE / (PRIOR_PEOPLE + 2)
    z = (own - level) / math.exp(bilinear(model.log_spread) + model.doubt * prior) - CAUTION * prior
    slope, offset = math.exp(bilinear(model.log_slope)), bilinear(model.offset)
    assert model.llr(np.array([scores]), *terms(POOR, 3), np.ones(3))[0, 0] == pytest.approx(slope * z + offset)
    needed = NormalDist().inv_cdf(1 - 0.01 / 3)
    assert model.threshold(*terms(POOR, 3), false_accept=0.01, trials=3)[0, 0] == pytest.approx(slope * needed + offset)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("clip", [CLEAR, POOR])
def test_thresholds_rise_with_the_gallery_and_with_caution(name, clip):
    cases = [(0.1, 1), (0.01, 1), (0.01, 100), (1e-4, 100), (1e-4, 1e5)]
    thresholds = [shipped(name).threshold(*terms(clip, 1), false_accept=rate, trials=n).item() for rate, n in cases]
    assert (np.diff(thresholds) > 0).all()


@pytest.mark.parametrize("name", NAMES)
def test_a_poor_clip_needs_another_score_than_a_clear_one_and_earns_less_for_a_high_one(name):
    calibration = shipped(name)
    scores = calibration.unit * np.linspace(-5, 30, 3501)[:, None]

    def curve(clip):
        clips, speakers = terms(clip, 1)
        llrs = calibration.llr(scores, clips.repeat(len(scores), axis=0), speakers, np.ones(1))[:, 0]
        return llrs, calibration.threshold(clips, speakers, false_accept=0.01, trials=1).item()

    (clear, clear_threshold), (poor, poor_threshold) = curve(CLEAR), curve(POOR)
    assert abs(np.searchsorted(clear, clear_threshold) - np.searchsorted(poor, poor_threshold)) > 10
    assert poor[0] > clear[0] or poor[-1] < clear[-1]


def test_a_poor_clip_gives_weaker_evidence_against():
    clear, poor = (shipped(NETWORK).llr(np.zeros((1, 1)), *terms(each, 1), np.ones(1)).item() for each in (CLEAR, POOR))
    assert clear < poor < 0


@pytest.mark.parametrize("strangers", [0.05, 0.2, 0.4])
def test_nothing_jumps_as_a_gallery_grows(strangers):
    steps = np.abs(np.diff([margin([0.6] + [strangers] * others) for others in range(60)]))
    assert steps[0] < 2 and (steps[1:] < steps[0] + 0.3).all() and steps[20:].max() < 0.1


def test_alike_voices_raise_the_bar_from_the_second_person_on():
    rises = [margin([0.6] + [0.1] * others) - margin([0.6] + [0.4] * others) for others in (1, 4, 19)]
    assert 0.5 < rises[0] < rises[1] < rises[2]


def test_a_column_that_stands_for_nobody_leaves_the_others_alone():
    calibration = shipped(NETWORK)
    beside = calibration.llr(np.array([[0.5, 0.2, 0.9]]), *terms(CLEAR, 3), np.array([1, 1, 0]))
    np.testing.assert_allclose(beside[:, :2], calibration.llr(np.array([[0.5, 0.2]]), *terms(CLEAR, 2), np.ones(2)))


def test_json_keeps_a_calibration():
    text = shipped("gmm").to_json()
    assert Calibration.from_json(text).to_json() == text
