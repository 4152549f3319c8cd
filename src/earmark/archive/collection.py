"""The archive's front door: an index, kept in step with its folders and with the recognizer's engine."""

import logging
import os
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Self

import numpy as np

from earmark.archive import scanning
from earmark.archive.index import Index, Root
from earmark.archive.search import DEFAULT_FALSE_SHARE, Hit, find
from earmark.arrays import RATE_HZ
from earmark.audio import Source, find_audio
from earmark.clip import analyse
from earmark.cluster import PortableEngine, workers
from earmark.engines.base import SKETCH, Engine
from earmark.errors import InputError, NotFoundError, StoreError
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
        real = self.path.resolve()
        self._successor = Index(real.with_name(f"{real.name}.rebuilding"))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._index.close()

    def index(self, *paths: PathLike, by_channel: bool = False, cluster: str | None = None) -> scanning.Update:
        """Scan what is new or changed in these folders or files, and drop what is gone. With none, in all known ones.

        `by_channel` takes each channel on its own. `cluster` is the address of a Dask scheduler.
        """
        known = self._index.roots() if not paths or self._index.exists() else []
        roots = [Root(os.fspath(Path(each).expanduser().resolve()), by_channel, False) for each in paths]
        for given, root in zip(paths, roots, strict=True):
            if not Path(root.path).exists() and root.path not in (each.path for each in known):
                raise InputError(f"there is no folder or file {os.fspath(given)}")
        return self._update(roots or known, cluster)

    def search(self, name: str, *, false_accept: float = DEFAULT_FALSE_SHARE) -> list[Hit]:
        """Where an enrolled person speaks, surest first. `false_accept` is the share of hits that may be false."""
        self._check_search(false_accept)
        voices = self._recognizer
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
        self._check_search(false_accept)
        gallery = self._recognizer.gallery_like(*samples, channel=channel, start_s=start_s, end_s=end_s)
        return self._find(gallery, gallery.names[0], false_accept)

    def remove(self, path: PathLike) -> int:
        """Erase a folder or a file from the index, and return the number of files that were in it."""
        root = os.fspath(Path(path).expanduser().resolve())
        if not self._index.states(root) and root not in (each.path for each in self._index.roots()):
            raise NotFoundError(f"the index holds nothing at {os.fspath(path)}")
        self._successor.delete()
        return self._index.erase(root)

    def delete(self) -> None:
        """Delete the whole index."""
        if not self.path.exists():
            raise StoreError(f"there is no index at {self.path}")
        self._index.delete()
        self._successor.delete()

    def _update(self, roots: Sequence[Root], cluster: str | None) -> scanning.Update:
        portable = PortableEngine(self._recognizer.engine, self._recognizer.model)
        _check_sketches(portable.engine)
        with workers(cluster) as mapper:
            self._index.create(portable.engine)
            if self._index.made_by(portable.engine):
                self._successor.delete()
                return scanning.update(self._index, roots, portable, mapper, self._progress)
            logger.warning("the index was made with another engine or model: building it again")
            # The old index stays in use until the new one is whole, so a mistaken --engine can be interrupted.
            self._index.save_roots([root for root in roots if root not in self._index.roots()])
            if self._successor.exists() and not self._successor.made_by(portable.engine):
                self._successor.delete()
            roots = [root._replace(finished=False) for root in self._index.roots()]
            with closing(self._successor) as successor:
                successor.create(portable.engine, roots)
                done = scanning.update(successor, roots, portable, mapper, self._progress)
            self._index.close()
            successor.path.replace(self.path.resolve())
            return done

    def _check_search(self, false_accept: float) -> None:
        checked_rate(false_accept)
        self._index.totals()  # a missing index is reported before a model is loaded

    def _find(self, gallery: Gallery, name: str, false_accept: float) -> list[Hit]:
        if not self._index.made_by(gallery.engine):
            self._rebuild()
        for root in self._index.roots():
            if not root.finished:
                logger.warning("%s is only partly indexed: `earmark index` goes on with it", root.path)
        return find(self._index, gallery, name, false_accept=false_accept)

    def _rebuild(self) -> None:
        for root in self._index.roots():
            if self._index.states(root.path) and not any(path.is_file() for path in find_audio([root.path])):
                raise StoreError(
                    f"the index was made with another model (engine {self._index.engine_name()}), and cannot be "
                    f"rebuilt because the recordings of {root.path} are not there"
                )
        for each in self._update(self._index.roots(), None).unreadable:
            logger.warning("%s", each.error)


def _check_sketches(engine: Engine) -> None:
    if SKETCH not in engine.voiceprint([engine.statistics(analyse(np.zeros(RATE_HZ // 10)))]):
        raise InputError(f"the {engine.name} engine cannot index recordings: use neural or gmm")
