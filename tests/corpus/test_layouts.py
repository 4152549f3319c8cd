import pytest

from earmark.corpus import Recording, read_corpus
from earmark.errors import InputError


def lay_out(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return root


def test_a_folder_per_speaker(tmp_path, caplog):
    names = ["ada/1.wav", "ada/._1.wav", "ada/notes.txt", "zoe\u0308/video/1.m4a", ".DS_Store", "loose.wav"]
    assert read_corpus(lay_out(tmp_path, dict.fromkeys(names, ""))) == [
        Recording(names[0], tmp_path / names[0], "ada"),
        Recording(names[3], tmp_path / names[3], "zoë"),
    ]
    assert "loose.wav" in caplog.text


def test_loose_files_name_nobody(tmp_path):
    with pytest.raises(InputError, match="no folder per speaker"):
        read_corpus(lay_out(tmp_path, {"1.wav": ""}))


def test_a_timit_tree_from_any_level(tmp_path):
    names = [
        "TEST/DR1/FAKS0/SA1.WAV",
        "TEST/DR1/FAKS0/SA1.WAV.wav",
        "TEST/DR1/FAKS0/SA1.PHN",
        "train/dr2/mrab0/si594.wav",
    ]
    lay_out(tmp_path, dict.fromkeys(names, ""))
    assert [(r.id, r.speaker, r.gender) for r in read_corpus(tmp_path)] == [
        (names[0], "FAKS0", "f"),
        (names[3], "mrab0", "m"),
    ]
    assert [r.speaker for r in read_corpus(tmp_path / "TEST")] == ["FAKS0"]


def test_a_kaldi_folder(tmp_path):
    files = {
        "audio/my call.wav": "",
        "data/test/wav.scp": "call audio/my call.wav\r\n",
        "data/test/segments": "u1 call 0.5 2\n\nu2\tcall 2 -1 1\n",
        "data/test/utt2spk": "u1 ada\nu2 ben\n",
        "data/test/spk2gender": "ada f\n",
    }
    path = tmp_path / "audio/my call.wav"
    assert read_corpus(lay_out(tmp_path, files) / "data/test") == [
        Recording("u1", path, "ada", gender="f", start_s=0.5, end_s=2),
        Recording("u2", path, "ben", start_s=2, channel=1),
    ]


def test_a_command_in_wav_scp_is_never_run(tmp_path):
    with pytest.raises(InputError, match="never runs"):
        read_corpus(lay_out(tmp_path, {"wav.scp": f"u1 touch {tmp_path}/ran |\n", "utt2spk": "u1 ada\n"}))
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({}, "cannot read .*utt2spk"),
        ({"utt2spk": "u2 ada"}, "no line for 'u2'"),
        ({"utt2spk": "u1"}, "line 1: 'u1' has no value"),
        ({"utt2spk": "u1 ada\nu1 ben"}, "line 2: .*another value"),
        ({"utt2spk": "u1 ada", "segments": "u1 u1 0"}, "u1 RECORDING START END"),
    ],
)
def test_faults_in_a_kaldi_folder_are_named(tmp_path, files, cause):
    with pytest.raises(InputError, match=cause):
        read_corpus(lay_out(tmp_path, {"wav.scp": "u1 a.wav"} | files))
