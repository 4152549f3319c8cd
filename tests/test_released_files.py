"""Stores and indexes as each release wrote them, from synthetic demo clips.

That of 0.1.0 has a calibration of its own. Those of 0.2.0 have a learnt recording, a correction and a merged voice.
"""

import multiprocessing
import os
import shutil
import signal
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from toy import ToyEngine, demo_audio, demo_clip

from earmark import Archive, Recognizer, audio
from earmark.archive.index import FORMAT as INDEX_FORMAT
from earmark.archive.index import Index
from earmark.errors import StoreError
from earmark.plumbing.sqlite_files import uri
from earmark.store.database import Database
from earmark.store.voices import FORMAT as STORE_FORMAT

RELEASED, SECOND_RELEASE = (Path(__file__).with_name("released") / each for each in ("0.1.0", "0.2.0"))
FORMATS = {"voices.db": STORE_FORMAT, "voices.db.index": INDEX_FORMAT}


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(RELEASED, tmp_path / "released")


def rows(path, query):
    with closing(sqlite3.connect(path)) as connection:
        return connection.execute(query).fetchall()


def test_the_store_keeps_its_recordings_and_its_calibration_and_says_that_it_needs_a_refit(folder, model, caplog):
    with Recognizer(folder / "voices.db", model=model) as voices:
        result = voices.identify(demo_audio("ben", 1))
        assert (result.speaker, result.calibration) == ("ben", "shipped")
        assert "kept but not used: refit it" in caplog.text
        assert voices.enroll("ben", demo_clip("ben", 3), force=True).recordings == 2
        assert [each.quality.several_voices for each in voices.recordings("ben")] == [None, False]
    for query in ("SELECT * FROM speakers", "SELECT * FROM recordings LIMIT 2", "SELECT * FROM calibrations"):
        assert rows(folder / "voices.db", query) == rows(RELEASED / "voices.db", query) != []
    assert rows(folder / "voices.db", "PRAGMA user_version") == [(STORE_FORMAT.version,)]


def test_a_store_that_cannot_be_written_works_as_it_is(folder, monkeypatch):
    monkeypatch.setattr("earmark.store.database.uri", lambda path, _: uri(path, "mode=ro"))  # root ignores permissions
    with Recognizer(folder / "voices.db", engine=ToyEngine()) as voices:
        assert voices.identify(demo_audio("ben", 1)).candidates[0].speaker == "ben"
        assert voices.recordings("ada")[0].load().duration_s == 2.5
    assert (folder / "voices.db").read_bytes() == (RELEASED / "voices.db").read_bytes()


def test_the_index_is_only_read_by_a_search_and_keeps_every_entry_through_a_rebuild(folder):
    path = folder / "voices.db.index"
    with Recognizer(folder / "voices.db", engine=ToyEngine()) as voices, Archive(voices) as archive:
        with pytest.raises(StoreError, match=r"2 of the files .* by an earlier release: `earmark index`"):
            archive.search("ada")
        assert path.read_bytes() == (RELEASED / path.name).read_bytes()
        assert "is not there" in str(archive.index().unreadable[0].error)
    assert rows(path, "PRAGMA user_version") == [(INDEX_FORMAT.version,)]
    for old, new in {
        "* FROM segments": "id, file, channel, start_s, end_s, profile FROM segments",
        "* FROM roots": "* FROM roots",
        "* FROM sketches": "block, data FROM blocks",
        "path, state FROM files": "path, stamp || ':' || by_channel FROM entries",
        "* FROM engine, totals": "key, name, files, segments, speech_s FROM engines",
    }.items():
        assert rows(path, f"SELECT {new}") == rows(RELEASED / path.name, f"SELECT {old}") != []


def test_the_second_release_s_store_keeps_what_was_enrolled_and_learnt(tmp_path):
    folder = shutil.copytree(SECOND_RELEASE, tmp_path / "released")
    with Recognizer(folder / "voices.db", engine=ToyEngine()) as voices:
        voices.enroll("ben", demo_clip("ben", 3), force=True)
        assert voices.identify(demo_audio("ada", 1)).candidates[0].speaker == "ada"
        held = [(each.load().duration_s, each.learnt, each.quality.several_voices) for each in voices.recordings("ada")]
    assert held == [(2, False, False), (1.5, True, False)]


def test_the_second_release_s_index_keeps_its_voices_and_corrections_while_the_recordings_are_away(tmp_path):
    folder = shutil.copytree(SECOND_RELEASE, tmp_path / "released")
    audio.write(tmp_path / "new.wav", demo_audio("cleo", 5))
    with Recognizer(folder / "voices.db", engine=ToyEngine()) as voices, Archive(voices) as archive:
        archive.index(tmp_path / "new.wav")
    for table in ("roots", "entries", "segments", "voices", "appearances", "marks"):
        before, after = (rows(each / "voices.db.index", f"SELECT * FROM {table}") for each in (SECOND_RELEASE, folder))
        assert before and set(before) <= set(after), table


def test_a_reader_sees_another_process_upgrade_and_change_the_file(folder):
    with closing(Index(folder / "voices.db.index")) as reader, closing(Index(reader.path)) as writer:
        first, second = reader.entries()
        writer.remove([first])
        assert reader.entries() == [second]


def upgrade_and_die(path, file_format, statements):
    def count_down(_):
        nonlocal statements
        if (statements := statements - 1) < 0:
            os.kill(os.getpid(), signal.SIGKILL)

    database = Database(path, file_format)
    with database.reading():
        database._connection.execute("PRAGMA cache_size = 1")  # changes reach the file before the commit
    database._connection.set_trace_callback(count_down)
    with database.writing():
        pass


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("name", FORMATS)
def test_a_kill_at_any_point_of_an_upgrade_leaves_the_file_as_it_was(folder, name):
    with closing(sqlite3.connect(RELEASED / name)) as connection:
        before = list(connection.iterdump())
    for statements in range(100):
        child = multiprocessing.get_context("fork").Process(
            target=upgrade_and_die, args=(folder / name, FORMATS[name], statements)
        )
        child.start()
        child.join()
        if child.exitcode == 0:
            break
        with closing(sqlite3.connect(folder / name)) as connection:
            assert list(connection.iterdump()) == before
    assert statements > 5
    assert rows(folder / name, "PRAGMA user_version") == [(FORMATS[name].version,)]
