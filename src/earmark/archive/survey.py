"""Compare an index with the files under some roots: what is new, changed, moved, deleted, or only away."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from earmark.archive.index import Entry, FileState, Index, Root
from earmark.audio import find_audio
from earmark.audio.sources import seekable_file
from earmark.errors import AudioError, Refusal
from earmark.plumbing.fingerprint import stamp


@dataclass
class Changes:
    """What indexing did, in numbers of files."""

    new: int = 0
    changed: int = 0
    unchanged: int = 0
    moved: int = 0
    deleted: int = 0
    skipped: int = 0  # as they are no audio
    unreadable: list[Refusal] = field(default_factory=list)

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"unreadable": len(self.unreadable)}


class Job(NamedTuple):
    path: str
    size_bytes: int
    by_channel: bool
    replaces: bool


class PresentFile:
    """Raises AudioError where the file cannot be read."""

    def __init__(self, path: str) -> None:
        self.path, self.stamp = path, stamp(Path(path))

    @cached_property
    def state(self) -> FileState:
        """This reads the whole file."""
        try:
            with seekable_file(self.path) as file:
                digest = hashlib.file_digest(file, "sha256").digest()  # type: ignore[call-overload]
                return FileState(self.path, self.stamp, digest, str(os.fstat(file.fileno()).st_dev))
        except OSError as error:
            raise AudioError(f"cannot read {self.path}: {error.strerror}") from None

    def has_content_of(self, other: FileState) -> bool:
        if other.digest is None:  # an entry of format 1: size and modification time must do
            return other.stamp.split(":")[:2] == self.stamp.split(":")[:2]
        return _size_bytes(other.stamp) == _size_bytes(self.stamp) and other.digest == self.state.digest


def is_unchanged(file: FileState) -> bool:
    """Whether the path still holds what was indexed."""
    try:
        present = PresentFile(file.path)
        return present.stamp == file.stamp or present.has_content_of(file)
    except AudioError:
        return False


def is_within(path: str, root: str) -> bool:
    return path == root or path.startswith(root.rstrip(os.sep) + os.sep)


def deciding_root(path: str, roots: Mapping[str, Root]) -> Root:
    """The nearest one at or above a path, which says whether its channels are taken apart."""
    above = (roots.get(each) for each in (path, *map(str, Path(path).parents)))
    return next(filter(None, above), Root(path, False, False))


def survey(
    index: Index, roots: Sequence[Root], engine_key: str, segmenter: int, done: Changes, *, inherit: bool
) -> list[Job]:
    """The files to scan, largest first. Moves are recorded, and what is gone or out of date leaves, at once.

    With `inherit`, a moved file whose channels were taken apart brings that setting with it.
    """
    skipped: set[Path] = set()
    present = [root.path for root in roots if os.path.exists(root.path)]  # noqa: PTH110
    found = dict.fromkeys(map(os.fspath, find_audio(present, skipped.add)))
    held: dict[str, list[Entry]] = defaultdict(list)
    for entry in index.entries():
        held[entry.file.path].append(entry)
    unseen: dict[int, list[str]] = defaultdict(list)  # by size
    for path in sorted(held.keys() - found.keys()):
        unseen[_size_bytes(held[path][0].file.stamp)].append(path)
    settings, jobs = {each.path: each for each in index.roots()}, []
    inherited: dict[str, Root] = {}
    relocated: list[tuple[Entry, FileState]] = []
    stale: list[Entry] = []
    for path in found:
        entries = held.pop(path, [])
        try:
            file = PresentFile(path)
            origin = None if entries else _origin(file, unseen[_size_bytes(file.stamp)], held)
            entries = held[origin] if origin else entries
            kept = [each for each in entries if each.file.stamp == file.stamp or file.has_content_of(each.file)]
            relocated += [(each, file.state) for each in kept if each.file[:2] != (path, file.stamp)]
        except AudioError as error:  # its entries stay
            done.unreadable.append(Refusal(path, error))
            continue
        held.pop(origin or path, None)
        if inherit and origin and entries[0].by_channel:
            below = origin.removeprefix(deciding_root(origin, settings).path)
            root = Root(path.removesuffix(below), by_channel=True, finished=True)
            settings[root.path] = inherited[root.path] = root
        by_channel = deciding_root(path, settings).by_channel
        stale += [each for each in entries if each not in kept]
        if any(
            (each.engine_key, each.by_channel) == (engine_key, by_channel) and each.segmenter >= segmenter
            for each in kept
        ):
            done.moved += bool(origin)
            done.unchanged += not origin
        else:
            jobs.append(Job(path, _size_bytes(file.stamp), by_channel, replaces=bool(entries)))
    away = set()
    for path, entries in held.items():
        if places := [root.path for root in roots if is_within(path, root.path)]:
            if place := _absent_place(entries[0].file, min(places, key=len)):
                away.add(place)
            else:
                stale += entries
                done.deleted += 1
    with index.writing():
        index.remove(stale)
        index.save_roots(inherited.values())
        for entry, state in relocated:
            index.relocate(entry, state)
    for place in away - found.keys():
        message = f"{place} is not there or is locked; its entries stay until `earmark index --remove` takes them out"
        done.unreadable.append(Refusal(place, AudioError(message)))
    done.skipped = len(skipped - set(map(Path, away)))
    return sorted(jobs, key=lambda job: -job.size_bytes)


def _size_bytes(stamp: str) -> int:
    return int(stamp.partition(":")[0])


def _origin(file: PresentFile, candidates: Sequence[str], held: dict[str, list[Entry]]) -> str | None:
    """The path, now vacant, at which this file was indexed."""
    alike = (path for path in candidates if path in held and file.has_content_of(held[path][0].file))
    return next((path for path in alike if not os.path.exists(path)), None)  # noqa: PTH110


def _absent_place(file: FileState, root: str) -> str | None:
    """What keeps a file out of reach, unless it was deleted: a missing root or link, a lock, an empty mount point."""
    path = Path(file.path)
    nearest = next(each for each in (path, *path.parents) if os.path.lexists(each))
    if not is_within(os.fspath(nearest), root):
        return root
    if nearest == path and not os.access(path, os.R_OK):
        return file.path
    try:
        device = str(nearest.stat().st_dev)
        unmounted = nearest != path and not any(nearest.iterdir()) and device != file.device
    except NotADirectoryError:
        return None
    except OSError:
        return os.fspath(nearest)
    return os.fspath(nearest) if unmounted else None
