import numpy as np

from earmark.dsp.activity import audible_frames, moving_sum, speech_frames


def test_moving_sum_equals_a_loop():
    rng = np.random.default_rng(0)
    for length in (1, 3, 9, 40):
        values = rng.random(length)
        expected = [values[max(at - 4, 0) : at + 5].sum() for at in range(length)]
        np.testing.assert_allclose(moving_sum(values, 9), expected, rtol=1e-6)


def test_a_doubtful_stretch_counts_alone_but_not_beside_clear_speech():
    probability = np.zeros(400)
    probability[50:100] = 0.5
    assert speech_frames(probability)[55:95].all()
    probability[200:300] = 1
    speech = speech_frames(probability)
    assert speech[205:295].all()
    assert not speech[:190].any()


def test_a_faint_stretch_counts_only_where_it_is_asked_for_and_the_clip_is_short():
    probability = np.zeros(6000)
    probability[50:100] = 0.2
    assert speech_frames(probability[:400], faint=True)[55:95].all()
    assert not speech_frames(probability[:400]).any() and not speech_frames(probability, faint=True).any()


def test_a_long_clip_needs_more_certainty():
    probability = np.zeros(6000)
    probability[50:100] = 0.5
    assert not speech_frames(probability).any()


def test_digital_silence_is_inaudible():
    assert audible_frames(np.array([[1.0], [1e-6], [1e-9], [0]])).tolist() == [True, True, False, False]
    assert not audible_frames(np.zeros((3, 80))).any()
