"""The store's truth: speakers, their recordings, and the user's own calibrations."""

import os
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from earmark.audio import Audio, load
from earmark.errors import InputError, NotFoundError, StoreError
from earmark.quality import Quality
from earmark.results import Speaker, quality_dict
from earmark.store.database import Database, Format
from earmark.store.encoding import quality_fields
from earmark.store.names import canonical, check_new, folded, nearest

FORMAT = Format(
    noun="store",
    application_id=int.from_bytes(b"EARM"),
    steps=tuple(Path(__file__).with_name("schema") / f"{version}.sql" for version in (1, 2, 3)),
    how_to_create="enrol someone first",
)


class NewRecording(NamedTuple):
    file: str
    digest: bytes
    duration_s: float
    quality: Quality
    audio: bytes


@dataclass(frozen=True)
class StoredRecording:
    id: int
    speaker: str
    file: str  # the name that it was enrolled under, without its folder
    added: str  # UTC, ISO 8601
    duration_s: float
    quality: Quality
    learnt: Annotated[bool, "From use, not enrolled."]
    _database: Database = field(repr=False, compare=False)

    @property
    def added_s(self) -> float:
        return datetime.fromisoformat(self.added).timestamp()

    def encoded(self) -> bytes:
        """The recording as a FLAC or WAV file."""
        with self._database.reading() as connection:
            row = connection.execute("SELECT audio FROM recordings WHERE id = ?", (self.id,)).fetchone()
        if row is None:
            raise NotFoundError(f"{self.speaker!r} has no recording {self.id}")
        return row[0]

    def load(self, rate: int | None = None) -> Audio:
        return load(self.encoded(), rate=rate)

    def to_dict(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "speaker": self.speaker,
            "file": self.file,
            "added": self.added,
            "learnt": self.learnt,
            "duration_s": round(self.duration_s, 2),
            "quality": quality_dict(self.quality),
        }


def default_path() -> Path:
    """EARMARK_DB, else a file in the user's data folder."""
    if setting := os.environ.get("EARMARK_DB"):
        return Path(setting)
    from platformdirs import user_data_path

    return user_data_path("earmark", appauthor=False) / "voices.db"


class Store(Database):
    def __init__(self, path: str | os.PathLike[str] | None = None) -> None:
        super().__init__((default_path() if path is None else Path(path)).expanduser().absolute(), FORMAT)

    def create(self) -> None:
        """Make an empty store, unless there is one."""
        if not self.exists():
            with self.writing(create=True):
                pass

    def generation(self) -> int:
        """A number that differs after any change, by any process, that could alter a result."""
        with self.reading() as connection:
            return connection.execute("SELECT generation FROM state").fetchone()[0]

    def speaker_count(self) -> int:
        with self.reading() as connection:
            return connection.execute("SELECT count(*) FROM speakers").fetchone()[0]

    def find(self, name: str) -> int | None:
        with self.reading() as connection:
            row = connection.execute("SELECT id FROM speakers WHERE name = ?", (canonical(name),)).fetchone()
        return row and row[0]

    def speaker_id(self, name: str) -> int:
        if (found := self.find(name)) is None:
            near = nearest(name, self._names())
            raise NotFoundError(f"no speaker named {name!r} is enrolled" + (f"; is it {near!r}?" if near else ""))
        return found

    def namesakes(self, name: str) -> list[str]:
        """Other enrolled names that read like this one."""
        name, fold = canonical(name), folded(name)
        return [each for each in self._names() if folded(each) == fold and each != name]

    def _names(self) -> list[str]:
        with self.reading() as connection:
            return [row[0] for row in connection.execute("SELECT name FROM speakers")]

    def latest_speaker_ids(self, count: int) -> list[int]:
        with self.reading() as connection:
            return [row[0] for row in connection.execute("SELECT id FROM speakers ORDER BY id DESC LIMIT ?", (count,))]

    def speakers(self) -> list[Speaker]:
        with self.reading() as connection:
            rows = connection.execute(
                "SELECT name, count(*), total(speech_s) FROM speakers JOIN recordings ON speaker = speakers.id "
                "GROUP BY name ORDER BY name"
            )
            return [Speaker(*row) for row in rows]

    def recordings(self, speaker_id: int) -> list[StoredRecording]:
        return self._recordings_where("speaker", speaker_id)

    def recording(self, recording_id: int) -> StoredRecording:
        for found in self._recordings_where("recordings.id", recording_id):
            return found
        raise NotFoundError(f"there is no recording {recording_id}")

    def _recordings_where(self, column: Literal["speaker", "recordings.id"], value: int) -> list[StoredRecording]:
        with self.reading() as connection:
            rows = connection.execute(
                "SELECT recordings.id, name, file, added, duration_s, recordings.id IN (SELECT recording FROM learnt), "
                "speech_s, snr_db, bandwidth_hz, clipping, several_voices FROM recordings "
                "JOIN speakers ON speaker = speakers.id "
                f"LEFT JOIN examined ON recording = recordings.id WHERE {column} = ? ORDER BY recordings.id",
                (value,),
            ).fetchall()
        return [
            StoredRecording(number, name, file, added, duration_s, _quality(*quality), bool(learnt), self)
            for number, name, file, added, duration_s, learnt, *quality in rows
        ]

    def holds(self, name: str, digest: bytes) -> bool:
        with self.reading() as connection:
            query = "SELECT 1 FROM recordings JOIN speakers ON speaker = speakers.id WHERE name = ? AND digest = ?"
            return connection.execute(query, (canonical(name), digest)).fetchone() is not None

    def owner(self, digest: bytes) -> str | None:
        """Someone who has this very recording."""
        with self.reading() as connection:
            query = "SELECT name FROM recordings JOIN speakers ON speaker = speakers.id WHERE digest = ?"
            return next((row[0] for row in connection.execute(query, (digest,)).fetchall()), None)

    def add(self, name: str, recordings: Sequence[NewRecording], *, learnt: bool = False) -> list[int | None]:
        """Each recording's id, or None for one that the speaker has already."""
        name = canonical(name)
        ids: list[int | None] = []
        with self.writing(create=True) as connection:
            for each in recordings:
                if self.holds(name, each.digest):
                    ids.append(None)
                    continue
                if connection.execute("INSERT OR IGNORE INTO speakers (name) VALUES (?)", (name,)).rowcount:
                    check_new(name)
                speaker_id = self.speaker_id(name)
                cursor = connection.execute(
                    "INSERT INTO recordings (speaker, digest, file, duration_s, speech_s, snr_db, bandwidth_hz, "
                    "clipping, audio) VALUES (?, ?, ?, ?, ?, ?, ?, ?, zeroblob(?))",
                    (
                        speaker_id,
                        each.digest,
                        each.file,
                        each.duration_s,
                        *quality_fields(each.quality),
                        len(each.audio),
                    ),
                )
                # Bound as a value, it would be copied twice.
                with connection.blobopen("recordings", "audio", cursor.lastrowid or 0) as blob:
                    blob.write(each.audio)
                ids.append(cursor.lastrowid)
                if learnt:
                    connection.execute("INSERT INTO learnt VALUES (?)", (ids[-1],))
                if each.quality.several_voices is not None:
                    connection.execute("INSERT INTO examined VALUES (?, ?)", (ids[-1], each.quality.several_voices))
                _outdate_voiceprints(connection, speaker_id)
        return ids

    def rename(self, name: str, new_name: str, *, force: bool = False) -> None:
        with self.writing() as connection:
            change = canonical(new_name), self.speaker_id(name)
            check_new(change[0])
            if not connection.execute("UPDATE OR IGNORE speakers SET name = ? WHERE id = ?", change).rowcount:
                raise InputError(
                    f"a speaker named {new_name!r} is enrolled already: if they are one person, merge them"
                )
            if not force and (namesakes := self.namesakes(new_name)):
                raise InputError(f"{new_name!r} reads like {namesakes[0]!r}: merge the two, or force the new name")
            _announce_change(connection)

    def merge(self, name: str, into: str) -> None:
        """Give one speaker's recordings to another, less those that the other has too, and erase the first name."""
        with self.writing() as connection:
            kept, gone = self.speaker_id(into), self.speaker_id(name)
            if kept == gone:
                raise InputError(f"{name!r} cannot be merged with themselves")
            # Where both hold the same sound, it stays as enrolled if either had it so.
            connection.execute(
                "DELETE FROM recordings WHERE speaker = ? AND id IN (SELECT recording FROM learnt) "
                "AND digest IN (SELECT digest FROM recordings WHERE speaker = ?)",
                (kept, gone),
            )
            connection.execute("UPDATE OR IGNORE recordings SET speaker = ? WHERE speaker = ?", (kept, gone))
            connection.execute("DELETE FROM speakers WHERE id = ?", (gone,))
            _outdate_voiceprints(connection, kept)
        self.scrub_deleted()

    def drop(self, name: str, recording_id: int, *, keep_speaker: bool = False) -> None:
        """Erase one recording and all that was derived from it. A speaker goes with their last enrolled one."""
        with self.writing() as connection:
            speaker_id = self.speaker_id(name)
            held = self.recordings(speaker_id)
            is_last = [each.id for each in held if not each.learnt] == [recording_id]
            if recording_id not in (each.id for each in held):
                raise NotFoundError(f"{name!r} has no recording {recording_id}")
            if keep_speaker and is_last:
                raise InputError(f"that is now the only recording of {name!r}, who would be forgotten with it")
            connection.execute("DELETE FROM recordings WHERE id = ?", (recording_id,))
            if is_last:
                connection.execute("DELETE FROM speakers WHERE id = ?", (speaker_id,))
            _outdate_voiceprints(connection, speaker_id)
        self.scrub_deleted()

    def unlearn(self, name: str) -> int:
        """Erase a speaker's learnt recordings, and return how many there were."""
        with self.writing():
            erased = self.keep_latest_learnt(self.speaker_id(name), 0)
        self.scrub_deleted()
        return erased

    def keep_latest_learnt(self, speaker_id: int, count: int) -> int:
        """Delete the others, and return their number. `scrub_deleted` must follow."""
        with self.writing() as connection:
            latest = [(each.id,) for each in reversed(self.recordings(speaker_id)) if each.learnt]
            if latest[count:]:
                connection.executemany("DELETE FROM recordings WHERE id = ?", latest[count:])
                _outdate_voiceprints(connection, speaker_id)
        return len(latest[count:])

    def forget(self, name: str) -> None:
        with self.writing() as connection:
            connection.execute("DELETE FROM speakers WHERE id = ?", (self.speaker_id(name),))
            _announce_change(connection)
        self.scrub_deleted()

    def calibrations(self) -> dict[str, str]:
        """As JSON, by key."""
        with self.reading() as connection:
            return dict(connection.execute("SELECT key, json FROM calibrations"))

    def save_calibration(self, key: str, text: str) -> None:
        with self.writing(create=True) as connection:
            connection.execute("INSERT OR REPLACE INTO calibrations VALUES (?, ?)", (key, text))
            _announce_change(connection)

    def remove_calibrations(self, keys: Sequence[str]) -> None:
        with self.writing() as connection:
            connection.executemany("DELETE FROM calibrations WHERE key = ?", [(key,) for key in keys])
            _announce_change(connection)

    def scrub_deleted(self) -> None:
        try:
            self.scrub()
        except StoreError as error:
            raise StoreError(f"deleted, but fragments may remain until the next deletion, as {error}") from error


def _quality(speech_s: float, snr_db: float, bandwidth_hz: float, clipping: float, several: int | None) -> Quality:
    return Quality(speech_s, snr_db, bandwidth_hz, clipping, None if several is None else bool(several))


def _outdate_voiceprints(connection: sqlite3.Connection, speaker_id: int) -> None:
    connection.execute("DELETE FROM voiceprints WHERE speaker = ?", (speaker_id,))
    _announce_change(connection)


def _announce_change(connection: sqlite3.Connection) -> None:
    connection.execute("UPDATE state SET generation = random()")
