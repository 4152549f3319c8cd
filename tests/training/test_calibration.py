import numpy as np
import pytest
from toy import ToyEngine

from earmark.calibration import clip_terms, speaker_terms
from earmark.errors import CalibrationError
from earmark.quality import Quality
from earmark.training.calibration import fit, fit_calibration
from earmark.training.trials import Trials
from earmark.training.validation import count_decisions

CLEAR, NOISY = Quality(3, 25, 7700), Quality(3, 0, 7700)
SPEAKERS, CLIPS = 100, 3000


def speakers(count):
    return speaker_terms([CLEAR] * count, [0] * count)


def gaussian_trials(seed, level=0.0):
    """Unit-variance scores whose targets lead by d: the true llr is d × score − d² / 2."""
    rng, truth, leads = np.random.default_rng(seed), np.arange(CLIPS) % SPEAKERS, np.repeat([4.0, 2.0], CLIPS // 2)
    scores = level + rng.standard_normal((CLIPS, SPEAKERS)) + leads[:, None] * (truth[:, None] == np.arange(SPEAKERS))
    clips = clip_terms([CLEAR if lead == 4 else NOISY for lead in leads])
    return Trials(scores, truth, rng.random(CLIPS) < 0.3, clips, speakers(SPEAKERS))


def named(calibration, size, rate, *, level=0.0, clip=CLEAR):
    scores = level + np.random.default_rng(9).standard_normal((20_000, size))
    terms = clip_terms([clip]), speakers(size)
    llr = calibration.llr(scores, *terms, np.ones(size))
    return (llr > calibration.threshold(*terms, false_accept=rate, trials=size)).any(axis=1).mean()


@pytest.fixture(scope="module")
def fitted():
    return fit([gaussian_trials(seed) for seed in range(3)])


def test_the_fit_finds_the_true_llr_of_each_quality(fitted):
    scores = np.array([[1.0, 2.0, 3.0]] * 2)
    llr = fitted.llr(scores, clip_terms([CLEAR, NOISY]), speakers(3), np.zeros(3))
    np.testing.assert_allclose(llr, [[4], [2]] * scores - [[8], [2]], atol=0.9)


@pytest.mark.parametrize("size", [1, 5, 20])
@pytest.mark.parametrize("rate", [0.1, 0.01])
def test_new_strangers_are_named_at_a_little_under_the_rate_asked_for(fitted, size, rate):
    for clip in (CLEAR, NOISY):
        assert 0.25 * rate < named(fitted, size, rate, clip=clip) < 1.1 * rate


def test_a_gallery_learns_that_its_people_are_more_alike_than_any_of_the_fit():
    calibration = fit([gaussian_trials(seed, level) for seed, level in enumerate((-1, 0, 1))])
    alone, household, office = (named(calibration, size, 0.01, level=2) for size in (1, 5, 20))
    assert alone > household > office and office < 0.03


def test_few_speakers_leave_a_prior_calibration_nearly_as_it_was(fitted):
    trials = gaussian_trials(5)
    rows = np.flatnonzero(trials.truth < 10)
    few = Trials(trials.scores[rows, :10], trials.truth[rows], trials.other_day[rows], trials.clips[rows], speakers(10))
    assert named(fit([few], fitted), 5, 0.01) == pytest.approx(named(fitted, 5, 0.01), abs=0.006)


def test_a_wrong_name_is_a_miss_and_any_name_for_a_stranger_is_counted():
    counts = count_decisions(np.array([[0, 1]]), np.array([0, 0, 1, 2, 2]), lambda _: np.array([0, 1, -1, 0, -1]))
    assert counts.tolist() == [[1, 2], [2, 3]]


def test_too_few_speakers_are_refused():
    with pytest.raises(CalibrationError, match="needs 10 speakers"):
        fit_calibration(ToyEngine(), [])
