import io

import numpy as np
import pytest
from toy import ToyEngine, demo_audio, demo_clip, hiss

import earmark
from earmark import Audio, Recognizer
from earmark.audio import load, write
from earmark.corpus import Recording
from earmark.engines import registry
from earmark.enrolment.enroller import RECORDINGS_PER_COMMIT
from earmark.errors import AudioError, CalibrationError, EnrolmentError, InputError, NotFoundError

SILENCE = Audio(np.zeros(32_000), 16_000)


@pytest.fixture
def empty(tmp_path):
    with Recognizer(tmp_path / "voices.db", engine=ToyEngine()) as recognizer:
        yield recognizer


@pytest.fixture
def voices(empty):
    for name in ("ada", "ben"):
        empty.enroll(name, demo_audio(name, 1), demo_audio(name, 2))
    return empty


def test_a_known_voice_a_stranger_and_silence(voices):
    results = [voices.identify(each) for each in (demo_clip("ben", 3), demo_clip("cleo", 3), SILENCE)]
    assert [(each.decision, each.speaker) for each in results] == [
        ("match", "ben"),
        ("unknown", None),
        ("no_speech", None),
    ]
    assert results[0].to_dict().keys() >= {"decision", "speaker", "llr", "engine", "candidates", "quality"}


def test_verification(voices):
    clips = demo_audio("ada", 3), demo_audio("ben", 3), SILENCE
    assert [voices.verify("ada", each).to_dict()["accepted"] for each in clips] == [True, False, False]
    with pytest.raises(NotFoundError):
        voices.verify("eve", clips[0])


def test_a_channel_and_a_time_range_can_be_chosen(voices):
    ada, ben = (demo_audio(name, 3, 3).samples for name in ("ada", "ben"))
    call = Audio([np.r_[ada, ben], np.r_[ben, ada]], 16_000)
    assert [voices.identify(call, channel=channel, start_s=3).speaker for channel in (0, 1)] == ["ben", "ada"]
    assert voices.verify("ben", call, channel=1, end_s=3).accepted
    voices.enroll("ben", call, channel=0, start_s=3)
    np.testing.assert_array_equal(voices.recordings("ben")[-1].load().samples, ben)


def test_many_clips_give_what_single_ones_give_and_errors_keep_their_place(voices):
    clips = [demo_audio("ada", 3), b"text", demo_audio("ben", 3)]
    first, error, last = voices.identify_many(clips, return_errors=True)
    assert [first, last] == [voices.identify(clips[0]), voices.identify(clips[2])]
    assert isinstance(error, AudioError)
    with pytest.raises(AudioError):
        list(voices.identify_many(clips))


def test_enrolling_the_same_sound_twice_changes_nothing(empty):
    wav = io.BytesIO()
    write(wav, demo_audio("ada", 1))
    first = empty.enroll("ada", wav.getvalue(), load(wav))
    assert (first.added, first.repeated) == (1, 1)
    assert 2 < first.speech_s <= demo_audio("ada", 1).duration_s
    before = empty.store.path.read_bytes()
    again = empty.enroll("ada", wav)
    assert (again.added, again.repeated, again.speech_s) == (0, 1, first.speech_s)
    assert empty.store.path.read_bytes() == before


@pytest.mark.parametrize(
    ("doubtful", "cause"), [(SILENCE, "no speech"), (demo_clip("ben", 3), "clearly not the voice")]
)
@pytest.mark.parametrize("enrolled_before", [False, True])
def test_a_doubtful_clip_refuses_the_whole_enrolment_unless_forced(empty, doubtful, cause, enrolled_before):
    if enrolled_before:
        empty.enroll("ada", demo_audio("ada", 1))
    clips = doubtful, demo_audio("ada", 2), demo_audio("ada", 3)
    with pytest.raises(EnrolmentError, match=cause):
        empty.enroll("ada", *clips)
    assert empty.store.path.exists() == enrolled_before
    assert empty.enroll("ada", *clips, force=True).added == 3


def test_bulk_enrolment_keeps_the_good_and_names_the_bad(tmp_path):
    reports = []
    voices = Recognizer(tmp_path / "voices.db", engine=ToyEngine(), progress=lambda *report: reports.append(report))
    ada, ben, nobody = voices.enroll_many(
        {
            "ada": [demo_clip("ada", 1), demo_clip("ben", 1), demo_clip("ada", 2)],
            "ben": [Recording("b", demo_clip("ben", 2), "ben", end_s=3), tmp_path / "absent.wav"],
            "nobody": [SILENCE],
        }
    )
    assert [(each.added, each.recordings) for each in (ada, ben, nobody)] == [(2, 2), (1, 1), (0, 0)]
    assert [each.file for each in ada.refused + ben.refused] == [str(demo_clip("ben", 1)), str(tmp_path / "absent.wav")]
    assert [(each.file, each.duration_s) for each in voices.recordings("ben")] == [("2.opus", 3)]
    assert voices.gallery().names == ("ada", "ben")
    assert reports == [("Enrolling", done, 6) for done in range(1, 7)]


def test_bulk_enrolment_works_whether_or_not_its_result_is_read(empty):
    held = []
    empty.enroll_many(
        {"ada": [hiss(0)], "ben": [hiss(1)]}, force=True, on_saved=lambda _: held.append(len(empty.speakers()))
    )
    assert held == [1, 2]


def test_a_speaker_with_more_recordings_than_one_commit_takes(empty):
    clips = [hiss(seed) for seed in range(RECORDINGS_PER_COMMIT + 2)]
    (enrolment,) = empty.enroll_many({"ada": [*clips, clips[0]]}, force=True)
    assert (enrolment.added, enrolment.repeated, enrolment.recordings) == (len(clips), 1, len(clips))


def test_a_long_recording_is_kept_whole_and_analysed_in_part(empty, monkeypatch):
    for module in ("earmark.enrolment.enroller", "earmark.gallery.stored"):
        monkeypatch.setattr(f"{module}.ANALYSED_S", 12)
    long, heard_s = Audio(np.tile(demo_audio("ada", 1).samples, 10), 16_000), []
    statistics = ToyEngine.statistics
    monkeypatch.setattr(
        ToyEngine, "statistics", lambda self, clip: heard_s.append(len(clip.samples) / 16_000) or statistics(self, clip)
    )
    assert empty.enroll("ada", long, force=True).speech_s == pytest.approx(33, rel=0.2)
    np.testing.assert_array_equal(empty.recordings("ada")[0].load().samples, long.samples)
    Recognizer(empty.store.path, engine=ToyEngine("toy/2")).gallery()
    assert heard_s == [12, 12]


def test_managing_speakers_loads_no_model(voices, tmp_path):
    manager = Recognizer(voices.store.path, model=tmp_path / "absent.onnx")
    manager.rename("ada", "eve")
    manager.forget("ben")
    assert [each.name for each in manager.speakers()] == ["eve"]


def test_compare_touches_no_store(monkeypatch, tmp_path):
    monkeypatch.setenv("EARMARK_DB", str(tmp_path / "voices.db"))
    assert earmark.compare(demo_clip("ada", 1), demo_clip("ada", 2), engine="gmm").accepted
    assert not Recognizer(engine="gmm").compare(demo_clip("ada", 1), demo_clip("ben", 2)).accepted
    assert not (tmp_path / "voices.db").exists()


@pytest.mark.parametrize(
    "mistake",
    [
        lambda voices: Recognizer(engine="best"),
        lambda voices: Recognizer(false_accept=1),
        lambda voices: Recognizer(false_accept=float("nan")),
        lambda voices: voices.identify(SILENCE, false_accept=1e-320),
        lambda voices: voices.enroll("ada"),
        lambda voices: voices.enroll_many({"ada": "a.wav"}),
        lambda voices: voices.identify(SILENCE, top=0),
        lambda voices: voices.identify_many("a.wav"),
    ],
)
def test_mistaken_arguments(voices, mistake):
    with pytest.raises(InputError):
        mistake(voices)


def test_a_saved_calibration_decides_for_that_engine_only(voices):
    def decided(recognizer):
        result = recognizer.identify(demo_audio("ada", 3))
        return result.calibration, result.llr

    other_process, other_engine = (Recognizer(voices.store.path, engine=ToyEngine()) for _ in range(2))
    other_engine.engine.name = other_engine.engine.key = "another"
    shipped = decided(other_process)
    voices.save_calibration(registry.create("gmm").calibration)
    origin, llr = decided(other_process)
    assert (origin, shipped[0]) == ("own", "shipped") and llr != shipped[1]
    assert decided(other_engine) == shipped
    voices.save_calibration(None)
    assert decided(other_process) == shipped


def test_a_calibration_that_no_longer_fits_is_kept_and_says_how_to_refit_it(voices, caplog):
    voices.save_calibration(registry.create("gmm").calibration)
    upgraded = Recognizer(voices.store.path, engine=ToyEngine("toy/2"))
    assert [upgraded.identify(demo_audio("ada", 3)).calibration for _ in range(2)] == ["shipped"] * 2
    assert ["earmark calibrate CORPUS" in each for each in caplog.messages] == [True]
    assert voices.identify(demo_audio("ada", 3)).calibration == "own"


def test_an_unknown_network_says_what_it_needs_and_then_calibrates_from_the_store(tmp_path, monkeypatch):
    fitted_on = []

    def fit_calibration(engine, recordings, progress):
        fitted_on.append([each.speaker for each in recordings])
        return registry.create("gmm").calibration

    monkeypatch.setattr("earmark.training.calibration.fit_calibration", fit_calibration)
    voices = Recognizer(tmp_path / "voices.db", engine=ToyEngine(calibrated=False))
    voices.enroll("ada", demo_audio("ada", 1))
    with pytest.raises(CalibrationError, match="enrol 10 speakers with 3 recordings each"):
        voices.identify(demo_audio("ada", 2))
    voices.enroll_many({f"s{i}": [hiss(3 * i + k) for k in range(3)] for i in range(10)}, force=True)
    for recognizer in (voices, Recognizer(voices.store.path, engine=ToyEngine(calibrated=False))):
        assert recognizer.identify(demo_audio("ada", 2)).candidates
    assert fitted_on == [[f"s{i}" for i in range(10) for _ in range(3)]]
