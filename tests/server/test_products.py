import json

import numpy as np
import pytest
from toy import demo_audio, wav
from websockets.sync.client import connect

from earmark.errors import InputError

TOKEN, SECOND = "t" * 16, "r" * 16
ADA = wav(demo_audio("ada", 3))


@pytest.mark.parametrize(
    "headers", [{}, {"Content-Type": "audio/wav"}, {"Content-Type": "application/x-www-form-urlencoded"}]
)
def test_a_raw_body_is_the_form_with_its_options_in_the_url(client, headers):
    options = {"among": ["ada", "ben"], "start_s": 0.5, "end_s": 3}
    answer = client.post("/v1/identify", content=iter([ADA[:999], ADA[999:]]), params=options, headers=headers).json()
    assert answer == client.post("/v1/identify", files={"audio": ("the upload", ADA)}, data=options).json()
    assert (answer["speaker"], answer["start"], answer["end"]) == ("ada", 0.5, 3)
    for wrong in ("tpo=1", "among=", "top=1&top=2"):
        assert client.post(f"/v1/identify?{wrong}", content=ADA, headers=headers).status_code == 422
    np.testing.assert_allclose(
        client.post("/v1/embed", content=ADA).json()["embedding"], client.voices.embed(ADA), atol=1e-6
    )


def test_the_second_token_recognises_and_learns_of_nobody_else(serve):
    client = serve(token=TOKEN, recognition_token=SECOND)
    client.headers["Authorization"] = f"Bearer {SECOND}"
    answer = client.post("/v1/identify", content=ADA)
    assert answer.json()["speaker"] == "ada" and "ben" not in answer.text
    assert "ben" not in client.post("/v1/verify?speaker=bem", content=ADA).text
    assert client.post("/v1/identify?learn=true", content=ADA).status_code == 403
    for path, methods in client.get("/openapi.json").json()["paths"].items():
        if path.removeprefix("/v1/") not in (
            "identify",
            "verify",
            "compare",
            "embed",
            "timeline",
            "quality",
            "/health",
        ):
            assert {client.request(method, path).status_code for method in methods} == {403}, path
    headers = {"Authorization": f"Bearer {SECOND}"}
    with connect(client.url.replace("http", "ws") + "/v1/listen", additional_headers=headers, proxy=None) as socket:
        socket.send(ADA[44:])
        socket.send("end")
        messages = list(socket)
    last = json.loads(messages[-1])
    assert (last["final"], last["speaker"], last["start"]) == (True, "ada", 0) and "ben" not in "".join(messages)
    assert last["llr"] == pytest.approx(answer.json()["llr"], abs=0.01)


def test_the_second_token_needs_a_first(serve):
    with pytest.raises(InputError, match="needs another"):
        serve(recognition_token=SECOND)
