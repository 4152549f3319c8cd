import dataclasses
import unicodedata

import numpy as np
import pytest

from earmark.audio import Audio, write
from earmark.corpus import Recording, read_corpus
from earmark.errors import InputError

CLEAN = "path,speaker,role,gender,age\naudio/a.wav,zoë,enroll,f,30\naudio/b c.wav,007,test,m,\n"


@pytest.fixture
def read(tmp_path):
    (tmp_path / "audio").mkdir()
    for name in ("a.wav", "b c.wav"):
        write(tmp_path / "audio" / name, Audio(np.tile([0.25, 0.5], (32_000, 1)), 16_000))

    def read(text, encoding="utf-8"):
        (tmp_path / "manifest.csv").write_bytes(text.encode(encoding))
        return read_corpus(tmp_path / "manifest.csv")

    return read


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("/", "\\"),
        CLEAN.replace("\n", "\n,,,,\n\n"),
        CLEAN.replace("\n", ",,\n"),
        "Voices, March;;\n\n" + CLEAN.replace(",", ";"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace("path,speaker,role", "File Name,Speaker_ID,ROLE").replace("enroll,f", "Enrol,Female"),
        CLEAN.replace("audio/a.wav", '"Audio/A.WAV"'),
        unicodedata.normalize("NFD", CLEAN),
        CLEAN.replace("30\n", "30\npath,speaker,role,gender,age\n"),
    ],
)
def test_manifests_as_people_save_them(read, tmp_path, text):
    assert [dataclasses.replace(each, id=each.id.lower()) for each in read(text)] == [
        Recording("audio/a.wav", tmp_path / "audio/a.wav", "zoë", "enroll", "f", 30),
        Recording("audio/b c.wav", tmp_path / "audio/b c.wav", "007", "test", "m", None),
    ]


def test_absolute_paths_no_roles_and_the_folder_stands_for_its_manifest(read, tmp_path):
    (recording,) = read(f"speaker,path\nada,{tmp_path}/audio/a.wav\n")
    assert (recording.path, recording.role) == (tmp_path / "audio/a.wav", None)
    assert read_corpus(tmp_path) == [recording]


def test_times_and_channels_choose_part_of_a_file(read):
    first, second = read("path;speaker;start;end;channel\naudio/a.wav;ada;0,5;0:01.5;1\naudio/a.wav;ben;;1;0\n")
    assert first.id != second.id
    assert (first.start_s, first.end_s, first.channel) == (0.5, 1.5, 1)
    np.testing.assert_array_equal(first.load().samples, np.full(16_000, 0.5))
    assert len(second.load(8000).samples) == 8000


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no header row"),
        ("a.wav,ada\n", "no header row with the columns 'path' and 'speaker'"),
        ("path,speaker\n", "holds no recordings"),
        ("Title\npath,speaker\na.wav,ada\nb.wav,\n", "line 4: the speaker is missing"),
        ("path,speaker,role\na.wav,ada,train\n", "line 2: the role 'train'"),
        ("path,speaker\na.wav,Lovelace, Ada\n", "line 2: more cells"),
        ('path,speaker\na.wav,"ada\nb.wav,ben\n', "quote is not closed"),
        ('path,speaker,start\na.wav,ada,"1,500"\n', "'1,500' is not a time"),
        ("path,speaker,channel\na.wav,ada,left\n", "channel 'left'"),
    ],
)
def test_what_is_ambiguous_is_refused_with_the_cause(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_other_encodings_say_how_to_save(read, encoding):
    with pytest.raises(InputError, match="CSV UTF-8"):
        read(CLEAN, encoding)
