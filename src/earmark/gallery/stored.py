"""Galleries from a store. Voiceprints that the engine lacks are rebuilt from the enrolment audio."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby

import numpy as np

from earmark.arrays import RATE_HZ
from earmark.audio import load
from earmark.calibration import Calibration
from earmark.clip import analyse
from earmark.engines.base import Engine, Profile, capabilities_of
from earmark.errors import NotFoundError, StoreError
from earmark.gallery.occasions import Held, voiceprint_of
from earmark.gallery.scoring import Bystanders, Gallery, check_size, measure
from earmark.gallery.shortlist import ShortlistGallery
from earmark.plumbing.parallel import ordered_map
from earmark.results import Progress, no_progress
from earmark.store import EngineCache, Store, StoredRecording
from earmark.store.cache import CachedVoiceprint, embedding_of
from earmark.store.names import canonical

ANALYSED_S = 180  # of one recording: more adds nothing to a voiceprint, and takes memory
EXHAUSTIVE_SPEAKERS = 1000  # larger galleries are shortlisted, if the engine gives embeddings


class StoredVoiceprints:
    """One engine's view of a store. Where the store cannot be written, rebuilt voiceprints live in memory."""

    def __init__(self, store: Store, engine: Engine, progress: Progress = no_progress) -> None:
        self.store = store
        self.engine = engine
        self.cache = EngineCache(store, engine.key)
        self._progress = progress

    def gallery(self, calibration: Calibration | None) -> Gallery:
        roster = self.cache.roster()
        check_size(self.engine, len(roster))
        unsaved: dict[int, CachedVoiceprint] = {}
        if outdated := [speaker_id for speaker_id, _, embedding in roster if embedding is None]:
            embeddings = {}
            for speaker_id, voiceprint in self._rebuild(outdated):
                embeddings[speaker_id] = embedding_of(voiceprint.profile)
                if voiceprint.id is None:
                    unsaved[speaker_id] = voiceprint
            roster = [
                (speaker_id, name, embeddings.get(speaker_id, embedding)) for speaker_id, name, embedding in roster
            ]
            roster = [row for row in roster if row[2] is not None]
        ids, names = [row[0] for row in roster], [row[1] for row in roster]

        def fetch(columns: Sequence[int]) -> dict[int, CachedVoiceprint]:
            found = unsaved | self._voiceprints([ids[column] for column in columns if ids[column] not in unsaved])
            return {column: found[ids[column]] for column in columns if ids[column] in found}

        if len(roster) > EXHAUSTIVE_SPEAKERS and roster[0][2]:
            matrix = np.frombuffer(b"".join([row[2] or b"" for row in roster]), np.int8).reshape(len(roster), -1)
            return ShortlistGallery(
                self.engine,
                names,
                matrix,
                lambda columns: {column: each.profile for column, each in fetch(columns).items()},
                calibration=calibration,
            )
        voiceprints = fetch(range(len(roster)))
        return self._whole([names[column] for column in voiceprints], list(voiceprints.values()), calibration)

    def gallery_of(self, name: str, calibration: Calibration | None, *, bystanders: int = 0) -> Gallery:
        """One speaker, and as `bystanders` so many of those who enrolled last, whatever the size of the store."""
        speaker_id = self.store.speaker_id(name)
        others = [each for each in self.store.latest_speaker_ids(bystanders + 1) if each != speaker_id][:bystanders]
        found = {number: each.profile for number, each in self._voiceprints([speaker_id, *others]).items()}
        own = [found.pop(speaker_id)] if speaker_id in found else []
        sample = Bystanders(list(found.values()), len(found))
        return Gallery(self.engine, [canonical(name)] * len(own), own, calibration=calibration, bystanders=sample)

    def gallery_among(self, names: Sequence[str], calibration: Calibration | None) -> Gallery:
        """These speakers, as if nobody else were enrolled."""
        ids = {self.store.speaker_id(name): canonical(name) for name in names}
        found = dict(sorted(self._voiceprints(list(ids)).items()))
        return self._whole([ids[each] for each in found], list(found.values()), calibration)

    def held(self, speaker_id: int) -> dict[int, Held]:
        """By id, the recordings whose statistics are cached."""
        statistics = self.cache.statistics(speaker_id)
        own = (each for each in self.store.recordings(speaker_id) if each.id in statistics)
        return {each.id: Held.of(each, statistics[each.id]) for each in own}

    def save(self, statistics: dict[int, Profile], speaker_id: int) -> None:
        """Of new recordings. If earlier ones were enrolled with another engine, the next reader builds the rest."""
        self.cache.save_statistics(statistics)
        if held := self.held(speaker_id):
            self.cache.save_voiceprint(speaker_id, voiceprint_of(self.engine, list(held.values())), held)

    def _whole(self, names: list[str], voiceprints: list[CachedVoiceprint], calibration: Calibration | None) -> Gallery:
        ids, profiles = [each.id for each in voiceprints], [each.profile for each in voiceprints]
        if not capabilities_of(self.engine).compares_pairs:
            return Gallery(self.engine, names, profiles, calibration=calibration)
        pairs = self.cache.pairs(ids)
        known = set(pairs)
        gallery = Gallery(self.engine, names, profiles, calibration=calibration, pairs=pairs)
        if trained := {pair: arrays for pair, arrays in pairs.items() if pair not in known}:
            with suppress(StoreError):
                self.cache.save_pairs(ids, trained)
        return gallery

    def _voiceprints(self, speaker_ids: Sequence[int]) -> dict[int, CachedVoiceprint]:
        """By speaker id. Speakers who were forgotten meanwhile are left out."""
        found = self.cache.voiceprints(speaker_ids)
        return found | dict(self._rebuild([each for each in speaker_ids if each not in found]))

    def _rebuild(self, speaker_ids: Sequence[int]) -> Iterator[tuple[int, CachedVoiceprint]]:
        """Each speaker is saved as soon as they are done, so an interrupted rebuild resumes."""
        measured = ordered_map(self._measure, self._recordings(speaker_ids))
        for done, (speaker_id, rows) in enumerate(groupby(measured, key=lambda row: row[0]), 1):
            held = {recording.id: Held.of(recording, each) for _, recording, each in rows if each is not None}
            if not all(each.is_learnt for each in held.values()):
                profile, voiceprint_id = voiceprint_of(self.engine, list(held.values())), None
                with suppress(StoreError):
                    voiceprint_id = self._save(speaker_id, held, profile)
                yield speaker_id, CachedVoiceprint(voiceprint_id, profile)
            self._progress("Building voiceprints", done, len(speaker_ids))

    def _save(self, speaker_id: int, held: dict[int, Held], voiceprint: Profile) -> int | None:
        with self.store.writing():
            self.cache.save_statistics({number: each.statistics for number, each in held.items()})
            return self.cache.save_voiceprint(speaker_id, voiceprint, held)

    def _recordings(self, speaker_ids: Sequence[int]) -> Iterator[tuple[int, StoredRecording, Profile | None]]:
        for speaker_id in speaker_ids:
            cached = self.cache.statistics(speaker_id)
            for recording in self.store.recordings(speaker_id):
                yield speaker_id, recording, cached.get(recording.id)

    def _measure(self, job: tuple[int, StoredRecording, Profile | None]) -> tuple[int, StoredRecording, Profile | None]:
        speaker_id, recording, statistics = job
        if statistics is None:
            with suppress(NotFoundError):  # dropped meanwhile
                statistics = measure(
                    self.engine, analyse(load(recording.load().thinned(ANALYSED_S), rate=RATE_HZ).samples)
                )
        return speaker_id, recording, statistics
