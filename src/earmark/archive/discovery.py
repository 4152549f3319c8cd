"""The recurring voices of an index: list and name them, find their speech, and take users' corrections."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np

from earmark.archive import marks, voices
from earmark.archive.index import Entry, Index
from earmark.archive.search import Hit, joined
from earmark.archive.survey import is_unchanged
from earmark.archive.voices import Place
from earmark.arrays import unit
from earmark.corpus import Recording
from earmark.engines.base import EMBEDDING
from earmark.errors import InputError, NotFoundError
from earmark.gallery import Gallery
from earmark.recognizer import Recognizer
from earmark.store.encoding import decode_profile
from earmark.timeline import Diarization, Stretch
from earmark.timeline.editing import voice_during
from earmark.timeline.embeddings import chance_of
from earmark.timeline.excerpts import EDGE_S, ENOUGH_S, SHORTEST_S, uninterrupted
from earmark.timeline.naming import identify_voice

VOICE_ID = re.compile(r"voice-([1-9]\d{0,15})")
LISTED_ALONE_S, LISTED_RECURRING_S = 15, 5  # of speech: in one file, and in several
_FALSE_NAMES = 0.1  # expected in a whole archive
_NAMING_FILES, _ENROLMENT_FILES = 4, 8
_BELONGING = 0.5  # the likeness of a segment to its voice, below which it is no hit


@dataclass(frozen=True, slots=True)
class Voice:
    voice: str  # its id, such as voice-7
    speaker: str | None  # if it is someone who is enrolled
    files: int
    speech_s: float
    sample: Hit

    def to_dict(self) -> dict[str, Any]:
        sample = {key: value for key, value in self.sample.to_dict().items() if key != "llr"}
        shape = {"voice": self.voice, "speaker": self.speaker, "files": self.files}
        return shape | {"speech_s": round(self.speech_s, 2), "sample": sample}


def id_of(voice: int) -> str:
    return f"voice-{voice}"


class Discovery:
    """For one piece of work: it keeps the gallery and the names that it has read."""

    def __init__(self, index: Index, recognizer: Recognizer) -> None:
        self._index, self._recognizer, self._key = index, recognizer, recognizer.engine.key
        self._names: dict[int, str | None] = {}

    def number_of(self, voice: str) -> int:
        with self._index.reading() as connection:
            if (match := VOICE_ID.fullmatch(voice)) and (found := voices.current_id(connection, int(match[1]))):
                return found
        raise NotFoundError(f"the index holds no voice {voice!r}")

    def listing(self, *, everyone: bool = False) -> list[Voice]:
        """Most heard first."""
        with self._index.reading():
            return [
                Voice(id_of(voice), name, files, speech_s, self._sample(voice))
                for voice, files, speech_s in self._totals
                if (name := self.name_of(voice) if everyone or speech_s >= SHORTEST_S else None)
                or everyone
                or speech_s >= (LISTED_ALONE_S if files == 1 else LISTED_RECURRING_S)
            ]

    def name_of(self, voice: int) -> str | None:
        """From its best samples. A voice that a user told from another never gets that one's name."""
        if voice not in self._names and self._gallery.names:
            with self._index.reading() as connection:
                apart = voices.apart_from(connection, voice)
            name = self._identified(voice)
            self._names[voice] = None if name and apart and name == self._identified(apart) else name
        return self._names.get(voice)

    def places(self, voice: int, most: int = -1) -> list[Place]:
        with self._index.reading() as connection:
            return voices.places_of(connection, self._key, voice, most)

    def hits(self, voice: int) -> list[Hit]:
        """Its speech, file by file, less any that does not sound like the rest."""
        found = []
        with self._index.reading() as connection:
            vector, evidence = voices.centre_of(connection, self._key, voice)
            centre = unit(np.atleast_1d(vector)) * np.sqrt(1 + 1 / (evidence or 1))
            for place in self.places(voice):
                path = self._index.entry(place.entry).file.path
                for each in self._index.segments(place.entry, place.number):
                    if place.is_correction or (
                        each.features
                        and centre @ each.features[EMBEDDING] * np.sqrt(1 + chance_of(each.quality)) > _BELONGING
                    ):
                        found.append(Hit(path, each.start_s, each.end_s, None, each.channel))
        return joined(found)

    def alone(self, hits: Iterable[Hit]) -> list[Hit]:
        """The hits, less the time in which two voices speak at once."""
        files: dict[str, list[Hit]] = {}
        for hit in hits:
            files.setdefault(hit.file, []).append(hit)
        found = []
        for path, own in files.items():
            shared = [
                each
                for entry in self._index.entries(path)
                if entry.engine_key == self._key
                for each in self._index.overlaps(entry.id)
            ]
            for hit in own:
                parts = uninterrupted(Stretch(hit.start, hit.end, hit.channel), shared)
                found += [replace(hit, start=each.start_s, end=each.end_s) for each in parts]
        return found

    def uncorrected(self, hits: Sequence[Hit], name: str) -> list[Hit]:
        """A person's hits, less the stretches that a user gave to someone else."""
        others: dict[str, list[Stretch]] = {}
        with self._index.reading() as connection:
            for entry, number, voice in voices.corrected_places(connection, self._key):
                if self.name_of(voice) != name:
                    others.setdefault(self._index.entry(entry).file.path, []).extend(
                        Stretch(each.start_s, each.end_s, each.channel) for each in self._index.segments(entry, number)
                    )
        return [
            replace(hit, start=each.start_s, end=each.end_s)
            for hit in hits
            for each in uninterrupted(Stretch(hit.start, hit.end, hit.channel), others.get(hit.file, ()))
        ]

    def to_enrol(self, voice: int) -> list[Recording]:
        """About a minute of its best samples, from as many files as are at hand."""
        offers: list[list[Recording]] = []
        for place in self.places(voice):
            stretches = [each.stretch for each in place.samples if each.stretch.length_s >= SHORTEST_S and each.merit]
            if (
                stretches
                and len(offers) < _ENROLMENT_FILES
                and is_unchanged(file := self._index.entry(place.entry).file)
            ):
                offers.append(
                    [
                        Recording(
                            file.path,
                            Path(file.path),
                            "",
                            start_s=start_s + EDGE_S,
                            end_s=end_s - EDGE_S,
                            channel=channel,
                        )
                        for start_s, end_s, channel in stretches
                    ]
                )
        chosen: list[Recording] = []
        for offer in (each for rank in zip_longest(*offers) for each in rank if each):
            if sum((each.end_s or 0) - (each.start_s or 0) for each in chosen) < ENOUGH_S:
                chosen.append(offer)
        if not chosen:
            raise InputError(f"{id_of(voice)} never speaks alone for {SHORTEST_S:g} s on end in a file that is at hand")
        return chosen

    def diarization(self, entry: Entry) -> Diarization:
        """Its voices are numbered by their ids. What a user corrected is not left to the gallery."""
        with self._index.reading() as connection:
            ids, corrected = voices.ids_in(connection, entry.id)
            corrected |= {number for number, voice in ids.items() if voices.apart_from(connection, voice)}
            found = [
                replace(each, voice=ids[each.voice], features={} if each.voice in corrected else each.features)
                for each in self._index.segments(entry.id)
            ]
            names = {voice: name for voice in ids.values() if (name := self.name_of(voice))}
        return Diarization(found, labels={voice: id_of(voice) for voice in ids.values()}, names=names)

    def check_enrolment(self, voice: int, name: str) -> None:
        with self._index.reading() as connection:
            apart = voices.apart_from(connection, voice)
        if apart and self.name_of(apart) == name:
            raise InputError(f"{name} is {id_of(apart)}, and {id_of(voice)} was said to be someone else: merge the two")

    def note_enrolment(self, voice: int) -> None:
        """Only a corrected voice is written of, so a read-only index can be enrolled from."""
        with self._index.reading() as connection:
            apart = voices.apart_from(connection, voice)
        if apart:
            with self._index.writing() as connection:
                voices.prefer(connection, voice)

    def merge(self, voice: int, into: int) -> None:
        if voice == into:
            raise InputError(f"both are {id_of(into)} already")
        with self._index.writing() as connection:
            voices.merge(connection, voice, into)

    def correct(self, entry: Entry, stretch: Stretch, source: int | None, voice: int | None) -> int:
        """Give what a voice, or whoever speaks most, says in a stretch to another or a new one. Returns its id."""
        with self._index.writing() as connection:
            (ids, corrected), found = voices.ids_in(connection, entry.id), self._index.segments(entry.id)
            number = voice_during([each for each in found if source in (None, ids[each.voice])], stretch)
            if number is None:
                raise InputError(
                    f"nobody speaks from {stretch.start_s:g} s to {stretch.end_s:g} s of {entry.file.path}"
                )
            voice = voice or voices.new_voice(connection, apart_from=ids[number])
            if ids[number] != voice:
                own = [
                    each
                    for each in found
                    if each.voice == number and each.end_s > stretch.start_s and each.start_s < stretch.end_s
                ]
                # Fitted to this voice, the stretch picks it out again after a rescan, even under another's speech.
                stretch = Stretch(
                    max(stretch.start_s, own[0].start_s),
                    min(stretch.end_s, max(each.end_s for each in own)),
                    own[0].channel,
                )
                marks.add_correction(connection, entry.sound, voice, stretch)
                self._index.rewrite(entry, marks.correct(found, ids, corrected, stretch, number, voice), ids, corrected)
        return voice

    @cached_property
    def _gallery(self) -> Gallery:
        return self._recognizer.gallery()

    @cached_property
    def _totals(self) -> list[voices.Totals]:
        with self._index.reading() as connection:
            return voices.totals(connection, self._key)

    @cached_property
    def _false_accept(self) -> float:
        """Each voice is a chance of a false name."""
        chances = sum(each.speech_s >= SHORTEST_S for each in self._totals)
        return min(self._recognizer.false_accept, _FALSE_NAMES / max(chances, 1))

    def _identified(self, voice: int) -> str | None:
        ids = [
            place.first_segment + each.place for place in self.places(voice, _NAMING_FILES) for each in place.samples
        ]
        profiles = (decode_profile(row.profile) for _, _, row in self._index.stretches(ids, self._recognizer.engine))
        spoken = [each for each in profiles if each.arrays]
        return identify_voice(spoken, self._gallery, self._false_accept).speaker if spoken else None

    def _sample(self, voice: int) -> Hit:
        """The best, from a file that is there if any is."""
        samples = [
            (self._index.entry(each.entry).file.path, each.samples[0].stretch)
            for each in self.places(voice, _NAMING_FILES)
        ]
        present = next((each for each in samples if Path(each[0]).exists()), None)
        path, (start_s, end_s, channel) = present or samples[0]
        return Hit(path, start_s, end_s, None, channel, away=not present)
