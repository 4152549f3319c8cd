"""What programs around earmark rely on: embeddings, `among`, manifests, CSV and pickles."""

import csv
import json
import multiprocessing
import pickle
from pathlib import Path

import numpy as np
import pytest

import earmark
from earmark.errors import InputError, NotFoundError


@pytest.fixture
def run(cli, workspace, model, monkeypatch):
    monkeypatch.setenv("EARMARK_MODEL", str(model))
    assert cli("enroll", "--from", "speakers.csv").exit_code == 0
    return cli


def rows(done):
    return list(csv.DictReader(done.stdout.splitlines()))


def test_embeddings_are_the_same_in_every_form_and_silence_has_none(run):
    files = "ada1.wav", "ada2.wav", "ben1.wav"
    records = [json.loads(line) for line in run("embed", *files, "--json").stdout.splitlines()]
    run("embed", *files, "-o", "all.npy")
    matrix, kaldi = (
        np.load("all.npy"),
        [line.split() for line in run("embed", *files, "--format", "kaldi").stdout.splitlines()],
    )
    own = earmark.Recognizer().embed("ada1.wav")
    for vector in (records[0]["embedding"], np.array(kaldi[0][2:-1], float), own):
        np.testing.assert_allclose(vector, matrix[0], atol=1e-6)
    assert (kaldi[0][:2], records[0]["model"]) == (["ada1", "["], own.model)
    assert matrix[0] @ matrix[0] == pytest.approx(1) and matrix[0] @ matrix[1] > matrix[0] @ matrix[2] + 0.3
    failed = run("embed", "ada1.wav", "noise.wav", "-o", "some.npy")
    assert failed.exit_code == 2 and "no speech" in failed.stderr and not Path("some.npy").exists()


def test_among_is_a_store_of_those_speakers_alone(run):
    with earmark.Recognizer() as voices:
        limited = voices.identify("ada4.wav", among=["ada"])
        assert limited.threshold < voices.identify("ada4.wav").threshold
        assert rows(run("identify", "ada4.wav", "--among", "ben", "--format", "csv"))[0]["decision"] == "unknown"
        for among, error in (([], InputError), (["eve"], NotFoundError)):
            with pytest.raises(error):
                voices.identify("ada4.wav", among=among)
        voices.forget("ben")
        assert voices.identify("ada4.wav") == limited


def test_a_manifest_gives_claims_channels_and_ranges_and_results_repeat_them(run):
    Path("calls.csv").write_text(
        "path,speaker,channel,start,end\nstereo.wav,ben,1,0.5,3\nada4.wav,ben,,,\n=x.wav,ada,,,\n"
    )
    done = run("verify", "--from", "calls.csv", "--format", "csv")
    first, second, third = rows(done)
    assert [first[each] for each in ("claimed", "accepted", "channel", "start", "end")] == [
        "ben",
        "True",
        "1",
        "0.5",
        "3.0",
    ]
    assert (done.exit_code, second["accepted"], bool(third["error"])) == (2, "False", True)
    Path("bare.csv").write_text("path;end\nada4.wav;3\n")
    assert [
        (each["speaker"], each["end"]) for each in rows(run("identify", "--from", "bare.csv", "--format", "csv"))
    ] == [("ada", "3.0")]
    assert [run("verify", "ada", "ada4.wav", other).exit_code for other in ("call.wav", "ben4.wav")] == [0, 1]
    run("index", "ada4.wav")
    assert Path(rows(run("search", "ada", "--format", "csv"))[0]["file"]).name == "ada4.wav"


def test_a_recognizer_travels_as_its_settings(run):
    with earmark.Recognizer(false_accept=0.001) as voices, multiprocessing.get_context("spawn").Pool(1) as pool:
        expected = voices.identify("ada4.wav")
        assert len(pickle.dumps(voices)) < 1000 and pool.map(voices.identify, ["ada4.wav"]) == [expected]
    assert all(getattr(earmark, name).__name__ == name for name in earmark.__all__)
