import numpy as np
import pytest
from toy import ToyEngine

from earmark.errors import CalibrationError
from earmark.quality import Quality
from earmark.training import calibration
from earmark.training.trials import Trials

CLEAR, NOISY = Quality(3, 25, 7700), Quality(3, 0, 7700)
SPEAKERS = 40


def gaussian_trials(seed):
    """Unit-variance scores whose targets lead by d: the true llr is d × score − d² / 2."""
    rng = np.random.default_rng(seed)
    same = np.tile(np.eye(SPEAKERS, dtype=bool), (60, 1))
    leads = np.repeat([4.0, 2.0], len(same) // 2)[:, None]
    clips = [CLEAR if lead == 4 else NOISY for lead in leads[:, 0]]
    return Trials(rng.standard_normal(same.shape) + leads * same, same, clips, [CLEAR] * SPEAKERS)


def test_the_fit_finds_the_true_llr_of_each_quality(monkeypatch):
    monkeypatch.setattr(calibration, "_SESSION_MARGIN", 0)
    scores = np.array([[1.0, 2.0, 3.0]] * 2)
    llr = calibration.fit([gaussian_trials(0)]).llr(scores, [CLEAR, NOISY], [CLEAR] * 3)
    np.testing.assert_allclose(llr, [[4], [2]] * scores - [[8], [2]], atol=0.5)


@pytest.mark.parametrize(("cohort", "size"), [(0, 1), (0, 5), (1, SPEAKERS)])
def test_new_strangers_are_named_at_the_rate_asked_for(cohort, size):
    fitted, scores = calibration.fit([gaussian_trials(0)]), np.random.default_rng(1).standard_normal((20_000, size))
    for clip in (CLEAR, NOISY):
        best = fitted.llr(scores, [clip] * len(scores), [CLEAR] * size, cohort=cohort).max(axis=1)
        assert 0.015 < np.mean(best > fitted.threshold(clip, false_accept=0.05, trials=size, cohort=cohort)) < 0.07


def test_too_few_speakers_are_refused():
    with pytest.raises(CalibrationError, match="needs 10 speakers"):
        calibration.fit_calibration(ToyEngine(), [])
