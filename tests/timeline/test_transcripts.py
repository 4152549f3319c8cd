import json

import pytest

from earmark.errors import InputError
from earmark.timeline import Turn
from earmark.timeline.transcripts import Transcript

TURNS = [Turn(0, 3, "ada", 9, True), Turn(3, 8, "<b>en", 9, True), Turn(30, 40, "unknown-3", 0, False)]
WORDS = [("Well", 1, 1.5), ("hello", 1.6, 2.5), ("Hi", 3.5, 4), ("there", 4.1, 5)]
TEXT = 'Well, hello. "Hi there!"'
PARAGRAPHS = 'ada: Well, hello.\n\n<b>en: "Hi there!"\n'
ENTRIES = [{"word": word, "start": start, "end": end} for word, start, end in WORDS]
TOKENS = [{"text": f" {word}", "offsets": {"from": 1000 * start, "to": 1000 * end}} for word, start, end in WORDS]
CHUNKS = [{"text": f" {word}", "timestamp": [start, end if end < 5 else None]} for word, start, end in WORDS]
YOUTUBE = """WEBVTT
Kind: captions

00:00:01.000 --> 00:00:03.990 align:start position:0%
\x20
Well,<00:00:01.600><c> hello.</c><00:00:03.500><c> "Hi</c>

00:00:03.990 --> 00:00:04.000 align:start position:0%
Well, hello. "Hi
\x20

00:00:04.000 --> 00:00:05.000 align:start position:0%
Well, hello. "Hi
there!"
"""
WITH_WORDS = {
    "openai": {"text": TEXT, "words": ENTRIES},
    "openai, both": {"segments": [{"start": 1, "end": 5, "text": TEXT, "tokens": [7]}], "words": ENTRIES},
    "whisperx": {"segments": [{"start": 1, "end": 5, "text": TEXT, "words": ENTRIES}], "word_segments": ENTRIES},
    "null times": {"segments": [{"start": None, "end": None, "text": TEXT, "words": ENTRIES}]},
    "transformers": {"text": TEXT, "chunks": CHUNKS},
    "whisper.cpp": {"transcription": [{"offsets": {"from": 1000, "to": 5000}, "text": TEXT, "tokens": TOKENS}]},
}
DOCUMENTS = {name: json.dumps(each) for name, each in WITH_WORDS.items()} | {"youtube": YOUTUBE}


@pytest.fixture
def named(tmp_path):
    def name(text, encoding="utf-8", form=None):
        (tmp_path / "words").write_bytes(text.encode(encoding, "surrogateescape"))
        return Transcript(tmp_path / "words").named(TURNS, form)

    return name


def srt(*cues):
    return "\n".join(f"{n}\n00:00:{s:02},000 --> 00:00:{s + 1:02},000\n{text}\n" for n, (s, text) in enumerate(cues, 1))


@pytest.mark.parametrize("text", DOCUMENTS.values(), ids=DOCUMENTS)
def test_words_with_times_split_a_cue_and_keep_its_punctuation(named, text):
    assert named(text, form="txt") == PARAGRAPHS
    assert named(named(text, form="vtt"), form="txt") == named(named(text, form="json"), form="txt") == PARAGRAPHS


@pytest.mark.parametrize("form", ["srt", "vtt", "json"])
@pytest.mark.parametrize("text", [*DOCUMENTS.values(), srt((1, "Note: a"), (4, "b"), (20, "c"), (31, "d"))])
def test_naming_twice_changes_nothing(named, text, form):
    once = named(text, form=form)
    assert named(once) == once and "ada" in once


def test_a_name_gives_way_only_to_an_enrolled_one(named):
    before = srt((1, "Al: a"), (20, "Al: b"), (31, "Al: c"), (32, "unknown-7: d"), (33, "[SPEAKER_01]: e"))
    assert named(before) == before.replace("Al: a", "ada: a").replace("-7", "-3")
    segments = [{"start": start, "end": start + 1, "speaker": "Al"} for start in (1, 20, 31)]
    assert [each["speaker"] for each in json.loads(named(json.dumps(segments)))] == ["ada", "Al", "Al"]


def test_no_text_is_taken_for_a_name_and_lost(named):
    assert named(srt((1, "Note: a"))) == srt((1, "Note: a"))
    assert named(srt((1, "Note: a"), (2, "b"))) == srt((1, "ada: Note: a"), (2, "ada: b"))


def test_a_word_without_times_goes_with_its_sentence(named):
    for before, owner in (("in", "ada"), ("so.", "<b>en")):
        words = [{"word": before, "start": 1, "end": 2}, {"word": "1999", "start": None}, ENTRIES[2]]
        assert json.loads(named(json.dumps({"words": words})))["words"][1]["speaker"] == owner


def test_a_word_said_over_an_aside_stays_with_its_speaker():
    turns = [Turn(0, 2.6, "ben", 9, True), Turn(0, 9, "ada", 9, True)]
    assert Transcript(DOCUMENTS["whisperx"].encode()).named(turns, "txt") == f"ada: {TEXT}\n"


@pytest.mark.parametrize(
    ("encoding", "text"),
    [("utf-16", "Café"), ("cp1252", "Où est le café ? C’est déjà l’été."), ("cp1251", "Привет, как дела?")],
)
def test_what_windows_saves_is_decoded(named, encoding, text):
    assert named(srt((1, text)).replace("\n", "\r\n"), encoding) == srt((1, f"ada: {text}"))


def test_a_late_accent_and_any_earlier_name_are_kept(named):
    text = srt((1, "x" * 300_000), (31, "CARL: £5"))
    assert named(text) == text.replace("\nx", "\nada: x")
    assert named(text := srt((31, "Smith, J (host): a"), (32, "007: b"))) == text


def test_whisper_cpps_parts_of_words(named):
    def entries(*texts):
        return [
            {"text": text, "offsets": {"from": 2000 + 500 * n, "to": 2500 + 500 * n}} for n, text in enumerate(texts)
        ]

    assert (
        named(json.dumps({"transcription": entries(" Hel", "lo", " Hi", ".")}), form="txt")
        == "ada: Hello\n\n<b>en: Hi.\n"
    )
    segment = {"text": "你好再见", "offsets": {"from": 2000, "to": 4000}, "tokens": entries(*"你好再见")}
    assert named(json.dumps({"transcription": [segment]}), form="txt") == "ada: 你好\n\n<b>en: 再见\n"


def test_half_a_letter_spoils_nothing_else(named):
    text = '{"transcription": [{"offsets": {"from": 0, "to": 900}, "text": "你好\udce4\udcbd"}]}'
    assert named(text, form="txt") == "ada: 你好\ufffd\n"


def test_text_stays_text_in_another_form(named):
    assert "<v ada>a &lt; b &amp; c\n" in named(srt((1, "<i>a < b</i>\n& c")), form="vtt")


def test_srt_as_windows_saves_it(named):
    before = (
        "1\n00:00:00,500 --> 00:00:03,500\nHéllo\nthere\n\n"
        "2\n00:00:02,500 --> 00:00:06,000\n<i>Hi</i>\n\n"
        "3\n00:00:06,000 --> 00:00:07,000\n\n"
        "4\n00:00:08,500 --> 00:00:09,000\nBye\n\n"
        "5\n00:00:20,000 --> 00:00:21,000\n[music]\n"
    )
    expected = before.replace("Héllo", "ada: Héllo").replace("<i>", "‹b›en: <i>").replace("Bye", "‹b›en: Bye")
    assert named(before.replace("\n", "\r\n"), "utf-8-sig") == expected


def test_webvtt_keeps_its_settings_and_replaces_old_voices(named):
    vtt = "WEBVTT\n\nNOTE kept\n\nfirst\n00:01.000 --> 00:02.000 align:left\n<v S0>Hi\n\n00:04.000 --> 00:05.000\nHo\n"
    assert named(vtt) == vtt.replace("<v S0>", "<v ada>").replace("Ho", "<v &lt;b&gt;en>Ho")


def test_whisper_segments_and_words(named):
    words = [{"word": "a", "start": 1, "end": 2}, {"word": "b", "start": 3.5, "end": 3.5}, {"word": "7"}]
    document = json.loads(named(json.dumps({"language": "en", "segments": [{"start": 0, "end": 4, "words": words}]})))
    assert document["language"] == "en" and document["segments"][0]["speaker"] == "ada"
    assert [word["speaker"] for word in document["segments"][0]["words"]] == ["ada", "<b>en", "<b>en"]


def test_whisper_cpp_counts_milliseconds(named):
    document = json.loads(named(json.dumps({"transcription": [{"offsets": {"from": 4000, "to": 5000}}]})))
    assert document["transcription"][0]["speaker"] == "<b>en"


@pytest.mark.parametrize("text", ["", "just words", "{", '{"text": "hi"}', '{"segments": [{"start": "x"}]}', "[1]"])
def test_anything_else_is_refused(named, text):
    with pytest.raises(InputError, match="not a transcript"):
        named(text)
