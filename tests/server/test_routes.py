import json
from urllib.parse import quote

import numpy as np
import pytest
from toy import ToyEngine, conversation, demo_audio, demo_clip, hiss, wav

from earmark import Audio
from earmark.audio import describe, load
from earmark.dsp.mixing import scaled_noise

SILENCE = wav(Audio(np.zeros(16_000), 16_000))


def upload(name, number):
    return f"{name}{number}.opus", demo_clip(name, number).read_bytes()


def test_the_json_is_the_commands_and_its_enrolments_show_at_once(serve, cli, monkeypatch):
    client = serve(engine="gmm", enrolled=["ben"])
    monkeypatch.chdir(demo_clip("ada", 1).parent)
    store = "--db", client.voices.store.path, "--engine", "gmm"
    first, second = ((f"{number}.opus", demo_clip("ada", number).read_bytes()) for number in (2, 3))
    assert client.post("/v1/identify", files={"audio": second}).json()["speaker"] is None
    assert cli("enroll", "ada", "1.opus", "2.opus", *store).exit_code == 0
    for words, files, form in [
        (["identify", "3.opus", "--top", 1, "--end", 4], {"audio": second}, {"top": 1, "end_s": 4}),
        (
            ["verify", "ada", "3.opus", "--false-accept", 0.1],
            {"audio": second},
            {"speaker": "ada", "false_accept": 0.1},
        ),
        (["compare", "2.opus", "3.opus"], {"first": first, "second": second}, {}),
    ]:
        answer = client.post(f"/v1/{words[0]}", files=files, data=form).json()
        assert answer == json.loads(cli(*words, "--json", *store).stdout)
        assert answer["decision"] == "match"


@pytest.mark.parametrize("name", ["Zoë", "sales/emea", "ada/recordings/1", "50% #1?", "<b>"])
def test_a_speakers_whole_life(client, name):
    url = f"/v1/speakers/{quote(name, safe='')}"
    enrolment = client.post(url, files=[("audio", upload("cleo", 1)), ("audio", upload("cleo", 2))]).json()
    assert (enrolment["speaker"], enrolment["added"], enrolment["recordings"]) == (name, 2, 2)
    first, second = client.get(url).json()
    assert (first["file"], second["file"]) == ("cleo1.opus", "cleo2.opus")
    kept = client.get(f"/v1/recordings/{first['id']}").content
    np.testing.assert_array_equal(load(kept).samples, load(demo_clip("cleo", 1)).samples)
    assert client.delete(f"/v1/recordings/{second['id']}").status_code == 204
    assert client.patch(url, json={"name": f"{name}!"}).status_code == 204
    listed = {each["speaker"]: each["recordings"] for each in client.get("/v1/speakers").json()}
    assert listed == {"ada": 2, "ben": 2, f"{name}!": 1}
    assert client.delete(f"{url}!").status_code == 204
    assert client.get(f"{url}!").json()["code"] == "not_found"


def test_a_doubtful_enrolment_needs_force(client):
    files = {"audio": upload("ben", 3)}
    refusal = client.post("/v1/speakers/ada", files=files)
    assert (refusal.status_code, refusal.json()["code"]) == (422, "enrolment_refused")
    assert "ben3.opus" in refusal.json()["error"]
    assert client.post("/v1/speakers/ada", files=files, data={"force": True}).json()["added"] == 1


def test_a_timeline_is_the_librarys_and_its_turns_can_be_enrolled(client):
    meeting = wav(conversation(("ada", 3), ("cleo", 3), ("ben", 3)))
    timeline = client.post("/v1/timeline", files={"audio": meeting}).json()
    assert timeline["turns"] == [each.to_dict() for each in client.voices.timeline(meeting)]
    assert timeline["duration_s"] == pytest.approx(describe(meeting).duration_s, abs=0.01)
    client.post("/v1/speakers/cleo", files={"audio": meeting}, data={"ranges": "5.5-7,7-9", "force": True})
    assert [each.duration_s for each in client.voices.recordings("cleo")] == [1.5, 2]


def test_a_timeline_as_a_file_with_a_transcript_or_as_one_persons_speech(client):
    files = {"audio": ("talk.wav", wav(conversation(("ada", 3), ("ben", 3))))}
    assert [
        each["share"] for each in client.post("/v1/timeline", files=files, data={"speakers": 1}).json()["summary"]
    ] == [1]
    assert client.post("/v1/timeline", files=files, data={"format": "rttm"}).text.startswith("SPEAKER talk 1 ")
    words = {"transcript": b"1\n00:00:01,000 --> 00:00:02,000\nHello\n"}
    assert client.post("/v1/timeline", files=files | words, data={"format": "txt"}).text == "ada: Hello\n"
    assert "not a transcript" in client.post("/v1/timeline", files=files | {"transcript": b"?"}).json()["error"]
    speech = client.post("/v1/cut", files=files, data={"speaker": "ben", "format": "flac"}).content
    assert speech.startswith(b"fLaC") and client.voices.identify(speech).speaker == "ben"
    assert client.post("/v1/cut", files=files, data={"speaker": "zed"}).status_code == 404


def test_noise_is_added_at_the_snr_asked_for_and_enhancement_takes_some_out(client):
    clean = Audio(demo_audio("ada", 3).samples / 4, 16_000)
    noisy = client.post("/v1/mix", files={"audio": wav(clean)}, data={"snr_db": 3, "kind": "hiss"}).content
    added = load(noisy).samples - clean.samples
    assert scaled_noise(clean.samples, added, 3, rate_hz=16_000, seed=0).std() == pytest.approx(added.std(), rel=0.01)
    enhanced = load(client.post("/v1/enhance", files={"audio": noisy}).content)
    assert (enhanced.samples - clean.samples).std() < added.std() / 2


def test_pictures_and_quality(client):
    tone = np.r_[np.zeros(160_000), np.sin(2 * np.pi * 1000 * np.arange(160_000) / 16_000) / 2]
    files = {"audio": wav(Audio(tone, 16_000))}
    peaks = client.post("/v1/waveform", files=files).json()["peaks"]
    assert (len(peaks), max(peaks[:595]), min(peaks[605:])) == (1200, 0, 1)
    assert np.argmax(client.post("/v1/spectrogram", files=files).json()["levels_db"][-1]) == 27  # the band at 1 kHz
    assert client.post("/v1/quality", files={"audio": upload("ada", 3)}).json()["speech_s"] > 2


AUDIO_ROUTES = ["identify", "verify", "timeline", "enhance", "mix", "quality", "spectrogram", "waveform", "speakers/x"]


def test_bad_audio_is_named_on_every_route(client):
    good = wav(demo_audio("ada", 1))
    for content in (b"", b"plain text", good[:30], good[:20_000], good[:24] + bytes(8) + good[32:]):
        for route in AUDIO_ROUTES:
            form = {"verify": {"speaker": "ada"}, "mix": {"snr_db": 0}}.get(route)
            response = client.post(f"/v1/{route}", files={"audio": ("mine.wav", content)}, data=form)
            assert (response.status_code, response.json()["code"]) == (422, "bad_audio"), route
            assert "mine.wav" in response.json()["error"]


def test_odd_audio_is_never_the_servers_fault(client):
    odd = [SILENCE, wav(Audio(np.ones(7), 8000)), wav(Audio(np.zeros(0), 16_000)), wav(hiss(0, 0.11))]
    for content in odd:
        for route in AUDIO_ROUTES:
            response = client.post(f"/v1/{route}", files={"audio": content}, data={"speaker": "ada", "snr_db": 0})
            assert response.status_code in (200, 422), route
    assert client.post("/v1/identify", files={"audio": SILENCE}).json()["decision"] == "no_speech"


@pytest.mark.parametrize(
    ("method", "path", "request_", "status", "code", "cause"),
    [
        ("POST", "/v1/identify", {}, 422, "bad_input", "audio: Field required"),
        ("POST", "/v1/identify", {"files": {"audio": (None, "a.wav")}}, 422, "bad_input", "audio"),
        ("POST", "/v1/identify", {"files": {"audio": SILENCE}, "data": {"channel": 1}}, 422, "bad_input", "channel 1"),
        ("POST", "/v1/verify", {"files": {"audio": SILENCE}, "data": {"speaker": "eve"}}, 404, "not_found", "eve"),
        ("PATCH", "/v1/speakers/ada", {"json": {"name": "ben"}}, 422, "bad_input", "already"),
        ("GET", "/v1/recordings/99", {}, 404, "not_found", "99"),
        ("GET", "/v1/nothing", {}, 404, "not_found", "Not Found"),
        ("GET", "/v1/identify", {}, 405, "method_not_allowed", "Not Allowed"),
    ],
)
def test_errors_have_a_code_and_a_cause(serve, method, path, request_, status, code, cause):
    response = serve().request(method, path, **request_)
    assert (response.status_code, response.json()["code"]) == (status, code)
    assert cause in response.json()["error"]


def test_an_uncalibrated_network_still_starts_and_enrols(serve):
    client = serve(engine=ToyEngine(calibrated=False))
    assert client.post("/v1/speakers/cleo", files={"audio": upload("cleo", 1)}).status_code == 200
    assert client.post("/v1/identify", files={"audio": upload("ada", 3)}).json()["code"] == "not_calibrated"


def test_health_and_metrics_name_nobody(client):
    assert client.get("/health").json()["engine"] == "toy"
    client.post("/v1/identify", files={"audio": upload("ada", 3)})
    client.get("/v1/speakers/ada")
    metrics = client.get("/metrics").text
    assert 'earmark_decisions_total{decision="match",operation="identify"} 1.0' in metrics
    assert 'earmark_responses_total{operation="list_recordings",status="200"} 1.0' in metrics
    assert "ada" not in metrics


def test_a_noise_sample_of_ones_own_is_used(client):
    clean, noise = Audio(demo_audio("ada", 3).samples / 4, 16_000), hiss(0, demo_audio("ada", 3).duration_s)
    files = {"audio": wav(clean), "noise": wav(noise)}
    noisy = load(client.post("/v1/mix", files=files, data={"snr_db": 10}).content)
    assert np.corrcoef(noisy.samples - clean.samples, noise.samples)[0, 1] > 0.999
    assert "is silent" in client.post("/v1/enhance", files=files | {"noise": SILENCE}).json()["error"]
