"""Nothing spoils a voiceprint, or gives one voice two names, unless it is forced."""

import shutil

import numpy as np
import pytest
from toy import conversation, demo_audio, demo_clip, wav

from earmark import Audio, Recognizer
from earmark.audio import load
from earmark.errors import AudioError, EnrolmentError, InputError, NotFoundError

SILENCE = Audio(np.zeros(32_000), 16_000)


@pytest.fixture(scope="module")
def enrolled(model, tmp_path_factory):
    with Recognizer(tmp_path_factory.mktemp("enrolled") / "voices.db", model=model) as voices:
        voices.enroll_many({name: [demo_clip(name, 1), demo_clip(name, 2)] for name in ("ada", "ben")})
    return voices.store.path


@pytest.fixture
def voices(enrolled, model, tmp_path):
    with Recognizer(shutil.copy(enrolled, tmp_path), model=model) as voices:
        yield voices


def call(left, right):
    return Audio([demo_audio(name, 4, 4).samples for name in (left, right)], 16_000)


def test_two_people_do_not_enrol_as_one(voices):
    talk = conversation(("cleo", 3), ("ben", 3))
    with pytest.raises(EnrolmentError, match="several voices: choose a range or a voice of its timeline"):
        voices.enroll("cleo", talk)
    with pytest.raises(EnrolmentError, match="several voices: choose a channel"):
        voices.enroll("cleo", call("cleo", "ben"))
    voices.enroll("cleo", call("cleo", "ben"), channel=0)
    voices.enroll("cleo", talk, force=True)
    assert [each.quality.several_voices for each in voices.recordings("cleo")] == [False, True]


def test_a_call_is_verified_channel_by_channel(voices):
    results = [voices.verify(name, call("ben", "ada")) for name in ("ada", "ben")]
    assert [(each.accepted, each.channel, each.quality.several_voices) for each in results] == [
        (True, 1, True),
        (True, 0, True),
    ]
    assert "ada is on channel 1" in results[0].advice
    assert not voices.verify("ada", call("ben", "cleo")).accepted
    assert voices.verify("ada", call("ada", "ada")).channel is None


def test_every_verb_says_that_a_mono_call_holds_several_voices(voices):
    talk = conversation(("ada", 3), ("ben", 3))
    for result in (voices.identify(talk), voices.verify("ada", talk), voices.compare(talk, demo_clip("ada", 1))):
        assert result.quality.several_voices and "several voices" in result.advice
    assert voices.verify("ada", demo_clip("ada", 3)).quality.several_voices is False


@pytest.mark.parametrize(("number", "cause"), [(1, "enrolled already, as 'ada'"), (3, "sounds like 'ada'")])
def test_an_enrolled_voice_gets_no_second_name(voices, number, cause):
    with pytest.raises(EnrolmentError, match=cause):
        voices.enroll("eve", demo_clip("ada", number))
    assert voices.enroll("eve", demo_clip("ada", number), force=True).added == 1


def test_a_bulk_enrolment_reports_a_voice_that_comes_twice(voices):
    first, second = voices.enroll_many({"cleo": [demo_clip("cleo", 1)], "chloe": [demo_clip("cleo", 2)]})
    assert (first.added, second.added) == (1, 0)
    assert "sounds like 'cleo'" in str(second.refused[0].error)


@pytest.mark.parametrize("name", ["ann lee", "Ann  Lee", "Ann\xa0Lee", "Ann_Lee", "Ann Lee\u200b"])
def test_a_name_that_reads_like_another_is_refused_and_suggests_it(voices, name):
    voices.rename("ada", "Ann Lee")
    with pytest.raises(EnrolmentError, match="reads like 'Ann Lee'"):
        voices.enroll(name, demo_clip("cleo", 1))
    with pytest.raises(InputError, match="reads like 'Ann Lee'"):
        voices.rename("ben", name)
    with pytest.raises(NotFoundError, match="is it 'Ann Lee'"):
        voices.forget(name)
    voices.rename("Ann Lee", name)


def test_a_refused_name_hides_no_other_refusal(voices):
    with pytest.raises(EnrolmentError, match=r"reads like 'ada'.*clearly not the voice"):
        voices.enroll("Ada", demo_clip("cleo", 1), demo_clip("cleo", 2), demo_clip("ben", 3))


def test_a_short_call_holds_two_voices_too(voices):
    with pytest.raises(EnrolmentError, match="several voices"):
        voices.enroll("cleo", call("cleo", "ben"), end_s=2)


def test_a_timeline_enrols_all_of_its_labels_or_none(voices, cli, model):
    voices.forget("ben")
    talk, words = wav(conversation(("ben", 3), ("cleo", 3))), ["--db", voices.store.path, "--model", model]
    done = cli("timeline", "-", "--enroll", "unknown-1=ben", "--enroll", "unknown-2=ada", *words, stdin=talk)
    assert "unknown-2: the audio is clearly not" in done.stderr
    assert [each.name for each in voices.speakers()] == ["ada"]


def test_merging_leaves_one_speaker_with_every_recording_once(voices, cli):
    voices.enroll("Ada L", demo_clip("ada", 2), demo_clip("ada", 3), force=True)
    assert voices.identify(demo_clip("ada", 4)).reason in ("between_two", None)
    assert cli("speakers", "merge", "Ada L", "ada", "--db", voices.store.path).exit_code == 0
    assert [(each.name, each.recordings) for each in voices.speakers()] == [("ada", 3), ("ben", 2)]
    assert voices.identify(demo_clip("ada", 4)).speaker == "ada"
    assert b"Ada L" not in voices.store.path.read_bytes()
    with pytest.raises(InputError, match="themselves"):
        voices.merge("ada", " ada")


def test_a_timeline_does_not_give_an_enrolled_voice_a_second_name(voices, cli, model):
    talk = wav(conversation(("ada", 3), ("ben", 3)))
    done = cli("timeline", "-", "--enroll", "ada=eve", "--db", voices.store.path, "--model", model, stdin=talk)
    assert (done.exit_code, "speakers rename" in done.stderr, len(voices.speakers())) == (2, True, 2)


@pytest.mark.parametrize("sound", ["train/music-hyde", "test/music", "test/restaurant", "test/tram"])
def test_music_and_noise_are_no_speaker(voices, shared, sound):
    with pytest.raises(EnrolmentError, match=r"no speech|no clear voice"):
        voices.enroll("zed", load(shared / f"data/noise/{sound}.opus", end_s=40))


def test_short_clips_of_another_enrolled_person_are_refused(voices):
    for number in (3, 4, 5):
        with pytest.raises(EnrolmentError, match="sounds like 'ben'"):
            voices.enroll("ada", demo_clip("ben", number), start_s=1, end_s=2)


def test_every_refusal_of_a_batch_is_reported(voices, cli, model):
    with pytest.raises(EnrolmentError, match=r"no speech.*clearly not") as caught:
        voices.enroll("ada", SILENCE, demo_clip("ada", 3), demo_clip("cleo", 1))
    assert [each.file for each in caught.value.refused] == ["the audio", str(demo_clip("cleo", 1))]
    with pytest.raises(AudioError, match=r"no speech.*not audio"):
        voices.enroll("ada", SILENCE, b"text")
    done = cli("enroll", "ada", demo_clip("ben", 3), demo_clip("cleo", 1), "--db", voices.store.path, "--model", model)
    assert done.stderr.count("error: ") == 2
