"""What one engine derived from the recordings. Any of it may be missing, and none of it is ever out of date."""

import json
import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from earmark.arrays import Arrays
from earmark.engines.base import EMBEDDING, Profile
from earmark.store.encoding import decode_arrays, decode_profile, encode_arrays, encode_embedding, encode_profile
from earmark.store.voices import Store

KEPT_ENGINES = 8  # each upgrade or new model leaves a cache behind; the oldest ones go

_ENGINE = "(SELECT id FROM engines WHERE key = :key)"


class CachedVoiceprint(NamedTuple):
    id: int | None  # None if it could not be saved
    profile: Profile


class EngineCache:
    def __init__(self, store: Store, engine_key: str) -> None:
        self._store = store
        self._key = engine_key

    def roster(self) -> list[tuple[int, str, bytes | None]]:
        """Every speaker's id, name and embedding, by id. The embedding is None where the voiceprint is missing."""
        with self._store.reading() as connection:
            return connection.execute(
                f"SELECT id, name, sketch FROM speakers LEFT JOIN sketches ON engine = {_ENGINE} AND speaker = id "
                "ORDER BY id",
                {"key": self._key},
            ).fetchall()

    def statistics(self, speaker_id: int) -> dict[int, Profile]:
        """By recording id."""
        with self._store.reading() as connection:
            rows = connection.execute(
                f"SELECT id, data FROM recordings JOIN statistics ON recording = id AND engine = {_ENGINE} "
                "WHERE speaker = :speaker",
                {"key": self._key, "speaker": speaker_id},
            ).fetchall()
        return {recording_id: decode_profile(data) for recording_id, data in rows}

    def voiceprints(self, speaker_ids: Iterable[int]) -> dict[int, CachedVoiceprint]:
        """By speaker id."""
        with self._store.reading() as connection:
            rows = connection.execute(
                "SELECT speaker, voiceprints.id, data FROM json_each(:speakers) "
                f"CROSS JOIN voiceprints ON speaker = value AND engine = {_ENGINE}",
                {"key": self._key, "speakers": json.dumps(list(speaker_ids))},
            ).fetchall()
        return {speaker_id: CachedVoiceprint(number, decode_profile(data)) for speaker_id, number, data in rows}

    def pairs(self, voiceprint_ids: Sequence[int | None]) -> dict[tuple[int, int], Arrays]:
        """By the two voiceprints' positions."""
        position = {number: index for index, number in enumerate(voiceprint_ids)}
        with self._store.reading() as connection:
            rows = connection.execute(
                "SELECT first, second, data FROM json_each(?) CROSS JOIN pairs ON first = value",
                (json.dumps(voiceprint_ids),),
            )
            return {(position[a], position[b]): decode_arrays(data) for a, b, data in rows if b in position}

    def save_statistics(self, statistics: Mapping[int, Profile]) -> None:
        """Those of recordings that were dropped meanwhile are left out."""
        with self._store.writing() as connection:
            engine_id = self._register(connection)
            connection.executemany(
                "INSERT OR IGNORE INTO statistics SELECT id, ?, ? FROM recordings WHERE id = ?",
                ((engine_id, encode_profile(each), recording_id) for recording_id, each in statistics.items()),
            )

    def save_voiceprint(self, speaker_id: int, voiceprint: Profile, recording_ids: Iterable[int]) -> int | None:
        """The voiceprint's id, or None if the speaker's recordings are no longer those that it was made from."""
        with self._store.writing() as connection:
            if set(recording_ids) != {each.id for each in self._store.recordings(speaker_id)}:
                return None
            owner = speaker_id, self._register(connection)
            connection.execute(
                "INSERT OR IGNORE INTO voiceprints (speaker, engine, data) VALUES (?, ?, ?)",
                (*owner, encode_profile(voiceprint)),
            )
            connection.execute(
                "INSERT OR IGNORE INTO sketches (speaker, engine, sketch) VALUES (?, ?, ?)",
                (*owner, embedding_of(voiceprint)),
            )
            saved = connection.execute("SELECT id FROM voiceprints WHERE speaker = ? AND engine = ?", owner)
            return saved.fetchone()[0]

    def save_pairs(self, voiceprint_ids: Sequence[int | None], pairs: Mapping[tuple[int, int], Arrays]) -> None:
        with self._store.writing() as connection:
            connection.executemany(
                "INSERT OR IGNORE INTO pairs SELECT a.id, b.id, ? FROM voiceprints a, voiceprints b "
                "WHERE a.id = ? AND b.id = ?",
                ((encode_arrays(each), voiceprint_ids[i], voiceprint_ids[j]) for (i, j), each in pairs.items()),
            )

    def _register(self, connection: sqlite3.Connection) -> int:
        if row := connection.execute("SELECT id FROM engines WHERE key = ?", (self._key,)).fetchone():
            return row[0]
        connection.execute("INSERT INTO engines (key) VALUES (?)", (self._key,))
        connection.execute(
            "DELETE FROM engines WHERE id NOT IN (SELECT id FROM engines ORDER BY id DESC LIMIT ?)", (KEPT_ENGINES,)
        )
        return self._register(connection)


def embedding_of(voiceprint: Profile) -> bytes:
    """Empty for an engine that gives none."""
    return encode_embedding(voiceprint.arrays[EMBEDDING]) if EMBEDDING in voiceprint.arrays else b""
