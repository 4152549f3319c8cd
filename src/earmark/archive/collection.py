"""The archive's front door: an index, kept in step with its folders and with the recognizer's engine."""

import logging
import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple, Self

from earmark.archive import scanning
from earmark.archive.discovery import VOICE_ID, Discovery, Voice, id_of
from earmark.archive.index import Entry, Index, Root
from earmark.archive.search import DEFAULT_FALSE_SHARE, Hit, find, stretches_of
from earmark.archive.survey import Changes, deciding_root, is_unchanged, is_within
from earmark.archive.voices import group_new, has_ungrouped
from earmark.audio import Source
from earmark.audio.writing import Target
from earmark.engines.base import Engine, require_embeddings
from earmark.engines.portable import PortableEngine
from earmark.errors import InputError, ModelError, NotFoundError, StoreError, error_of
from earmark.gallery import Gallery, checked_rate
from earmark.gallery.stored import EXHAUSTIVE_SPEAKERS
from earmark.plumbing.dask_workers import workers
from earmark.recognizer import PathLike, Recognizer
from earmark.results import Enrolment, Progress, no_progress
from earmark.store.names import canonical
from earmark.timeline import Diarization, Stretch, Turn, cut

logger = logging.getLogger(__name__)


class IndexedFile(NamedTuple):
    id: int  # until it is scanned again, when another file may get it
    digest: bytes
    path: str
    duration_s: float


def index_path(store: Path) -> Path:
    """Where the index that goes with a store lies by default."""
    return store.with_name(f"{store.name}.index")


class Archive:
    """Recordings that can be searched by voice. The recognizer supplies the engine and the names.

    The index at `path` holds no audio and no names, and only `index` creates it. Recordings are only ever read.
    """

    def __init__(self, recognizer: Recognizer, path: PathLike | None = None, *, progress: Progress | None = None):
        self.path = Path(path).expanduser() if path else index_path(recognizer.store.path)
        self._recognizer, self._progress = recognizer, progress or no_progress
        self._index = Index(self.path)
        self._sibling: Recognizer | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._index.close()
        if self._sibling:
            self._sibling.close()

    def index(self, *paths: PathLike, by_channel: bool | None = None, cluster: str | None = None) -> Changes:
        """Scan what is new or changed in these folders or files, and drop what is gone. With none, in all known ones.

        `by_channel` takes each channel on its own; None leaves that as it was. `cluster` is a Dask scheduler's address.
        """
        known = self._index.roots() if not paths or self._index.exists() else []
        named = [os.fspath(Path(each).expanduser().resolve()) for each in paths]
        for given, path in zip(paths, named, strict=True):
            if not Path(path).exists() and path not in (each.path for each in known):
                raise InputError(f"there is no folder or file {os.fspath(given)}")
        if known:
            self._refuse_fallback()
        portable = PortableEngine(self._recognizer.engine, self._recognizer.model)
        require_embeddings(portable.engine)
        with workers(cluster) as mapper:
            roots = self._roots_to_scan(named, by_channel)
            self._delete_unfinished_rebuild()
            return scanning.update(
                self._index,
                roots,
                portable,
                self._recognizer.segmenter,
                mapper,
                self._progress,
                inherit=by_channel is None,
            )

    def search(self, name: str, *, false_accept: float = DEFAULT_FALSE_SHARE) -> list[Hit]:
        """Where an enrolled person speaks, surest first. `false_accept` is the share of hits that may be false.

        For the id of a discovered voice, it is that voice's speech, file by file.
        """
        checked_rate(false_accept)
        voices = self.searcher()
        if VOICE_ID.fullmatch(name) and not (voices.store.exists() and voices.store.find(name)):
            found = self.discovery()
            return found.hits(found.number_of(name))
        voices.store.speaker_id(name)
        # As in identification, the other speakers are the cohort and the rivals, unless they are too many to score.
        gallery = voices.gallery() if voices.store.speaker_count() <= EXHAUSTIVE_SPEAKERS else voices.gallery_for(name)
        return Discovery(self._index, voices).uncorrected(
            self._find(gallery, canonical(name), false_accept), canonical(name)
        )

    def cut(self, name: str, target: Target, *, replace: bool = False) -> float:
        """Write what `search` finds, less overlapped speech, to one file, and return its length in seconds."""
        hits = self.search(name)
        return cut(stretches_of(Discovery(self._index, self.searcher()).alone(hits)), target, replace=replace)

    def discover(self, *, everyone: bool = False) -> list[Voice]:
        """The voices that recur, are enrolled or say much, most heard first. `everyone` adds all the others."""
        self._check_scanned(self.engine)
        return self.discovery().listing(everyone=everyone)

    def enroll(self, name: str, voice: str, *, force: bool = False) -> Enrolment:
        """Enrol clean samples of a discovered voice. Those that enrolment doubts are left out, unless all are."""
        found = self.discovery()
        found.check_enrolment(number := found.number_of(voice), canonical(name))
        [enrolment] = self._recognizer.enroll_many({name: found.to_enrol(number)}, force=force)
        if not (enrolment.added or enrolment.repeated):
            raise error_of(enrolment.refused)
        found.note_enrolment(number)
        return enrolment

    def merge(self, voice: str, into: str) -> None:
        """Say that two voices are one. The first id then leads to the second."""
        found = self.discovery()
        found.merge(found.number_of(voice), found.number_of(into))

    def move(
        self,
        file: PathLike,
        start_s: float,
        end_s: float,
        *,
        to: str | None = None,
        channel: int | None = None,
        voice: str | None = None,
    ) -> str:
        """Say that whoever speaks most in this stretch, or `voice`, is there `to`, or a new voice. Returns its id."""
        if not 0 <= start_s < end_s:
            raise InputError(f"{start_s:g} s to {end_s:g} s is not a time range")
        entry, found = self._required_entry(file), self.discovery()
        source, target = (found.number_of(each) if each else None for each in (voice, to))
        return id_of(found.correct(entry, Stretch(start_s, end_s, channel), source, target))

    def diarization(self, file: PathLike, *, by_channel: bool | None = None) -> Diarization | None:
        """For `Recognizer.turns`, if this engine has indexed the file as it is now, and with this setting."""
        if not self._index.exists() or self._recognizer.engine.name not in self._index.engine_names():
            return None
        entry = self._entry(file, self._recognizer.engine)
        return self.discovery().diarization(entry) if entry and by_channel in (None, entry.by_channel) else None

    def timeline(self, file: PathLike) -> list[Turn]:
        """Who spoke when in an indexed file, without reading it. Voices that are not enrolled have their ids."""
        return self.searcher().turns(self.diarization_of(file))

    def diarization_of(self, file: PathLike) -> Diarization:
        return self.discovery().diarization(self._required_entry(file))

    def exists(self) -> bool:
        return self._index.exists()

    def files(self) -> list[IndexedFile]:
        """Those that can be searched, by path."""
        key = self.engine.key
        return sorted(
            (self._listed(each) for each in self._index.entries() if each.engine_key == key), key=lambda each: each.path
        )

    def file(self, number: int) -> IndexedFile:
        if not self.exists():
            raise NotFoundError("there is no index")
        return self._listed(self._index.entry(number))

    def files_of(self, voice: str) -> list[tuple[IndexedFile, float]]:
        """Each with the voice's seconds of speech in it, the most first."""
        found, seconds = self.discovery(), dict[int, float]()
        for place in found.places(found.number_of(voice)):
            seconds[place.entry] = seconds.get(place.entry, 0) + place.speech_s
        return [(self.file(entry), seconds[entry]) for entry in sorted(seconds, key=lambda entry: -seconds[entry])]

    def is_at_hand(self, file: IndexedFile) -> bool:
        """Whether its path still holds what was indexed."""
        return is_unchanged(self._index.entry(file.id).file)

    def _listed(self, entry: Entry) -> IndexedFile:
        duration_s = entry.duration_s or max((each.end_s for each in self._index.segments(entry.id)), default=0)
        return IndexedFile(entry.id, entry.file.digest or b"", entry.file.path, round(duration_s, 2))

    def discovery(self) -> Discovery:
        """The voices by their numbers. What an interrupted scan left is grouped first."""
        engine = self.engine
        with self._index.reading() as connection:
            is_pending = has_ungrouped(connection, engine.key)
        if is_pending:
            with self._index.writing() as connection:
                group_new(connection, engine.key, partial(self._progress, "Grouping voices"))
        return Discovery(self._index, self.searcher())

    def search_like(
        self,
        *samples: Source,
        channel: int | None = None,
        start_s: float | None = None,
        end_s: float | None = None,
        false_accept: float = DEFAULT_FALSE_SHARE,
    ) -> list[Hit]:
        """Where the voice in these samples speaks, surest first. Nobody needs to be enrolled."""
        checked_rate(false_accept)
        gallery = self.searcher().gallery_like(*samples, channel=channel, start_s=start_s, end_s=end_s)
        return self._find(gallery, gallery.names[0], false_accept)

    @property
    def engine(self) -> Engine:
        """The one that searches."""
        return self.searcher().engine

    def remove(self, path: PathLike) -> int:
        """Erase a folder or a file from the index, and return the number of files that were in it."""
        roots = [each.path for each in self._index.roots()]
        held = [each for each in _spellings(path) if each in roots or self._index.entries(each)]
        if not held:
            raise NotFoundError(f"the index holds nothing at {os.fspath(path)}")
        self._delete_unfinished_rebuild()
        return sum(map(self._index.erase, held))

    def delete(self) -> None:
        """Delete the whole index."""
        if not self.path.exists():
            raise StoreError(f"there is no index at {self.path}")
        self._index.delete()
        self._delete_unfinished_rebuild()

    def _roots_to_scan(self, named: Sequence[str], by_channel: bool | None) -> list[Root]:
        with self._index.writing():
            known = {each.path: each for each in self._index.roots()}
            for path in sorted(named):
                setting = deciding_root(path, known).by_channel if by_channel is None else by_channel
                if by_channel is not None:
                    self._index.remove_roots(path)
                self._index.save_roots([Root(path, setting, finished=not Path(path).exists())])
            roots = self._index.roots()
        if rebuilding := self._index.unscanned(self._recognizer.engine):
            logger.warning(
                "%d of the files were indexed with another engine or model: scanning those that are there", rebuilding
            )
        return [
            root
            for root in roots
            if not named
            or any(is_within(root.path, path) for path in named)
            or (rebuilding and Path(root.path).exists())
        ]

    def _refuse_fallback(self) -> None:
        voices = self._recognizer
        if voices.chooses_engine and "neural" in self._index.engine_names() and voices.engine.name != "neural":
            raise ModelError(
                "the index was made with the speaker network, which is not at hand: fetch it with "
                "`earmark models fetch`, or move the index to the weaker engine with `earmark index --engine gmm`"
            )

    def searcher(self) -> Recognizer:
        """`auto` follows an index that was made without the network. A missing one is reported before a model loads."""
        voices = self._recognizer
        if self._index.engine_names() == {"gmm"} and voices.chooses_engine:
            self._sibling = self._sibling or Recognizer(voices.store.path, engine="gmm", progress=self._progress)
            return self._sibling
        self._refuse_fallback()
        return voices

    def _entry(self, file: PathLike, engine: Engine) -> Entry | None:
        """A file that is away still counts."""
        held = [each for path in _spellings(file) for each in self._index.entries(path) if each.file.path == path]
        current = (each for each in held if each.segmenter and each.engine_key == engine.key)
        return next((each for each in current if is_unchanged(each.file) or not Path(each.file.path).exists()), None)

    def _required_entry(self, file: PathLike) -> Entry:
        if entry := self._entry(file, self.engine):
            return entry
        raise NotFoundError(f"{os.fspath(file)} is not in the index as it is now: `earmark index` scans it")

    def _find(self, gallery: Gallery, name: str, false_accept: float) -> list[Hit]:
        self._check_scanned(gallery.engine)
        return find(self._index, gallery, name, false_accept=false_accept)

    def _check_scanned(self, engine: Engine) -> None:
        if unscanned := self._index.unscanned(engine):
            cause = f"{unscanned} of the files were indexed with another engine or model, or by an earlier release"
            if not self._index.totals(engine).files:
                raise StoreError(f"{cause}: `earmark index` scans them again")
            logger.warning("%s, and are not searched: `earmark index` scans them again once they are there", cause)
        for root in self._index.roots():
            if not root.finished:
                logger.warning("%s is only partly indexed: `earmark index` goes on with it", root.path)

    def _delete_unfinished_rebuild(self) -> None:
        """The first release rebuilt into a second file, whose voices must not outlive an erasure."""
        real = self.path.resolve()
        Index(real.with_name(f"{real.name}.rebuilding")).delete()


def _spellings(path: PathLike) -> list[str]:
    """A file's path in the index follows the links of its root, but not those below it."""
    whole = Path(os.path.normpath(Path(path).expanduser().absolute()))
    return list(dict.fromkeys(os.fspath(each.resolve() / whole.relative_to(each)) for each in (whole, *whole.parents)))
