import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from toy import ToyEngine, demo_audio

from earmark import Audio, Recognizer, audio
from earmark.archive import Archive, scanning
from earmark.errors import InputError, NotFoundError, StoreError
from earmark.store.encoding import decode_profile


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "recordings"
    (folder / "deep").mkdir(parents=True)
    for path, name in (("ada.wav", "ada"), ("deep/ben.wav", "ben"), ("cleo.wav", "cleo")):
        audio.write(folder / path, demo_audio(name, 2))
    return folder


@pytest.fixture
def voices(tmp_path):
    with Recognizer(tmp_path / "voices.db", engine=ToyEngine()) as voices:
        yield voices


@pytest.fixture
def archive(voices):
    with Archive(voices) as archive:
        yield archive


@pytest.fixture
def scanned(monkeypatch):
    """The names of the files that get decoded for the index."""
    names, segments = [], scanning.segments

    def noting(path, *arguments, **options):
        names.append(Path(path).name)
        return segments(path, *arguments, **options)

    monkeypatch.setattr(scanning, "segments", noting)
    return names


def found(archive, name):
    return {Path(hit.file).name for hit in archive.search_like(demo_audio(name, 2))}


def counts(update):
    return {kind: number for kind, number in update.to_dict().items() if number}


def test_someone_enrolled_after_the_scan_is_found_without_the_recordings(archive, voices, folder):
    before = {path: (path.stat().st_ctime_ns, path.read_bytes()) for path in folder.rglob("*.*")}
    assert counts(archive.index(folder)) == {"new": 3}
    assert {path: (path.stat().st_ctime_ns, path.read_bytes()) for path in folder.rglob("*.*")} == before
    assert archive.path.stat().st_mode & 0o077 == 0
    assert not voices.store.path.exists()
    shutil.rmtree(folder)
    voices.enroll("ben", demo_audio("ben", 1), demo_audio("ben", 3))
    assert {hit.file for hit in archive.search("ben")} == {str(folder / "deep/ben.wav")}


def test_a_second_scan_notices_new_changed_deleted_and_unreadable_files(archive, folder, scanned):
    archive.index(folder)
    scanned.clear()
    assert counts(archive.index(folder / "deep" / "..")) == {"unchanged": 3}
    assert scanned == []
    shutil.copy(folder / "ada.wav", folder / "cleo.wav")
    (folder / "ada.wav").rename(folder / os.fsdecode(b"moved \xff.wav"))
    (folder / "deep/ben.wav").write_text("no audio any more")
    (folder / "notes.txt").write_text("no audio either")
    audio.write(folder / "silence.wav", Audio(np.zeros(32_000), 16_000))
    update = archive.index()
    assert counts(update) == {"new": 2, "changed": 1, "deleted": 1, "unreadable": 1}
    assert update.unreadable[0].file == str(folder / "deep/ben.wav")
    assert found(archive, "ada") == {"cleo.wav", os.fsdecode(b"moved \xff.wav")}
    assert found(archive, "ben") == found(archive, "cleo") == set()
    assert counts(archive.index()) == {"unchanged": 3, "unreadable": 1}


def test_indexing_one_folder_leaves_the_others(archive, folder):
    archive.index(folder / "deep")
    archive.index(folder / "ada.wav")
    assert (found(archive, "ben"), found(archive, "cleo")) == ({"ben.wav"}, set())
    assert counts(archive.index(folder, folder / "deep")) == {"new": 1, "unchanged": 2}


def test_a_folder_that_is_not_plugged_in_keeps_its_entries(archive, voices, folder):
    archive.index(folder)
    folder.rename(folder.with_name("away"))
    assert "is not there" in str(archive.index().unreadable[0].error)
    newer = Recognizer(voices.store.path, engine=ToyEngine("toy/2"))
    with Archive(newer) as other, pytest.raises(StoreError, match="cannot be rebuilt"):
        found(other, "ada")
    assert found(archive, "ada") == {"ada.wav"}


def test_a_large_file_gives_the_same_hits_and_reports_progress_within_it(voices, folder, tmp_path, monkeypatch):
    turns = [np.pad(demo_audio(name, 2).samples, 8000) for name in ("ben", "ada", "cleo")]
    audio.write(folder / "talk.wav", Audio(np.concatenate(turns), 16_000))
    hits, reports = [], []
    for limit in (1 << 30, 0):
        monkeypatch.setattr(scanning, "LARGE_FILE_BYTES", limit)
        with Archive(
            voices, tmp_path / str(limit), progress=lambda _, done, total: reports.append(done / total)
        ) as each:
            each.index(folder / "talk.wav")
            hits.append(each.search_like(demo_audio("ada", 2)))
    assert hits[0] == hits[1]
    span = min(hit.start for hit in hits[0]), max(hit.end for hit in hits[0])
    assert span == pytest.approx(np.cumsum([len(each) / 16_000 for each in turns[:2]]), abs=1.2)
    assert 0 < reports[1] < reports[-1] == 1


def test_channels_can_be_indexed_apart(archive, folder):
    audio.write(folder / "call.wav", Audio([demo_audio(name, 2, 3).samples for name in ("ada", "ben")], 16_000))
    archive.index(folder / "call.wav")
    assert counts(archive.index(folder / "call.wav", by_channel=True)) == {"changed": 1}
    assert counts(archive.index()) == {"unchanged": 1}
    assert {hit.channel for hit in archive.search_like(demo_audio("ben", 2))} == {1}


def test_another_model_rebuilds_the_index_and_the_old_one_serves_until_then(archive, voices, folder, scanned):
    def interrupt(task, done, total):
        raise KeyboardInterrupt

    archive.index(folder)
    newer = Recognizer(voices.store.path, engine=ToyEngine("toy/2"))
    with Archive(newer, progress=interrupt) as other, pytest.raises(KeyboardInterrupt):
        other.index(folder / "deep")
    scanned.clear()
    assert (found(archive, "ada"), scanned) == ({"ada.wav"}, [])
    with Archive(newer) as other:
        assert (found(other, "ada"), len(scanned)) == ({"ada.wav"}, 2)
        assert counts(other.index()) == {"unchanged": 3}
    assert [path.name for path in folder.parent.glob("voices*")] == ["voices.db.index"]
    assert archive.path.stat().st_mode & 0o077 == 0


def test_removal_leaves_no_bytes_and_deletion_no_file(archive, folder):
    archive.index(folder)
    with closing(sqlite3.connect(archive.path)) as connection:
        query = "SELECT profile FROM segments JOIN files ON files.id = file WHERE path = ?"
        (profile,) = connection.execute(query, [os.fsencode(folder / "deep/ben.wav")]).fetchone()
    sketch = decode_profile(profile).arrays["sketch"]
    traces = [b"ben.wav", sketch.tobytes(), np.rint(127 * sketch).astype(np.int8).tobytes()]
    assert all(each in archive.path.read_bytes() for each in traces)
    assert archive.remove(folder / "deep") == 1
    assert not any(each in archive.path.read_bytes() for each in traces)
    assert found(archive, "ada") == {"ada.wav"}
    with pytest.raises(NotFoundError):
        archive.remove(folder / "deep")
    archive.delete()
    assert list(folder.parent.iterdir()) == [folder]


def test_what_is_not_an_index_is_neither_written_nor_deleted(voices, folder):
    voices.enroll("ada", demo_audio("ada", 1))
    for path in (voices.store.path, folder / "ada.wav"):
        before = path.read_bytes()
        for act in (Archive.delete, lambda each: each.index(folder)):
            with Archive(voices, path) as archive, pytest.raises(StoreError, match="not an earmark index"):
                act(archive)
        assert path.read_bytes() == before


def test_mistakes_create_nothing(archive, folder, tmp_path):
    for act in (archive.index, archive.delete, lambda: archive.search("ada"), lambda: archive.remove(folder)):
        with pytest.raises(StoreError, match="there is no index"):
            act()
    with pytest.raises(InputError, match="no folder or file"):
        archive.index(folder / "absent")
    with pytest.raises(InputError, match="cannot index"):
        Archive(Recognizer(tmp_path / "voices.db", engine="svm")).index(folder)
    assert list(tmp_path.iterdir()) == [folder]
