"""The archive's front door: an index, kept in step with its folders and with the recognizer's engine."""

import logging
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Self

import numpy as np

from earmark.archive import scanning
from earmark.archive.index import Index, Root
from earmark.archive.search import DEFAULT_FALSE_SHARE, Hit, find
from earmark.archive.survey import Update, deciding_root, is_within
from earmark.arrays import RATE_HZ
from earmark.audio import Source
from earmark.clip import analyse
from earmark.cluster import PortableEngine, workers
from earmark.engines.base import SKETCH, Engine
from earmark.errors import InputError, ModelError, NotFoundError, StoreError
from earmark.gallery import Gallery, checked_rate
from earmark.gallery.stored import EXHAUSTIVE_SPEAKERS
from earmark.recognizer import PathLike, Recognizer
from earmark.results import Progress, no_progress
from earmark.store.names import canonical

logger = logging.getLogger(__name__)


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

    def index(self, *paths: PathLike, by_channel: bool | None = None, cluster: str | None = None) -> Update:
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
        _check_sketches(portable.engine)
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
        """Where an enrolled person speaks, surest first. `false_accept` is the share of hits that may be false."""
        checked_rate(false_accept)
        voices = self._searcher()
        voices.store.speaker_id(name)
        # As in identification, the other speakers are the cohort and the rivals, unless they are too many to score.
        gallery = voices.gallery() if voices.store.speaker_count() <= EXHAUSTIVE_SPEAKERS else voices.gallery_for(name)
        return self._find(gallery, canonical(name), false_accept)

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
        gallery = self._searcher().gallery_like(*samples, channel=channel, start_s=start_s, end_s=end_s)
        return self._find(gallery, gallery.names[0], false_accept)

    @property
    def engine(self) -> Engine:
        """The one that searches."""
        return self._searcher().engine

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

    def _searcher(self) -> Recognizer:
        """`auto` follows an index that was made without the network. A missing one is reported before a model loads."""
        voices = self._recognizer
        if self._index.engine_names() == {"gmm"} and voices.chooses_engine:
            self._sibling = self._sibling or Recognizer(voices.store.path, engine="gmm", progress=self._progress)
            return self._sibling
        self._refuse_fallback()
        return voices

    def _find(self, gallery: Gallery, name: str, false_accept: float) -> list[Hit]:
        if unscanned := self._index.unscanned(gallery.engine):
            cause = f"{unscanned} of the files were indexed with another engine or model, or by an earlier release"
            if not self._index.totals(gallery.engine).files:
                raise StoreError(f"{cause}: `earmark index` scans them again")
            logger.warning("%s, and are not searched: `earmark index` scans them again once they are there", cause)
        for root in self._index.roots():
            if not root.finished:
                logger.warning("%s is only partly indexed: `earmark index` goes on with it", root.path)
        return find(self._index, gallery, name, false_accept=false_accept)

    def _delete_unfinished_rebuild(self) -> None:
        """The first release rebuilt into a second file, whose voices must not outlive an erasure."""
        real = self.path.resolve()
        Index(real.with_name(f"{real.name}.rebuilding")).delete()


def _spellings(path: PathLike) -> list[str]:
    """A file's path in the index follows the links of its root, but not those below it."""
    whole = Path(os.path.normpath(Path(path).expanduser().absolute()))
    return list(dict.fromkeys(os.fspath(each.resolve() / whole.relative_to(each)) for each in (whole, *whole.parents)))


def _check_sketches(engine: Engine) -> None:
    if SKETCH not in engine.voiceprint([engine.statistics(analyse(np.zeros(RATE_HZ // 10)))]):
        raise InputError(f"the {engine.name} engine cannot index recordings: use neural or gmm")
