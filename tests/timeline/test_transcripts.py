import json

import pytest

from earmark.errors import InputError
from earmark.timeline import Turn
from earmark.timeline.transcripts import Transcript

TURNS = [Turn(0, 3, "ada", 9, True), Turn(3, 8, "<b>en", 9, True)]


@pytest.fixture
def named(tmp_path):
    def name(text, encoding="utf-8"):
        (tmp_path / "words").write_bytes(text.encode(encoding))
        return Transcript(tmp_path / "words").named(TURNS)

    return name


def test_srt_as_windows_saves_it(named):
    srt = (
        "1\n00:00:00,500 --> 00:00:03,500\nHéllo\nthere\n\n"
        "2\n00:00:02,500 --> 00:00:06,000\n<i>Hi</i>\n\n"
        "3\n00:00:06,000 --> 00:00:07,000\n\n"
        "4\n00:00:08,500 --> 00:00:09,000\nBye\n\n"
        "5\n00:00:20,000 --> 00:00:21,000\n[music]\n"
    )
    expected = srt.replace("Héllo", "ada: Héllo").replace("<i>", "‹b›en: <i>").replace("Bye", "‹b›en: Bye")
    assert named(srt.replace("\n", "\r\n"), "utf-8-sig") == expected


def test_webvtt_keeps_its_settings_and_replaces_old_voices(named):
    vtt = "WEBVTT\n\nNOTE kept\n\nfirst\n00:01.000 --> 00:02.000 align:left\n<v S0>Hi\n\n00:04.000 --> 00:05.000\nHo\n"
    assert named(vtt) == vtt.replace("<v S0>", "<v ada>").replace("Ho", "<v &lt;b&gt;en>Ho")


def test_whisper_segments_and_words(named):
    words = [{"word": "a", "start": 1, "end": 2}, {"word": "b", "start": 3.5, "end": 3.5}, {"word": "7"}]
    document = json.loads(named(json.dumps({"language": "en", "segments": [{"start": 0, "end": 4, "words": words}]})))
    assert document["language"] == "en" and document["segments"][0]["speaker"] == "ada"
    assert [word["speaker"] for word in document["segments"][0]["words"]] == ["ada", "<b>en", "ada"]


def test_whisper_cpp_counts_milliseconds(named):
    document = json.loads(named(json.dumps({"transcription": [{"offsets": {"from": 4000, "to": 5000}}]})))
    assert document["transcription"][0]["speaker"] == "<b>en"


@pytest.mark.parametrize("text", ["", "just words", "{", '{"text": "hi"}', '{"segments": [{"start": "x"}]}', "[1]"])
def test_anything_else_is_refused(named, text):
    with pytest.raises(InputError, match="not a transcript"):
        named(text)
