"""Every system's score against the paper's equations, written out frame by frame."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import norm
from toy import demo_audio

from earmark.clip import analyse
from earmark.engines.subband.engine import SubbandEngine, named
from earmark.engines.subband.frontend import Layout
from earmark.engines.subband.models import Background, Speakers
from earmark.engines.subband.systems import FINAL, NAMED, Design, Settings

LAYOUT = Layout("small", 2, 8, 2)


def likelihood(mixture, frame, dimensions):
    """Equation 2 over all dimensions, equation 3 over a band's."""
    return sum(
        weight * np.prod(norm.pdf(frame[dimensions], mean[dimensions], np.sqrt(variance[dimensions])))
        for weight, mean, variance in zip(mixture.weights, mixture.means, mixture.variances, strict=True)
    )


def streams(model, frame, recombination):
    if recombination == "lr":
        return [likelihood(own, frame[band], slice(None)) for own, band in zip(model, LAYOUT.slices, strict=True)]
    return [likelihood(model[0], frame, each) for each in (LAYOUT.slices if recombination == "sfr" else [slice(None)])]


@pytest.fixture(scope="module", params=["lr", "fr", "sfr"])
def case(request):
    rng, recombination = np.random.default_rng(0), request.param
    background = Background.fit(
        Design(LAYOUT, Settings(components=3), recombination == "lr"), rng.normal(size=(300, 4))
    )
    models = [background.speaker(background.moments(rng.normal(shift, 1, (60, 4)))) for shift in (0.7, -0.7)]
    cepstra = np.vstack([rng.normal(-1.5, 0.5, (6, 4)), rng.normal(0.7, 1, (14, 4))])
    clip = {"cepstra": cepstra, "noise": np.arange(20) < 6, "kept": np.arange(20) >= 12}
    noise, ubm, *speakers = (
        np.array([streams(model, frame, recombination) for frame in cepstra])
        for model in (background.noise(clip), background.model, *models)
    )
    return Speakers(background, recombination, models).evidence(clip), noise, ubm, speakers


def mean_log(likelihoods):
    return np.log(likelihoods).sum() / len(likelihoods)


def test_plain_scores_are_equations_4_to_7(case):
    evidence, _, ubm, speakers = case
    np.testing.assert_allclose(evidence.scores("none"), [mean_log(own) - mean_log(ubm) for own in speakers], atol=1e-4)
    assert evidence.scores("none").argmax() == np.argmax([np.log(own).sum() for own in speakers])


def test_substitution_is_equations_8_to_21(case):
    evidence, noise, ubm, speakers = case
    totals = [mean_log(np.where(own >= noise, own, noise)) for own in (ubm, *speakers)]
    np.testing.assert_allclose(evidence.scores("substitution"), np.subtract(totals[1:], totals[0]), atol=1e-4)
    np.testing.assert_allclose(evidence.reliable_shares(), [np.mean(own >= noise) for own in speakers])
    assert 0.2 < evidence.reliable_shares()[0] < 0.9


def test_exclusion_averages_the_ratio_over_a_speakers_reliable_features(case):
    evidence, noise, ubm, speakers = case
    expected = [np.log(own / ubm)[own >= noise].mean() * ubm.shape[1] for own in speakers]
    np.testing.assert_allclose(evidence.scores("exclusion"), expected, atol=1e-4)


def test_dropping_scores_the_kept_frames(case):
    evidence, _, ubm, speakers = case
    np.testing.assert_allclose(evidence.scores("dropping"), [mean_log((own / ubm)[12:]) for own in speakers], atol=1e-4)


def test_the_subband_engine_is_the_papers_final_system():
    assert NAMED["subband"].name == FINAL.name
    assert replace(NAMED["subband"].settings, speech_odds_nats=0) == FINAL.design.settings
    assert FINAL.name == "subband3-sfr-srfs"


@pytest.mark.parametrize("name", ["subband", "fullband", "subband3-fr-fd"])
def test_a_relative_score_keeps_the_ranking_and_is_near_one_for_the_clip_itself(name):
    clips = [analyse(demo_audio(each, 1).samples) for each in ("ada", "ben", "cleo")]
    engines = [SubbandEngine(NAMED[name], named(name)._background, relative=each) for each in (False, True)]
    plain, relative = (
        each.scorer([each.voiceprint([each.statistics(clip)]) for clip in clips])(list(map(each.features, clips)))
        for each in engines
    )
    np.testing.assert_allclose(relative, plain / (plain.diagonal()[:, None] + 0.25), rtol=1e-3)
    assert relative.diagonal() == pytest.approx(0.9, abs=0.1)
