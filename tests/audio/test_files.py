import io
import sqlite3
import subprocess
import sys
from contextlib import closing

import numpy as np
import pytest
import soundfile
from media import tone

from earmark.audio import Audio, find_audio, load, write, write_blocks, writing
from earmark.errors import AudioError, LimitError

AUDIO = Audio(tone(), 16_000)


def test_folders_give_their_audio_in_order_and_nothing_else(tmp_path):
    wanted = ["B.WAV", "a.mp3", "sub/c d.m4a", "sub/voicemail"]
    for name in [*wanted, ".DS_Store", "._a.mp3", "notes.txt", "sub/cover.jpg", ".trash/e.wav", "__MACOSX/._B.WAV"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("text")
    soundfile.write(tmp_path / "sub/voicemail", AUDIO.samples, AUDIO.rate, format="WAV")
    (tmp_path / "sub/loop").symlink_to(tmp_path)
    assert list(find_audio([tmp_path])) == [tmp_path / name for name in wanted]


@pytest.mark.parametrize("name", ["voices.db", "voices", "voices.wav"])
@pytest.mark.parametrize("content", ["", "CREATE TABLE speakers (name);"])
def test_scanning_a_folder_leaves_a_store_in_it_locked(tmp_path, name, content):
    with closing(sqlite3.connect(tmp_path / name)) as writer:
        writer.executescript(f"{content} BEGIN EXCLUSIVE")
        assert not (list(find_audio([tmp_path])) and content)
        with pytest.raises(AudioError, match="is a database" if content else "is empty"):
            load(tmp_path / name)
        rival = f"import sqlite3; sqlite3.connect('{name}', timeout=0).execute('BEGIN EXCLUSIVE')"
        assert b"locked" in subprocess.run([sys.executable, "-c", rival], cwd=tmp_path, capture_output=True).stderr


def test_broken_links_stop_nothing_and_those_to_audio_pass(tmp_path):
    for name, target in {"circle": "circle", "circle.wav": "circle.wav", "gone.wav": "nowhere"}.items():
        (tmp_path / name).symlink_to(target)
    (tmp_path / "z.wav").touch()
    assert [path.name for path in find_audio([tmp_path])] == ["circle.wav", "gone.wav", "z.wav"]


def test_named_files_pass_whatever_they_are(tmp_path):
    assert list(find_audio([tmp_path / "gone.txt"])) == [tmp_path / "gone.txt"]


@pytest.mark.parametrize("suffix", [".wav", ".FLAC", ".ogg", ".opus", ".mp3"])
def test_what_is_written_reads_back(tmp_path, suffix):
    file = io.BytesIO()
    write(file, AUDIO, suffix=suffix)
    write(tmp_path / f"a{suffix}", AUDIO)
    for source in (file, tmp_path / f"a{suffix}"):
        assert np.std(load(source).samples - AUDIO.samples) < 0.05


def test_loud_samples_clip_and_do_not_wrap(tmp_path):
    write(tmp_path / "a.wav", Audio([1.5, -1.5], 8000))
    np.testing.assert_allclose(load(tmp_path / "a.wav").samples, [1, -1], atol=1e-4)


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    def failing():
        yield AUDIO.samples
        raise AudioError("the input is damaged")

    (tmp_path / "a.wav").write_text("old")
    with pytest.raises(AudioError, match="damaged"):
        write_blocks(tmp_path / "a.wav", failing(), rate=16_000, channels=1)
    with pytest.raises(AudioError, match=r"choose from \.wav"):
        write(tmp_path / "a.xyz", AUDIO)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("a.wav", "old")]


def test_wav_that_would_outgrow_its_header_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(writing, "MAX_WAV_BYTES", 2 * AUDIO.samples.size)
    write(tmp_path / "fits.wav", AUDIO)
    write_blocks(tmp_path / "long.flac", [AUDIO.samples] * 2, rate=16_000, channels=1)
    with pytest.raises(LimitError, match="flac"):
        write_blocks(tmp_path / "long.wav", [AUDIO.samples] * 2, rate=16_000, channels=1)
    assert not (tmp_path / "long.wav").exists()
