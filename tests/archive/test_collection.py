import os
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from media import encode
from toy import ToyEngine, demo_audio

from earmark import Audio, Recognizer, audio
from earmark.archive import Archive, scanning
from earmark.errors import InputError, ModelError, NotFoundError, StoreError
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
    assert counts(update) == {"new": 1, "changed": 1, "moved": 1, "skipped": 1, "unreadable": 1}
    assert update.unreadable[0].file == str(folder / "deep/ben.wav")
    assert found(archive, "ada") == {"cleo.wav", os.fsdecode(b"moved \xff.wav")}
    assert found(archive, "ben") == found(archive, "cleo") == set()
    assert counts(archive.index()) == {"unchanged": 3, "skipped": 1, "unreadable": 1}


def test_indexing_one_folder_leaves_the_others(archive, folder):
    archive.index(folder / "deep")
    archive.index(folder / "ada.wav")
    assert (found(archive, "ben"), found(archive, "cleo")) == ({"ben.wav"}, set())
    assert counts(archive.index(folder, folder / "deep")) == {"new": 1, "unchanged": 2}


def test_a_rebuild_keeps_what_is_not_plugged_in_until_it_is_back(archive, voices, folder, caplog):
    usb = (folder / "deep").rename(folder.with_name("usb"))
    archive.index(folder, usb)
    usb.rename(usb.with_name("away"))
    assert "is not there" in str(archive.index().unreadable[0].error)
    with Archive(Recognizer(voices.store.path, engine=ToyEngine("toy/2"))) as newer:
        assert counts(newer.index()) == {"changed": 2, "unreadable": 1}
        assert (found(newer, "ada"), found(newer, "ben")) == ({"ada.wav"}, set())
        assert "1 of the files were indexed with another engine" in caplog.messages[-1]
        assert [hit.to_dict()["away"] for hit in archive.search_like(demo_audio("ben", 2))][:1] == [True]
        usb.with_name("away").rename(usb)
        assert counts(newer.index()) == {"changed": 1, "unchanged": 2}
        assert found(newer, "ben") == {"ben.wav"}


def test_searching_never_writes(archive, voices, folder):
    archive.index(folder)
    before = archive.path.read_bytes()
    other = Archive(Recognizer(voices.store.path, engine=ToyEngine("toy/2")))
    with other, pytest.raises(StoreError, match="`earmark index` scans them again"):
        found(other, "ada")
    assert archive.path.read_bytes() == before


def test_auto_never_moves_an_index_to_the_weaker_engine_and_searches_one_that_it_made(tmp_path, folder, model):
    online, offline = (Archive(Recognizer(tmp_path / "voices.db", model=each)) for each in (model, None))
    offline.index(folder / "ada.wav")
    assert (found(online, "ada"), online.engine.name) == ({"ada.wav"}, "gmm")
    assert (counts(online.index()), online.engine.name) == ({"changed": 1}, "neural")
    before = online.path.read_bytes()
    for act in (offline.index, lambda: found(offline, "ada")):
        with pytest.raises(ModelError, match="earmark models fetch"):
            act()
    assert online.path.read_bytes() == before


@pytest.mark.parametrize("keys", [("toy/2", "toy/2"), ("toy/2", "toy/3")])
def test_two_rebuilds_at_once_both_succeed_and_lose_no_file(archive, voices, folder, keys):
    archive.index(folder)
    rebuilders = [Archive(Recognizer(voices.store.path, engine=ToyEngine(key))) for key in keys]
    with ThreadPoolExecutor() as pool:
        assert not any(each.unreadable for each in pool.map(Archive.index, rebuilders))
    assert counts(rebuilders[0].index()).keys() <= {"changed", "unchanged"}
    assert found(rebuilders[0], "ben") == {"ben.wav"}


def test_a_linked_folder_keeps_its_entries_while_its_target_is_away_and_can_be_removed(archive, folder):
    usb = (folder / "deep").rename(folder.with_name("usb"))
    (folder / "deep").symlink_to(usb)
    archive.index(folder)
    usb.rename(usb.with_name("away"))
    assert counts(archive.index()) == {"unchanged": 2, "unreadable": 1}
    assert found(archive, "ben") == {"ben.wav"}
    usb.with_name("away").rename(usb)
    assert archive.remove(folder / "deep/ben.wav") == 1


def test_an_empty_mount_point_is_away_and_an_emptied_folder_is_not(archive, folder):
    def mounted_from(device):
        with closing(sqlite3.connect(archive.path)) as connection, connection:
            connection.execute("UPDATE entries SET device = ?", [str(device)])

    archive.index(folder / "deep")
    (folder / "deep/ben.wav").unlink()
    mounted_from(-1)
    assert counts(archive.index()) == {"unreadable": 1}
    mounted_from(folder.stat().st_dev)
    assert counts(archive.index()) == {"deleted": 1}


@pytest.mark.parametrize("move", [Path.rename, lambda old, new: (shutil.copytree(old, new), shutil.rmtree(old))])
def test_a_moved_folder_is_recognised_without_a_scan(archive, folder, scanned, move):
    archive.index(folder)
    scanned.clear()
    move(folder, new := folder.with_name("elsewhere"))
    assert (counts(archive.index(new)), counts(archive.index()), scanned) == ({"moved": 3}, {"unchanged": 3}, [])
    assert {(hit.file, hit.away) for hit in archive.search_like(demo_audio("ada", 2))} == {
        (str(new / "ada.wav"), False)
    }


def test_a_moved_folder_keeps_its_channels_apart(archive, folder):
    audio.write(folder / "deep/call.wav", Audio([demo_audio(name, 2, 3).samples for name in ("ada", "ben")], 16_000))
    archive.index(folder / "deep", by_channel=True)
    new = (folder / "deep").rename(folder.with_name("calls"))
    assert counts(archive.index(new)) == {"moved": 2}
    shutil.copy(new / "call.wav", new / "later.wav")
    assert counts(archive.index()) == {"new": 1, "unchanged": 2}
    assert {hit.channel for hit in archive.search_like(demo_audio("ada", 2))} == {0}


def test_any_ending_is_indexed_and_the_rest_is_counted(archive, folder):
    encode(folder / "show.ts", demo_audio("ada", 2).samples, 16_000, "aac", container="mpegts")
    encode(folder / "call.0001", demo_audio("ada", 2).samples, 16_000, "aac", container="adts")
    (folder / "photo.jpg").write_bytes(b"\xff\xd8\xff\xe0" + np.random.default_rng(0).bytes(50_000))
    assert counts(archive.index(folder)) == {"new": 5, "skipped": 1}
    assert found(archive, "ada") == {"ada.wav", "show.ts", "call.0001"}


def test_a_large_file_gives_the_same_hits_and_reports_progress_within_it(voices, folder, tmp_path, monkeypatch):
    turns = [np.pad(demo_audio(name, 2).samples, 8000) for name in ("ben", "ada", "cleo")]
    audio.write(folder / "talk.wav", Audio(np.pad(np.concatenate(turns), (0, 60 * 16_000)), 16_000))
    hits, reports = [], []
    for limit in (1 << 30, 0):
        monkeypatch.setattr(scanning, "LARGE_FILE_BYTES", limit)
        with Archive(
            voices, tmp_path / str(limit), progress=lambda _, done, total: reports.append(done / total)
        ) as each:
            each.index(folder / "talk.wav")
            hits.append(each.search_like(demo_audio("ada", 2)))
    assert hits[0] == hits[1]
    start_s, end_s = np.cumsum([len(each) / 16_000 for each in turns[:2]])
    assert hits[0] and all(start_s < hit.start < hit.end < end_s for hit in hits[0])
    assert any(0 < each < 1 for each in reports) and reports[-1] == 1


def test_channels_can_be_indexed_apart(archive, folder):
    audio.write(folder / "call.wav", Audio([demo_audio(name, 2, 3).samples for name in ("ada", "ben")], 16_000))
    archive.index(folder / "call.wav")
    assert counts(archive.index(folder / "call.wav", by_channel=True)) == {"changed": 1}
    assert counts(archive.index()) == counts(archive.index(folder / "call.wav")) == {"unchanged": 1}
    assert counts(archive.index(folder)) == {"new": 3, "unchanged": 1}
    assert {hit.channel for hit in archive.search_like(demo_audio("ben", 2))} == {1, None}
    assert counts(archive.index(folder, by_channel=False)) == {"changed": 1, "unchanged": 3}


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
        other.index(folder / "deep")
        assert (found(other, "ada"), len(scanned)) == ({"ada.wav"}, 2)
        assert counts(other.index()) == {"unchanged": 3}
    assert [path.name for path in folder.parent.glob("voices*")] == ["voices.db.index"]
    assert archive.path.stat().st_mode & 0o077 == 0


def test_removal_leaves_no_bytes_and_deletion_no_file(archive, folder):
    archive.index(folder)
    with closing(sqlite3.connect(archive.path)) as connection:
        query = "SELECT profile FROM segments JOIN entries ON entries.id = file WHERE path = ?"
        (profile,) = connection.execute(query, [os.fsencode(folder / "deep/ben.wav")]).fetchone()
    embedding = decode_profile(profile).arrays["sketch"]
    traces = [b"ben.wav", embedding.tobytes(), np.rint(127 * embedding).astype(np.int8).tobytes()]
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
    with pytest.raises(InputError, match="gives no embeddings"):
        Archive(Recognizer(tmp_path / "voices.db", engine="svm")).index(folder)
    assert list(tmp_path.iterdir()) == [folder]
