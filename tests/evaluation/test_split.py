from pathlib import Path

import pytest

from earmark.corpus import Recording, Trial
from earmark.errors import InputError
from earmark.evaluation import make_split, trial_split


def files(speaker, role, count, folder=None):
    return [
        Recording(f"{speaker}-{role}-{i}", Path(f"{folder or speaker}/{role}{i}"), speaker, role) for i in range(count)
    ]


def enrolled(*speakers):
    return [each for name in speakers for each in files(name, "enroll", 2) + files(name, "test", 3)]


def test_roles_decide_the_split():
    recordings = enrolled("a", "b") + files("stranger", "test", 1) + files("z", "background", 2)
    split = make_split(recordings, test_files=2)
    assert (split.speakers, split.truth.tolist(), len(split.background)) == (["a", "b"], [0, 0, 1, 1, -1], 2)
    assert make_split(recordings, speakers=1, test_files=1).truth.tolist() == [0, -1, -1]
    assert make_split(recordings, strangers=0, test_files=1).truth.tolist() == [0, 1]


def test_without_roles_speakers_are_shared_out_whatever_their_order():
    recordings = [each for number in range(20) for each in files(f"s{number}", None, 12)]
    split = make_split(recordings, background=0.25, strangers=0.4)
    assert (len(split.background), len(split.speakers), len(split.tests)) == (5 * 12, 9, 15 * 7)
    assert {len(each) for each in split.enrolment.values()} == {5}
    assert set(make_split(recordings[::-1], background=0.25, strangers=0.4).speakers) == set(split.speakers)


def test_a_development_split_leaves_the_test_speakers_alone():
    split = make_split(enrolled("a", "b") + files("y", "background", 4) + files("z", "background", 4), dev=True)
    assert split.speakers == ["y", "z"]
    assert {each.speaker for each in split.tests} == {"y", "z"}


@pytest.mark.parametrize(
    ("more", "message"),
    [
        (files("a", "background", 1), "speakers are both background.*: a"),
        (files("A", "background", 1), "speakers are both background.*: A"),
        ([Recording("copy", Path("a/test0"), "z", "background")], "recordings are both background.*copy"),
        ([Recording("again", Path("b/../a/enroll0"), "a", "test")], "both enrolled and tested"),
        (files("c", None, 1), "has no role"),
    ],
)
def test_an_unsound_split_is_refused(more, message):
    with pytest.raises(InputError, match=message):
        make_split(enrolled("a", "b") + more)


@pytest.mark.parametrize("recordings", [enrolled("a"), files("a", "enroll", 1) + files("b", "test", 1)])
def test_a_split_needs_both_kinds_of_trial(recordings):
    with pytest.raises(InputError, match="nothing to measure"):
        make_split(recordings)


def test_target_trials_tell_who_is_who_in_a_list_of_paths(tones):
    listed = [("s0/0.wav", "s0/1.wav", True), ("s0/2.wav", "s0/1.wav", True), ("s0/2.wav", "s1/0.wav", False)]
    split = trial_split([Trial(*each) for each in listed], root=tones)
    assert [each.speaker for each in split.tests] == ["s0/0.wav", "s1/0.wav"]
    assert split.enrolment["s0/2.wav"][0].speaker == "s0/0.wav"
    assert [each.tolist() for each in split.trials()] == [[0, 0, 1], [0, 1, 1], [True, True, False]]


def test_a_speaker_in_a_trial_enrols_with_the_recordings_that_are_not_tested():
    recordings = files("a", None, 3) + files("b", None, 1)
    split = trial_split([Trial("a", "a-None-2", True), Trial("a", "b-None-0", False)], recordings=recordings)
    assert split.enrolment == {"a": recordings[:2]}


@pytest.mark.parametrize(
    ("trial", "message"),
    [(Trial("s0/0.wav", "s9/0.wav", False), "s9/0.wav"), (Trial("s0/0.wav", "s0/1.wav", False), "listed both")],
)
def test_an_unsound_trial_list_is_refused(tones, trial, message):
    with pytest.raises(InputError, match=message):
        trial_split([Trial("s0/0.wav", "s0/1.wav", True), trial], root=tones)
