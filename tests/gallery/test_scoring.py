import json

import numpy as np
import pytest
from toy import GOOD, ToyEngine, conversation, demo_audio, profile

from earmark.clip import analyse
from earmark.engines import registry
from earmark.errors import CalibrationError, LimitError
from earmark.gallery import Gallery, combine, compare_clips, measure
from earmark.quality import Quality

SILENT = Quality(0.0, 0.0, 0.0)


def gallery_of(size, engine=None):
    return Gallery(engine or ToyEngine(), [f"s{i}" for i in range(size)], [profile(each) for each in np.eye(size)])


def test_candidates_are_ranked_and_cut_to_the_top():
    result = gallery_of(4).decide(np.array([1.0, 9.0, -np.inf, 5.0]), GOOD, top=2)
    assert (result.decision, result.speaker, result.llr) == ("match", "s1", 9.0)
    assert [(each.speaker, each.llr) for each in result.candidates] == [("s1", 9.0), ("s3", 5.0)]


def test_speakers_without_a_score_are_no_candidates():
    result = gallery_of(3).decide(np.array([np.nan, 1.0, -np.inf], np.float32), GOOD)
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["candidates"] == [{"speaker": "s1", "llr": 1.0}]


def test_the_threshold_follows_the_gallery_and_the_false_accept_rate():
    def decision(size, false_accept):
        return gallery_of(size).decide(np.pad([3.0], (0, size - 1)), GOOD, false_accept=false_accept).decision

    assert [decision(1, 0.01), decision(100, 0.01), decision(1, 0.0001)] == ["match", "unknown", "unknown"]


def test_without_speech_nobody_is_named_whatever_the_scores():
    result = gallery_of(2).decide(np.array([99.0, 0.0]), SILENT)
    assert (result.decision, result.speaker, result.llr, result.candidates) == ("no_speech", None, None, ())


def test_an_empty_gallery_knows_nobody_and_needs_no_calibration():
    gallery = gallery_of(0, ToyEngine(calibrated=False))
    assert gallery.llr([profile([1]).arrays], [GOOD]).shape == (1, 0)
    assert gallery.identify(analyse(demo_audio("ada", 1).samples)).decision == "unknown"


def test_an_uncalibrated_engine_gives_scores_but_no_llr():
    gallery, features = gallery_of(2, ToyEngine(calibrated=False)), [profile([1, 0]).arrays]
    assert gallery.scores(features).tolist() == [[1, 0]]
    with pytest.raises(CalibrationError):
        gallery.llr(features, [GOOD])


def test_an_engines_limit_is_stated():
    with pytest.raises(LimitError, match="at most 3 speakers"):
        gallery_of(4, ToyEngine(max_speakers=3))


def test_forced_silence_does_not_dilute_a_voiceprint():
    voiceprint = combine(ToyEngine(), [profile([1, 0]), profile([0, 1], SILENT)])
    assert voiceprint.arrays["sketch"].tolist() == [1, 0]


@pytest.mark.parametrize(("other", "decision"), [("ada", "match"), ("ben", "unknown"), (None, "no_speech")])
def test_comparison_does_not_depend_on_the_order(other, decision):
    first = analyse(demo_audio("ada", 1).samples)
    second = analyse(demo_audio(other, 2).samples if other else np.zeros(16_000))
    result = compare_clips(ToyEngine(), first, second)
    assert result == compare_clips(ToyEngine(), second, first)
    assert (result.decision, result.accepted) == (decision, decision == "match")


@pytest.mark.parametrize(
    ("name", "several", "false_accept", "passes"),
    [
        ("ada", False, 0.01, "first"),
        ("cleo", False, 0.01, "both"),
        ("ada", False, 1e-60, "both"),
        ("ada", True, 0.01, "whole"),
    ],
)
def test_a_long_clip_is_embedded_whole_unless_a_part_leaves_no_doubt(
    model, monkeypatch, name, several, false_accept, passes
):
    engine = registry.create("neural", model)
    enrolled = {each: [measure(engine, analyse(demo_audio(each, 1).samples))] for each in ("ada", "ben")}
    gallery = Gallery.from_statistics(engine, enrolled)
    clip = analyse(conversation(*((name, number) for number in (2, 3, 4))).samples).with_several_voices(several)
    whole = gallery.decide(
        gallery.llr([engine.features(clip)], [clip.quality])[0], clip.quality, false_accept=false_accept
    )
    embedded_s, features = [], engine.features
    monkeypatch.setattr(engine, "features", lambda part: embedded_s.append(part.quality.speech_s) or features(part))
    result = gallery.identify(clip, false_accept=false_accept)
    assert embedded_s == {"first": [3], "both": [3, clip.quality.speech_s], "whole": [clip.quality.speech_s]}[passes]
    assert (result.speaker, result.quality) == (whole.speaker, clip.quality)
    assert result.threshold > whole.threshold if passes == "first" else result == whole
