import numpy as np
import pytest
from toy import conversation, demo_audio, profile

from earmark import Recognizer
from earmark.enrolment import learning
from earmark.errors import InputError
from earmark.gallery.occasions import Held, weights_of

DAY_S = 86_400


@pytest.fixture
def voices(tmp_path, model, monkeypatch):
    monkeypatch.setattr(learning, "_ALREADY_HELD", 0.93)  # synthetic voices vary less than real ones
    with Recognizer(tmp_path / "voices.db", model=model) as voices:
        for name in ("ada", "ben"):
            voices.enroll(name, demo_audio(name, 1), demo_audio(name, 2))
        yield voices


def learnt(voices, name, number, seconds=2.5):
    return voices.identify(demo_audio(name, number, seconds), learn=True).learnt


def test_only_a_sure_and_new_clip_is_kept_and_only_on_request(voices):
    assert not voices.identify(demo_audio("ada", 3, 2.5)).learnt
    assert not voices.identify(conversation(("ada", 3), ("cleo", 3)), learn=True).learnt
    assert not voices.identify(demo_audio("ben", 3, 2.5), among=["ada"], false_accept=0.99, learn=True).learnt
    clips = ("cleo", 3), ("ada", 3), ("ada", 3), ("ada", 4), ("ada", 5)
    assert [learnt(voices, *each) for each in clips] == [False, True, False, True, False]
    assert [each.learnt for each in voices.recordings("ada")] == [False, False, True, True]


def test_unlearning_restores_the_voiceprint_and_erases_the_audio(voices):
    before = voices.identify(demo_audio("ada", 3, 2.5)).llr
    assert learnt(voices, "ada", 3) and voices.identify(demo_audio("ada", 3, 2.5)).llr > before
    encoded = voices.recordings("ada")[-1].encoded()
    audio = encoded[len(encoded) // 2 :][:100]
    assert voices.unlearn("ada") == 1 and audio not in voices.store.path.read_bytes()
    assert voices.identify(demo_audio("ada", 3, 2.5)).llr == pytest.approx(before)


def test_the_oldest_learnt_clip_makes_room_and_all_go_with_the_last_enrolled_one(voices, monkeypatch):
    monkeypatch.setattr(learning, "MOST_LEARNT", 1)
    assert learnt(voices, "ada", 3) and learnt(voices, "ada", 4, 2)
    first, second, kept = voices.recordings("ada")
    assert kept.duration_s == 2
    for each in (first, second):
        voices.drop("ada", each.id)
    assert [each.name for each in voices.speakers()] == ["ben"]


def test_an_engine_that_cannot_weigh_does_not_learn(tmp_path):
    with Recognizer(tmp_path / "toy.db", engine="svm") as voices, pytest.raises(InputError, match="cannot learn"):
        voices.enroll("ada", demo_audio("ada", 1))
        learnt(voices, "ada", 3)


def test_occasions_count_not_files():
    held = [Held(profile([1]), 60 * at) for at in range(10)]
    np.testing.assert_array_equal(weights_of(held, np.ones(10)), 1)
    weights = weights_of([*held, Held(profile([1]), DAY_S)], np.ones(11))
    assert 0.5 < weights[10] / weights[:10].sum() < 1


@pytest.mark.parametrize("seed", range(20))
def test_what_was_learnt_never_outweighs_what_was_enrolled(seed):
    random = np.random.default_rng(seed)
    is_learnt, worths = np.arange(25) >= random.integers(1, 6), random.uniform(0.05, 3, 25)
    shares = worths * weights_of(
        [Held(profile([1]), random.uniform(0, 30 * DAY_S), each) for each in is_learnt], worths
    )
    assert 0 < shares[is_learnt].sum() <= shares[~is_learnt].sum() * (1 + 1e-9)
