import os
import shutil

import numpy as np
import pytest
import soundfile

import earmark
from earmark import demo
from earmark.corpus import Recording, Trial, read_corpus
from earmark.errors import InputError
from earmark.evaluation import EngineFamily, Split, conditions, make_split, run, systems, trial_split


def matrices(scores):
    return np.array([scores.matrix(system, each.name) for system in scores.systems for each in scores.conditions])


def test_scores_and_decisions_are_those_of_identify(tmp_path, monkeypatch):
    voices = {name: [Recording(p.name, p, name) for p in demo.clips(name)[:2]] for name in ("ada", "ben", "cleo")}
    split = Split([], {name: voices[name][:1] for name in ("ada", "ben")}, [each[1] for each in voices.values()])
    analysed, analyse = [], systems.analyse
    monkeypatch.setattr(systems, "analyse", lambda samples, **how: analysed.append(1) or analyse(samples, **how))
    families = [EngineFamily("gmm"), EngineFamily("gmm", false_accept=0.5)]
    families[1].systems = ("lenient",)
    scores = run(split, conditions(), families, folder=tmp_path)
    assert len(analysed) == 5
    with earmark.Recognizer(tmp_path / "voices.db", engine="gmm") as recognizer:
        for name, (recording,) in split.enrolment.items():
            recognizer.enroll(name, recording.path)
        results = [recognizer.identify(each.path) for each in split.tests]
    expected = [[each.llr for each in sorted(result.candidates, key=lambda c: c.speaker)] for result in results]
    np.testing.assert_allclose(scores.matrix("gmm", "clean"), expected, atol=1e-3)
    assert [[*split.speakers, None][each] for each in scores.read("gmm", "clean")[1]] == [r.speaker for r in results]


def test_a_clip_without_speech_gets_no_score_and_no_name(tmp_path):
    soundfile.write(tmp_path / "silent.wav", np.zeros(16_000), 16_000)
    enrolment = {name: [Recording(name, demo.clips(name)[0], name)] for name in ("ada", "ben")}
    split = Split([], enrolment, [Recording("silent", tmp_path / "silent.wav", "ada")])
    values, named = run(split, conditions(room=True), [EngineFamily("gmm")], folder=tmp_path).read("gmm", "room")
    assert (values.tolist(), named.tolist()) == ([-np.inf, -np.inf], [-1])


def test_an_interrupted_run_resumes_and_ends_like_an_unbroken_one(split, hiss, spectra, tmp_path, monkeypatch):
    monkeypatch.setenv("EARMARK_THREADS", "1")
    heard = conditions(noises=[hiss], snrs_db=[0])
    with pytest.raises(KeyboardInterrupt):
        run(split, heard, [spectra(stop_after=8)], folder=tmp_path / "broken")
    resumed, reports = spectra(), []
    scores = run(split, heard, [resumed], folder=tmp_path / "broken", progress=lambda *each: reports.append(each))
    assert (len(resumed.enrolled), len(resumed.heard)) == (0, 2 * len(split.tests) - 8)
    assert reports[1:] == [("Scoring", done, 10) for done in range(4, 11)]
    monkeypatch.setenv("EARMARK_THREADS", "3")
    np.testing.assert_array_equal(matrices(scores), matrices(run(split, heard, [spectra()], folder=tmp_path / "whole")))
    assert (tmp_path / "whole" / "progress.db").stat().st_mode & 0o077 == 0


def overwrite(path):
    """The same size and modification time, but other samples."""
    before, (samples, rate) = path.stat(), soundfile.read(path)
    soundfile.write(path, np.random.default_rng(5).normal(0, 0.1, len(samples)), rate)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize(
    ("change", "enrolled", "heard"),
    [
        ("nothing", 0, 0),
        ("test file", 0, 2),
        ("enrolment file", 1, 20),
        ("noise file", 0, 10),
        ({"seed": 1}, 0, 10),
        ({"level": "whole"}, 0, 10),
        ({"snrs_db": [0, 5]}, 0, 10),
        ("gallery", 0, 20),
        ("system", 8, 20),
        ("line", 8, 20),
    ],
)
def test_only_what_a_change_touches_is_computed_again(change, enrolled, heard, split, hiss, spectra, tmp_path):
    settings = {"noises": [hiss], "snrs_db": [0]}
    run(split, conditions(**settings), [spectra()], folder=tmp_path / "kept")
    files = {"test file": split.tests[0].path, "enrolment file": split.enrolment[split.speakers[0]][0].path}
    if isinstance(change, dict):
        settings |= change
    elif change.endswith("file"):
        overwrite(files.get(change, hiss))
    elif change == "gallery":
        split = Split([], dict(reversed(split.enrolment.items())), split.tests)
    family = spectra("other" if change == "system" else "spectra")
    kept = run(split, conditions(**settings), [family], folder=tmp_path / "kept", line=change == "line")
    assert (len(family.enrolled), len(family.heard)) == (enrolled, heard)
    fresh = run(split, conditions(**settings), [family], folder=tmp_path / "fresh", line=change == "line")
    np.testing.assert_allclose(matrices(kept), matrices(fresh), atol=1e-6)


def test_mixing_does_not_depend_on_where_the_corpus_lies(tones, hiss, spectra, tmp_path):
    heard = conditions(noises=[hiss], snrs_db=[0], telephone=True, room=True, channel_snr_db=10)
    assert [each.name for each in heard] == ["clean", "0 dB", "telephone 10 dB", "room 10 dB"]
    first, second = (
        matrices(run(make_split(read_corpus(folder)), heard, [spectra()], folder=tmp_path / "out"))
        for folder in (tones, shutil.copytree(tones, tmp_path / "moved"))
    )
    np.testing.assert_array_equal(first, second)
    assert len(np.unique(first[:4, 0, 0])) == 4


def test_a_trial_list_scores_just_its_trials(tones, spectra, tmp_path):
    listed = [
        Trial("s0/0.wav", "s1/2.wav", False),
        Trial("s1/0.wav", "s1/2.wav", True),
        Trial("s0/0.wav", "s0/2.wav", True),
    ]
    scores = run(trial_split(listed, root=tones), conditions(), [spectra()], folder=tmp_path)
    whole = make_split(read_corpus(tones), enrol_files=1, strangers=0)
    rows = [[each.id for each in whole.tests].index(trial.test) for trial in listed]
    expected = run(whole, conditions(), [spectra()], folder=tmp_path).matrix("near", "clean")[rows, [0, 1, 0]]
    np.testing.assert_allclose(scores.read("near", "clean")[0], expected, atol=1e-6)


def test_a_missing_file_is_reported_before_any_work(split, spectra, tmp_path):
    split.tests[-1].path.unlink()
    with pytest.raises(earmark.EarmarkError, match=r"3\.wav: No such file"):
        run(split, conditions(), [spectra()], folder=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_silent_noise_is_refused(split, hiss, spectra, tmp_path):
    soundfile.write(hiss, np.zeros(8000), 16_000)
    with pytest.raises(InputError, match=r"hiss\.wav is silent"):
        run(split, conditions(noises=[hiss], snrs_db=[0]), [spectra()], folder=tmp_path)
