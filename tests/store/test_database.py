import os
import sqlite3
import stat
from contextlib import closing
from pathlib import PurePosixPath, PureWindowsPath

import pytest
from toy import ToyEngine, demo_audio, hiss

from earmark import Recognizer
from earmark.errors import StoreError
from earmark.plumbing.sqlite_files import uri


def toy(path, **options):
    return Recognizer(path, engine=ToyEngine(**options))


@pytest.mark.parametrize(
    "read",
    [
        lambda voices: voices.speakers(),
        lambda voices: voices.recordings("ada"),
        lambda voices: voices.identify(hiss(0)),
        lambda voices: voices.identify_many([]),
        lambda voices: voices.verify("ada", hiss(0)),
        lambda voices: voices.forget("ada"),
        lambda voices: voices.rename("ada", "eve"),
    ],
)
def test_a_missing_store_is_reported_and_not_created(tmp_path, read):
    with pytest.raises(StoreError, match="there is no store at"):
        read(toy(tmp_path / "new" / "voices.db"))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("made_by_user", [False, True])
def test_the_store_and_its_journal_are_owner_only(tmp_path, made_by_user):
    path = tmp_path / "voices.db"
    if made_by_user:
        path.touch(0o644)
    voices = toy(path)
    voices.enroll("ada", hiss(0), force=True)
    assert list(tmp_path.iterdir()) == [path]
    with voices.store.writing():
        voices.rename("ada", "eve")
        assert [stat.S_IMODE(each.stat().st_mode) for each in tmp_path.iterdir()] == [0o600, 0o600]


def test_any_file_name_will_do(tmp_path):
    path = tmp_path / "голоса 100% #1?mode=ro.db"
    toy(path).enroll("ada", hiss(0), force=True)
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        (PureWindowsPath(r"\\server\share\my voices.db"), "file:////server/share/my%20voices.db?mode=rw"),
        (PureWindowsPath(r"C:\data\voices.db"), "file:///C:/data/voices.db?mode=rw"),
        (PurePosixPath("/data/a?b.db"), "file:///data/a%3Fb.db?mode=rw"),
    ],
)
def test_a_uri_has_no_authority_even_on_a_windows_share(path, expected):
    assert uri(path, "mode=rw") == expected


def foreign_database(path):
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("CREATE TABLE speakers (name)")


def newer_store(path):
    toy(path).enroll("ada", hiss(0), force=True)
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("PRAGMA user_version = 99")


def cut_off_store(path):
    toy(path).enroll("ada", hiss(0, 2), force=True)
    os.truncate(path, path.stat().st_size // 2)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda path: path.write_text("path,speaker\n" * 50), "is not an earmark store"),
        (lambda path: path.write_text("\n"), "is not an earmark store"),
        (foreign_database, "is not an earmark store"),
        (newer_store, r"newer earmark \(format 99"),
        (cut_off_store, "damaged or cut off"),
    ],
)
def test_a_file_that_cannot_be_used_is_named_and_left_alone(tmp_path, make, message):
    path = tmp_path / "voices.db"
    make(path)
    before = path.read_bytes()
    voices = toy(path)
    for use in (voices.speakers, lambda: voices.enroll("ben", hiss(1), force=True), lambda: voices.forget("ada")):
        with pytest.raises(StoreError, match=message):
            use()
    assert path.read_bytes() == before


def test_a_folder_is_not_a_store(tmp_path):
    with pytest.raises(StoreError, match="is not an earmark store"):
        toy(tmp_path).speakers()


def test_a_read_only_store_identifies_with_an_engine_that_it_has_no_cache_for(tmp_path):
    path = tmp_path / "voices.db"
    for name in ("ada", "ben"):
        toy(path).enroll(name, demo_audio(name, 1))
    # Root ignores permissions, but SQLite never writes to a file whose header names a later write version.
    content = bytearray(path.read_bytes())
    content[18] = 3
    path.write_bytes(content)
    voices = toy(path, key="toy/2", max_speakers=5)
    assert [voices.identify(demo_audio(name, 2)).speaker for name in ("ada", "ben")] == ["ada", "ben"]
    assert voices.verify("ada", demo_audio("ada", 2)).accepted
    assert voices.engine.calls["statistics"] == 2
    with pytest.raises(StoreError, match="is read-only"):
        voices.forget("ada")
    assert path.read_bytes() == content


def test_a_store_that_was_replaced_is_reopened(tmp_path):
    voices = toy(tmp_path / "voices.db")
    voices.enroll("ada", demo_audio("ada", 1))
    assert voices.gallery().names == ("ada",)
    toy(tmp_path / "backup.db").enroll("ben", demo_audio("ben", 1))
    (tmp_path / "backup.db").replace(tmp_path / "voices.db")
    assert voices.gallery().names == ("ben",)
    (tmp_path / "voices.db").unlink()
    assert voices.gallery().names == ()
