import time

import pytest
from media import encode
from toy import conversation, demo_audio, wav

from earmark import Archive
from earmark.audio import load
from earmark.engines import registry
from earmark.server import Limits

TALK = conversation(("ada", 3), ("cleo", 3), ("ben", 3))


def finished(client, audio):
    job = client.post("/v1/timelines", files={"audio": audio}).json()
    while job["state"] == "running":
        time.sleep(0.02)
        job = client.get(f"/v1/timelines/{job['id']}").json()
    return job


def labels(client, key):
    return [turn["speaker"] for turn in client.get(f"/v1/timelines/{key}").json()["timeline"]["turns"]]


@pytest.fixture
def indexed(serve, model, tmp_path):
    client = serve(engine=registry.create("neural", model), enrolled=["ada"])
    assert client.get("/v1/voices").json() == client.get("/v1/files").json() == []
    (tmp_path / "talk.wav").write_bytes(wav(TALK))
    with Archive(client.voices) as archive:
        archive.index(tmp_path / "talk.wav")
    return client


def test_any_format_is_heard_and_a_bad_one_fails_its_job(client, tmp_path):
    encode(tmp_path / "talk.mka", TALK.samples, 16_000, "ac3", to_rate=48_000)
    key = finished(client, (tmp_path / "talk.mka").read_bytes())["id"]
    heard = load(client.get(f"/v1/timelines/{key}/audio", params={"start_s": 1, "end_s": 3}).content)
    assert heard.duration_s == pytest.approx(2, abs=0.01) and heard.samples.std() > 0.01
    assert client.get(f"/v1/timelines/{key}/audio", params={"end_s": 999}).status_code == 422
    failed = finished(client, ("notes.txt", b"text"))
    assert failed["failure"]["code"] == "bad_audio" and "notes.txt" in failed["failure"]["error"]


def test_uploads_are_erased_on_request_to_make_room_and_with_time(serve):
    client = serve(limits=Limits(meetings=2, kept_s=1.5))
    first, second, third = (f"/v1/timelines/{finished(client, wav(demo_audio('ada', 3, 1)))['id']}" for _ in range(3))
    assert client.delete(second).status_code == 204
    assert [client.get(each).status_code for each in (first, second, third)] == [404, 404, 200]
    time.sleep(1.7)
    assert client.get(third).status_code == 404


def test_naming_a_voice_analyses_nothing_again_and_changes_no_other_label(serve, model, monkeypatch):
    client = serve(engine=registry.create("neural", model), enrolled=())
    key = finished(client, wav(TALK))["id"]
    monkeypatch.setattr(client.voices, "diarize", None)
    for label, name in (("unknown-1", "ada"), ("unknown-2", "cleo")):
        assert client.post(f"/v1/timelines/{key}/enroll", data={"speaker": label, "name": name}).status_code == 200
    assert labels(client, key) == ["ada", "cleo", "unknown-3"]
    assert client.voices.identify(demo_audio("cleo", 1)).speaker == "cleo"
    client.post(f"/v1/timelines/{key}/merge", data={"speaker": "unknown-3", "into": "ada"})
    client.post(f"/v1/timelines/{key}/move", data={"speaker": "ada", "start_s": 0, "end_s": 6})
    assert labels(client, key) == ["unknown-4", "cleo", "ada"]


def test_a_correction_to_an_indexed_file_goes_into_the_index(indexed, tmp_path):
    [file] = indexed.get("/v1/files").json()
    route = f"/v1/timelines/{file['timeline']}"
    _, second, third = indexed.get(route).json()["timeline"]["turns"]
    moved = {"speaker": second["speaker"], "start_s": second["start"], "end_s": second["end"], "to": "ada"}
    assert indexed.post(f"{route}/move", data=moved).status_code == 204
    with Archive(indexed.voices) as archive:
        assert {turn.speaker for turn in archive.timeline(tmp_path / "talk.wav")} == {"ada", third["speaker"]}
    [hit] = indexed.post("/v1/search", data={"speaker": third["speaker"]}).json()
    assert (hit["timeline"], hit["start"], hit["llr"]) == (file["timeline"], third["start"], None)


def test_only_what_was_indexed_is_played(indexed, tmp_path):
    [voice] = indexed.get("/v1/voices").json()
    route = f"/v1/timelines/{voice['sample']['timeline']}/audio"
    assert voice["speaker"] == "ada" and indexed.get(route).status_code == 200
    assert indexed.get(route, params={"path": "talk.wav"}).status_code == 422
    assert indexed.get("/v1/timelines/file-99-0/audio").status_code == 404
    (tmp_path / "talk.wav").write_bytes(wav(demo_audio("ben", 1)))
    assert "has changed" in indexed.get(route).json()["error"]
    with Archive(indexed.voices) as archive:
        archive.index()
    assert indexed.get(route).status_code == 404
