import numpy as np
from toy import GOOD, ToyEngine, profile

from earmark.gallery import Gallery
from earmark.quality import Quality
from earmark.timeline import Diarization, Segment, turns_of
from earmark.timeline.clustering import Count

ADA, BEN, STRANGER = np.eye(3)


def labels(*heard, enrolled=("ada", "ben"), count=Count()):  # noqa: B008
    """From each segment's voice, embedding and seconds of speech."""
    people = {"ada": profile(ADA), "ben": profile(BEN)}
    gallery = Gallery(ToyEngine(), enrolled, [people[name] for name in enrolled])
    found = [
        Segment(10 * at, 10 * at + 5, profile(vector).arrays if speech_s else {}, Quality(speech_s, 20, 8000), voice)
        for at, (voice, vector, speech_s) in enumerate(heard)
    ]
    return [turn.speaker for turn in turns_of(Diarization(found, count), gallery)]


def test_a_short_turn_takes_the_name_of_its_voice_unless_it_denies_it():
    assert labels((0, ADA, 4), (0, ADA + 2.2 * STRANGER, 1), (0, STRANGER, 1)) == ["ada", "ada", "unknown-1"]


def test_one_lucky_segment_does_not_name_a_stranger():
    assert labels((0, STRANGER, 4), (0, ADA, 1)) == ["unknown-1"] * 2


def test_overlapped_speech_earns_no_name_but_keeps_its_voices():
    assert labels((0, ADA, 4), (1, BEN, 0), (0, BEN, 0)) == ["ada", "unknown-2", "ada"]


def test_enrolling_someone_changes_no_other_label():
    heard = (0, ADA, GOOD.speech_s), (1, BEN, 3), (2, STRANGER, 3)
    assert labels(*heard, enrolled=()) == ["unknown-1", "unknown-2", "unknown-3"]
    assert labels(*heard, enrolled=("ada",)) == ["ada", "unknown-2", "unknown-3"]


def test_two_voices_of_one_person_share_the_name_unless_two_people_are_wanted():
    heard = (0, ADA + STRANGER, 4), (1, ADA, 4)
    assert labels(*heard) == ["ada", "ada"]
    assert labels(*heard, count=Count(2, 2)) == ["unknown-1", "ada"]
