import numpy as np
import pytest

from earmark.arrays import unit
from earmark.quality import Quality
from earmark.results import Candidate, Result
from earmark.timeline.speakers import Heard, speakers_of
from earmark.timeline.voices import Voice, blur_s, likeness, total

BLUR_S, THRESHOLD = 1.5, 5.0
PEOPLE = unit(np.random.default_rng(0).standard_normal((6, 192)))


@pytest.fixture
def sketch():
    """Sketches as the model in voices.py has them: a speaker's direction, plus chance that shrinks with speech."""
    random = np.random.default_rng(1)
    return lambda person, speech_s: unit(
        PEOPLE[person] + np.sqrt(BLUR_S / speech_s) * unit(random.standard_normal(192))
    )


@pytest.fixture
def heard(sketch):
    def make(person, speech_s, **llrs):
        ranked = tuple(sorted((Candidate(*each) for each in llrs.items()), key=lambda each: -each.llr))
        name = ranked[0].speaker if ranked and ranked[0].llr > THRESHOLD else None
        result = Result(
            "match" if name else "unknown", name, None, THRESHOLD, "toy", ranked, Quality(speech_s, 20, 8000)
        )
        return Heard(0, speech_s, Voice.of(sketch(person, speech_s), speech_s, BLUR_S), result, {})

    return make


def by_mean_llr(members):
    means = {each.speaker: np.mean([m.llr(each.speaker) for m in members]) for each in members[0].result.candidates}
    return next((name for name, llr in means.items() if llr > THRESHOLD), None)


def names(segments):
    return [speaker.name for speaker in speakers_of(segments, by_mean_llr).values()]


def test_the_blur_is_read_from_a_conversation(sketch):
    sketches = np.array([sketch(i // 6 % 3, 1.2) for i in range(200)])
    assert blur_s(sketches, np.full(200, 1.2)) == pytest.approx(BLUR_S, rel=0.15)


@pytest.mark.parametrize("speech_s", [1.5, 4, 10])
@pytest.mark.parametrize("count", [1, 20])
def test_likeness_is_near_one_for_one_voice_at_any_length(sketch, speech_s, count):
    voices = [total([Voice.of(sketch(p, speech_s), speech_s, BLUR_S) for _ in range(count)]) for p in (0, 0, 1)]
    same, other = likeness(voices[:1], voices[1:])[0]
    assert same == pytest.approx(1.1, abs=0.25) and other < 0.45


def test_a_long_recording_keeps_each_speaker_whole(heard):
    people = [i % 6 for i in range(700)]
    speakers = list(speakers_of([heard(person, 1 + i % 7) for i, person in enumerate(people)], by_mean_llr).values())
    assert speakers == [speakers[person] for person in people] and len(set(speakers)) == 6


def test_a_short_turn_takes_the_name_of_its_voice_unless_it_denies_it(heard):
    segments = [heard(0, 8, ada=9), heard(0, 8, ada=8), heard(0, 1, ada=1), heard(0, 1, ada=-6), heard(1, 1.5, ada=1)]
    assert names(segments) == ["ada", "ada", "ada", None, None]


def test_one_lucky_segment_does_not_name_a_stranger(heard):
    assert names([heard(0, 4, ada=llr) for llr in (0, 6, -1, 1)]) == [None] * 4


def test_alike_voices_keep_their_different_names(heard):
    assert names([heard(0, 8, ada=llr, eve=10 - llr) for llr in (9, 1) * 4]) == ["ada", "eve"] * 4
